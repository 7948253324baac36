"""Estimation of the glottal phases, and of the open, return and speed quotients (OQ, RQ and SQ).

A cycle runs from one closure to the next, through four phases: return, closed, opening and closing. With their
durations as fractions of the cycle, OQ = return + opening + closing, RQ = return and SQ = opening / closing
(equations 10 to 12).
"""

import numpy as np

from bwe.runtime.jit import compile_kernel

# Columns of a `phases` array.
RETURN, CLOSED, OPENING, CLOSING = range(4)
MIN_PHASE_FRACTION = 0.01
# Each cycle is resampled to POINTS_PER_CYCLE, and averaged with CONTEXT_CYCLES cycles on each side.
POINTS_PER_CYCLE = 64
CONTEXT_CYCLES = 2
# An exponential return phase is 95% complete after this many half-lives.
RETURN_HALF_LIVES = 4.3
# Formant ripple masks the opening instant. It is extrapolated, along a half sine, from the time at which the flow
# derivative reaches this fraction of its maximum.
RISE_THRESHOLD = 2 / 3

# Columns of the result of `_locate_instants`.
_HALF_RETURN_TIME, _RISE_TIME, _PEAK_FLOW_TIME = range(3)


def estimate_phases(flow_derivative: np.ndarray, marks: np.ndarray, is_voiced: np.ndarray) -> np.ndarray:
    """Return the phase durations as fractions of each cycle, (cycle_count, 4) (equations 5 to 9).

    `flow_derivative` has negative peaks at the closures, `marks` is (cycle_count + 1,) and `is_voiced` is
    (cycle_count,). Each phase of an unvoiced cycle is 0.25.
    """
    shapes = _resample_cycles(flow_derivative, marks[:-1][is_voiced], marks[1:][is_voiced])
    padded_shapes = np.pad(shapes, ((CONTEXT_CYCLES, CONTEXT_CYCLES), (0, 0)))
    smoothed_shapes = sum(padded_shapes[offset : offset + len(shapes)] for offset in range(2 * CONTEXT_CYCLES + 1))
    half_return_time, rise_time, peak_flow_time = _locate_instants(smoothed_shapes).T

    peak_flow_time = np.clip(peak_flow_time, 3 * MIN_PHASE_FRACTION, 1 - MIN_PHASE_FRACTION)
    opening_time = peak_flow_time - (peak_flow_time - rise_time) / (1 - np.arcsin(RISE_THRESHOLD) / np.pi)
    opening_time = np.clip(opening_time, 2 * MIN_PHASE_FRACTION, peak_flow_time - MIN_PHASE_FRACTION)
    return_end_time = np.clip(RETURN_HALF_LIVES * half_return_time, MIN_PHASE_FRACTION, None)
    # If the return phase would overlap the opening phase, their boundary is the midpoint of the two estimates.
    max_return_end_time = np.minimum((return_end_time + opening_time) / 2, peak_flow_time - 2 * MIN_PHASE_FRACTION)
    return_end_time = np.minimum(return_end_time, max_return_end_time)
    opening_time = np.maximum(opening_time, return_end_time + MIN_PHASE_FRACTION)

    phases = np.full((len(is_voiced), 4), 0.25)
    phases[is_voiced] = np.stack(
        [return_end_time, opening_time - return_end_time, peak_flow_time - opening_time, 1 - peak_flow_time], axis=1
    )
    return phases


def compute_quotients(phases: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return OQ, RQ and SQ, each (cycle_count,), from `phases`, (cycle_count, 4)."""
    return 1 - phases[:, CLOSED], phases[:, RETURN], phases[:, OPENING] / phases[:, CLOSING]


@compile_kernel
def _resample_cycles(signal: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Interpolate each cycle linearly to (cycle_count, POINTS_PER_CYCLE), with zero mean and unit energy per row."""
    shapes = np.zeros((len(starts), POINTS_PER_CYCLE))
    for cycle in range(len(starts)):
        shape = shapes[cycle]
        mean = 0.0
        for point in range(POINTS_PER_CYCLE):
            position = starts[cycle] + (stops[cycle] - starts[cycle]) * point / POINTS_PER_CYCLE
            index = int(position)
            shape[point] = signal[index] + (position - index) * (signal[index + 1] - signal[index])
            mean += shape[point] / POINTS_PER_CYCLE
        energy = 1e-100
        for point in range(POINTS_PER_CYCLE):
            energy += (shape[point] - mean) ** 2
        for point in range(POINTS_PER_CYCLE):
            shape[point] = (shape[point] - mean) / np.sqrt(energy)
    return shapes


@compile_kernel
def _locate_instants(shapes: np.ndarray) -> np.ndarray:
    """Return three times for each row of flow derivative `shapes`, as fractions of the cycle, (cycle_count, 3).

    They are the first upward crossing of half the value at closure, the last upward crossing of RISE_THRESHOLD times
    the maximum, and the maximum of the flow.
    """
    instants = np.zeros((len(shapes), 3))
    for cycle in range(len(shapes)):
        shape = shapes[cycle]
        flow = 0.0
        max_flow = -np.inf
        peak_flow_index = 1
        for i in range(1, POINTS_PER_CYCLE):
            flow += shape[i - 1] + shape[i]
            if flow > max_flow:
                max_flow = flow
                peak_flow_index = i
        peak_derivative_index = 0
        for i in range(1, peak_flow_index + 1):
            if shape[i] > shape[peak_derivative_index]:
                peak_derivative_index = i
        for i in range(1, peak_derivative_index + 1):
            previous = shape[i - 1]
            current = shape[i]
            return_level = shape[0] / 2
            rise_level = RISE_THRESHOLD * shape[peak_derivative_index]
            if previous < return_level <= current and instants[cycle, _HALF_RETURN_TIME] == 0:
                crossing = i - (current - return_level) / (current - previous)
                instants[cycle, _HALF_RETURN_TIME] = crossing / POINTS_PER_CYCLE
            if previous < rise_level <= current:
                crossing = i - (current - rise_level) / (current - previous)
                instants[cycle, _RISE_TIME] = crossing / POINTS_PER_CYCLE
        instants[cycle, _PEAK_FLOW_TIME] = peak_flow_index / POINTS_PER_CYCLE
    return instants
