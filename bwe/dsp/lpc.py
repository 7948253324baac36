"""Linear prediction by the autocorrelation method."""

import numpy as np

from bwe.runtime.jit import compile_kernel

# The recursion stops when the prediction error falls to this fraction of the frame's energy. The remainder is
# rounding noise, and fitting it would make the filter unstable.
MIN_RELATIVE_ERROR = 1e-13


def compute_autocorrelation(frames: np.ndarray, order: int) -> np.ndarray:
    """Return lags 0 to `order` of each row of windowed `frames`, (frames, order + 1) float64."""
    autocorrelation = np.zeros((len(frames), order + 1))
    _fill_autocorrelation(np.ascontiguousarray(frames, np.float64), autocorrelation)
    return autocorrelation


def solve_levinson(autocorrelation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Run the Levinson-Durbin recursion on each row of `autocorrelation`, (frames, order + 1).

    Return the inverse filters A(z) = 1 + a[1]/z + ..., (frames, order + 1), and the energies of their prediction
    errors, (frames,). Every filter is minimum phase. A row of zeros gives A(z) = 1 and an energy of 0.
    """
    autocorrelation = np.ascontiguousarray(autocorrelation, np.float64)
    inverse_filters = np.zeros(autocorrelation.shape)
    error_energies = np.zeros(len(autocorrelation))
    _run_levinson_recursion(autocorrelation, inverse_filters, error_energies)
    return inverse_filters, error_energies


@compile_kernel
def _fill_autocorrelation(frames: np.ndarray, autocorrelation: np.ndarray) -> None:
    for frame_index in range(len(frames)):
        frame = frames[frame_index]
        for lag in range(autocorrelation.shape[1]):
            shifted = frame[lag:]
            total = 0.0
            for index in range(len(shifted)):
                total += frame[index] * shifted[index]
            autocorrelation[frame_index, lag] = total


@compile_kernel
def _run_levinson_recursion(
    autocorrelation: np.ndarray, inverse_filters: np.ndarray, error_energies: np.ndarray
) -> None:
    for frame_index in range(len(autocorrelation)):
        correlations = autocorrelation[frame_index]
        coefficients = inverse_filters[frame_index]
        coefficients[0] = 1.0
        error_energy = correlations[0]
        for order in range(1, len(correlations)):
            total = 0.0
            for index in range(order):
                total += coefficients[index] * correlations[order - index]
            reflection = -total / error_energy
            next_error_energy = error_energy * (1 - reflection * reflection)
            if not next_error_energy > MIN_RELATIVE_ERROR * correlations[0]:  # also true for NaN
                break
            for index in range(order // 2 + 1):
                forward = coefficients[index]
                backward = coefficients[order - index]
                coefficients[index] = forward + reflection * backward
                coefficients[order - index] = backward + reflection * forward
            error_energy = next_error_energy
        error_energies[frame_index] = error_energy
