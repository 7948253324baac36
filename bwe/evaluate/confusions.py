"""Counts of aligned pairs of words or phones, and the errors and substitutions among them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from bwe.data.normalisation import get_comparison_key
from bwe.evaluate.wer import EPSILON_WORD, Score

# (reference, hypothesis) -> count, for aligned words or phones. An absent one is EPSILON_WORD.
type PairCounts = Counter[tuple[str, str]]


class ErrorCounts(NamedTuple):
    reference_count: int
    substitution_count: int
    deletion_count: int
    insertion_count: int

    @property
    def error_count(self) -> int:
        return self.substitution_count + self.deletion_count + self.insertion_count

    @property
    def error_rate(self) -> float | None:
        """In percent; None if `reference_count` is 0."""
        return 100 * self.error_count / self.reference_count if self.reference_count else None


def count_word_pairs(score: Score) -> PairCounts:
    """Words are in the form that scoring compares, which is lower case unless the normaliser keeps case."""
    spelling_counts = Counter(entry for alignment in score.alignments.values() for entry in alignment)
    pair_counts: PairCounts = Counter()
    for (_, reference_word, hypothesis_word), count in spelling_counts.items():
        reference_key = get_comparison_key(reference_word, score.normaliser)
        pair_counts[reference_key, get_comparison_key(hypothesis_word, score.normaliser)] += count
    return pair_counts


def count_errors(pair_counts: PairCounts) -> ErrorCounts:
    reference_count = substitution_count = deletion_count = insertion_count = 0
    for (reference, hypothesis), count in pair_counts.items():
        if reference == EPSILON_WORD:
            insertion_count += count
            continue
        reference_count += count
        if hypothesis == EPSILON_WORD:
            deletion_count += count
        elif hypothesis != reference:
            substitution_count += count
    return ErrorCounts(reference_count, substitution_count, deletion_count, insertion_count)


def count_errors_by_class(pair_counts: PairCounts, get_class: Callable[[str], str] = str) -> dict[str, ErrorCounts]:
    """An insertion counts in the class of the inserted token, and any other error in that of the reference token.

    By default each token is a class.
    """
    class_pairs: dict[str, PairCounts] = defaultdict(Counter)
    for (reference, hypothesis), count in pair_counts.items():
        class_pairs[get_class(reference or hypothesis)][reference, hypothesis] = count
    return {class_name: count_errors(counts) for class_name, counts in class_pairs.items()}


def list_commonest_substitutions(pair_counts: PairCounts, limit: int) -> list[tuple[str, str]]:
    """Return at most `limit` pairs, by descending count and then alphabetically."""
    substitutions = [pair for pair in pair_counts if pair[0] != pair[1] and EPSILON_WORD not in pair]
    return sorted(substitutions, key=lambda pair: (-pair_counts[pair], pair))[:limit]
