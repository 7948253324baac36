"""Piecewise-linear time scaling of pitch cycles, with band-limited interpolation."""

import numpy as np

from bwe.dsp.compiled_filters import pad_signal
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, load_vector, reduce_sum

# Positions are fixed-point numbers. The top DELAY_BITS of the fraction select a fractional-delay filter.
FRACTION_BITS = 24
DELAY_BITS = 7
DELAY_COUNT = 1 << DELAY_BITS
_DELAY_SHIFT = FRACTION_BITS - DELAY_BITS
# Hann-windowed sincs, (DELAY_COUNT, LANES).
_TAP_OFFSETS = np.arange(1 - LANES // 2, 1 + LANES // 2) - np.arange(DELAY_COUNT)[:, None] / DELAY_COUNT
_DELAY_FILTERS = (np.sinc(_TAP_OFFSETS) * np.cos(np.pi * _TAP_OFFSETS / LANES) ** 2).astype(np.float32)
# The rising half of a Hann window.
_FADE_WINDOW = (np.sin(np.linspace(0, np.pi / 2, 1025)) ** 2).astype(np.float32)


def scale_cycles(
    signal: np.ndarray, left_knots: np.ndarray, right_knots: np.ndarray, target_knots: np.ndarray, sample_count: int
) -> np.ndarray:
    """Build `sample_count` float32 samples from cycles of `signal` (equations 3 and 4); 0 outside the target cycles.

    The knot arrays are (cycle_count, knot_count) times in samples. For each row, the segments between `left_knots` and
    those between `right_knots` are scaled to fit between `target_knots`, and the left cycle is cross-faded into the
    right with half a Hann window. No anti-aliasing filter is applied where a segment is shortened.
    """
    padded_signal = pad_signal(signal, LANES)
    return _interpolate_cycles(
        padded_signal, left_knots, right_knots, target_knots, sample_count, _DELAY_FILTERS, _FADE_WINDOW
    )


@compile_kernel
def _interpolate_cycles(
    padded_signal: np.ndarray,
    left_knots: np.ndarray,
    right_knots: np.ndarray,
    target_knots: np.ndarray,
    sample_count: int,
    delay_filters: np.ndarray,
    fade_window: np.ndarray,
) -> np.ndarray:
    output = np.zeros(sample_count, np.float32)
    fixed_point_scale = 2.0**FRACTION_BITS
    for cycle in range(len(target_knots)):
        for knot in range(target_knots.shape[1] - 1):
            start_time = target_knots[cycle, knot]
            stop_time = target_knots[cycle, knot + 1]
            start = int(np.ceil(start_time))
            stop = min(int(np.ceil(stop_time)), sample_count)
            left_duration = left_knots[cycle, knot + 1] - left_knots[cycle, knot]
            left_step = left_duration / (stop_time - start_time) * fixed_point_scale
            right_duration = right_knots[cycle, knot + 1] - right_knots[cycle, knot]
            right_step = right_duration / (stop_time - start_time) * fixed_point_scale
            fade_step = (len(fade_window) - 1) / (target_knots[cycle, -1] - target_knots[cycle, 0]) * fixed_point_scale
            # From a sample time to the filter's first tap in `padded_signal`, rounding to the nearest delay.
            offset = LANES // 2 + 1 + 0.5 / DELAY_COUNT
            left_position = int(
                (left_knots[cycle, knot] + offset) * fixed_point_scale + (start - start_time) * left_step
            )
            right_position = int(
                (right_knots[cycle, knot] + offset) * fixed_point_scale + (start - start_time) * right_step
            )
            fade_position = int((start - target_knots[cycle, 0]) * fade_step)
            for i in range(start, stop):
                left_samples = load_vector(padded_signal, 0, left_position >> FRACTION_BITS)
                left_filter = load_vector(delay_filters, (left_position >> _DELAY_SHIFT) % DELAY_COUNT, 0)
                left_terms = left_samples * left_filter
                right_samples = load_vector(padded_signal, 0, right_position >> FRACTION_BITS)
                right_filter = load_vector(delay_filters, (right_position >> _DELAY_SHIFT) % DELAY_COUNT, 0)
                right_terms = right_samples * right_filter
                right_weight = broadcast_scalar(fade_window[np.uint64(fade_position >> FRACTION_BITS)])
                output[np.uint64(i)] = reduce_sum(left_terms + right_weight * (right_terms - left_terms))
                left_position += int(left_step)
                right_position += int(right_step)
                fade_position += int(fade_step)
    return output
