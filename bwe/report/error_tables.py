"""The error analysis as display tables that stay small for any number of conditions. Its TSV files have the rest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bwe.experiment.condition import Condition
from bwe.experiment.group_results import GroupGain, GroupWerRow
from bwe.report.analysis_files import (
    ANALYSIS_TABLE_CAPTIONS,
    CHANGED_UTTERANCES_FILE,
    DISTORTION_FILE,
    PHONE_CONFUSIONS_FILE,
    PHONE_ERRORS_FILE,
    WORD_CONFUSIONS_FILE,
)
from bwe.report.analysis_format import read_analysis_tables
from bwe.report.file_names import GROUP_FILES
from bwe.report.grid import RowGroup, partition_items, select_main_group
from bwe.report.group_format import read_group_rows
from bwe.report.tables import Table, drop_empty_columns, format_labels
from bwe.report.tsv_format import Cells, parse_condition

# Of each condition's confusions, and of its helped and its harmed utterances.
LISTED_ITEM_COUNT = 5

# (condition, column, text)
type _Entry = tuple[Condition, str, str]


def build_group_tables(results_directory: Path, groups: Sequence[RowGroup]) -> dict[str, dict[str, Table]]:
    """Return grouping -> title -> table, for the files that exist."""
    conditions = [row.condition for group in groups for row in group.rows]
    tables = {}
    for grouping, file_name in GROUP_FILES.items():
        if not (results_directory / file_name).exists():
            continue
        rows = _restore_channels(read_group_rows(results_directory / file_name, grouping), conditions)
        if grouping == "speaker":
            tables[grouping] = _build_speaker_tables(rows, groups)
        else:
            rows_by_set = partition_items(rows, lambda row: row.condition.test_set)
            tables[grouping] = {name: _build_group_table(set_rows) for name, set_rows in rows_by_set.items()}
    return tables


def build_analysis_tables(results_directory: Path) -> dict[str, Table]:
    """Return caption -> a table with a row for each condition, for the files that exist."""
    list_entries = {
        PHONE_ERRORS_FILE: lambda rows: _list_class_entries(rows, "per"),
        DISTORTION_FILE: lambda rows: _list_class_entries(rows, "lsd"),
        WORD_CONFUSIONS_FILE: _list_confusion_entries,
        PHONE_CONFUSIONS_FILE: _list_confusion_entries,
        CHANGED_UTTERANCES_FILE: _list_utterance_entries,
    }
    return {
        f"{ANALYSIS_TABLE_CAPTIONS[file_name]} ({file_name})": _pivot_entries(list_entries[file_name](rows))
        for file_name, rows in read_analysis_tables(results_directory).items()
    }


def _restore_channels(rows: Iterable[GroupWerRow], conditions: Sequence[Condition]) -> list[GroupWerRow]:
    """A stored table without the column `channel` reads as the default channel. Take the one in wer.tsv."""
    known_conditions = set(conditions)
    condition_by_key = {(item.test_set, item.name, item.model): item for item in conditions}
    restored_rows = []
    for row in rows:
        condition = row.condition
        if condition not in known_conditions:
            condition = condition_by_key.get((condition.test_set, condition.name, condition.model), condition)
        restored_rows.append(replace(row, condition=condition))
    return restored_rows


def _build_group_table(rows: Iterable[GroupWerRow]) -> Table:
    entries = []
    for row in rows:
        estimate = row.estimate
        heading = f"{row.group} (N = {estimate.word_count}, {estimate.resampling_unit}s resampled)"
        cell = f"{estimate.wer:.1f} ({estimate.lower_bound:.1f}-{estimate.upper_bound:.1f})"
        entries += [(row.condition, heading, cell), (row.condition, f"gain, {row.group}", _format_gain(row.gain))]
    return _pivot_entries(entries)


def _build_speaker_tables(rows: Iterable[GroupWerRow], groups: Sequence[RowGroup]) -> dict[str, Table]:
    """Return a table for the main group of each test set, with a row for each speaker."""
    rows_by_condition = partition_items(rows, lambda row: row.condition)
    tables = {}
    for group in map(select_main_group, partition_items(groups, lambda group: group.test_set).values()):
        cells_by_speaker: dict[str, Cells] = {}
        for wer_row in group.key_rows:
            name = wer_row.condition.name
            for row in rows_by_condition.get(wer_row.condition, ()):
                labels = {"speaker": row.group, "N": str(row.estimate.word_count)}
                cells = cells_by_speaker.setdefault(row.group, labels)
                cells |= {name: f"{row.estimate.wer:.1f}", f"gain, {name}": _format_gain(row.gain)}
        if cells_by_speaker:
            tables[group.title] = drop_empty_columns(list(cells_by_speaker.values()))
    return tables


def _format_gain(gain: GroupGain | None) -> str:
    if gain is None:
        return ""
    return f"{gain.points:.1f}" + (" ({:.1f} to {:.1f})".format(*gain.bounds) if gain.bounds else "")


def _list_class_entries(rows: Iterable[Cells], measure: str) -> list[_Entry]:
    return [(parse_condition(cells), cells["class"], cells[measure]) for cells in rows]


def _list_confusion_entries(rows: Iterable[Cells]) -> list[_Entry]:
    entries = []
    for condition, condition_rows in partition_items(rows, parse_condition).items():
        for rank, cells in enumerate(condition_rows[:LISTED_ITEM_COUNT], 1):
            baseline_count = f" ({cells['against']}: {cells['against_count']})" if cells["against"] else ""
            text = f"{cells['reference']} → {cells['hypothesis']}: {cells['count']}{baseline_count}"
            entries.append((condition, f"no. {rank}", text))
    return entries


def _list_utterance_entries(rows: Iterable[Cells]) -> list[_Entry]:
    rows_by_key = partition_items(rows, lambda cells: (parse_condition(cells), cells["effect"]))
    return [
        (condition, f"{effect} most (errors before → after)", ", ".join(map(_format_change, items[:LISTED_ITEM_COUNT])))
        for (condition, effect), items in rows_by_key.items()
    ]


def _format_change(cells: Mapping[str, str]) -> str:
    return f"{cells['utterance']} ({cells['against_errors']} → {cells['errors']})"


def _pivot_entries(entries: Sequence[_Entry]) -> Table:
    empty_cells = dict.fromkeys((column for _, column, _ in entries), "")
    table = [
        format_labels(condition) | empty_cells | {column: text for _, column, text in condition_entries}
        for condition, condition_entries in partition_items(entries, lambda entry: entry[0]).items()
    ]
    return drop_empty_columns(table)
