"""Group rows to and from wer_by_*.tsv. A stored table may lack the columns from `channel` onwards."""

from collections.abc import Iterable
from pathlib import Path

from bwe.experiment.group_results import GroupGain, GroupWerRow
from bwe.report.tsv_format import (
    PERCENT_FORMAT,
    WER_FORMAT,
    Cells,
    format_condition_cells,
    format_estimate,
    format_number,
    parse_condition,
    parse_estimate,
    parse_number,
)
from bwe.runtime.tsv import read_tsv, write_tsv


def write_group_rows(path: Path, grouping: str, rows: Iterable[GroupWerRow]) -> None:
    write_tsv(path, [_format_group_row(row, grouping) for row in rows])


def read_group_rows(path: Path, grouping: str) -> list[GroupWerRow]:
    return [
        GroupWerRow(
            parse_condition(cells), cells[grouping], int(cells["utterances"]), parse_estimate(cells), _parse_gain(cells)
        )
        for cells in read_tsv(path)
    ]


def _format_group_row(row: GroupWerRow, grouping: str) -> Cells:
    return {
        **format_condition_cells(row.condition),
        grouping: row.group,
        "utterances": str(row.utterance_count),
        **format_estimate(row.estimate),
        "resampled": row.estimate.resampling_unit,
        "channel": row.condition.channel or "",
        **_format_gain(row.gain),
    }


def _format_gain(gain: GroupGain | None) -> Cells:
    if gain is None:
        return dict.fromkeys(("against", "gain", "gain_low", "gain_high", "relative"), "")
    lower_bound, upper_bound = gain.bounds or (None, None)
    return {
        "against": gain.baseline_name,
        "gain": format(gain.points, WER_FORMAT),
        "gain_low": format_number(lower_bound, WER_FORMAT),
        "gain_high": format_number(upper_bound, WER_FORMAT),
        "relative": format_number(gain.relative_reduction, PERCENT_FORMAT),
    }


def _parse_gain(cells: Cells) -> GroupGain | None:
    if not cells.get("against"):
        return None
    bounds = (float(cells["gain_low"]), float(cells["gain_high"])) if cells["gain_low"] else None
    return GroupGain(cells["against"], float(cells["gain"]), bounds, parse_number(cells["relative"]))
