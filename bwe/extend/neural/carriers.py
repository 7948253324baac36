"""Synthesis: each output band has a fixed 16 kHz carrier, whose amplitude is interpolated between frames.

It needs no transform and no look-ahead beyond the next frame, and it is linear in the amplitudes, so training can
predict its effect on a recogniser's filter bank. The bands, in order:

    two sinusoids below the telephone band, where noise would fluctuate too much within a frame
    noise from the telephone band's upper edge to that of `decimate`
    noise above that, in overlapping triangular bands that sum to a flat spectrum
"""

from functools import cache

import numpy as np

from bwe.audio.resampling import WIDEBAND_RATE
from bwe.dsp.mel import build_interpolation_matrix, build_triangular_filters
from bwe.extend.components.frames import BIN_FREQUENCIES_HZ, compute_spectrogram
from bwe.extend.envelope.analysis import HOP_SAMPLES
from bwe.extend.envelope.synthesis import EXCITATION_PERIOD_FRAMES, create_whitened_noise

SINUSOID_FREQUENCIES_HZ = (100.0, 200.0)
# Where the responses of the telephone filter and of the resampler have fallen by a few dB.
GAP_BAND_HZ = (3475.0, 3850.0)
HIGH_BAND_CENTRES_HZ = (3950.0, 4250.0, 4600.0, 4950.0, 5300.0, 5700.0, 6100.0, 6500.0, 6950.0, 7400.0, 7850.0)
SINUSOID_BANDS = slice(0, len(SINUSOID_FREQUENCIES_HZ))
GAP_BAND_INDEX = SINUSOID_BANDS.stop
NOISE_BANDS = slice(GAP_BAND_INDEX, None)
BAND_COUNT = GAP_BAND_INDEX + 1 + len(HIGH_BAND_CENTRES_HZ)

FADE_IN = np.sin(np.pi / 2 * np.arange(HOP_SAMPLES, dtype=np.float32) / HOP_SAMPLES) ** 2


def get_band_mask(is_telephone_band: bool, restores_low_band: bool) -> np.ndarray:
    """Return float32 weights, (BAND_COUNT,): 1 for a band that is synthesised, and 0 for the others."""
    mask = np.ones(BAND_COUNT, np.float32)
    mask[SINUSOID_BANDS] = is_telephone_band and restores_low_band
    mask[GAP_BAND_INDEX] = is_telephone_band
    return mask


@cache
def design_band_filters() -> np.ndarray:
    """Return the filters, (bins, BAND_COUNT), that measure each band's mean density. Each column sums to 1."""
    knots_hz = [0, *SINUSOID_FREQUENCIES_HZ, SINUSOID_FREQUENCIES_HZ[0] + SINUSOID_FREQUENCIES_HZ[-1]]
    sinusoid_filters = build_triangular_filters(BIN_FREQUENCIES_HZ, knots_hz)
    filters = np.hstack([sinusoid_filters, _compute_noise_responses(BIN_FREQUENCIES_HZ)])
    return (filters / filters.sum(axis=0)).astype(np.float32)


@cache
def compute_bandwidth_fractions() -> np.ndarray:
    """Return the share of each band in the bandwidth of the noise, (BAND_COUNT,); 0 for the sinusoids."""
    bandwidths = np.zeros(BAND_COUNT, np.float32)
    bandwidths[NOISE_BANDS] = _compute_noise_responses(BIN_FREQUENCIES_HZ).sum(axis=0)
    return bandwidths / bandwidths.sum()


@cache
def create_carriers() -> np.ndarray:
    """Return one period of each carrier at unit density, (EXCITATION_PERIOD_FRAMES, BAND_COUNT, HOP_SAMPLES)."""
    noise = create_whitened_noise()
    responses = _compute_noise_responses(np.fft.rfftfreq(len(noise), 1 / WIDEBAND_RATE))
    noise_carriers = np.fft.irfft(np.fft.rfft(noise) * responses.T.astype(np.float32))

    sinusoids = np.sin(2 * np.pi * np.outer(SINUSOID_FREQUENCIES_HZ, np.arange(len(noise))) / WIDEBAND_RATE)
    for sinusoid, band_filter in zip(sinusoids, design_band_filters().T):
        sinusoid /= np.sqrt(compute_spectrogram(sinusoid[: 2 * HOP_SAMPLES], HOP_SAMPLES)[1] @ band_filter)
    carriers = np.vstack([sinusoids, noise_carriers], dtype=np.float32)
    return np.ascontiguousarray(carriers.reshape(BAND_COUNT, EXCITATION_PERIOD_FRAMES, HOP_SAMPLES).swapaxes(0, 1))


def compute_amplitudes(levels: np.ndarray, ceilings: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Convert log densities, (frames, BAND_COUNT), to amplitudes. `mask` is multiplied in, and broadcasts to them.

    The noise is attenuated in the frames where its mean log density exceeds `ceilings`, (frames,).
    """
    densities = np.exp(levels) * mask
    excess_ratios = np.maximum(np.vecdot(densities, compute_bandwidth_fractions()) / np.exp(ceilings), 1)
    densities[:, NOISE_BANDS] /= excess_ratios[:, None]
    return np.sqrt(densities)


def synthesise_bands(amplitudes: np.ndarray, first_frame_index: int = 0) -> np.ndarray:
    """Return the 16 kHz samples from the centre of the first frame to that of the last, ((frames - 1) * HOP_SAMPLES,).

    `amplitudes` is (frames, BAND_COUNT). Each hop is computed separately, so the result is independent of chunking.
    """
    frame_indices = np.arange(first_frame_index, first_frame_index + len(amplitudes) - 1)
    carriers = create_carriers().take(frame_indices, axis=0, mode="wrap")
    samples = np.vecmat(amplitudes[1:] - amplitudes[:-1], carriers)
    samples *= FADE_IN
    samples += np.vecmat(amplitudes[:-1], carriers)
    return samples.ravel()


def _compute_noise_responses(frequencies_hz: np.ndarray) -> np.ndarray:
    """Return the amplitude response of each noise band, (frequencies, bands)."""
    gap_start_hz, gap_stop_hz = GAP_BAND_HZ
    is_in_gap = (gap_start_hz <= frequencies_hz) & (frequencies_hz < gap_stop_hz)
    high_responses = build_interpolation_matrix(frequencies_hz, HIGH_BAND_CENTRES_HZ)
    return np.column_stack([is_in_gap, high_responses * (frequencies_hz >= gap_stop_hz)[:, None]])
