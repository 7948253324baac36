"""Normalisation of log band energies by the statistics of their utterance, as the input of a network."""

from typing import NamedTuple

import numpy as np

from bwe.extend.envelope.analysis import get_statistics_mask, pool_bands

# Dividing log energies by this brings them near unit variance.
INPUT_SCALE = 2.5
SUMMARY_BAND_COUNT = 10


class UtteranceStatistics(NamedTuple):
    band_means: np.ndarray  # (LOW_BAND_COUNT,)
    # The mean spectrum's shape, and the 10% and 90% quantiles relative to that spectrum, (3 * SUMMARY_BAND_COUNT,).
    summary: np.ndarray


def compute_statistics(low_bands: np.ndarray) -> UtteranceStatistics:
    nonsilent_bands = low_bands[get_statistics_mask(low_bands)]
    pooled = pool_bands(nonsilent_bands, SUMMARY_BAND_COUNT)
    lower_quantile, upper_quantile = np.quantile(pooled, [0.1, 0.9], axis=0)
    mean_spectrum = pooled.mean(axis=0)
    summary = np.hstack(
        [mean_spectrum - mean_spectrum.mean(), lower_quantile - mean_spectrum, upper_quantile - mean_spectrum],
        dtype=np.float32,
    )
    return UtteranceStatistics(nonsilent_bands.mean(axis=0), summary)


def compute_input_features(low_bands: np.ndarray, statistics: UtteranceStatistics) -> np.ndarray:
    """Return the mean-normalised `low_bands` with the utterance's summary appended to each frame."""
    repeated_summary = np.broadcast_to(statistics.summary, (len(low_bands), len(statistics.summary)))
    return np.hstack([low_bands - statistics.band_means, repeated_summary]) / INPUT_SCALE
