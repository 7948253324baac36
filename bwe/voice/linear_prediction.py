"""Pitch-synchronous linear prediction (LP): inverse filtering and all-pole synthesis, with one filter per mark."""

from typing import NamedTuple

import numpy as np

from bwe.audio.resampling import WIDEBAND_RATE
from bwe.dsp.compiled_filters import pad_signal
from bwe.dsp.lpc import solve_levinson
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, load_vector, reduce_sum, round_up_count, store_vector

WINDOW_SECONDS = 0.02
# Above this frequency, pre-emphasis differentiates: the residual is the glottal flow's second derivative.
PREEMPHASIS_CORNER_HZ = 50.0
# The width of the Gaussian that smooths the spectrum, as a fraction of the pitch. Without this lag window, the poles
# would fit the harmonics of a high-pitched voice.
LAG_WINDOW_PITCH_RATIO = 0.3
# Added to a 16 kHz spectrum, relative to its mean, to keep the filters within the precision of float32.
# It is scaled by the square of the sample rate, because higher orders need more.
WHITE_NOISE_CORRECTION = 1e-4


class LpFilters(NamedTuple):
    """One float32 row per mark. The zero padding lets `_apply_all_pole_filters` load a vector at any offset."""

    inverse_filters: np.ndarray  # the order + 2 taps of A(z) including pre-emphasis, then LANES zeros
    impulse_responses: np.ndarray  # LANES zeros, then the first LANES samples of the impulse response of 1 / A(z)


def compute_preemphasis_coefficient(sample_rate: int) -> float:
    return float(np.exp(-2 * np.pi * PREEMPHASIS_CORNER_HZ / sample_rate))


def compute_lp_residual(
    samples: np.ndarray, sample_rate: int, marks: np.ndarray, pitch_hz: float
) -> tuple[LpFilters, np.ndarray]:
    """Return the filters, from a Hann window centred on each of `marks`, and the residual, (sample_count,) float32.

    `marks` are sample indices, and `pitch_hz` is the average pitch. The LP order is 10 at 8 kHz and 18 at 16 kHz.
    """
    order = sample_rate // 1000 + 2
    window_samples = round_up_count(round(WINDOW_SECONDS * sample_rate))
    window = np.hanning(window_samples).astype(np.float32)
    padding_samples = window_samples // 2 + 1
    padded_signal = pad_signal(samples, padding_samples)
    preemphasis = compute_preemphasis_coefficient(sample_rate)

    autocorrelation = _autocorrelate_at_marks(padded_signal, marks, window, np.float32(preemphasis), order)
    smoothing_radians = 2 * np.pi * LAG_WINDOW_PITCH_RATIO * pitch_hz / sample_rate
    autocorrelation *= np.exp(-0.5 * (smoothing_radians * np.arange(order + 1)) ** 2)
    autocorrelation[:, 0] *= 1 + WHITE_NOISE_CORRECTION * (sample_rate / WIDEBAND_RATE) ** 2
    lp_coefficients, _ = solve_levinson(autocorrelation)

    filters = LpFilters(*_build_filters(lp_coefficients, preemphasis))
    boundaries = _compute_filter_boundaries(marks, len(samples))
    return filters, _apply_inverse_filters(padded_signal, padding_samples, filters.inverse_filters, boundaries)


def synthesise_from_excitation(
    excitation: np.ndarray, marks: np.ndarray, filters: LpFilters, filter_indices: np.ndarray
) -> np.ndarray:
    """Invert `compute_lp_residual`: filter `excitation` with row filter_indices[j] of `filters` around marks[j]."""
    boundaries = _compute_filter_boundaries(marks, len(excitation))
    return _apply_all_pole_filters(pad_signal(excitation, LANES), *filters, filter_indices, boundaries)


def _compute_filter_boundaries(marks: np.ndarray, sample_count: int) -> np.ndarray:
    """Return the sample indices between which each filter applies, (mark_count + 1,).

    Each filter starts a quarter of a cycle before its mark, so that one filter covers the whole glottal pulse.
    """
    return np.concatenate([[0], 0.25 * marks[:-1] + 0.75 * marks[1:], [sample_count]]).astype(np.int64)


