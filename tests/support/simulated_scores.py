"""Simulated test sets whose speakers differ in error rate."""

import numpy as np
from scipy.special import expit, logit

from bwe.evaluate.wer import Score

UTTERANCES_PER_SPEAKER = 20
UTTERANCE_DEVIATION = 0.5


def simulate_score(
    rng: np.random.Generator, speaker_count: int, median_error_rate: float, speaker_deviation: float
) -> tuple[Score, dict[str, str]]:
    """Return a score and its utt2spk. The log odds of an error have a normal term per speaker and per utterance."""
    word_counts = rng.integers(3, 11, (speaker_count, UTTERANCES_PER_SPEAKER))
    speaker_log_odds = rng.normal(logit(median_error_rate), speaker_deviation, (speaker_count, 1))
    utterance_log_odds = rng.normal(speaker_log_odds, UTTERANCE_DEVIATION, word_counts.shape)
    error_counts = rng.binomial(word_counts, expit(utterance_log_odds))
    alignments, utt2spk = {}, {}
    for index, word_count in np.ndenumerate(word_counts):
        error_count = error_counts[index]
        alignments[str(index)] = [("S", "a", "b")] * error_count + [("C", "a", "a")] * (word_count - error_count)
        utt2spk[str(index)] = str(index[0])
    return Score(alignments, []), utt2spk


def compute_population_wer(median_error_rate: float, speaker_deviation: float) -> float:
    """Return the expected WER of `simulate_score` in percent, by Gauss-Hermite quadrature."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(40)
    error_rates = expit(logit(median_error_rate) + np.hypot(speaker_deviation, UTTERANCE_DEVIATION) * nodes)
    return 100 * np.average(error_rates, weights=weights)


def compute_coverage(intervals: list[tuple[float, float]], population_wer: float) -> float:
    """Return the percentage of `intervals` that contain `population_wer`."""
    return 100 * np.mean([lower_bound <= population_wer <= upper_bound for lower_bound, upper_bound in intervals])
