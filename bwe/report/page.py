"""report.html: one self-contained file with every table, figure and example of a work directory."""

from collections.abc import Mapping

import jinja2

from bwe.data.operations import sample_evenly
from bwe.evaluate.wer import WordAlignment
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.results import Scores
from bwe.report.analysis_files import ANALYSIS_FIGURE_CAPTIONS
from bwe.report.audio_examples import create_changed_examples, create_listening_examples
from bwe.report.content import ReportContent
from bwe.report.error_tables import build_analysis_tables, build_group_tables
from bwe.report.examples import select_listening_conditions
from bwe.report.finding import build_finding_table
from bwe.report.grid import RowGroup, format_row_label, select_main_group
from bwe.report.media import MAX_EXCERPT_SECONDS, encode_figure
from bwe.report.paper_tables import build_compact_tables
from bwe.report.scored_inputs import score_and_check_rows
from bwe.report.scoring_names import format_metric, format_scoring
from bwe.report.setup_paragraph import get_versions
from bwe.report.tables import LABEL_COLUMNS, build_quality_table, build_voicing_table, build_wer_table

ALIGNMENT_EXAMPLE_COUNT = 25


def render_page(
    layout: ExperimentLayout,
    content: ReportContent,
    settings: Mapping[str, str],
    row_settings: Mapping[Condition, Mapping[str, str]],
) -> str:
    rows = content.wer_rows
    main_group = select_main_group(content.groups)
    shown_conditions = {row.condition for row in main_group.rows}
    shown_conditions.update(*select_listening_conditions(content.groups).values())
    scores = score_and_check_rows(layout, rows, shown_conditions)
    loader = jinja2.PackageLoader("bwe.report", ".")
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return environment.get_template("report.html").render(
        content=content,
        metric=format_metric(rows),
        scoring=format_scoring(rows),
        label_columns=LABEL_COLUMNS,
        finding_table=build_finding_table(content.groups),
        compact_tables=build_compact_tables(rows),
        wer_table=build_wer_table(rows),
        row_settings=[{"hypotheses": row.hypotheses_path.as_posix(), **row_settings[row.condition]} for row in rows],
        quality_table=build_quality_table(content.quality_rows),
        voicing_table=build_voicing_table(content.quality_rows),
        group_tables=build_group_tables(layout.results_directory, content.groups),
        analysis_tables=build_analysis_tables(layout.results_directory),
        analysis_figure_names=list(ANALYSIS_FIGURE_CAPTIONS),
        figure_uris={name: encode_figure(figure.png_path) for name, figure in content.figures.items()},
        main_group=main_group,
        max_excerpt_seconds=MAX_EXCERPT_SECONDS,
        listening_examples=create_listening_examples(layout, content.groups, scores),
        changed_examples=create_changed_examples(layout, main_group, scores),
        alignments_by_utterance=_select_alignments(main_group, scores),
        settings=settings,
        versions=get_versions(),
    )


def _select_alignments(group: RowGroup, scores: Scores) -> dict[str, dict[str, WordAlignment]]:
    """Return utterance -> row label -> alignment."""
    utterances = sample_evenly(list(scores[group.rows[0].condition].alignments), ALIGNMENT_EXAMPLE_COUNT)
    return {
        utterance: {format_row_label(row): scores[row.condition].alignments[utterance] for row in group.rows}
        for utterance in utterances
    }