@compile_kernel
def _autocorrelate_at_marks(
    padded_signal: np.ndarray, marks: np.ndarray, window: np.ndarray, preemphasis: float, order: int
) -> np.ndarray:
    """Return the autocorrelation of the pre-emphasised, windowed frame at each mark, (mark_count, order + 1).

    This fuses the `bwe.dsp` operations in float32, one frame at a time; docs/voice-methods.md gives the speed-up.
    """
    autocorrelation = np.zeros((len(marks), order + 1))
    frame = np.zeros((1, len(window) + order), np.float32)
    for mark_index in range(len(marks)):
        delayed_samples = padded_signal[0, marks[mark_index] :]
        samples = padded_signal[0, marks[mark_index] + 1 :]
        for i in range(len(window)):
            frame[0, i] = (samples[i] - preemphasis * delayed_samples[i]) * window[i]
        for lag in range(order + 1):
            lane_sums = broadcast_scalar(0)
            for i in range(0, len(window), LANES):
                lane_sums += load_vector(frame, 0, i) * load_vector(frame, 0, i + lag)
            autocorrelation[mark_index, lag] = reduce_sum(lane_sums)
    return autocorrelation


@compile_kernel
def _build_filters(lp_coefficients: np.ndarray, preemphasis: float) -> tuple[np.ndarray, np.ndarray]:
    """Convolve each row of `lp_coefficients` with the pre-emphasis filter, and return the fields of `LpFilters`."""
    filter_count, tap_count = lp_coefficients.shape
    inverse_filters = np.zeros((filter_count, tap_count + 1 + LANES), np.float32)
    impulse_responses = np.zeros((filter_count, 2 * LANES), np.float32)
    response = np.ones(LANES)
    for row in range(filter_count):
        for lag in range(tap_count + 1):
            direct_term = lp_coefficients[row, lag] if lag < tap_count else 0
            delayed_term = preemphasis * lp_coefficients[row, lag - 1] if lag > 0 else 0
            inverse_filters[row, lag] = direct_term - delayed_term
        for i in range(LANES):
            sample = 0.0 if i > 0 else 1.0
            for j in range(i):
                sample -= inverse_filters[row, np.uint64(i - j)] * response[j]
            response[i] = sample
            impulse_responses[row, LANES + i] = sample
    return inverse_filters, impulse_responses


@compile_kernel
def _apply_inverse_filters(
    padded_signal: np.ndarray, padding_samples: int, inverse_filters: np.ndarray, boundaries: np.ndarray
) -> np.ndarray:
    """Apply the FIR filter inverse_filters[j] from boundaries[j] to boundaries[j + 1]."""
    residual = np.empty((1, boundaries[-1] + LANES), np.float32)
    for row in range(len(inverse_filters)):
        for i in range(boundaries[row], boundaries[row + 1], LANES):
            block = broadcast_scalar(0)
            for lag in range(inverse_filters.shape[1] - LANES):
                tap = broadcast_scalar(inverse_filters[row, lag])
                block += tap * load_vector(padded_signal, 0, padding_samples + i - lag)
            store_vector(residual, 0, i, block)
    return residual[0, : boundaries[-1]]


@compile_kernel
def _apply_all_pole_filters(
    padded_excitation: np.ndarray,
    inverse_filters: np.ndarray,
    impulse_responses: np.ndarray,
    filter_indices: np.ndarray,
    boundaries: np.ndarray,
) -> np.ndarray:
    """Apply 1 / A(z) of row filter_indices[j] from boundaries[j] to boundaries[j + 1], in blocks of LANES samples.

    The feedback from earlier blocks is subtracted from the input, which is then convolved with the impulse response.
    """
    tap_count = inverse_filters.shape[1] - LANES
    output = np.zeros((1, tap_count + boundaries[-1] + LANES), np.float32)
    block_input = np.zeros((1, LANES), np.float32)
    for segment in range(len(filter_indices)):
        row = filter_indices[segment]
        for i in range(boundaries[segment], boundaries[segment + 1], LANES):
            # Two accumulators hide the latency of the additions. The offset avoids slow subnormals during silence.
            even_sum = load_vector(padded_excitation, 0, LANES + i)
            odd_sum = broadcast_scalar(1e-20)
            for lag_pair in range(tap_count // 2, 0, -1):
                lag = 2 * lag_pair
                even_output = broadcast_scalar(output[0, np.uint64(tap_count + i - lag)])
                even_sum -= even_output * load_vector(inverse_filters, row, lag)
                odd_output = broadcast_scalar(output[0, np.uint64(tap_count + i - lag + 1)])
                odd_sum -= odd_output * load_vector(inverse_filters, row, lag - 1)
            store_vector(block_input, 0, 0, even_sum + odd_sum)
            even_sum = odd_sum = broadcast_scalar(0)
            for k in range(0, LANES, 2):
                even_sum += broadcast_scalar(block_input[0, k]) * load_vector(impulse_responses, row, LANES - k)
                odd_sum += broadcast_scalar(block_input[0, k + 1]) * load_vector(impulse_responses, row, LANES - k - 1)
            store_vector(output, 0, tap_count + i, even_sum + odd_sum)
    return output[0, tap_count : tap_count + boundaries[-1]]
