"""The figures of the error analysis, for a few conditions of one test set, channel and model."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bwe.experiment.analysis.rows import ChangedUtterance, ConfusionRow, ErrorAnalysis
from bwe.experiment.condition import Condition
from bwe.experiment.group_results import GroupWerRow
from bwe.report.analysis_selection import FigureConditions
from bwe.report.plots import SERIES_COLOURS, SERIES_MARKERS, apply_figure_style, create_panels, escape_mathtext

# Condition -> the label of a line of the chart -> value
type DotValues = Mapping[Condition, Mapping[str, float]]

CHARTED_GROUPINGS = ("age", "sex", "pitch")
CHARTED_CONFUSION_COUNT = 10
LINE_INCHES = 0.17
# For the title, the legend and the x axis.
MARGIN_INCHES = 0.85
MAX_LABEL_LENGTH = 24
MAX_TITLE_LENGTH = 52
# The characters that fit on one line of the legend, and those that each entry's marker takes.
MAX_LEGEND_LENGTH = 64
LEGEND_MARKER_LENGTH = 4
# The vertical distance between the first and the last series on a line, as a fraction of the line spacing.
SERIES_SPREAD = 0.44
# The space left of a count of 0, as a fraction of the axis.
ZERO_MARGIN = 0.04


@apply_figure_style()
def draw_analysis_figures(
    analysis: ErrorAnalysis, rows_by_grouping: Mapping[str, Sequence[GroupWerRow]], selection: FigureConditions
) -> dict[str, Figure]:
    """Return the figures by name, without those that would be empty."""
    all_conditions = selection.list_conditions()
    main_conditions = selection.list_conditions(max_extender_count=1)
    phone_error_rates = _collect_values(
        all_conditions,
        ((row.condition, row.phone_class, row.counts.error_rate) for row in analysis.phone_error_rows),
    )
    # The baseline's empty high band has several times the distortion of any extender, and would flatten the chart.
    distortions_db = _collect_values(
        selection.extenders or all_conditions,
        ((row.condition, row.phone_class, row.lsd_db) for row in analysis.distortion_rows),
    )
    figures = {
        "wer_by_group": _draw_groups(rows_by_grouping, main_conditions, selection),
        "phone_errors": _draw_dot_chart(phone_error_rates, "Errors per 100 phones", selection),
        "phone_distortion": _draw_dot_chart(distortions_db, "High-band log-spectral distortion, dB", selection),
    }
    if len(main_conditions) > 1:
        compared = main_conditions[1]
        figures["wer_by_speaker"] = _draw_speakers(rows_by_grouping.get("speaker", ()), main_conditions, selection)
        figures["confusions"] = _draw_confusions(analysis, compared, selection)
        figures["changed_utterances"] = _draw_changed_utterances(analysis.changed_utterances, compared, selection)
    return {name: figure for name, figure in figures.items() if figure}


def _draw_groups(
    rows_by_grouping: Mapping[str, Sequence[GroupWerRow]], conditions: Sequence[Condition], selection: FigureConditions
) -> Figure | None:
    labelled_rows = [
        (f"{grouping}: {row.group}", row)
        for grouping in CHARTED_GROUPINGS
        for row in rows_by_grouping.get(grouping, ())
        if row.condition in conditions
    ]
    wers = _collect_values(conditions, ((row.condition, label, row.estimate.wer) for label, row in labelled_rows))
    if not wers:
        return None
    gains = _collect_values(
        conditions, ((row.condition, label, row.gain.points) for label, row in labelled_rows if row.gain)
    )
    labels = _list_labels(wers)
    figure = _create_figure(len(labels))
    panels = figure.subplots(1, 2 if gains else 1, sharey=True, squeeze=False)[0]
    _plot_dots(panels[0], wers, "WER, %", selection)
    if gains:
        _plot_dots(panels[1], gains, "Gain, points", selection)
        panels[1].axvline(0, color="grey", linewidth=0.6, linestyle="-")
        offsets = _compute_offsets(gains)
        for label, row in labelled_rows:
            if row.gain and row.gain.bounds:
                colour = _get_style(row.condition, selection)["color"]
                panels[1].hlines(labels.index(label) + offsets[row.condition], *row.gain.bounds, colour, linewidth=0.7)
    return _add_headings(figure, wers, selection)


def _draw_speakers(
    rows: Iterable[GroupWerRow], conditions: Sequence[Condition], selection: FigureConditions
) -> Figure | None:
    wers = dict(_collect_values(conditions, ((row.condition, row.group, row.estimate.wer) for row in rows)))
    if not wers:
        return None
    baseline_wers = wers.pop(selection.baseline)
    figure, (panel,) = create_panels(1, 1, 3.1)
    for condition, wer_by_speaker in wers.items():
        x_values = [baseline_wers[speaker] for speaker in wer_by_speaker]
        panel.plot(x_values, list(wer_by_speaker.values()), **_get_style(condition, selection))
    lowest_wer = min(baseline_wers.values())
    panel.axline((lowest_wer, lowest_wer), slope=1, color="grey", linewidth=0.6, linestyle="-")
    panel.set(xlabel=f"A speaker's WER with {selection.baseline.name}, %", ylabel="The same speaker's WER, %")
    return _add_headings(figure, wers, selection)


def _draw_dot_chart(values: DotValues, axis_label: str, selection: FigureConditions) -> Figure | None:
    if not values:
        return None
    figure = _create_figure(len(_list_labels(values)), line_inches=1.4 * LINE_INCHES)
    _plot_dots(figure.subplots(), values, axis_label, selection)
    return _add_headings(figure, values, selection)


def _draw_confusions(analysis: ErrorAnalysis, condition: Condition, selection: FigureConditions) -> Figure | None:
    counts_by_label = {
        "Word substitutions": _collect_confusion_counts(analysis.word_confusions, condition, selection.baseline),
        "Phone substitutions": _collect_confusion_counts(analysis.phone_confusions, condition, selection.baseline),
    }
    counts_by_label = {axis_label: counts for axis_label, counts in counts_by_label.items() if counts}
    if not counts_by_label:
        return None
    line_counts = [len(_list_labels(counts)) + 1 for counts in counts_by_label.values()]
    figure = _create_figure(sum(line_counts) + 1, line_inches=0.8 * LINE_INCHES)
    panels = figure.subplots(len(line_counts), squeeze=False, height_ratios=line_counts)[:, 0]
    for panel, (axis_label, counts) in zip(panels, counts_by_label.items()):
        _plot_counts(panel, counts, axis_label, selection)
    return _add_headings(figure, [selection.baseline, condition], selection)


def _collect_confusion_counts(rows: Iterable[ConfusionRow], condition: Condition, baseline: Condition) -> DotValues:
    """Rank by the sum of both counts. Ranking by either would make that condition look worse."""
    condition_rows = [row for row in rows if row.condition == condition and _has_glyphs(row.reference + row.hypothesis)]
    condition_rows.sort(key=lambda row: -row.count - (row.baseline_count or 0))
    entries: list[tuple[Condition, str, float | None]] = []
    for row in condition_rows[:CHARTED_CONFUSION_COUNT]:
        label = f"{row.reference} → {row.hypothesis}"
        entries += [(baseline, label, row.baseline_count), (condition, label, row.count)]
    return _collect_values([baseline, condition], entries)


def _has_glyphs(text: str) -> bool:
    font = get_font(findfont(FontProperties()))
    return all(font.get_char_index(ord(character)) for character in text)


def _draw_changed_utterances(
    rows: Iterable[ChangedUtterance], condition: Condition, selection: FigureConditions
) -> Figure | None:
    condition_rows = sorted((row for row in rows if row.condition == condition), key=lambda row: -row.gain)
    if not condition_rows:
        return None
    error_counts = {
        selection.baseline: {row.utterance: row.baseline_error_count for row in condition_rows},
        condition: {row.utterance: row.error_count for row in condition_rows},
    }
    figure = _create_figure(len(condition_rows))
    _plot_counts(figure.subplots(), error_counts, "Word errors", selection)
    return _add_headings(figure, error_counts, selection)


def _collect_values(
    conditions: Iterable[Condition], entries: Iterable[tuple[Condition, str, float | None]]
) -> DotValues:
    """Group (condition, label, value) entries in the order of `conditions`. Omit all others, and missing values."""
    values: dict[Condition, dict[str, float]] = {condition: {} for condition in conditions}
    for condition, label, value in entries:
        if condition in values and value is not None:
            values[condition][label] = value
    return {condition: value_by_label for condition, value_by_label in values.items() if value_by_label}


def _list_labels(values: DotValues) -> list[str]:
    return list(dict.fromkeys(label for value_by_label in values.values() for label in value_by_label))


def _create_figure(line_count: int, line_inches: float = LINE_INCHES) -> Figure:
    """Return an empty figure of column width."""
    figure, _ = create_panels(1, 1, MARGIN_INCHES + line_inches * line_count)
    figure.clear()
    return figure


def _plot_counts(panel: Axes, counts: DotValues, axis_label: str, selection: FigureConditions) -> None:
    _plot_dots(panel, counts, axis_label, selection)
    panel.set_xlim(left=-ZERO_MARGIN * panel.get_xlim()[1])
    panel.xaxis.set_major_locator(MaxNLocator("auto", integer=True))


def _plot_dots(panel: Axes, values: DotValues, axis_label: str, selection: FigureConditions) -> None:
    """Draw a line for each label, with a marker on it for each condition."""
    labels = _list_labels(values)
    for condition, offset in _compute_offsets(values).items():
        y_values = [labels.index(label) + offset for label in values[condition]]
        panel.plot(list(values[condition].values()), y_values, **_get_style(condition, selection))
    panel.set_yticks(range(len(labels)), map(_format_label, labels))
    panel.set(xlabel=axis_label, ylim=(len(labels) - 0.5, -0.5))
    panel.tick_params("y", length=0)
    for index in range(0, len(labels), 2):
        panel.axhspan(index - 0.5, index + 0.5, color="0.94", linewidth=0, zorder=0)


def _compute_offsets(values: DotValues) -> dict[Condition, float]:
    """Return each series' vertical offset, so that equal values do not hide each other."""
    step = SERIES_SPREAD / max(len(values) - 1, 1)
    return {condition: step * (index - (len(values) - 1) / 2) for index, condition in enumerate(values)}


