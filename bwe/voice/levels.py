"""Pitch-synchronous gain matching, which preserves the power contour when the pitch changes."""

import numpy as np

from bwe.runtime.jit import compile_kernel

MAX_GAIN = 10.0


@compile_kernel
def compute_mark_powers(samples: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Return the mean square of `samples` over the two cycles adjacent to each mark, (mark_count,)."""
    powers = np.zeros(len(marks))
    previous_energy = 0.0
    previous_length = 0
    for mark_index in range(len(marks)):
        start = marks[mark_index]
        stop = marks[mark_index + 1] if mark_index + 1 < len(marks) else len(samples)
        cycle = samples[start:stop]
        energy = np.float32(0)
        for i in range(len(cycle)):
            magnitude = abs(cycle[i]) + np.float32(1e-12)  # its square is neither zero nor subnormal
            energy += magnitude * magnitude
        powers[mark_index] = (previous_energy + energy) / (previous_length + len(cycle))
        previous_energy = float(energy)
        previous_length = len(cycle)
    return powers


def match_levels(samples: np.ndarray, marks: np.ndarray, target_powers: np.ndarray, is_voiced: np.ndarray) -> None:
    """Scale `samples` in place to `target_powers` at the voiced marks; then normalise the peak to 1 if it would clip.

    `marks`, `target_powers` and `is_voiced` are (mark_count,).
    """
    marks = marks.astype(np.int64)
    voiced_gains = np.minimum(np.sqrt(target_powers / compute_mark_powers(samples, marks)), MAX_GAIN)
    gains = np.where(is_voiced, voiced_gains, 1)
    _apply_gain_contour(samples, np.append(marks, len(samples)), np.append(gains, gains[-1]))
    peak = max(samples.max(), -samples.min())
    if peak > 1:
        samples /= peak


@compile_kernel
def _apply_gain_contour(samples: np.ndarray, marks: np.ndarray, gains: np.ndarray) -> None:
    """Multiply `samples` in place by `gains`, interpolated linearly between `marks`."""
    for mark_index in range(len(marks) - 1):
        cycle = samples[marks[mark_index] : marks[mark_index + 1]]
        start_gain = np.float32(gains[mark_index])
        slope = np.float32((gains[mark_index + 1] - gains[mark_index]) / len(cycle))
        for i in range(len(cycle)):
            cycle[i] *= start_gain + slope * np.float32(i)
