"""The last stage of each study, which writes its results, and running a whole study from Python."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial, update_wrapper
from pathlib import Path

from bwe.errors import check_input, format_truncated_list
from bwe.experiment.bandwidth_study import BandwidthStudy
from bwe.experiment.failures import read_failures, require_no_failures, select_failures
from bwe.experiment.grid_tasks import format_condition
from bwe.experiment.journal import record_run, record_stage
from bwe.experiment.progress import announce_run
from bwe.experiment.stage_outputs import AnyStudy
from bwe.experiment.step_runner import run_logged_step
from bwe.experiment.study import StageAction
from bwe.experiment.voice_study import VoiceStudy
from bwe.report.analysis_steps import write_error_analysis
from bwe.report.steps import (
    draw_bandwidth_figures,
    draw_voice_figures,
    write_quality_table,
    write_report,
    write_wer_table,
)
from bwe.runtime.locks import lock_descriptor
from bwe.runtime.logs import log_to_file


def list_all_stages(study: AnyStudy) -> dict[int, StageAction]:
    """`study.list_stages()`, followed by the stage that writes the results."""
    results_action = update_wrapper(partial(write_results, study), write_results)
    return study.list_stages() | {study.results_stage: results_action}


def run_study(study: AnyStudy, first_stage: int = 2, last_stage: int | None = None) -> None:
    """Run the stages that follow corpus preparation, with the lock, the journal and the logs of a recipe."""
    layout = study.layout
    check_input(
        layout.lexicon_path.is_file(),
        f"{layout.lexicon_path} does not exist; run stage 1 of a recipe first, "
        f"with --work {layout.work_directory} --stop-stage 1",
    )
    with layout.lock_path.open("a") as lock_file:
        lock_descriptor(lock_file.fileno(), layout.work_directory)
        record_run(study, first_stage, {})
        last_stage = study.results_stage if last_stage is None else last_stage
        announce_run(study, first_stage, last_stage)
        layout.log_directory.mkdir(exist_ok=True)
        for stage, action in list_all_stages(study).items():
            if first_stage <= stage <= last_stage:
                record_stage(layout, "start", stage)
                with _open_stage_log(layout.log_directory / f"stage{stage}.log"):
                    action()
                record_stage(layout, "finish", stage)
        require_no_failures(layout, study.create_row_tasks().values())


@contextmanager
def _open_stage_log(path: Path) -> Iterator[None]:
    """Append the package's records of every level to `path`. The root logger gets the same records as without this."""
    logger = logging.getLogger("bwe")
    original_level, is_propagating = logger.level, logger.propagate
    forwarding_handler = logging.Handler(logger.getEffectiveLevel())
    forwarding_handler.emit = logging.getLogger().handle  # type: ignore[method-assign]
    if is_propagating:
        logger.addHandler(forwarding_handler)
    logger.propagate = False
    logger.setLevel(logging.DEBUG)
    try:
        with log_to_file(path):
            yield
    finally:
        logger.removeHandler(forwarding_handler)
        logger.setLevel(original_level)
        logger.propagate = is_propagating


def write_results(study: AnyStudy) -> None:
    """Write the tables, the figures and the report to WORK/results."""
    if isinstance(study, BandwidthStudy):
        _write_bandwidth_results(study)
    else:
        _write_voice_results(study)


def _write_bandwidth_results(study: BandwidthStudy) -> None:
    """The tables leave out the rows that failed, and their note names them."""
    layout, settings = study.layout, study.settings
    failures = read_failures(layout)
    row_tasks = study.create_row_tasks()
    failed_conditions = [condition for condition, task in row_tasks.items() if select_failures([task], failures)]
    conditions = [condition for condition in row_tasks if condition not in failed_conditions]
    note = f"{settings.note} Channel: {', '.join(settings.channel)}."
    if failed_conditions:
        note += f" FAILED, and left out: {format_truncated_list(map(format_condition, failed_conditions))}."
    run_logged_step(write_quality_table, layout, [condition for condition in conditions if not condition.model], note)
    wer_conditions = [condition for condition in conditions if condition.model]
    run_logged_step(write_wer_table, layout, wer_conditions, note, study.annotate_conditions())
    run_logged_step(write_error_analysis, layout, wer_conditions, settings.train_jobs)
    run_logged_step(draw_bandwidth_figures, layout)
    shown_settings = {
        "recipe": settings.recipe,
        "channel": " ".join(settings.channel),
        "extenders": " ".join(dict.fromkeys(extender.method for extender in study.extenders.values())),
    }
    if settings.asr:
        shown_settings["hf"] = settings.asr
    run_logged_step(write_report, layout, shown_settings, "Bandwidth extension for children's speech", note)


def _write_voice_results(study: VoiceStudy) -> None:
    layout, settings = study.layout, study.settings
    run_logged_step(write_wer_table, layout, study.list_conditions(), settings.note)
    model_by_training_set = {settings.adult_train: study.adult_model, settings.child_train: study.child_model}
    run_logged_step(draw_voice_figures, layout, settings.child_test, model_by_training_set)
    title = "Voice normalisation for children's speech"
    run_logged_step(write_report, layout, {"recipe": settings.recipe}, title, settings.note)
