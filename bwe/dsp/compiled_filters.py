"""Time-domain filters with compiled kernels. They are separate from `bwe.dsp.filters`, which does not import numba."""

import numpy as np

from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, load_vector, store_vector

# Zero crossings of the low-pass filter's impulse response on each side of its peak.
LOWPASS_ZERO_CROSSINGS = 5


def pad_signal(signal: np.ndarray, padding_samples: int) -> np.ndarray:
    """Zero-pad both ends of `signal`, as the (1, len(signal) + 2 * padding_samples) float32 that vector loads need."""
    padded_signal = np.zeros((1, len(signal) + 2 * padding_samples), np.float32)
    padded_signal[0, padding_samples:-padding_samples] = signal
    return padded_signal


@compile_kernel
def apply_deemphasis(signal: np.ndarray, coefficient: float) -> np.ndarray:
    """Return y[n] = signal[n] + coefficient * y[n - 1] as float32: the inverse of `apply_preemphasis`."""
    output = np.empty(len(signal), np.float32)
    state = 0.0
    for i in range(len(signal)):
        state = signal[i] + coefficient * state
        output[i] = state
        if i % 64 == 0 and abs(state) < 1e-20:  # flush to zero: subnormal arithmetic is slow
            state = 0.0
    return output


def apply_zero_phase_lowpass(signal: np.ndarray, cutoff: float) -> np.ndarray:
    """Filter `signal` with a Hamming-windowed sinc of unit DC gain; `cutoff` is a fraction of the Nyquist frequency.

    The output is float32, and has the length of `signal`.
    """
    radius = round(LOWPASS_ZERO_CROSSINGS / cutoff)
    offsets = np.arange(radius + 1)
    one_sided_taps = np.sinc(cutoff * offsets) * (0.54 + 0.46 * np.cos(np.pi * offsets / radius))
    dc_gain = 2 * one_sided_taps.sum() - 1
    return _apply_symmetric_fir(pad_signal(signal, radius + 2 * LANES), (one_sided_taps / dc_gain).astype(np.float32))


@compile_kernel
def _apply_symmetric_fir(padded_signal: np.ndarray, one_sided_taps: np.ndarray) -> np.ndarray:
    """Compute two output vectors per iteration: independent accumulators hide the latency of the additions."""
    padding_samples = len(one_sided_taps) - 1 + 2 * LANES
    sample_count = padded_signal.shape[1] - 2 * padding_samples
    output = np.empty((1, sample_count + 2 * LANES), np.float32)
    for i in range(padding_samples, padding_samples + sample_count, 2 * LANES):
        centre_tap = broadcast_scalar(one_sided_taps[0])
        sum_0 = centre_tap * load_vector(padded_signal, 0, i)
        sum_1 = centre_tap * load_vector(padded_signal, 0, i + LANES)
        for lag in range(1, len(one_sided_taps)):
            tap = broadcast_scalar(one_sided_taps[lag])
            sum_0 += tap * (load_vector(padded_signal, 0, i - lag) + load_vector(padded_signal, 0, i + lag))
            sum_1 += tap * (
                load_vector(padded_signal, 0, i + LANES - lag) + load_vector(padded_signal, 0, i + LANES + lag)
            )
        store_vector(output, 0, i - padding_samples, sum_0)
        store_vector(output, 0, i - padding_samples + LANES, sum_1)
    return output[0, :sample_count]
