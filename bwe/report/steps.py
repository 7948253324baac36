"""Cached steps that write the tables, figures and report of a work directory to its results directory."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from bwe.data.recordings import Recordings
from bwe.errors import check_input
from bwe.evaluate.quality_summary import warn_if_pesq_missing
from bwe.experiment.condition import Condition
from bwe.experiment.groups import create_original_condition, list_grouping_inputs
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.voice_results import select_searched_conditions
from bwe.report.analysis_files import ANALYSIS_FILES
from bwe.report.examples import select_listening_conditions
from bwe.report.file_names import (
    COMPACT_WER_FILE,
    FIGURE_FILES,
    GROUP_FILES,
    PAPER_FILE,
    QUALITY_FILE,
    REPORT_FILE,
    REPORT_FILES,
    SETUP_LATEX_FILE,
    SETUP_TEXT_FILE,
    WER_FILE,
)
from bwe.report.grid import group_rows, select_main_group
from bwe.report.latex import render_paragraph, render_tables
from bwe.report.paper_tables import build_compact_tables, build_long_table, build_quality_paper_table
from bwe.report.recorded_settings import list_setup_inputs, read_row_settings
from bwe.report.scoring_names import format_scoring
from bwe.report.tables import Table, build_quality_table, build_wer_table
from bwe.report.tsv_format import read_conditions, read_quality_rows, read_wer_rows, write_quality_rows, write_wer_rows
from bwe.runtime.artifacts import CHOICES_FILE, HYPOTHESES_FILE, MODEL_FILE, NONFINAL_FILE, WEIGHT_TRIALS_FILE
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.text import write_lines


def write_wer_table(
    layout: ExperimentLayout,
    conditions: Sequence[Condition],
    note: str = "",
    annotations: Mapping[Condition, str] | None = None,
) -> StepResult:
    """Write wer.tsv, wer.md, wer*.tex and wer_by_*.tsv, and remove the figures and report of an earlier table."""
    check_input(conditions, "the WER table needs at least one condition")
    conditions = list(dict.fromkeys(conditions))
    _require_distinct_decode_directories(layout, conditions)
    inputs = _list_scoring_inputs(layout, conditions)
    for condition in conditions:
        inputs += list_grouping_inputs(layout, condition.test_set)
        inputs.append(layout.get_decode_directory(condition) / NONFINAL_FILE)
        inputs.append(layout.get_weights_directory(condition) / WEIGHT_TRIALS_FILE)

    def write_outputs(output: StepOutput) -> str:
        from bwe.experiment.group_results import compute_group_rows
        from bwe.experiment.results import compute_wer_rows, score_conditions
        from bwe.report.group_format import write_group_rows
        from bwe.report.scored_inputs import write_scored_inputs

        scores = score_conditions(layout, conditions)
        rows = compute_wer_rows(layout, scores, annotations)
        tsv_path = output.directory / WER_FILE
        write_wer_rows(tsv_path, rows)
        write_scored_inputs(output.directory, layout, rows)
        for grouping, grouping_rows in compute_group_rows(layout, scores).items():
            write_group_rows(output.directory / GROUP_FILES[grouping], grouping, grouping_rows)
        # The displays use the numbers as stored, so that they agree with the report on every significance mark.
        rows = read_wer_rows(tsv_path)
        write_lines(output.directory / COMPACT_WER_FILE, render_tables(build_compact_tables(rows), note))
        write_lines(tsv_path.with_suffix(".tex"), render_tables([build_long_table(rows)], note))
        return _write_display_table(tsv_path, build_wer_table(rows), f"{note} {format_scoring(rows)}")

    derived_files = [*GROUP_FILES.values(), *FIGURE_FILES, *ANALYSIS_FILES, *REPORT_FILES]
    return run_cached_step(
        write_outputs,
        layout.results_directory,
        "wer",
        dict.fromkeys(inputs),
        (conditions, note, annotations),
        displaced_names=derived_files,
    )


def write_quality_table(layout: ExperimentLayout, conditions: Sequence[Condition], note: str = "") -> StepResult:
    """Write quality.tsv, quality.md and quality.tex from the saved measures. The conditions' models are ignored.

    Without `conditions`, as when no test set has a wideband original, it removes the files that it wrote earlier.
    """
    inputs = [layout.get_quality_path(condition) for condition in conditions]

    def write_outputs(output: StepOutput) -> str:
        from bwe.experiment.results import compute_quality_rows

        if not conditions:
            return "no condition has quality measures"
        rows = compute_quality_rows(layout, conditions)
        warn_if_pesq_missing(row.summary for row in rows)
        tsv_path = output.directory / QUALITY_FILE
        write_quality_rows(tsv_path, rows)
        rows = read_quality_rows(tsv_path)
        write_lines(tsv_path.with_suffix(".tex"), render_tables([build_quality_paper_table(rows)], note))
        return _write_display_table(tsv_path, build_quality_table(rows), note)

    settings = (list(conditions), note)
    return run_cached_step(
        write_outputs, layout.results_directory, "quality", inputs, settings, displaced_names=REPORT_FILES
    )


def draw_bandwidth_figures(layout: ExperimentLayout) -> StepResult:
    """Draw the WER charts, the spectra of an unvoiced frame, and spectrograms, for the conditions in wer.tsv."""
    wer_path = layout.results_directory / WER_FILE
    rows = read_wer_rows(wer_path)
    main_group = select_main_group(group_rows(rows))
    conditions = [row.condition for row in main_group.rows]
    inputs: list[Path | str] = [wer_path, *_fingerprint_audio(layout, conditions)]

    def write_outputs(output: StepOutput) -> str:
        from bwe.report.bandwidth_figures import draw_figures
        from bwe.report.plots import save_figures
        from bwe.report.wer_figures import draw_wer_figures

        save_figures(draw_wer_figures(rows) | draw_figures(layout, main_group), output.directory)
        return f"figures are in {layout.results_directory}"

    return run_cached_step(
        write_outputs, layout.results_directory, "figures", inputs, conditions, displaced_names=FIGURE_FILES
    )


def draw_voice_figures(
    layout: ExperimentLayout, children_set: str, model_by_training_set: Mapping[str, str]
) -> StepResult:
    """Draw the voice study's figures for the conditions in wer.tsv.

    `model_by_training_set` has two entries: first the adults' system, then the children's.
    """
    check_input(
        len(model_by_training_set) == 2,
        f"expected two SET:MODEL pairs with different sets, got the sets: {', '.join(model_by_training_set)}",
    )
    wer_path = layout.results_directory / WER_FILE
    adults_set, adults_model = next(iter(model_by_training_set.items()))
    searched_conditions = select_searched_conditions(read_conditions(wer_path), children_set, adults_model)
    original_conditions = [create_original_condition(adults_set), create_original_condition(children_set)]

    inputs: list[Path | str] = [wer_path, layout.lexicon_path, *_fingerprint_audio(layout, original_conditions)]
    inputs += [layout.get_model_directory(model) / MODEL_FILE for model in model_by_training_set.values()]
    for set_name in (adults_set, children_set):
        inputs += [layout.get_set_directory(set_name) / "text", *list_grouping_inputs(layout, set_name)]
    for condition in searched_conditions:
        inputs += [layout.get_search_directory(condition) / CHOICES_FILE, layout.get_voice_measures_path(condition)]

    def write_outputs(output: StepOutput) -> str:
        from bwe.report.plots import save_figures
        from bwe.report.voice_figures import draw_figures
        from bwe.report.wer_figures import draw_wer_figures

        figures = draw_figures(layout, searched_conditions, children_set, model_by_training_set)
        save_figures(draw_wer_figures(read_wer_rows(wer_path)) | figures, output.directory)
        return f"figures are in {layout.results_directory}"

    settings = (children_set, dict(model_by_training_set))
    return run_cached_step(
        write_outputs, layout.results_directory, "figures", inputs, settings, displaced_names=FIGURE_FILES
    )


def write_report(
    layout: ExperimentLayout, settings: Mapping[str, str], title: str = "Results", note: str = ""
) -> StepResult:
    """Write report.html, which lists `settings`; the set-up paragraph; and paper.tex, with all tables and figures."""
    results_directory = layout.results_directory
    rows = read_wer_rows(results_directory / WER_FILE)
    conditions = [row.condition for row in rows]
    result_files = [WER_FILE, QUALITY_FILE, *GROUP_FILES.values(), *FIGURE_FILES, *ANALYSIS_FILES]
    inputs: list[Path | str] = [results_directory / file_name for file_name in result_files]
    inputs += dict.fromkeys(_list_scoring_inputs(layout, conditions))
    inputs += _fingerprint_audio(layout, chain(*select_listening_conditions(group_rows(rows)).values()))
    inputs += list_setup_inputs(layout, conditions)
    row_settings = read_row_settings(layout, conditions)
    inputs.append(repr(row_settings))

    def write_outputs(output: StepOutput) -> str:
        from bwe.report.content import load_content
        from bwe.report.page import render_page
        from bwe.report.paper import render_paper

        content = load_content(layout, title, note)
        page = render_page(layout, content, settings, row_settings)
        (output.directory / REPORT_FILE).write_text(page, encoding="utf-8")
        write_lines(output.directory / SETUP_TEXT_FILE, [content.setup_paragraph])
        write_lines(output.directory / SETUP_LATEX_FILE, [render_paragraph(content.setup_paragraph)])
        write_lines(output.directory / PAPER_FILE, render_paper(content))
        finding = " ".join([*content.finding, note]).strip()
        return f"{finding}\nthe report is {results_directory / REPORT_FILE}"

    return run_cached_step(write_outputs, results_directory, "report", inputs, (title, note, dict(settings)))


def _write_display_table(tsv_path: Path, table: Table, note: str) -> str:
    """Write the Markdown version of `table` beside `tsv_path`, and return the terminal version."""
    from bwe.report import markup

    markdown_lines = [*markup.render_markdown(table), "", markup.escape_markdown_paragraph(note)]
    write_lines(tsv_path.with_suffix(".md"), markdown_lines)
    return f"\n{markup.render_terminal(table)}\n{note.strip()}"


def _list_scoring_inputs(layout: ExperimentLayout, conditions: Iterable[Condition]) -> list[Path]:
    paths = []
    for condition in conditions:
        paths.append(layout.get_set_directory(condition.test_set) / "text")
        paths.append(layout.get_decode_directory(condition) / HYPOTHESES_FILE)
    return paths


def _fingerprint_audio(layout: ExperimentLayout, conditions: Iterable[Condition]) -> list[str]:
    data_directories = dict.fromkeys(layout.get_data_directory(condition) for condition in conditions)
    return [Recordings.from_path(directory).compute_fingerprint() for directory in data_directories]


def _require_distinct_decode_directories(layout: ExperimentLayout, conditions: Iterable[Condition]) -> None:
    condition_by_directory: dict[Path, Condition] = {}
    for condition in conditions:
        directory = layout.get_decode_directory(condition)
        first_condition = condition_by_directory.setdefault(directory, condition)
        check_input(
            first_condition == condition,
            f"two conditions named '{condition.name}' (channels: {first_condition.channel}, {condition.channel}) "
            f"have the same decode directory, {directory}; use a separate work directory for each",
        )
