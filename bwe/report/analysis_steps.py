"""The cached step that writes the error analysis to the results directory."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from bwe.data.datadir import AUDIO_TABLES
from bwe.experiment.analysis.measure_steps import measure_audio
from bwe.experiment.condition import Condition
from bwe.experiment.groups import list_grouping_inputs
from bwe.experiment.layout import ExperimentLayout
from bwe.jobs import ALL_CORES, Jobs
from bwe.report.analysis_files import ANALYSIS_FILES
from bwe.report.analysis_selection import DEFAULT_SCOPE, FigureConditions, FigureScope, select_figure_conditions
from bwe.report.file_names import GROUP_FILES, REPORT_FILE, WER_FILE
from bwe.report.tsv_format import read_wer_rows
from bwe.runtime.artifacts import HYPOTHESES_FILE
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step

if TYPE_CHECKING:
    from bwe.experiment.analysis.rows import ErrorAnalysis


def write_error_analysis(
    layout: ExperimentLayout,
    conditions: Sequence[Condition],
    jobs: Jobs = ALL_CORES,
    scope: FigureScope = DEFAULT_SCOPE,
) -> StepResult:
    """Write the tables of ANALYSIS_FILES for `conditions`, and its figures for the main ones in `scope`.

    `write_wer_table` must have run on the same conditions.
    """
    results_directory = layout.results_directory
    wer_path = results_directory / WER_FILE
    conditions = list(dict.fromkeys(conditions))
    wer_rows = [row for row in read_wer_rows(wer_path) if row.condition in conditions]
    selection = select_figure_conditions(wer_rows, scope)
    measure_paths = measure_audio(layout, conditions, jobs)
    group_paths = {grouping: results_directory / name for grouping, name in GROUP_FILES.items() if grouping != "pitch"}

    inputs = [layout.lexicon_path, *group_paths.values()]
    inputs += [*measure_paths.pitch_by_set.values(), *measure_paths.distortion_by_condition.values()]
    for condition in conditions:
        inputs += [layout.get_set_directory(condition.test_set) / "text"]
        inputs += [layout.get_decode_directory(condition) / HYPOTHESES_FILE]
        inputs += [layout.get_data_directory(condition) / name for name in AUDIO_TABLES]
        inputs += list_grouping_inputs(layout, condition.test_set)

    def write_outputs(output: StepOutput) -> str:
        from bwe.experiment.analysis.results import analyse_errors
        from bwe.report.analysis_format import write_analysis_tables

        analysis = analyse_errors(layout, conditions, measure_paths)
        write_analysis_tables(output.directory, analysis)
        if selection:
            _save_analysis_figures(analysis, group_paths, selection, output.directory)
        return f"the error analysis is in {results_directory}"

    return run_cached_step(
        write_outputs,
        results_directory,
        "analysis",
        dict.fromkeys(inputs),
        (conditions, selection),
        displaced_names=[*ANALYSIS_FILES, REPORT_FILE],
    )


def _save_analysis_figures(
    analysis: "ErrorAnalysis", group_paths: dict[str, Path], selection: FigureConditions, output_directory: Path
) -> None:
    from bwe.report.analysis_figures import draw_analysis_figures
    from bwe.report.group_format import read_group_rows
    from bwe.report.plots import save_figures

    group_rows = {grouping: read_group_rows(path, grouping) for grouping, path in group_paths.items() if path.exists()}
    figures = draw_analysis_figures(analysis, group_rows | {"pitch": analysis.pitch_rows}, selection)
    save_figures(figures, output_directory)
