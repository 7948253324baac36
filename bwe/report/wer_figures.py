"""Charts of the WER table: the main group, the whole grid, and the sweeps."""

import math
import textwrap
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from bwe.experiment.result_rows import WerRow
from bwe.report.grid import (
    Role,
    RowGroup,
    format_row_label,
    get_role,
    group_rows,
    partition_items,
    select_main_group,
)
from bwe.report.plots import (
    SERIES_COLOURS,
    SERIES_LINE_STYLES,
    SERIES_MARKERS,
    apply_figure_style,
    create_panels,
    escape_mathtext,
)
from bwe.report.scoring_names import format_metric

ROW_INCHES = 0.135
LABEL_LINE_INCHES = 0.11
SERIES_INCHES = 0.055
MIN_ROW_COUNT = 3
MAX_LABEL_LENGTH = 30
# The height of a panel's title and horizontal axis.
MARGIN_INCHES = 0.55
MAX_COLUMN_COUNT = 4
# The part of a row's height over which the models' markers are spread.
SERIES_SPREAD = 0.7
REFERENCE_COLOUR = "0.45"
METHOD_COLOUR, CHOSEN_COLOUR = SERIES_COLOURS[:2]


@apply_figure_style()
def draw_wer_figures(rows: Sequence[WerRow]) -> dict[str, Figure]:
    """Return `wer`; `wer_grid` if two or more groups have methods; and `sweeps` if the main set has any."""
    groups = group_rows(rows)
    main_group = select_main_group(groups)
    figures = {"wer": _draw_group(main_group)}
    compared_groups = [group for group in groups if group.methods]
    if len(compared_groups) > 1:
        figures["wer_grid"] = _draw_grid(compared_groups)
    main_rows = [
        row
        for group in groups
        if (group.test_set, group.model) == (main_group.test_set, main_group.model)
        for row in group.methods
    ]
    if swept_rows := [row for row in main_rows if row.is_chosen is not None]:
        figures["sweeps"] = _draw_sweeps(swept_rows)
    return figures


def _draw_group(group: RowGroup) -> Figure:
    labels = list(map(_format_label, group.rows))
    figure, (panel,) = create_panels(1, 1, _compute_height_inches(labels))
    chosen_method = group.chosen_method
    for index, row in enumerate(group.rows):
        if row == chosen_method:
            _plot_estimate(panel, row, index, CHOSEN_COLOUR, "D")
        else:
            is_method = get_role(row) in (Role.METHOD, Role.VARIANT)
            _plot_estimate(
                panel, row, index, METHOD_COLOUR if is_method else REFERENCE_COLOUR, "o" if is_method else "s"
            )
    for reference in filter(None, (group.wideband, group.baseline)):
        panel.axvline(reference.estimate.wer, color=REFERENCE_COLOUR, linestyle=":", linewidth=0.7, zorder=0)
    _label_rows(panel, labels)
    for tick_label, row in zip(panel.get_yticklabels(), group.rows):
        tick_label.set_fontweight("bold" if row == chosen_method else "normal")
    panel.set_xlabel(_format_axis_label(group.rows))
    figure.suptitle(escape_mathtext(group.title))
    return figure


def _draw_grid(groups: Sequence[RowGroup]) -> Figure:
    """Draw a panel for each test set and channel, with a series for each model."""
    groups_by_panel = partition_items(groups, lambda group: (group.test_set, group.channel))
    rows = sorted((row for group in groups for row in group.rows), key=get_role)
    labels = list(dict.fromkeys(map(_format_label, rows)))
    models = list(dict.fromkeys(group.model for group in groups))
    series_count = max(map(len, groups_by_panel.values()))
    height_inches = _compute_height_inches(labels, series_count)
    column_count = _choose_column_count(len(groups_by_panel))
    figure, panels = create_panels(len(groups_by_panel), column_count, height_inches, share_y=True)
    first_panel_by_set: dict[str, Axes] = {}
    for panel, ((test_set, channel), panel_groups) in zip(panels, groups_by_panel.items()):
        if first_panel_by_set.setdefault(test_set, panel) is not panel:
            panel.sharex(first_panel_by_set[test_set])
        for group_index, group in enumerate(panel_groups):
            colour, marker = _get_series_style(models.index(group.model))
            offset = SERIES_SPREAD * ((group_index + 0.5) / len(panel_groups) - 0.5)
            for row in group.rows:
                _plot_estimate(panel, row, labels.index(_format_label(row)) + offset, colour, marker)
            if baseline := group.baseline:
                panel.axvline(baseline.estimate.wer, color=colour, linestyle=":", linewidth=0.7, zorder=0)
        for index in range(0, len(labels), 2):
            panel.axhspan(index - 0.5, index + 0.5, color="0.95", linewidth=0, zorder=-1)
        panel.set(
            title=escape_mathtext(", ".join(filter(None, (test_set, channel)))),
            xlabel=_format_axis_label(panel_groups[0].rows),
        )
    _label_rows(panels[0], labels)
    handles = [
        Line2D([], [], color=colour, marker=marker) for colour, marker in map(_get_series_style, range(len(models)))
    ]
    figure.legend(handles, map(escape_mathtext, models), loc="outside upper center", ncols=2 * column_count + 1)
    return figure