def _get_style(condition: Condition, selection: FigureConditions) -> dict[str, Any]:
    """A condition has the same marker in every figure. Only extenders have filled ones."""
    if condition in selection.extenders:
        index = 1 + selection.extenders.index(condition)
        return {"linestyle": "", "marker": SERIES_MARKERS[index], "color": SERIES_COLOURS[index]}
    marker = "x" if condition == selection.baseline else "o"
    return {"linestyle": "", "marker": marker, "color": SERIES_COLOURS[0], "fillstyle": "none", "markeredgewidth": 0.7}


def _add_headings(figure: Figure, conditions: Iterable[Condition], selection: FigureConditions) -> Figure:
    """Add the title and the legend, and return `figure`."""
    baseline = selection.baseline
    title = f"{baseline.test_set}, channel {baseline.channel}, model {baseline.model}"
    figure.suptitle(escape_mathtext(textwrap.fill(title, MAX_TITLE_LENGTH)))
    handles = {
        escape_mathtext(condition.name): Line2D([], [], **_get_style(condition, selection)) for condition in conditions
    }
    widths = sorted((len(name) + LEGEND_MARKER_LENGTH for name in handles), reverse=True)
    column_count = max(sum(total <= MAX_LEGEND_LENGTH for total in accumulate(widths)), 1)
    figure.legend(
        handles.values(), handles, loc="outside lower center", ncols=column_count, handlelength=1, columnspacing=0.9
    )
    return figure


def _format_label(label: str) -> str:
    """Shorten a long label in the middle, since utterance ids differ at either end."""
    half_length = MAX_LABEL_LENGTH // 2
    return escape_mathtext(f"{label[:half_length]}…{label[-half_length:]}" if len(label) > MAX_LABEL_LENGTH else label)
