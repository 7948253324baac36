"""Band merging and gain adjustment with order-40 Chebyshev filters (Sreeram and Sinha, section 2.2).

The filters are of type II, for a flat pass band, and have zero phase: the spectrum is multiplied by |H|². That equals
forward-backward filtering, is faster than SciPy's recursion, and avoids importing SciPy. Signals are at 16 kHz.
"""

from functools import cache

import numpy as np

from bwe.audio.resampling import WIDEBAND_RATE
from bwe.audio.samples import QUANTIZATION_NOISE_POWER
from bwe.dsp.filters import (
    compute_chebyshev_bandpass_response,
    compute_chebyshev_highpass_response,
    compute_running_mean,
)
from bwe.dsp.framing import frames_of
from bwe.dsp.stft import compute_real_fft
from bwe.extend.components.frames import BIN_FREQUENCIES_HZ, compute_spectrogram

FILTER_ORDER = 40
# Of one pass; forward-backward filtering doubles it.
STOPBAND_ATTENUATION_DB = 50
# The high-pass's impulse response is negligible beyond this lag.
IMPULSE_RESPONSE_SAMPLES = 2048
OVERLAP_SAVE_FFT_SIZE = 16384
GAIN_HOP_SAMPLES = 80


def apply_highpass(samples: np.ndarray, edge_hz: float) -> np.ndarray:
    """Return the content above `edge_hz`, as float32. The transition band, about 60 Hz, starts at `edge_hz`."""
    margin_samples = IMPULSE_RESPONSE_SAMPLES
    hop_samples = OVERLAP_SAVE_FFT_SIZE - 2 * margin_samples
    padded = np.pad(samples.astype(np.float32, copy=False), (margin_samples, margin_samples + hop_samples))
    blocks = frames_of(padded, OVERLAP_SAVE_FFT_SIZE, hop_samples)
    filtered = np.fft.irfft(compute_real_fft(blocks, OVERLAP_SAVE_FFT_SIZE) * _compute_highpass_response(edge_hz))
    return filtered[:, margin_samples:-margin_samples].ravel()[: len(samples)]


def merge_bands(upsampled: np.ndarray, estimate: np.ndarray, edge_hz: float) -> np.ndarray:
    """Return `upsampled` below `edge_hz` plus `estimate` above it. The two filters are complementary."""
    return upsampled + apply_highpass(estimate - upsampled, edge_hz)


def compute_band_energy(samples: np.ndarray, low_hz: float, high_hz: float) -> np.ndarray:
    """Return the mean power density from `low_hz` to `high_hz`, (frames,), with a hop of GAIN_HOP_SAMPLES."""
    return average_band(compute_spectrogram(samples, GAIN_HOP_SAMPLES), low_hz, high_hz)


def average_band(spectrogram: np.ndarray, low_hz: float, high_hz: float) -> np.ndarray:
    """Return the mean of `spectrogram`, (frames, bins), weighted by a band-pass from `low_hz` to `high_hz`."""
    return spectrogram @ _compute_band_weights(low_hz, high_hz)


def compute_gain(
    target_energy: np.ndarray, actual_energy: np.ndarray, sample_count: int, smoothing_ms: float = 0.0
) -> np.ndarray:
    """Return sqrt(target_energy / actual_energy), interpolated from (frames,) to (sample_count,) float32.

    The gain tends to 0 where both energies are 0.
    """
    ratios = smooth_energy((target_energy + 1e-30) / (actual_energy + QUANTIZATION_NOISE_POWER / 100), smoothing_ms)
    frame_centres = GAIN_HOP_SAMPLES * np.arange(len(ratios))
    return np.interp(np.arange(sample_count), frame_centres, np.sqrt(ratios)).astype(np.float32)


def smooth_energy(energy: np.ndarray, span_ms: float) -> np.ndarray:
    """Return the running geometric mean of `energy`, (frames,), over about `span_ms`."""
    radius_frames = round(span_ms * WIDEBAND_RATE / 1000 / GAIN_HOP_SAMPLES / 2)
    return np.exp(compute_running_mean(np.log(energy), 2 * radius_frames + 1))


@cache
def _compute_highpass_response(edge_hz: float) -> np.ndarray:
    frequencies_hz = np.fft.rfftfreq(OVERLAP_SAVE_FFT_SIZE, 1 / WIDEBAND_RATE)
    response = compute_chebyshev_highpass_response(
        frequencies_hz, edge_hz, WIDEBAND_RATE, FILTER_ORDER, STOPBAND_ATTENUATION_DB
    )
    return response.astype(np.float32)


@cache
def _compute_band_weights(low_hz: float, high_hz: float) -> np.ndarray:
    """Return the power response of the forward-backward band-pass, (bins,), normalised to a sum of 1."""
    response = compute_chebyshev_bandpass_response(
        BIN_FREQUENCIES_HZ, low_hz, high_hz, WIDEBAND_RATE, FILTER_ORDER, STOPBAND_ATTENUATION_DB
    )
    power_response = response**2
    return (power_response / power_response.sum()).astype(np.float32)
