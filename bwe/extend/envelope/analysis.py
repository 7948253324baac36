"""Filter-bank analysis for the envelope methods. Band energies are natural logs of power density, every 10 ms."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE
from bwe.dsp.mel import build_interpolation_matrix, build_triangular_filters, hertz_to_mel
from bwe.extend.components.frames import BIN_FREQUENCIES_HZ, NYQUIST_HZ, POWER_FLOOR, QUANTIZATION_NOISE_POWER

HOP_SAMPLES = 160
LOW_BAND_COUNT = 40
HIGH_BAND_COUNT = 12
# The width of the band below the edge whose level is the envelope's reference.
REFERENCE_BANDWIDTH_HZ = 800.0
# A frame whose geometric mean density does not exceed this is digital silence.
SILENCE_POWER = 2.0 * QUANTIZATION_NOISE_POWER


@dataclass(frozen=True)
class FilterBanks:
    """The triangular filters on both sides of a band edge."""

    low_filters: np.ndarray  # (bins, LOW_BAND_COUNT); each column sums to 1
    high_filters: np.ndarray  # (bins, HIGH_BAND_COUNT); each column sums to 1
    is_reference_band: np.ndarray  # (LOW_BAND_COUNT,)
    # Linear interpolation from the high bands' centres to the bins, (bins, HIGH_BAND_COUNT).
    high_interpolation: np.ndarray
    # The fraction of the spectrum above the edge that each high band covers, (HIGH_BAND_COUNT,).
    high_band_fractions: np.ndarray

    def compute_low_bands(self, spectrogram: np.ndarray) -> np.ndarray:
        """Return log energies, (frames, LOW_BAND_COUNT), from power densities, (frames, bins)."""
        return np.log(spectrogram @ self.low_filters + np.float32(POWER_FLOOR))

    def compute_high_bands(self, spectrogram: np.ndarray) -> np.ndarray:
        """Return log energies, (frames, HIGH_BAND_COUNT), from power densities, (frames, bins)."""
        return np.log(spectrogram @ self.high_filters + np.float32(POWER_FLOOR))

    def compute_reference_level(self, low_bands: np.ndarray) -> np.ndarray:
        """Return the mean log energy within REFERENCE_BANDWIDTH_HZ below the edge, (frames, 1)."""
        return low_bands[:, self.is_reference_band].mean(axis=1, keepdims=True)


@cache
def design_filter_banks(edge_hz: float) -> FilterBanks:
    # The channel's transition band, above the edge, still carries information about the high band.
    top_hz = min(edge_hz + 150, NARROWBAND_RATE / 2)
    # The mean of mel and linear spacing has more resolution near the edge than mel spacing alone.
    low_centres_hz = (_space_on_mel_scale(50, top_hz, LOW_BAND_COUNT) + np.linspace(50, top_hz, LOW_BAND_COUNT)) / 2
    high_centres_hz = _space_on_mel_scale(edge_hz + 100, NYQUIST_HZ - 150, HIGH_BAND_COUNT)
    below_edge_hz = edge_hz - low_centres_hz
    high_interpolation = build_interpolation_matrix(BIN_FREQUENCIES_HZ, high_centres_hz).astype(np.float32)
    return FilterBanks(
        low_filters=_design_averaging_filters(low_centres_hz),
        high_filters=_design_averaging_filters(high_centres_hz),
        is_reference_band=(below_edge_hz > 0) & (below_edge_hz < REFERENCE_BANDWIDTH_HZ),
        high_interpolation=high_interpolation,
        high_band_fractions=high_interpolation[np.searchsorted(BIN_FREQUENCIES_HZ, edge_hz) :].mean(axis=0),
    )


def detect_nonsilent_frames(low_bands: np.ndarray) -> np.ndarray:
    """Return a mask, (frames,), that is False for digital silence."""
    return low_bands.mean(axis=1) > np.log(SILENCE_POWER)


def get_statistics_mask(low_bands: np.ndarray) -> np.ndarray:
    """Return the mask of the frames that enter an utterance's statistics: the non-silent ones, or all if none is."""
    is_nonsilent = detect_nonsilent_frames(low_bands)
    return is_nonsilent if is_nonsilent.any() else np.ones_like(is_nonsilent)


def pool_bands(bands: np.ndarray, pooled_count: int) -> np.ndarray:
    """Average adjacent columns of `bands`, (frames, bands), giving (frames, pooled_count)."""
    return bands.reshape(len(bands), pooled_count, -1).mean(axis=2)


def _space_on_mel_scale(low_hz: float, high_hz: float, count: int) -> np.ndarray:
    """Return `count` frequencies in Hz. Stored models depend on this piecewise-linear inverse of the mel scale."""
    frequencies_mel = np.linspace(hertz_to_mel(low_hz), hertz_to_mel(high_hz), count)
    return np.interp(frequencies_mel, hertz_to_mel(BIN_FREQUENCIES_HZ), BIN_FREQUENCIES_HZ)


def _design_averaging_filters(centres_hz: np.ndarray) -> np.ndarray:
    knots_hz = [2 * centres_hz[0] - centres_hz[1], *centres_hz, 2 * centres_hz[-1] - centres_hz[-2]]
    filters = build_triangular_filters(BIN_FREQUENCIES_HZ, knots_hz)
    return (filters / filters.sum(axis=0)).astype(np.float32)
