"""Confidence intervals for a WER, and significance tests for the difference between two."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy import special

from bwe.evaluate.wer import Score, WordAlignment

type ResamplingUnit = Literal["speaker", "utterance"]

REPLICATE_COUNT = 10_000
REPLICATES_PER_BATCH = 500
# The tables by group need thousands of intervals over a few small unit counts, so those draws are kept.
MAX_CACHED_UNIT_COUNT = 64
TAIL_PROBABILITY = 0.025
# In simulation, resampling two speakers gives an interval five times too wide; see docs/measures.md.
MIN_SPEAKER_COUNT = 3
# This many consecutive words that are correct in both systems end a segment of the matched-pairs test.
SEGMENT_BOUNDARY_WORD_COUNT = 2


def choose_resampling_unit(score: Score, utt2spk: Mapping[str, str] | None) -> ResamplingUnit:
    if not utt2spk:
        return "utterance"
    speakers = {utt2spk[utterance] for utterance in score.alignments if utterance in utt2spk}
    return "speaker" if len(speakers) >= MIN_SPEAKER_COUNT else "utterance"


def interval(score: Score, utt2spk: Mapping[str, str] | None = None) -> tuple[float, float]:
    """Return the 95% interval of the WER in percent, from a bootstrap standard error (Bisani and Ney) and Student's t.

    Speakers are resampled if `utt2spk` gives at least MIN_SPEAKER_COUNT of them, and otherwise utterances.
    """
    error_counts, word_counts = _sum_by_unit(score.errors, score, utt2spk)
    margin = _compute_margin(error_counts, word_counts)
    if margin is None:
        return _compute_poisson_interval(error_counts.sum(), word_counts.sum())
    return max(score.wer - margin, 0.0), score.wer + margin


def compute_difference_interval(
    first: Score, second: Score, utt2spk: Mapping[str, str] | None = None
) -> tuple[float, float] | None:
    """Return the 95% interval of `first.wer - second.wer`, or None if every unit has the same difference.

    Both scores have the same references. The method is that of `interval`, with the same draws for both systems.
    """
    margin = _compute_margin(*_sum_by_unit(first.errors - second.errors, first, utt2spk))
    difference = first.wer - second.wer
    return None if margin is None else (difference - margin, difference + margin)


def adjust_holm(p_values: Sequence[float]) -> list[float]:
    """Return Holm's step-down adjusted p values, in the order of `p_values`."""
    order = np.argsort(p_values)
    remaining_test_counts = np.arange(len(order), 0, -1)
    adjusted_p_values = np.empty(len(order))
    adjusted_p_values[order] = np.maximum.accumulate(np.sort(p_values) * remaining_test_counts)
    return np.minimum(adjusted_p_values, 1).tolist()


def compute_matched_pairs_p(first: Score, second: Score) -> float:
    """Return the two-sided p value of NIST's matched-pairs sentence-segment word error test."""
    differences: list[int] = []
    for utterance, alignment in first.alignments.items():
        differences += _compute_segment_differences(alignment, second.alignments[utterance])
    nonzero_count = int(np.count_nonzero(differences))
    # Under the null hypothesis, all n non-zero differences have the same sign with probability 2^(1 - n). No outcome
    # is more extreme, so this bounds p from below; it is the exact p if the differences are equal and z is undefined.
    minimum_p = min(2.0 ** (1 - nonzero_count), 1.0)
    if len(set(differences)) <= 1:
        return minimum_p
    standard_error = np.std(differences, ddof=1) / math.sqrt(len(differences))
    z_score = abs(np.mean(differences)) / standard_error
    return max(math.erfc(z_score / math.sqrt(2)), minimum_p)


def _sum_by_unit(
    error_counts: np.ndarray, score: Score, utt2spk: Mapping[str, str] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return `error_counts`, (utterances,), and the word counts of `score`, summed over each resampling unit."""
    if not utt2spk or choose_resampling_unit(score, utt2spk) == "utterance":
        return error_counts, score.word_counts
    speakers = [utt2spk.get(utterance, "") for utterance in score.alignments]
    _, speaker_indices = np.unique(speakers, return_inverse=True)
    return np.bincount(speaker_indices, error_counts), np.bincount(speaker_indices, score.word_counts)


def _compute_margin(error_counts: np.ndarray, word_counts: np.ndarray) -> float | None:
    """Return half the width of the 95% interval of the error rate, in percent. Both arrays are (units,).

    Return None if every unit has the same rate, so that the bootstrap variance is 0.
    """
    if np.array_equal(error_counts * word_counts.sum(), word_counts * error_counts.sum()):
        return None
    unit_count = len(word_counts)
    get_draws = _get_cached_draws if unit_count <= MAX_CACHED_UNIT_COUNT else _generate_draws
    rates = [
        100 * (draw_counts @ error_counts) / np.maximum(draw_counts @ word_counts, 1)
        for draw_counts in get_draws(unit_count, REPLICATE_COUNT)
    ]
    # The bootstrap variance has the divisor n; the unbiased estimate has n - 1.
    standard_error = float(np.std(rates)) * math.sqrt(unit_count / (unit_count - 1))
    return float(special.stdtrit(unit_count - 1, 1 - TAIL_PROBABILITY)) * standard_error


def _generate_draws(unit_count: int, replicate_count: int) -> Iterator[np.ndarray]:
    """Yield how often each bootstrap replicate draws each unit, in batches of (REPLICATES_PER_BATCH, units)."""
    rng = np.random.default_rng(0)
    row_offsets = unit_count * np.arange(REPLICATES_PER_BATCH)[:, None]
    for _ in range(replicate_count // REPLICATES_PER_BATCH):
        flat_indices = row_offsets + rng.integers(unit_count, size=(REPLICATES_PER_BATCH, unit_count))
        yield np.bincount(flat_indices.ravel(), minlength=flat_indices.size).reshape(flat_indices.shape).astype(float)


@lru_cache(maxsize=32)
def _get_cached_draws(unit_count: int, replicate_count: int) -> list[np.ndarray]:
    return list(_generate_draws(unit_count, replicate_count))


def _compute_poisson_interval(error_count: float, word_count: float) -> tuple[float, float]:
    """Return Garwood's exact interval for `error_count`, in percent of `word_count`."""
    lower_count = special.gammaincinv(error_count, TAIL_PROBABILITY) if error_count else 0
    upper_count = special.gammaincinv(error_count + 1, 1 - TAIL_PROBABILITY)
    return float(100 * lower_count / word_count), float(100 * upper_count / word_count)


def _compute_segment_differences(first: WordAlignment, second: WordAlignment) -> list[int]:
    """Return the errors of `first` minus those of `second`, for each segment in which either has an error."""
    differences: list[int] = []
    correct_run_length = SEGMENT_BOUNDARY_WORD_COUNT
    error_count_pairs = zip(_count_errors_by_position(first), _count_errors_by_position(second))
    for position, (first_error_count, second_error_count) in enumerate(error_count_pairs):
        if first_error_count or second_error_count:
            if correct_run_length >= SEGMENT_BOUNDARY_WORD_COUNT:
                differences.append(0)
            differences[-1] += first_error_count - second_error_count
            correct_run_length = 0
        elif position % 2 == 1:
            correct_run_length += 1
    return differences


def _count_errors_by_position(alignment: WordAlignment) -> list[int]:
    """Return 2n + 1 counts for n reference words: insertions at even indices, and each word's error at odd ones."""
    error_counts = [0]
    for operation, _, _ in alignment:
        if operation == "I":
            error_counts[-1] += 1
        else:
            error_counts += [int(operation != "C"), 0]
    return error_counts
