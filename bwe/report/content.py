"""What report.html and paper.tex both show, read from the results directory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from bwe.errors import log_item_warning
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.result_rows import QualityRow, WerRow
from bwe.report.analysis_files import ANALYSIS_FIGURE_CAPTIONS
from bwe.report.file_names import FIGURE_CAPTIONS, QUALITY_FILE, WER_FILE
from bwe.report.finding import format_finding
from bwe.report.grid import RowGroup, group_rows
from bwe.report.media import is_wide_figure
from bwe.report.setup_paragraph import format_setup_paragraph
from bwe.report.tsv_format import read_quality_rows, read_wer_rows


class SavedFigure(NamedTuple):
    png_path: Path
    caption: str
    is_wide: bool


@dataclass(frozen=True)
class ReportContent:
    title: str
    note: str
    wer_rows: list[WerRow]
    groups: list[RowGroup]
    quality_rows: list[QualityRow]
    finding: list[str]
    setup_paragraph: str
    figures: dict[str, SavedFigure]


def load_content(layout: ExperimentLayout, title: str, note: str) -> ReportContent:
    results_directory = layout.results_directory
    wer_rows = read_wer_rows(results_directory / WER_FILE)
    groups = group_rows(wer_rows)
    return ReportContent(
        title,
        note,
        wer_rows,
        groups,
        quality_rows=_read_matching_quality_rows(results_directory / QUALITY_FILE, [row.condition for row in wer_rows]),
        finding=format_finding(groups),
        setup_paragraph=format_setup_paragraph(layout, wer_rows, note),
        figures={
            name: SavedFigure(path, caption, is_wide_figure(path))
            for name, caption in (FIGURE_CAPTIONS | ANALYSIS_FIGURE_CAPTIONS).items()
            if (path := results_directory / f"{name}.png").exists()
        },
    )


def _read_matching_quality_rows(path: Path, conditions: Sequence[Condition]) -> list[QualityRow]:
    """Return the rows of quality.tsv that differ from one of `conditions` only in having no model."""
    if not path.exists():
        return []
    keys = {replace(condition, model="") for condition in conditions}
    rows = read_quality_rows(path)
    omitted_names = [
        f"{condition.test_set}:{condition.name}@{condition.channel}"
        for row in rows
        if (condition := row.condition) not in keys
    ]
    log_item_warning(f"rows of {path} that are not in wer.tsv, omitted from the report", omitted_names)
    return [row for row in rows if row.condition in keys]
