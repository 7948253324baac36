"""Tables for a paper, with captions, the best values in bold, and significance marks."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import batched, cycle, groupby
from string import ascii_lowercase
from typing import NamedTuple

from bwe.experiment.result_rows import QualityRow, WerRow
from bwe.report.grid import (
    BOUND_ANNOTATION,
    CHOSEN_MARK,
    SIGNIFICANCE_MARKS,
    Role,
    RowGroup,
    format_row_label,
    format_significance_mark,
    get_role,
    group_rows,
    is_bound,
    is_shared,
    list_annotations,
    partition_items,
)
from bwe.report.prose import format_count, join_words
from bwe.report.scoring_names import format_long_metric, format_metric, format_resampling_units, format_scoring
from bwe.report.tables import build_wer_table
from bwe.report.tsv_format import WER_FORMAT, format_number

MAX_COMPACT_COLUMN_COUNT = 9
# Roles with the same key share a section of a compact table.
_SECTION_KEYS = {Role.NARROWBAND: Role.BASELINE}


class Cell(NamedTuple):
    text: str
    is_bold: bool = False
    mark: str = ""  # a superscript


class Section(NamedTuple):
    heading: str  # may be empty
    rows: list[list[Cell]]  # the first cell of each is its label


@dataclass(frozen=True)
class PaperTable:
    name: str
    caption: str
    headings: list[str]
    sections: list[Section]
    # (heading, column count) of the spans above `headings`, from the second column.
    spans: Sequence[tuple[str, int]] = ()


class _QualityColumn(NamedTuple):
    heading: str
    sign: int  # 1 if lower is better, -1 if higher is


_QUALITY_COLUMNS = {
    "lsd": _QualityColumn("LSD", 1),
    "llr": _QualityColumn("LLR", 1),
    "segsnr": _QualityColumn("SegSNR", -1),
    "pesq": _QualityColumn("PESQ", -1),
}


def build_compact_tables(rows: Sequence[WerRow]) -> list[PaperTable]:
    """Return tables with conditions down, and models and channels across, for each set with two or more conditions."""
    tables = []
    for test_set, set_rows in partition_items(rows, lambda row: row.condition.test_set).items():
        if len({row.condition.name for row in set_rows}) == 1:
            continue
        for index, groups in enumerate(_split_columns(group_rows(set_rows))):
            tables.append(_build_compact_table(f"wer-{test_set}" + (f"-{index + 1}" if index else ""), groups))
    return tables


def build_long_table(rows: Sequence[WerRow]) -> PaperTable:
    """Return every row once, with a section for each group."""
    display_table = build_wer_table(rows)
    cells_by_condition = {row.condition: cells for row, cells in zip(rows, display_table)}
    metric = format_metric(rows)
    columns = [f"dev {metric}", "LM weight", "penalty", metric, "95% interval", "S/D/I"]
    columns += ["missing"] if any(row.missing_count for row in rows) else []
    columns += ["gap closed %", "errors removed %", "p (Holm)", "p (uncorrected)"]
    columns = [column for column in columns if column in display_table[0]]
    sections = []
    groups = group_rows(rows)
    letters = _assign_letters(groups)
    for group in groups:
        section_rows = []
        for row in group.rows:
            if cells := cells_by_condition.pop(row.condition, None):
                values = [
                    _create_wer_cell(row, group, letters) if name == metric else Cell(cells[name]) for name in columns
                ]
                section_rows.append([Cell(format_row_label(row)), *values])
        sections.append(Section(group.title, section_rows))
    caption = (
        f"{format_long_metric(rows)} (%) of every condition, with its 95% interval "
        f"({format_resampling_units(rows)} resampled). S/D/I: substitutions, deletions and insertions. "
        + _format_legend(groups, "section")
    )
    return PaperTable("wer", caption, ["condition", *columns], sections)


def build_quality_paper_table(rows: Sequence[QualityRow]) -> PaperTable:
    """Return a section for each test set and channel."""
    measures = [name for name in _QUALITY_COLUMNS if any(row.summary.means[name] is not None for row in rows)]
    sections = []
    for key, section_rows in partition_items(rows, lambda row: (row.condition.test_set, row.condition.channel)).items():
        labels = [
            Cell(row.condition.name + (f" ({BOUND_ANNOTATION})" if is_bound(row.condition) else ""))
            for row in section_rows
        ]
        columns = [_build_quality_column(section_rows, measure) for measure in measures]
        sections.append(Section(", ".join(filter(None, key)), list(map(list, zip(labels, *columns)))))
    caption = (
        "Speech quality against the wideband original. Lower is better for high-band log-spectral distortion (LSD, dB) "
        "and log-likelihood ratio (LLR); higher for segmental SNR (dB)"
        + (" and PESQ" if "pesq" in measures else "")
        + ". Bold: the best in its section"
        + (", apart from bounds." if any(is_bound(row.condition) for row in rows) else ".")
    )
    headings = ["condition", *(_QUALITY_COLUMNS[measure].heading for measure in measures)]
    return PaperTable("quality", caption, headings, sections)


def _build_quality_column(rows: Sequence[QualityRow], measure: str) -> list[Cell]:
    """Values that are equal as displayed are all bold."""
    texts = [format_number(row.summary.means[measure], ".2f") for row in rows]
    costs = {
        index: _QUALITY_COLUMNS[measure].sign * float(text)
        for index, text in enumerate(texts)
        if text and not is_bound(rows[index].condition)
    }
    best_indices = {index for index, cost in costs.items() if len(costs) > 1 and cost == min(costs.values())}
    return [Cell(text, index in best_indices) for index, text in enumerate(texts)]


def _split_columns(groups: Sequence[RowGroup]) -> list[list[RowGroup]]:
    """Distribute the groups over tables, keeping each model's together where they fit in one."""
    tables: list[list[RowGroup]] = [[]]
    for model_groups in partition_items(groups, lambda group: group.model).values():
        for batch in batched(model_groups, MAX_COMPACT_COLUMN_COUNT, strict=False):
            if len(tables[-1]) + len(batch) > MAX_COMPACT_COLUMN_COUNT:
                tables.append([])
            tables[-1] += batch
    return tables