def _draw_sweeps(rows: Sequence[WerRow]) -> Figure:
    """Draw a row of two panels for each swept method: development and test WER, with a line for each channel."""
    rows_by_method = partition_items(rows, lambda row: row.condition.transforms[0].name)
    channels = list(dict.fromkeys(row.condition.channel for row in rows))
    figure, panels = create_panels(2 * len(rows_by_method), 2)
    handles = {}
    for dev_panel, test_panel, (method, method_rows) in zip(panels[::2], panels[1::2], rows_by_method.items()):
        settings = list(dict.fromkeys(row.condition.name for row in method_rows))
        for channel, line_rows in partition_items(method_rows, lambda row: row.condition.channel).items():
            series_index = channels.index(channel)
            colour, marker = _get_series_style(series_index)
            line_style = SERIES_LINE_STYLES[series_index % len(SERIES_LINE_STYLES)]
            positions = [settings.index(row.condition.name) for row in line_rows]
            chosen_indices = [index for index, row in enumerate(line_rows) if row.is_chosen]
            dev_wers = [row.tuning.dev_wer if row.tuning else float("nan") for row in line_rows]
            for panel, wers in ((dev_panel, dev_wers), (test_panel, [row.estimate.wer for row in line_rows])):
                (handles[channel],) = panel.plot(positions, wers, color=colour, marker=marker, linestyle=line_style)
                panel.plot(positions, wers, "ko", markevery=chosen_indices, markersize=8, fillstyle="none", mew=0.6)
        tick_labels = [escape_mathtext(name.partition(":")[2].replace(":", "\n")) for name in settings]
        condition = method_rows[0].condition
        for panel, set_name in ((dev_panel, "development set"), (test_panel, condition.test_set)):
            panel.set_xticks(range(len(settings)), tick_labels, rotation=0 if len(settings) <= 3 else 90)
            panel.set(
                title=escape_mathtext(f"{method}, {condition.model}: {set_name}"), ylabel=_format_axis_label(rows)
            )
            panel.margins(0.12)
    figure.legend(handles.values(), map(str, handles), loc="outside upper center", ncols=len(SERIES_COLOURS))
    return figure


def _plot_estimate(panel: Axes, row: WerRow, position: float, colour: str, marker: str) -> None:
    """Plot the WER and its interval. A bound has a hollow marker."""
    estimate = row.estimate
    panel.plot(
        [estimate.lower_bound, estimate.wer, estimate.upper_bound],
        [position] * 3,
        color=colour,
        linestyle="-",
        linewidth=0.8,
        marker=marker,
        markevery=[1],
        markerfacecolor="white" if get_role(row) == Role.BOUND else colour,
        markeredgewidth=0.7,
    )


def _format_label(row: WerRow) -> str:
    return textwrap.fill(format_row_label(row), MAX_LABEL_LENGTH)


def _format_axis_label(rows: Sequence[WerRow]) -> str:
    return f"{format_metric(rows)} (%)"


def _compute_height_inches(labels: Sequence[str], series_count: int = 1) -> float:
    line_count = max(len(label.splitlines()) for label in labels)
    row_inches = max(ROW_INCHES, LABEL_LINE_INCHES * line_count, SERIES_INCHES * series_count)
    return MARGIN_INCHES + row_inches * max(len(labels), MIN_ROW_COUNT)


def _label_rows(panel: Axes, labels: Sequence[str]) -> None:
    panel.set_yticks(range(len(labels)), list(map(escape_mathtext, labels)))
    panel.locator_params("x", min_n_ticks=3)
    panel.set_ylim(len(labels) - 0.5, -0.5)


def _choose_column_count(panel_count: int) -> int:
    """Return the fewest columns that need no more rows of panels than MAX_COLUMN_COUNT columns do."""
    return math.ceil(panel_count / math.ceil(panel_count / MAX_COLUMN_COUNT))


def _get_series_style(index: int) -> tuple[str, str]:
    """Return a colour and a marker. After each cycle of colours the markers shift, so that the pairs stay distinct."""
    cycle, position = divmod(index, len(SERIES_COLOURS))
    return SERIES_COLOURS[position], SERIES_MARKERS[(position + cycle) % len(SERIES_MARKERS)]
