"""The coverage of the 95% WER interval on simulated test sets, as a Markdown table for docs/measures.md."""

import numpy as np

from bwe.evaluate import significance
from tests.support.simulated_scores import compute_coverage, compute_population_wer, simulate_score

TRIAL_COUNT = 1000


def measure_intervals(speaker_count, median_error_rate, speaker_deviation, by_speaker):
    """Return the coverage, and the mean width relative to 2 x 1.96 true standard deviations."""
    rng = np.random.default_rng(0)
    trials = [simulate_score(rng, speaker_count, median_error_rate, speaker_deviation) for _ in range(TRIAL_COUNT)]
    intervals = [significance.interval(score, utt2spk if by_speaker else None) for score, utt2spk in trials]
    margins = [upper_bound - score.wer for (score, _), (_, upper_bound) in zip(trials, intervals)]
    relative_width = np.mean(margins) / (1.96 * np.std([score.wer for score, _ in trials]))
    return compute_coverage(intervals, compute_population_wer(median_error_rate, speaker_deviation)), relative_width


if __name__ == "__main__":
    significance.MIN_SPEAKER_COUNT = 2
    significance.REPLICATE_COUNT = 1000
    print("| Speakers | Utterances resampled | Speakers resampled | Its relative width | Speakers resampled, low WER |")
    print("|--:|--:|--:|--:|--:|")
    for speaker_count in (2, 3, 4, 8, 32):
        utterance_coverage, _ = measure_intervals(speaker_count, 0.35, 0.5, by_speaker=False)
        speaker_coverage, width = measure_intervals(speaker_count, 0.35, 0.5, by_speaker=True)
        skewed_coverage, _ = measure_intervals(speaker_count, 0.05, 1, by_speaker=True)
        cells = [f"{value:.1f}" for value in (utterance_coverage, speaker_coverage, width, skewed_coverage)]
        print(f"| {speaker_count} | {' | '.join(cells)} |")
