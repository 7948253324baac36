"""The WER of each group of a test set's utterances, and its gain over the baseline."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bwe.evaluate.significance import compute_difference_interval
from bwe.evaluate.wer import Score
from bwe.experiment.condition import Condition
from bwe.experiment.groups import UNKNOWN_GROUP, get_group_sort_key, load_groupings
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.result_rows import WerEstimate
from bwe.experiment.results import Scores, estimate_wer, find_baseline

# Grouping -> utterance -> group. The grouping "speaker" is always present.
type Groupings = Mapping[str, Mapping[str, str]]


@dataclass(frozen=True)
class GroupGain:
    """The baseline's WER minus the row's, on the same utterances."""

    baseline_name: str
    points: float
    bounds: tuple[float, float] | None  # the 95% interval; None if every resampled unit has the same gain
    relative_reduction: float | None  # percent of the baseline's errors; None if it has none


@dataclass(frozen=True)
class GroupWerRow:
    """The WER of one speaker, age group, sex or pitch group."""

    condition: Condition
    group: str
    utterance_count: int
    estimate: WerEstimate
    gain: GroupGain | None = None  # None for a baseline, and for a condition without one


def compute_group_rows(layout: ExperimentLayout, scores: Scores) -> dict[str, list[GroupWerRow]]:
    """Return the WER by speaker, age, sex and the pitch of the original speech, keyed by grouping."""
    set_names = dict.fromkeys(condition.test_set for condition in scores)
    groupings_by_set = {set_name: load_groupings(layout, set_name) for set_name in set_names}
    groupings = dict.fromkeys(grouping for groupings in groupings_by_set.values() for grouping in groupings)
    return {grouping: compute_grouping_rows(scores, groupings_by_set, grouping) for grouping in groupings}


def compute_grouping_rows(
    scores: Scores, groupings_by_set: Mapping[str, Groupings], grouping: str
) -> list[GroupWerRow]:
    """Return a row for each group of each condition whose test set has `grouping`."""
    baselines = find_baselines(scores)
    group_scores = {
        condition: dict(_split_score(condition_score, groupings_by_set[condition.test_set][grouping]))
        for condition, condition_score in scores.items()
        if grouping in groupings_by_set[condition.test_set]
    }
    rows = []
    for condition, score_by_group in group_scores.items():
        utt2spk = groupings_by_set[condition.test_set]["speaker"]
        baseline = baselines.get(condition)
        for group, group_score in score_by_group.items():
            gain = _compute_gain(baseline, group_scores[baseline][group], group_score, utt2spk) if baseline else None
            estimate = estimate_wer(group_score, utt2spk)
            rows.append(GroupWerRow(condition, group, len(group_score.alignments), estimate, gain))
    return rows


def find_baselines(scores: Scores) -> dict[Condition, Condition]:
    """Return condition -> baseline, without the baselines themselves and the conditions that have none."""
    pairs = ((condition, find_baseline(condition, scores)) for condition in scores)
    return {condition: baseline for condition, baseline in pairs if baseline and baseline != condition}


def _compute_gain(baseline: Condition, baseline_score: Score, result: Score, utt2spk: Mapping[str, str]) -> GroupGain:
    points = baseline_score.wer - result.wer
    relative_reduction = 100 * points / baseline_score.wer if baseline_score.wer else None
    bounds = compute_difference_interval(baseline_score, result, utt2spk)
    return GroupGain(baseline.name, points, bounds, relative_reduction)


def _split_score(result: Score, group_by_utterance: Mapping[str, str]) -> Iterator[tuple[str, Score]]:
    """Yield the groups that have at least one reference word, in table order."""
    utterances_by_group = defaultdict(list)
    for utterance in result.alignments:
        utterances_by_group[group_by_utterance.get(utterance, UNKNOWN_GROUP)].append(utterance)
    for group in sorted(utterances_by_group, key=get_group_sort_key):
        group_score = result.select_utterances(utterances_by_group[group])
        if group_score.word_counts.any():
            yield group, group_score
