"""The structure of a WER table: the role of each row, and the groups of rows that share a baseline."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, auto

from bwe.audio.channel_names import Channel
from bwe.experiment.condition import EXTENDED_MODEL_SUFFIX, NARROWBAND_MODEL_SUFFIX, Condition
from bwe.experiment.extender_selection import ORACLE_NAME
from bwe.experiment.result_rows import WerRow

BOUND_ANNOTATION = "bound"
# Of the groups with the most methods, the first one with this model is the main group.
PREFERRED_MODEL = "tri1"
# p value limit -> mark
SIGNIFICANCE_MARKS = {0.001: "***", 0.01: "**", 0.05: "*"}
CHOSEN_MARK = "†"

_DESCRIPTIONS = {"wb": "wideband", "nbi": "interpolated"}
_MODEL_DESCRIPTIONS = {NARROWBAND_MODEL_SUFFIX: "8 kHz model", EXTENDED_MODEL_SUFFIX: "retrained"}


class Role(IntEnum):
    """In display order."""

    WIDEBAND = auto()
    NARROWBAND = auto()
    BASELINE = auto()  # what the other rows are tested against
    METHOD = auto()  # differs from the baseline only in its extender, or in its voice normalisation
    VARIANT = auto()  # also has a retrained model, or a transform after the extender
    BOUND = auto()  # uses the wideband original


@dataclass(frozen=True)
class RowGroup:
    """The rows of one test set, channel and wideband model, in order of role. Wideband rows are in every channel's."""

    test_set: str
    channel: Channel | None
    model: str
    rows: list[WerRow]

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.test_set, self.channel, self.model)))

    @property
    def baseline(self) -> WerRow | None:
        baselines = self.select_rows(Role.BASELINE)
        return next((row for row in baselines if row.condition.channel), next(iter(baselines), None))

    @property
    def wideband(self) -> WerRow | None:
        return next((row for row in self.select_rows(Role.WIDEBAND) if row.condition.is_original), None)

    @property
    def methods(self) -> list[WerRow]:
        """The rows with the role METHOD that were tested against a baseline."""
        return [row for row in self.select_rows(Role.METHOD) if row.comparison]

    @property
    def chosen_method(self) -> WerRow | None:
        """The only method, or the first with the lowest development WER. The test WER is never consulted."""
        methods = self.methods
        if len(methods) == 1:
            return methods[0]
        tuned_methods = [(row.tuning.dev_wer, row) for row in methods if row.tuning]
        return min(tuned_methods, key=lambda pair: pair[0])[1] if tuned_methods else None

    @property
    def example_method(self) -> WerRow | None:
        """The method in examples: the chosen one or, if there is none, the one with the lowest test WER."""
        return self.chosen_method or min(self.methods, key=lambda row: row.estimate.wer, default=None)

    @property
    def key_rows(self) -> list[WerRow]:
        """Those that exist of the wideband row, the baseline and the example method; otherwise the first row."""
        return list(filter(None, (self.wideband, self.baseline, self.example_method))) or self.rows[:1]

    @property
    def lowest_conditions(self) -> set[Condition]:
        """Those with the lowest test WER, apart from wideband rows, bounds and a sweep's rejected values."""
        rows = [row for row in self.rows if get_role(row) not in (Role.WIDEBAND, Role.BOUND)]
        wers = {row.condition: row.estimate.wer for row in rows if row.is_chosen is not False}
        if len(wers) < 2:
            return set()
        return {condition for condition, wer in wers.items() if wer == min(wers.values())}

    def select_rows(self, *roles: Role) -> list[WerRow]:
        return [row for row in self.rows if get_role(row) in roles]


def get_role(row: WerRow) -> Role:
    condition = row.condition
    if is_bound(condition) or BOUND_ANNOTATION in row.annotation.split(", "):
        return Role.BOUND
    if condition.study == "voice":
        return Role.METHOD if condition.transforms else Role.BASELINE
    if condition.channel is None:
        return Role.WIDEBAND
    if condition.name.partition("+")[0] == "nb":
        return Role.NARROWBAND
    if len(condition.transforms) > 1 or condition.model != condition.wideband_model:
        return Role.VARIANT
    return Role.BASELINE if condition.name == "nbi" else Role.METHOD


def is_bound(condition: Condition) -> bool:
    return any(transform.name == ORACLE_NAME for transform in condition.transforms)


def group_rows(rows: Sequence[WerRow]) -> list[RowGroup]:
    """Return the groups by test set, then model, then channel, each in order of first appearance."""
    groups = []
    for test_set, set_rows in partition_items(rows, lambda row: row.condition.test_set).items():
        for model, model_rows in partition_items(set_rows, lambda row: row.condition.wideband_model).items():
            shared_rows = [row for row in model_rows if is_shared(row)]
            channel_rows = [row for row in model_rows if not is_shared(row)]
            rows_by_channel = partition_items(channel_rows, lambda row: row.condition.channel) or {None: []}
            for channel, members in rows_by_channel.items():
                groups.append(RowGroup(test_set, channel, model, sorted(shared_rows + members, key=get_role)))
    return groups


def is_shared(row: WerRow) -> bool:
    """Return True if the row belongs to the group of every channel."""
    return row.condition.channel is None and get_role(row) in (Role.WIDEBAND, Role.BASELINE)


def select_main_group(groups: Iterable[RowGroup]) -> RowGroup:
    """Return the group that the finding and the examples are about. No WER affects the choice."""
    return max(groups, key=lambda group: (len(group.methods), group.model == PREFERRED_MODEL))


def partition_items[Item, Key](items: Iterable[Item], get_key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    items_by_key = defaultdict(list)
    for item in items:
        items_by_key[get_key(item)].append(item)
    return dict(items_by_key)


def list_annotations(row: WerRow) -> list[str]:
    """Return the row's annotations, apart from BOUND_ANNOTATION, which is part of its label."""
    return [annotation for annotation in row.annotation.split(", ") if annotation not in ("", BOUND_ANNOTATION)]


def format_row_label(row: WerRow) -> str:
    """Return a label that is unique within a group, such as `nb (8 kHz model)`."""
    condition = row.condition
    descriptions = (
        _DESCRIPTIONS.get(condition.name),
        _MODEL_DESCRIPTIONS.get(condition.model.removeprefix(condition.wideband_model)),
        BOUND_ANNOTATION if get_role(row) == Role.BOUND else None,
    )
    description = ", ".join(filter(None, descriptions))
    return f"{condition.name} ({description})" if description else condition.name


def get_p_value(row: WerRow) -> float | None:
    """Return the corrected p value; a stored table may have only the uncorrected one."""
    if row.comparison is None:
        return None
    return row.comparison.p_value if row.comparison.holm_p_value is None else row.comparison.holm_p_value


def format_significance_mark(row: WerRow) -> str:
    """Return the mark from SIGNIFICANCE_MARKS, or "" if the row does not differ significantly from its baseline."""
    p_value = get_p_value(row)
    return next((mark for limit, mark in SIGNIFICANCE_MARKS.items() if p_value is not None and p_value < limit), "")
