"""Selects the utterances and conditions that the figures and the report show."""

from collections.abc import Iterable, Sequence

from bwe.data.datadir import AUDIO_TABLES, AudioSource, DataDir
from bwe.data.operations import sample_evenly
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.result_rows import WerRow
from bwe.report.grid import Role, RowGroup, get_role, partition_items, select_main_group

MAX_EXAMPLE_CONDITION_COUNT = 12

type SourceByCondition = dict[Condition, AudioSource]


def select_example_conditions(group: RowGroup) -> list[Condition]:
    """Return at most MAX_EXAMPLE_CONDITION_COUNT conditions of `group`, in order, with one value of a sweep."""
    rows = [row for row in group.rows if row.is_chosen is not False]
    key_rows = group.key_rows
    by_priority = sorted(rows, key=lambda row: (row not in key_rows, not _has_new_audio(row)))
    return [row.condition for row in rows if row in by_priority[:MAX_EXAMPLE_CONDITION_COUNT]]


def select_listening_conditions(groups: Sequence[RowGroup]) -> dict[str, list[Condition]]:
    """Return title -> conditions: those of the main group, then the key ones of each other test set and channel."""
    main_group = select_main_group(groups)
    channel_groups = partition_items(groups, lambda group: (group.test_set, group.channel))
    conditions_by_title = {main_group.title: select_example_conditions(main_group)}
    for group in map(select_main_group, channel_groups.values()):
        if group.methods and group is not main_group:
            conditions_by_title[group.title] = [row.condition for row in group.key_rows]
    return conditions_by_title


def select_example_sources(
    layout: ExperimentLayout, conditions: Iterable[Condition], utterance_count: int
) -> dict[str, SourceByCondition]:
    """Return the audio sources of evenly spaced utterances that all `conditions`, of one test set, contain.

    A condition with the same audio as an earlier one, such as VTLN, is omitted.
    """
    sources_by_condition = {condition: read_sources(layout, condition) for condition in conditions}
    first_sources, *other_sources = sources_by_condition.values()
    common_utterances = set(first_sources).intersection(*other_sources)
    candidates = [utterance for utterance in first_sources if utterance in common_utterances]

    examples = {}
    for utterance in sample_evenly(candidates, utterance_count):
        condition_by_source: dict[AudioSource, Condition] = {}
        for condition, sources in sources_by_condition.items():
            condition_by_source.setdefault(sources[utterance], condition)
        examples[utterance] = {condition: source for source, condition in condition_by_source.items()}
    return examples


def read_sources(layout: ExperimentLayout, condition: Condition) -> dict[str, AudioSource]:
    return DataDir.read(layout.get_data_directory(condition), AUDIO_TABLES).sources()


def _has_new_audio(row: WerRow) -> bool:
    """Return False for the rows that usually repeat another's audio: retrained models, and warps."""
    return get_role(row) != Role.VARIANT and not (get_role(row) == Role.WIDEBAND and row.condition.transforms)
