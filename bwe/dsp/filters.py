"""Filter design and filtering. benchmarks/scipy_twins.py compares these with their SciPy equivalents."""

import numpy as np

# The Kaiser window's shape parameter for a stop-band attenuation of 60 dB.
KAISER_BETA_60_DB = 5.65326


def apply_preemphasis(samples: np.ndarray, coefficient: float | np.floating) -> np.ndarray:
    """Return y[n] = x[n] - coefficient * x[n - 1], with x[-1] = 0, in the dtype of `samples`."""
    emphasised = samples.copy()
    emphasised[1:] -= coefficient * samples[:-1]
    return emphasised


def apply_centred_fir(samples: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """Filter non-empty `samples` with an odd number of symmetric `taps`, and remove the filter's delay."""
    delay_samples = len(taps) // 2
    return np.convolve(samples, taps)[delay_samples : delay_samples + len(samples)]


def compute_running_mean(values: np.ndarray, window_length: int) -> np.ndarray:
    """Average over an odd `window_length` along the last axis, with symmetric padding. Shape and dtype are kept."""
    radius = window_length // 2
    padded = np.pad(values, [(0, 0)] * (values.ndim - 1) + [(radius, radius)], "symmetric")
    windows = np.lib.stride_tricks.sliding_window_view(padded, window_length, axis=-1)
    return windows.mean(axis=-1, dtype=float).astype(values.dtype)


def design_kaiser_bandpass(
    low_hz: float, high_hz: float, sample_rate: int, tap_count: int, beta: float = KAISER_BETA_60_DB
) -> np.ndarray:
    """Return a linear-phase FIR band-pass, (tap_count,) float32, with unit gain at the centre of the band.

    `tap_count` is odd, and the gain is -6 dB at `low_hz` and `high_hz`. It equals scipy.signal.firwin.
    """
    nyquist_hz = sample_rate / 2
    low_cutoff = low_hz / nyquist_hz
    high_cutoff = high_hz / nyquist_hz
    offsets = np.arange(tap_count) - tap_count // 2
    ideal_response = high_cutoff * np.sinc(high_cutoff * offsets) - low_cutoff * np.sinc(low_cutoff * offsets)
    taps = ideal_response * np.kaiser(tap_count, beta)
    centre_gain = taps @ np.cos(np.pi * offsets * (low_cutoff + high_cutoff) / 2)
    return (taps / centre_gain).astype(np.float32)


def design_polyphase_lowpass(
    cutoff_hz: float, sample_rate: int, phase_count: int, taps_per_phase: int, beta: float = KAISER_BETA_60_DB
) -> np.ndarray:
    """Return a Kaiser low-pass at `sample_rate` as (taps_per_phase, phase_count) float32.

    It serves to decimate or interpolate by `phase_count`. Each phase has a DC gain of 1. The window is lowered to
    start at 0, so that the even number of taps is symmetric about the tap at half the length.
    """
    tap_count = taps_per_phase * phase_count
    offsets_seconds = (np.arange(tap_count) - tap_count // 2) / sample_rate
    window = np.kaiser(tap_count + 1, beta)
    taps = np.sinc(2 * cutoff_hz * offsets_seconds) * (window - window[0])[:-1]
    phases = taps.reshape(taps_per_phase, phase_count)
    return (phases / phases.sum(axis=0)).astype(np.float32)


def compute_chebyshev_highpass_response(
    frequencies_hz: np.ndarray, edge_hz: float, sample_rate: int, order: int, attenuation_db: float
) -> np.ndarray:
    """Return |H|², float64, of a digital Chebyshev type II high-pass whose stop band ends at `edge_hz`."""
    prototype_frequencies = _prewarp_frequency(frequencies_hz, sample_rate) / _prewarp_frequency(edge_hz, sample_rate)
    return _compute_prototype_response(prototype_frequencies, order, attenuation_db)


def compute_chebyshev_bandpass_response(
    frequencies_hz: np.ndarray, low_hz: float, high_hz: float, sample_rate: int, order: int, attenuation_db: float
) -> np.ndarray:
    """Return |H|², float64, of a digital Chebyshev type II band-pass with stop bands outside `low_hz` to `high_hz`.

    `order` is that of the whole filter, and is even. A `low_hz` of 0 gives a low-pass of that order.
    """
    # The two small constants avoid 0 / 0 at DC, and division by zero at the centre of the band.
    analogue = _prewarp_frequency(frequencies_hz, sample_rate) + 1e-30
    low_edge = _prewarp_frequency(low_hz, sample_rate)
    high_edge = _prewarp_frequency(high_hz, sample_rate)
    prototype_frequencies = (
        analogue * (high_edge - low_edge) / (abs(analogue * analogue - low_edge * high_edge) + 1e-99)
    )
    prototype_order = order // 2 if low_hz else order
    return _compute_prototype_response(prototype_frequencies, prototype_order, attenuation_db)


def _prewarp_frequency(frequencies_hz: np.ndarray | float, sample_rate: int) -> np.ndarray:
    """Return the analogue frequency that the bilinear transform maps to each of `frequencies_hz`."""
    return np.tan(np.pi * np.asarray(frequencies_hz) / sample_rate)


def _compute_prototype_response(frequencies: np.ndarray, order: int, attenuation_db: float) -> np.ndarray:
    """Return |H|² = T² / (T² + attenuation - 1), with T the Chebyshev polynomial. The stop band is below 1."""
    # The upper limit keeps T² finite.
    polynomial_squared = np.cos(order * np.arccos(np.minimum(frequencies, 100) + 0j)).real ** 2
    return polynomial_squared / (polynomial_squared + 10 ** (attenuation_db / 10) - 1)
