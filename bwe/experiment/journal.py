"""WORK/.journal, which records the settings that each stage ran with, so that --stage cannot mix two experiments.

Each run appends one line of JSON with its settings and outputs, and then `start N` and `finish N` around each stage.
In a recipe, the shell appends those two.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from bwe.errors import InputError, check_input
from bwe.experiment.bandwidth_study import BandwidthStudy
from bwe.experiment.config_files import SYNTHESIS_METHODS
from bwe.experiment.failures import read_failures
from bwe.experiment.grid_tasks import CHANNEL_STAGE
from bwe.experiment.journal_migration import SINGLE_CHANNEL_SETTING, convert_stage_logs
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.stage_outputs import (
    CORPUS_STAGE,
    AnyStudy,
    StageOutput,
    collect_study_settings,
    is_corpus_setting,
    list_stage_outputs,
)
from bwe.runtime.staging import annotate_os_error, write_atomically
from bwe.runtime.text import write_lines


class StageRecord(NamedTuple):
    stage: int
    is_finished: bool
    settings: dict[str, str]
    output_keys: list[str] | None  # None if unknown


def record_run(study: AnyStudy, first_stage: int, corpus_settings: Mapping[str, str]) -> None:
    """Append a run to the journal. The caller holds the lock of the work directory.

    Raises InputError if a conf file is invalid, or if a stage before `first_stage` ran with other settings.
    An option of stage 1 that is not in `corpus_settings` keeps the value that stage 1 last ran with.
    """
    for method in SYNTHESIS_METHODS:
        study.config_files.read_synthesis_options(method)  # fail now, and not in stage 9
    path = study.layout.journal_path
    new_lines = [] if path.exists() else list(convert_stage_logs(study.layout.log_directory))
    history = list(_parse_journal(path.read_text(errors="replace").splitlines() if path.exists() else new_lines))
    if isinstance(study, BandwidthStudy):
        _record_first_channel(study, history)
    if first_stage <= CORPUS_STAGE:
        history = []
    corpus_settings = {**_get_last_corpus_settings(history), **corpus_settings}
    settings = corpus_settings | collect_study_settings(study)
    outputs = list_stage_outputs(study, corpus_settings)
    failures = read_failures(study.layout)
    for output in outputs:
        if output.stage < first_stage and output.name not in failures:
            _check_output(output, settings, history)
    new_lines.append(json.dumps({"settings": settings, "outputs": [output.key for output in outputs]}))
    # The empty line terminates a line that a full disk truncated.
    _append_lines(path, ["", *new_lines])


def record_stage(layout: ExperimentLayout, event: Literal["start", "finish"], stage: int) -> None:
    _append_lines(layout.journal_path, [f"{event} {stage}"])


def _append_lines(path: Path, lines: list[str]) -> None:
    with annotate_os_error(path), path.open("a") as file:
        file.write("".join(f"{line}\n" for line in lines))


def _record_first_channel(study: BandwidthStudy, history: list[StageRecord]) -> None:
    """A work directory from before the grid holds the one channel that its stage 3 last ran with."""
    path = study.layout.first_channel_path
    if not path.exists():
        channels = [record.settings.get(SINGLE_CHANNEL_SETTING) for record in history if record.stage == CHANNEL_STAGE]
        with write_atomically(path) as staged_path:
            write_lines(staged_path, [next(filter(None, reversed(channels)), study.settings.channel[0])])


def _get_last_corpus_settings(history: list[StageRecord]) -> dict[str, str]:
    settings = next((record.settings for record in reversed(history) if record.stage == CORPUS_STAGE), {})
    return {name: value for name, value in settings.items() if is_corpus_setting(name)}


def _check_output(output: StageOutput, settings: dict[str, str], history: list[StageRecord]) -> None:
    """An output's files come from the last run that finished it, or from an interrupted run since."""
    records = [record for record in history if record.stage == output.stage]
    is_recorded = any(output.key in (record.output_keys or ()) for record in records)
    check_input(
        is_recorded or not records or output.path is None or output.path.exists(),
        f"stage {output.stage} is skipped, but it has yet to {output.name}; rerun with --stage {output.stage}",
    )
    for record in reversed(records):
        if record.output_keys is not None and output.key not in record.output_keys:
            continue
        for name in output.setting_names:
            if name in settings and name in record.settings and settings[name] != record.settings[name]:
                difference = _format_difference(name, record.settings[name], settings[name])
                raise InputError(
                    f"stage {record.stage} is skipped, but it ran with {difference}; "
                    f"restore that setting, or rerun with --stage {record.stage}"
                )
        if record.is_finished:
            return


def _format_difference(name: str, recorded_value: str, current_value: str) -> str:
    if name.endswith(".conf"):
        return f"a different {name} (see --conf)"
    return f"{name} '{recorded_value}', not '{current_value}'"


def _parse_journal(lines: list[str]) -> Iterator[StageRecord]:
    header = None
    for line in lines:
        if line.startswith("{"):
            with suppress(ValueError):
                header = json.loads(line)
        elif header and (event := re.fullmatch(r"(start|finish) (\d+)", line)):
            # The outputs of a run from before the grid have other keys.
            output_keys = None if SINGLE_CHANNEL_SETTING in header["settings"] else header["outputs"]
            yield StageRecord(int(event[2]), event[1] == "finish", header["settings"], output_keys)
