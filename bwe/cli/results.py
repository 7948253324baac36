"""Commands that write the tables, figures and report of a work directory to WORK/results."""

from pathlib import Path
from typing import Annotated, cast, get_args

from bwe.audio.channel_names import Channel
from bwe.errors import check_input
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.report import steps

WorkDirectory = Annotated[Path, "a recipe's work directory"]
Note = Annotated[str, "description of the speech, shown with the results"]
DefaultChannel = Annotated[Channel | None, "channel of the conditions without @CHANNEL; by default WORK's first"]


def run_wer_table(
    work: WorkDirectory,
    *row: Annotated[str, "SET:CONDITION[@CHANNEL]:MODEL"],
    note: Note = "",
    channel: DefaultChannel = None,
) -> None:
    """Write wer.tsv with intervals and paired tests, and WER by speaker, age and pitch.

    The figures and the report of an earlier wer.tsv are removed.
    """
    layout = ExperimentLayout(work)
    channel = channel or _read_first_channel(layout)
    steps.write_wer_table(layout, [_parse_row(text, channel) for text in row], note)


def run_quality_table(
    work: WorkDirectory,
    test_set: Annotated[str, "test set"],
    *condition: Annotated[str, "its conditions, each as CONDITION[@CHANNEL]"],
    note: Note = "",
    channel: DefaultChannel = None,
) -> None:
    """Write quality.tsv from the files exp/quality/SET_CONDITION.tsv."""
    check_input(condition, "the quality table needs at least one condition")
    layout = ExperimentLayout(work)
    channel = channel or _read_first_channel(layout)
    steps.write_quality_table(layout, [_parse_condition(test_set, name, "", channel) for name in condition], note)


def run_bandwidth_figures(work: WorkDirectory) -> None:
    """Draw the WERs, an unvoiced frame's spectra, and spectrograms, under the conditions in wer.tsv."""
    steps.draw_bandwidth_figures(ExperimentLayout(work))


def run_voice_figures(
    work: WorkDirectory,
    children: Annotated[str, "the children's test set"],
    *training: Annotated[str, "SET:MODEL for the adults' system, then for the children's"],
) -> None:
    """Draw the voice study's plots, for the conditions in wer.tsv."""
    steps.draw_voice_figures(ExperimentLayout(work), children, _parse_pairs(training, ":"))


def run_report(
    work: WorkDirectory,
    *setting: Annotated[str, "NAME=VALUE, to record"],
    title: Annotated[str, "heading"] = "Results",
    note: Note = "",
) -> None:
    """Write report.html, with the finding, tables, figures and audio; the set-up paragraph; and paper.tex."""
    steps.write_report(ExperimentLayout(work), _parse_pairs(setting, "="), title, note)


def _read_first_channel(layout: ExperimentLayout) -> Channel:
    path = layout.first_channel_path
    return cast(Channel, path.read_text().strip()) if path.exists() else "decimate"


def _parse_row(text: str, channel: Channel) -> Condition:
    check_input(text.count(":") >= 2, f"write a row as SET:CONDITION:MODEL, not '{text}'")
    test_set, _, remainder = text.partition(":")
    name, _, model = remainder.rpartition(":")  # the options in a name contain colons too
    check_input("=" not in model, f"'{text}' has no MODEL; write a row as SET:CONDITION:MODEL")
    return _parse_condition(test_set, name, model, channel)


def _parse_condition(test_set: str, text: str, model: str, default_channel: Channel) -> Condition:
    name, separator, channel = text.partition("@")
    if not separator:
        return Condition.from_name(test_set, name, model, default_channel)
    check_input(channel in get_args(Channel), f"'{text}' has an unknown channel; use {', '.join(get_args(Channel))}")
    condition = Condition.from_name(test_set, name, model, cast(Channel, channel))
    check_input(condition.channel, f"'{name}' has no channel; remove '@{channel}'")
    return condition


def _parse_pairs(arguments: tuple[str, ...], separator: str) -> dict[str, str]:
    partitions = (argument.partition(separator) for argument in arguments)
    return {key: value for key, _, value in partitions}