def _build_compact_table(name: str, groups: Sequence[RowGroup]) -> PaperTable:
    letters = _assign_letters(groups)
    cells_by_label: dict[tuple[Role, str], list[Cell]] = {}
    for column_index, group in enumerate(groups):
        for row in group.rows:
            role = get_role(row)
            cells = cells_by_label.setdefault((role, format_row_label(row)), [Cell("")] * len(groups))
            cell = _create_wer_cell(row, group, letters)
            # A shared row was tested against only one channel's baseline.
            cells[column_index] = cell._replace(mark=cell.mark.lstrip("*")) if is_shared(row) else cell
    labels = sorted(cells_by_label, key=lambda key: key[0])
    sections = [
        Section("", [[Cell(key[1]), *cells_by_label[key]] for key in keys])
        for _, keys in groupby(labels, lambda key: _SECTION_KEYS.get(key[0], key[0]))
    ]

    channels = list(dict.fromkeys(group.channel for group in groups if group.channel))
    first_row = groups[0].rows[0]
    size = format_count(first_row.estimate.word_count, first_row.unit)
    channel_phrase = f" with the {channels[0]} channel" if len(channels) == 1 else ""
    caption = f"{format_long_metric([first_row])} (%) on {groups[0].test_set} ({size}){channel_phrase}, "
    caption += f"by model{' and channel' if len(channels) > 1 else ''}. {_format_legend(groups, 'column')}"
    if len(channels) < 2:
        return PaperTable(name, caption, ["condition", *(group.model for group in groups)], sections)
    spans = [(model, len(list(members))) for model, members in groupby(groups, lambda group: group.model)]
    return PaperTable(name, caption, ["condition", *(group.channel or "" for group in groups)], sections, spans)


def _assign_letters(groups: Sequence[RowGroup]) -> dict[str, str]:
    """Return annotation -> footnote letter. An annotation that every row has needs none, and gets ""."""
    counts = Counter(annotation for group in groups for row in group.rows for annotation in list_annotations(row))
    row_count = sum(len(group.rows) for group in groups)
    letters = cycle(ascii_lowercase)
    return {annotation: next(letters) if count < row_count else "" for annotation, count in counts.items()}


def _create_wer_cell(row: WerRow, group: RowGroup, letters: Mapping[str, str]) -> Cell:
    mark = format_significance_mark(row) + (CHOSEN_MARK if row.is_chosen else "")
    mark += "".join(letters[annotation] for annotation in list_annotations(row))
    return Cell(format(row.estimate.wer, WER_FORMAT), row.condition in group.lowest_conditions, mark)


def _format_legend(groups: Sequence[RowGroup], scope: str) -> str:
    """Explain the bold type and the marks that occur. `scope` is the part of the table that holds one group."""
    rows = [row for group in groups for row in group.rows]
    roles = set(map(get_role, rows))
    has_sweep = any(row.is_chosen for row in rows)
    sentences = [f"{CHOSEN_MARK}: the setting chosen on the development set."] if has_sweep else []
    if any(group.lowest_conditions for group in groups):
        exclusions = {
            "wideband speech": Role.WIDEBAND in roles,
            "bounds": Role.BOUND in roles,
            "settings not chosen": has_sweep,
        }
        excluded = join_words(name for name, is_present in exclusions.items() if is_present)
        sentences.append(f"Bold: the lowest in its {scope}{f', apart from {excluded}' if excluded else ''}.")
    sentences += [f"{letter or 'All rows'}: {annotation}." for annotation, letter in _assign_letters(groups).items()]
    if comparisons := [row.comparison for row in rows if row.comparison]:
        baselines = " or ".join(dict.fromkeys(comparison.baseline_name for comparison in comparisons))
        marks = ", ".join(f"{mark} p < {limit}" for limit, mark in reversed(SIGNIFICANCE_MARKS.items()))
        correction = "uncorrected" if comparisons[0].holm_p_value is None else "Holm-corrected"
        sentences.append(f"Against {baselines} (matched-pairs test, {correction}): {marks}.")
    return " ".join([*sentences, format_scoring(rows)])
