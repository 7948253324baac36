import math

import pytest

from bwe.evaluate.wer import score
from bwe.experiment.condition import Condition
from bwe.experiment.group_results import compute_group_rows
from bwe.experiment.groups import AGE_GROUPS, PITCH_GROUPS, find_group
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.results import compute_wer_rows
from bwe.experiment.voice_results import load_voice_values, select_searched_conditions
from tests.support.commands import write_files

REFERENCES = {f"u{index}": "a" for index in range(10)}


@pytest.fixture
def layout(tmp_path):
    write_files(tmp_path / "data/test", utt2spk="".join(f"{utterance} s\n" for utterance in REFERENCES))
    return ExperimentLayout(tmp_path)


def create_score(error_count):
    return score(REFERENCES, REFERENCES | dict.fromkeys(list(REFERENCES)[:error_count], "b"))


def create_condition(name, model="tri1", channel="decimate"):
    return Condition.from_name("test", name, model, channel)


def test_narrowband_model_is_compared_with_nbi_of_the_wideband_model(layout):
    scores = {
        create_condition("wb"): create_score(2),
        create_condition("nbi"): create_score(8),
        create_condition("nb", "tri1_nb"): create_score(5),
        create_condition("net", "tri3"): create_score(1),
    }
    wideband, baseline, narrowband, other_model = compute_wer_rows(layout, scores)
    assert (wideband.gap_closed, baseline.gap_closed, narrowband.gap_closed) == (100, 0, 50)
    assert (narrowband.comparison.baseline_name, narrowband.comparison.relative_reduction) == ("nbi", 37.5)
    assert (baseline.comparison, other_model.comparison, other_model.gap_closed) == (None, None, None)


def test_extender_is_compared_with_nbi_of_the_same_channel(layout):
    scores = {
        create_condition("nbi"): create_score(4),
        create_condition("nbi", channel="gsm"): create_score(8),
        create_condition("net", channel="gsm"): create_score(2),
    }
    assert compute_wer_rows(layout, scores)[-1].comparison.relative_reduction == 75


def test_voice_condition_is_compared_with_baseline_and_has_no_gap(layout):
    scores = {create_condition("baseline"): create_score(4), create_condition("rate+pitch"): create_score(5)}
    _, row = compute_wer_rows(layout, scores)
    assert (row.comparison.baseline_name, row.comparison.relative_reduction, row.gap_closed) == ("baseline", -25, None)


def test_ratios_are_none_if_the_baseline_has_no_errors(layout):
    scores = {create_condition("wb"): create_score(1), create_condition("nbi"): create_score(0)}
    row, _ = compute_wer_rows(layout, scores)
    assert (row.gap_closed, row.comparison.relative_reduction) == (None, None)


def test_pitch_groups_are_sorted_by_value_with_unknown_last(layout):
    voice_measures = "name\tpitch\nu0\t350\nu1\tnan\nu2\t200\nu3\t210\n"
    write_files(layout.work_directory / "exp/voice", **{"test.tsv": voice_measures})
    rows = compute_group_rows(layout, {create_condition("baseline"): create_score(3)})["pitch"]
    actual = [(row.group, row.utterance_count, row.estimate.substitution_count) for row in rows]
    assert actual == [("under 250 Hz", 2, 1), ("over 300 Hz", 1, 1), ("unknown", 7, 1)]


@pytest.mark.parametrize(
    ("upper_limits", "value", "expected"),
    [
        (AGE_GROUPS, 8, "8-9"),
        (AGE_GROUPS, 18, "adult"),
        (AGE_GROUPS, math.nan, "unknown"),
        (PITCH_GROUPS, 250, "250-300 Hz"),
        (PITCH_GROUPS, 300, "250-300 Hz"),
    ],
)
def test_find_group_assigns_boundary_values(upper_limits, value, expected):
    assert find_group(upper_limits, value) == expected


def test_speaking_rate_counts_lexicon_vowels_and_one_syllable_per_unknown_word(layout):
    write_files(layout.work_directory / "data/local", lexicon_txt="SEVEN S EH V AH N\n")
    write_files(layout.work_directory / "data/test", text="u0 seven XYZ\n")
    voice_measures = "name\tpitch\tduration\toq\trq\tsq\nu0\tnan\t2\t0.5\t0.1\t1.5\n"
    write_files(layout.work_directory / "exp/voice", **{"test.tsv": voice_measures})
    values = load_voice_values(layout, create_condition("baseline"))
    assert (values["rate"], values["pitch"], values["oq"]) == ({"u0": 1.5}, {}, {"u0": 0.5})


def test_searched_conditions_exclude_baseline_backoff_and_other_models():
    conditions = [create_condition(name) for name in ("baseline", "pitch", "pitch+vtln+backoff")]
    conditions.append(create_condition("vtln", "tri1_child"))
    assert select_searched_conditions(conditions, "test", "tri1") == [create_condition("pitch")]
