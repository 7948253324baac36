"""A work directory with the hypotheses, weights and audio of a grid, but no models."""

from itertools import product
from pathlib import Path
from typing import NamedTuple

from bwe.asr.options import DecodeOptions
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.result_rows import BaselineComparison, Tuning, WerEstimate, WerRow
from bwe.experiment.weight_search import write_trials
from bwe.runtime.artifacts import HYPOTHESES_FILE, WEIGHT_TRIALS_FILE
from bwe.runtime.text import write_lines
from tests.support.commands import write_noise

UTTERANCES = [f"{speaker}-{index:02}" for speaker in "abc" for index in range(16)]
CHANNELS = ("decimate", "gsm", "g711u")
MODELS = ("tri1", "tri3")


class MockResult(NamedTuple):
    error_count: int  # on the first channel, with the first model
    dev_wer: float


# The development set prefers net:contrast=1, and the test set net:contrast=1.5.
RESULTS = {
    "wb": MockResult(6, 10),
    "nb": MockResult(20, 22),
    "nbi": MockResult(40, 40),
    "noise": MockResult(39, 39),
    "fold": MockResult(30, 31),
    "net:contrast=0.5": MockResult(19, 21),
    "net:contrast=1": MockResult(16, 15),
    "net:contrast=1.5": MockResult(12, 17),
    "oracle": MockResult(8, 11),
}


def create_row(name, wer, dev_wer=None, p_value=None, model="tri1", channel="gsm", **fields):
    """A row with an interval of 2 points on each side, which was tested against nbi if it has a `p_value`."""
    return WerRow(
        Condition.from_name("test", name, model, channel),
        WerEstimate(wer, wer - 2, wer + 2, "speaker", 1000, round(10 * wer), 0, 0),
        Path(HYPOTHESES_FILE),
        missing_count=0,
        nonfinal_count=0,
        gap_closed=fields.pop("gap_closed", None),
        comparison=None if p_value is None else BaselineComparison("nbi", 0, p_value / 10, p_value),
        tuning=None if dev_wer is None else Tuning(15, 0, dev_wer),
        **fields,
    )


def list_grid_conditions():
    """101 conditions. The set `calls` has no wideband original."""
    conditions = []
    for test_set, model, channel, name in product(("test", "calls"), MODELS, CHANNELS, RESULTS):
        if test_set == "test" or name not in ("wb", "oracle"):
            conditions.append(Condition.from_name(test_set, name, model + "_nb" * (name == "nb"), channel))
    for test_set, channel in product(("test", "calls"), CHANNELS):
        conditions.append(Condition.from_name(test_set, "fold", "tri1_ext", channel))
    conditions += [Condition.from_name("test", "fold", "tri3_ext", channel) for channel in CHANNELS]
    return list(dict.fromkeys(conditions))


def write_grid(work_directory, conditions):
    layout = ExperimentLayout(work_directory)
    write_lines(layout.first_channel_path, [CHANNELS[0]])
    write_lines(layout.lexicon_path, ["ONE W AH N", "TWO T UW", "SIX S IH K S"])
    for test_set in {condition.test_set for condition in conditions}:
        directory = layout.get_set_directory(test_set)
        write_data_directory(directory, 8000 if test_set == "calls" else 16000)
        write_lines(directory / "text", [f"{utterance} ONE TWO" for utterance in UTTERANCES])
        write_lines(directory / "spk2age", ["a 6", "b 7", "c 12"])
        write_lines(directory / "spk2gender", ["a f", "b m", "c f"])
    for condition in conditions:
        if not layout.get_data_directory(condition).exists():
            write_data_directory(layout.get_data_directory(condition), 8000 if condition.name == "nb" else 16000)
        write_decode(layout, condition)
    return layout


def write_data_directory(directory, sample_rate):
    audio_path = write_noise(directory / "noise.wav", rate=sample_rate)
    write_lines(directory / "wav.scp", [f"{utterance} {audio_path}" for utterance in UTTERANCES])
    write_lines(directory / "utt2spk", [f"{utterance} {utterance[0]}" for utterance in UTTERANCES])


def write_decode(layout, condition):
    """Each later channel adds 2 errors, and each later model removes 3. Only `nbi` has the last utterance right."""
    error_count, dev_wer = RESULTS[condition.name]
    error_count += 2 * CHANNELS.index(condition.channel or CHANNELS[0]) - 3 * MODELS.index(condition.wideband_model)
    utterances = sorted(UTTERANCES, key=lambda utterance: utterance[2:])
    wrong_utterances = (utterances if condition.name == "nbi" else utterances[-1:] + utterances)[:error_count]
    decode_directory = layout.get_decode_directory(condition)
    lines = [f"{utterance} ONE {'SIX' if utterance in wrong_utterances else 'TWO'}" for utterance in UTTERANCES]
    write_lines(decode_directory / HYPOTHESES_FILE, lines)
    write_trials(layout.get_weights_directory(condition) / WEIGHT_TRIALS_FILE, [Tuning(16, 0.5, dev_wer)])
    write_lines(decode_directory / DecodeOptions(acwt=1 / 16, word_ins_penalty=0.5).wer_file, [])
