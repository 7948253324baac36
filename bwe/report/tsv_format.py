"""Result rows to and from wer.tsv and quality.tsv.

Stored tables may lack the columns from p_holm onwards, and may hold `-` or `n/a` for a missing value.
The readers accept both.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import cast

from bwe.audio.channel_names import Channel
from bwe.evaluate.quality_summary import QUALITY_MEASURES, QualitySummary
from bwe.experiment.condition import Condition
from bwe.experiment.result_rows import BaselineComparison, QualityRow, Tuning, WerEstimate, WerRow
from bwe.runtime.tsv import read_tsv, write_tsv

# Column -> text
type Cells = dict[str, str]

WER_FORMAT = ".2f"
PERCENT_FORMAT = ".1f"
P_VALUE_FORMAT = ".2g"
QUALITY_FORMAT = ".3f"
CHOSEN_CELLS = {True: "yes", False: "no", None: ""}


def format_number(value: float | None, format_spec: str) -> str:
    return "" if value is None else format(value, format_spec)


def format_condition_cells(condition: Condition) -> Cells:
    return {"set": condition.test_set, "condition": condition.name, "model": condition.model}


def format_quality_cells(summary: QualitySummary) -> Cells:
    return {name: format_number(mean, QUALITY_FORMAT) for name, mean in summary.means.items()} | {
        "files": str(summary.measured_count),
        "failed": str(summary.failed_count),
        "pesq_files": str(summary.pesq_count),
    }


def write_wer_rows(path: Path, rows: Iterable[WerRow]) -> None:
    write_tsv(path, [_format_wer_row(row) for row in rows])


def read_wer_rows(path: Path) -> list[WerRow]:
    return [_parse_wer_row(cells) for cells in read_tsv(path)]


def read_conditions(path: Path) -> list[Condition]:
    """Return the condition of each row of a result table."""
    return [parse_condition(cells) for cells in read_tsv(path)]


def write_quality_rows(path: Path, rows: Iterable[QualityRow]) -> None:
    write_tsv(path, [_format_quality_row(row) for row in rows])


def read_quality_rows(path: Path) -> list[QualityRow]:
    return [_parse_quality_row(cells) for cells in read_tsv(path)]


def format_estimate(estimate: WerEstimate) -> Cells:
    return {
        "wer": format(estimate.wer, WER_FORMAT),
        "low": format(estimate.lower_bound, WER_FORMAT),
        "high": format(estimate.upper_bound, WER_FORMAT),
        "words": str(estimate.word_count),
        "sub": str(estimate.substitution_count),
        "del": str(estimate.deletion_count),
        "ins": str(estimate.insertion_count),
    }


def _format_comparison(comparison: BaselineComparison | None) -> Cells:
    if comparison is None:
        return dict.fromkeys(("relative", "p", "against", "p_holm"), "")
    return {
        "relative": format_number(comparison.relative_reduction, PERCENT_FORMAT),
        "p": format(comparison.p_value, P_VALUE_FORMAT),
        "against": comparison.baseline_name,
        "p_holm": format_number(comparison.holm_p_value, P_VALUE_FORMAT),
    }


def _format_wer_row(row: WerRow) -> Cells:
    return {
        **format_condition_cells(row.condition),
        **format_estimate(row.estimate),
        "hyp": row.hypotheses_path.as_posix(),
        "missing": str(row.missing_count),
        "gap_closed": format_number(row.gap_closed, PERCENT_FORMAT),
        **_format_comparison(row.comparison),
        "resampled": row.estimate.resampling_unit,
        "nonfinal": format_number(row.nonfinal_count, "d"),
        "channel": row.condition.channel or "",
        **_format_tuning(row.tuning),
        "chosen": CHOSEN_CELLS[row.is_chosen],
        "annotation": row.annotation,
        "normaliser": row.normaliser,
        "unit": row.unit,
    }


def _format_tuning(tuning: Tuning | None) -> Cells:
    if tuning is None:
        return dict.fromkeys(("lm_weight", "penalty", "dev_wer"), "")
    return {
        "lm_weight": format(tuning.lm_weight, "g"),
        "penalty": format(tuning.penalty, "g"),
        "dev_wer": format(tuning.dev_wer, WER_FORMAT),
    }


def _format_quality_row(row: QualityRow) -> Cells:
    return {
        "set": row.condition.test_set,
        "condition": row.condition.name,
        **format_quality_cells(row.summary),
        "channel": row.condition.channel or "",
    }


def parse_number(cell: str) -> float | None:
    return float(cell) if cell[-1:].isdigit() else None


def parse_condition(cells: Cells) -> Condition:
    """The `channel` cell overrides what the name implies. Without that column, the channel is the default one."""
    condition = Condition.from_name(cells["set"], cells["condition"], cells.get("model", ""))
    if "channel" not in cells:
        return condition
    if cells["channel"]:
        return replace(condition, channel=cast(Channel, cells["channel"]), study="bandwidth")
    if condition.channel is not None:
        return replace(condition, channel=None, study="voice")
    return condition


def parse_estimate(cells: Cells) -> WerEstimate:
    return WerEstimate(
        wer=float(cells["wer"]),
        lower_bound=float(cells["low"]),
        upper_bound=float(cells["high"]),
        resampling_unit=cells.get("resampled", "utterance"),
        word_count=int(cells["words"]),
        substitution_count=int(cells["sub"]),
        deletion_count=int(cells["del"]),
        insertion_count=int(cells["ins"]),
    )


def _parse_comparison(cells: Cells) -> BaselineComparison | None:
    p_value = parse_number(cells["p"])
    if p_value is None:
        return None
    holm_p_value = parse_number(cells.get("p_holm", ""))
    return BaselineComparison(cells["against"], parse_number(cells["relative"]), p_value, holm_p_value)


def _parse_wer_row(cells: Cells) -> WerRow:
    nonfinal_cell = cells.get("nonfinal", "")
    return WerRow(
        parse_condition(cells),
        estimate=parse_estimate(cells),
        hypotheses_path=Path(cells["hyp"]),
        missing_count=int(cells["missing"]),
        nonfinal_count=int(nonfinal_cell) if nonfinal_cell.isdigit() else None,
        gap_closed=parse_number(cells["gap_closed"]),
        comparison=_parse_comparison(cells),
        tuning=_parse_tuning(cells),
        is_chosen=cells["chosen"] == CHOSEN_CELLS[True] if cells.get("chosen") else None,
        annotation=cells.get("annotation", ""),
        normaliser=cells.get("normaliser", ""),
        unit=cells.get("unit", "word"),
    )


def _parse_tuning(cells: Cells) -> Tuning | None:
    if not cells.get("dev_wer"):
        return None
    return Tuning(float(cells["lm_weight"]), float(cells["penalty"]), float(cells["dev_wer"]))


def _parse_quality_row(cells: Cells) -> QualityRow:
    means = {name: parse_number(cells[name]) for name in QUALITY_MEASURES}
    summary = QualitySummary(means, int(cells["files"]), int(cells["failed"]), int(cells["pesq_files"]))
    return QualityRow(parse_condition(cells), summary)
