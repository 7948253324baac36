"""Selects the few rows of wer.tsv that the figures of the error analysis show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from bwe.errors import check_input
from bwe.experiment.condition import Condition
from bwe.experiment.result_rows import WerRow
from bwe.report.grid import RowGroup, group_rows, partition_items, select_main_group

MAX_EXTENDER_COUNT = 3


@dataclass(frozen=True)
class FigureScope:
    test_set: Annotated[str, "test set that the figures show; by default that of the report's finding"] = ""
    channel: Annotated[str, "their channel"] = ""
    model: Annotated[str, "their model"] = ""

    def includes_group(self, group: RowGroup) -> bool:
        return (
            self.test_set in ("", group.test_set)
            and self.channel in ("", group.channel)
            and self.model in ("", group.model)
        )


DEFAULT_SCOPE = FigureScope()


class FigureConditions(NamedTuple):
    """Conditions of one test set, channel and model."""

    baseline: Condition
    extenders: list[Condition]  # best first; may be empty
    original: Condition | None

    def list_conditions(self, max_extender_count: int = MAX_EXTENDER_COUNT) -> list[Condition]:
        return [self.baseline, *self.extenders[:max_extender_count], *filter(None, [self.original])]


def select_figure_conditions(rows: Sequence[WerRow], scope: FigureScope) -> FigureConditions | None:
    """Select from the report's main group in `scope`. Return None if the table has no `nbi` row."""
    groups = [group for group in group_rows(rows) if group.channel and group.baseline and scope.includes_group(group)]
    check_input(
        groups or scope == DEFAULT_SCOPE,
        "wer.tsv has no nbi row with that --test-set, --channel and --model; see its columns set, channel and model",
    )
    if not groups:
        return None
    group = select_main_group(groups)
    baseline = Condition(group.test_set, group.channel, (), group.model).get_baseline()
    return FigureConditions(baseline, _rank_extenders(group), group.wideband.condition if group.wideband else None)


def _rank_extenders(group: RowGroup) -> list[Condition]:
    """Return the best setting of each of the best methods: by development WER, then the untuned ones by test WER."""
    rows = sorted(group.methods, key=lambda row: (0, row.tuning.dev_wer) if row.tuning else (1, row.estimate.wer))
    rows_by_method = partition_items(rows, lambda row: row.condition.remove_options())
    return [best_row.condition for best_row, *_ in rows_by_method.values()][:MAX_EXTENDER_COUNT]
