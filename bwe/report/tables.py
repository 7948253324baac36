"""Result rows as display tables: the headings and cells that the terminal, Markdown and HTML share."""

from collections.abc import Sequence

from bwe.evaluate.quality_summary import VOICING_MEASURES
from bwe.experiment.condition import Condition
from bwe.experiment.result_rows import BaselineComparison, QualityRow, WerEstimate, WerRow
from bwe.report.scoring_names import format_metric
from bwe.report.tsv_format import (
    P_VALUE_FORMAT,
    PERCENT_FORMAT,
    WER_FORMAT,
    Cells,
    format_number,
    format_quality_cells,
)

type Table = list[Cells]

# These columns are left-aligned, and all others right-aligned.
LABEL_COLUMNS = ("set", "condition", "channel", "model", "note", "chosen", "verdict", "speaker")
MIN_DISPLAYED_P_VALUE = 0.001


def build_wer_table(rows: Sequence[WerRow]) -> Table:
    metric = format_metric(rows)
    return drop_empty_columns([_format_wer_row(row, metric) for row in rows])


def build_quality_table(rows: Sequence[QualityRow]) -> Table:
    columns = ("set", "condition", "channel", "lsd", "llr", "segsnr", "pesq", "lsd_full", "files", "failed")
    return _select_quality_columns(rows, columns)


def build_voicing_table(rows: Sequence[QualityRow]) -> Table:
    """Return the quality measures of voiced and of unvoiced frames."""
    return _select_quality_columns(rows, ("set", "condition", "channel", *VOICING_MEASURES))


def drop_empty_columns(table: Table) -> Table:
    if not table:
        return table
    return _select_columns(table, [column for column in table[0] if any(cells[column] for cells in table)])


def format_interval(estimate: WerEstimate, separator: str = "-") -> str:
    return f"{estimate.lower_bound:{WER_FORMAT}}{separator}{estimate.upper_bound:{WER_FORMAT}}"


def format_p_value(p_value: float | None) -> str:
    # The rounded value is compared, so that computed rows and rows read from wer.tsv give the same cell.
    cell = format_number(p_value, P_VALUE_FORMAT)
    return f"<{MIN_DISPLAYED_P_VALUE}" if cell and float(cell) < MIN_DISPLAYED_P_VALUE else cell


def _format_wer_row(row: WerRow, metric: str) -> Cells:
    estimate, tuning = row.estimate, row.tuning
    return {
        **format_labels(row.condition),
        metric: format(estimate.wer, WER_FORMAT),
        "95% interval": format_interval(estimate),
        "gap closed %": format_number(row.gap_closed, PERCENT_FORMAT),
        **_format_comparison(row.comparison),
        f"dev {metric}": format(tuning.dev_wer, WER_FORMAT) if tuning else "",
        "note": ", ".join(filter(None, ("chosen" if row.is_chosen else "", row.annotation))),
        "LM weight": format(tuning.lm_weight, "g") if tuning else "",
        "penalty": format(tuning.penalty, "g") if tuning else "",
        "S/D/I": f"{estimate.substitution_count}/{estimate.deletion_count}/{estimate.insertion_count}",
        "resampled": estimate.resampling_unit,
        "missing": str(row.missing_count),
        "nonfinal": format_number(row.nonfinal_count, "d"),
    }


def _format_comparison(comparison: BaselineComparison | None) -> Cells:
    cells = dict.fromkeys(("errors removed %", "p (Holm)", "p (uncorrected)"), "")
    if comparison is None:
        return cells
    if comparison.baseline_name == "baseline":
        cells["errors removed %"] = format_number(comparison.relative_reduction, PERCENT_FORMAT)
    if comparison.holm_p_value is None:
        cells["p (uncorrected)"] = format_p_value(comparison.p_value)
    else:
        cells["p (Holm)"] = format_p_value(comparison.holm_p_value)
    return cells


def _select_quality_columns(rows: Sequence[QualityRow], columns: Sequence[str]) -> Table:
    table = [format_labels(row.condition) | format_quality_cells(row.summary) for row in rows]
    return drop_empty_columns(_select_columns(table, columns))


def format_labels(condition: Condition) -> Cells:
    return {
        "set": condition.test_set,
        "condition": condition.name,
        "channel": condition.channel or "",
        "model": condition.model,
    }


def _select_columns(table: Table, columns: Sequence[str]) -> Table:
    return [{column: cells[column] for column in columns} for cells in table]
