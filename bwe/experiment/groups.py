"""Partitions of a test set's utterances by speaker, age, sex and pitch."""

import math
from pathlib import Path

from bwe.data.tables import read_table
from bwe.evaluate.measure_files import read_voice_measures
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout

GROUPINGS = ("age", "sex", "pitch", "speaker")
UNKNOWN_GROUP = "unknown"
# Group -> exclusive upper limit, in Hz and years. They are the groups of Ghai and Sinha's Tables 3 and 1.
PITCH_GROUPS = {"under 250 Hz": 250, "250-300 Hz": 300.001, "over 300 Hz": math.inf}
AGE_GROUPS = {"under 8": 8, "8-9": 10, "10-11": 12, "12-13": 14, "14-17": 18, "adult": math.inf}
# Value in spk2gender -> group
SEX_GROUPS = {"f": "female", "m": "male"}

_ORDERED_GROUPS = [*AGE_GROUPS, *PITCH_GROUPS]


def create_original_condition(set_name: str) -> Condition:
    """Return the key of a set's unprocessed audio, for paths that depend on no model."""
    return Condition(set_name, channel=None, transforms=(), model="")


def list_grouping_inputs(layout: ExperimentLayout, set_name: str) -> list[Path]:
    """Return the files that `load_groupings` reads. Only the first must exist."""
    set_directory = layout.get_set_directory(set_name)
    voice_measures_path = layout.get_voice_measures_path(create_original_condition(set_name))
    return [set_directory / "utt2spk", set_directory / "spk2age", set_directory / "spk2gender", voice_measures_path]


def load_groupings(layout: ExperimentLayout, set_name: str) -> dict[str, dict[str, str]]:
    """Return grouping -> utterance -> group, for each of GROUPINGS whose input file exists."""
    utt2spk_path, spk2age_path, spk2gender_path, voice_measures_path = list_grouping_inputs(layout, set_name)
    utt2spk = read_table(utt2spk_path)
    groupings = {"speaker": utt2spk}
    if spk2age_path.exists():
        spk2age = read_table(spk2age_path)
        groupings["age"] = {
            utterance: find_group(AGE_GROUPS, float(spk2age.get(speaker, math.nan)))
            for utterance, speaker in utt2spk.items()
        }
    if spk2gender_path.exists():
        spk2gender = read_table(spk2gender_path, str.lower)
        groupings["sex"] = {
            utterance: SEX_GROUPS.get(spk2gender.get(speaker, ""), UNKNOWN_GROUP)
            for utterance, speaker in utt2spk.items()
        }
    if voice_measures_path.exists():
        groupings["pitch"] = read_pitch_groups(voice_measures_path)
    return groupings


def read_pitch_groups(measures_path: Path) -> dict[str, str]:
    """Return utterance -> group, from a table of voice measures with the column `pitch`."""
    return {
        utterance: find_group(PITCH_GROUPS, measures["pitch"])
        for utterance, measures in read_voice_measures(measures_path).items()
    }


def find_group(upper_limits: dict[str, float], value: float) -> str:
    """Return the first group whose limit exceeds `value`, or UNKNOWN_GROUP for NaN."""
    return next((group for group, upper_limit in upper_limits.items() if value < upper_limit), UNKNOWN_GROUP)


def get_group_sort_key(group: str) -> tuple[int, str]:
    """Age and pitch groups sort by value, and before all others, which sort by name."""
    rank = _ORDERED_GROUPS.index(group) if group in _ORDERED_GROUPS else len(_ORDERED_GROUPS)
    return rank, group
