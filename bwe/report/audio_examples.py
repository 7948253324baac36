"""The report's audio: evenly spaced utterances, and those helped and harmed most. Their total duration is bounded."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from bwe.evaluate.wer import WordAlignment
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.results import Scores
from bwe.report.analysis_format import read_changed_utterances
from bwe.report.examples import SourceByCondition, read_sources, select_example_sources, select_listening_conditions
from bwe.report.grid import RowGroup, partition_items
from bwe.report.media import Player, create_players

# Evenly spaced utterances of the main group. Every other test set and channel gets one.
MAIN_UTTERANCE_COUNT = 3
# Helped utterances, and harmed ones.
CHANGED_UTTERANCE_COUNT = 3
# No example is added to a section once its audio is this long. A second costs about 30 kB.
SECTION_BUDGET_SECONDS = 80


class AudioExample(NamedTuple):
    title: str
    utterance: str
    # Each recording, with the words recognised in it.
    players: list[tuple[Player, WordAlignment]]


def create_listening_examples(
    layout: ExperimentLayout, groups: Sequence[RowGroup], scores: Scores
) -> list[AudioExample]:
    """Return an example for each title of `select_listening_conditions`, then more for the first."""

    def generate_examples(title: str, conditions: Sequence[Condition], utterance_count: int) -> Iterator[AudioExample]:
        for utterance, sources in select_example_sources(layout, conditions, utterance_count).items():
            yield _create_example(title, utterance, sources, scores)

    (main_title, main_conditions), *others = select_listening_conditions(groups).items()
    main_examples = generate_examples(main_title, main_conditions, MAIN_UTTERANCE_COUNT)
    other_examples = chain.from_iterable(generate_examples(title, conditions, 1) for title, conditions in others)
    examples = _take_within_budget(chain(islice(main_examples, 1), other_examples, main_examples))
    return sorted(examples, key=lambda example: example.title != main_title)


def create_changed_examples(layout: ExperimentLayout, group: RowGroup, scores: Scores) -> list[AudioExample]:
    """Return the utterances that the group's example method helps most, then those that it harms most."""
    method = group.example_method
    changes = [
        change
        for change in read_changed_utterances(layout.results_directory)
        if method and change.condition == method.condition
    ]
    if not changes:
        return []
    sources_by_condition = {row.condition: read_sources(layout, row.condition) for row in group.key_rows}
    changes_by_effect = partition_items(changes, lambda change: change.effect)
    # The effects alternate, so that the budget cannot favour one.
    rounds = islice(zip_longest(*changes_by_effect.values()), CHANGED_UTTERANCE_COUNT)
    examples = _take_within_budget(
        _create_example(
            f"{change.effect.capitalize()} by {change.condition.name} "
            f"({change.baseline_error_count} → {change.error_count} errors)",
            change.utterance,
            {
                condition: sources[change.utterance]
                for condition, sources in sources_by_condition.items()
                if change.utterance in sources
            },
            scores,
        )
        for change in filter(None, chain.from_iterable(rounds))
    )
    return sorted(examples, key=lambda example: example.title.startswith("Harmed"))


def _create_example(title: str, utterance: str, sources: SourceByCondition, scores: Scores) -> AudioExample:
    players = create_players({condition.name: source for condition, source in sources.items()})
    alignments = [scores[condition].alignments.get(utterance, []) for condition in sources]
    return AudioExample(title, utterance, list(zip(players, alignments, strict=True)))


def _take_within_budget(examples: Iterable[AudioExample]) -> list[AudioExample]:
    selected_examples = []
    total_seconds = 0.0
    for example in examples:
        selected_examples.append(example)
        total_seconds += sum(player.seconds for player, _ in example.players)
        if total_seconds >= SECTION_BUDGET_SECONDS:
            break
    return selected_examples
