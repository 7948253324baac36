"""HTK's mel scale, and triangular filter banks."""

import numpy as np
from numpy.typing import ArrayLike

MEL_SCALE = 1127
MEL_BREAK_HZ = 700


def hertz_to_mel(frequencies_hz: np.ndarray | float) -> np.ndarray:
    return MEL_SCALE * np.log1p(np.asarray(frequencies_hz) / MEL_BREAK_HZ)


def mel_to_hertz(frequencies_mel: np.ndarray | float) -> np.ndarray:
    return MEL_BREAK_HZ * np.expm1(np.asarray(frequencies_mel) / MEL_SCALE)


def build_interpolation_matrix(bin_frequencies: np.ndarray, knots: ArrayLike) -> np.ndarray:
    """Return the weights, (bins, knots) float64, that interpolate linearly from values at `knots` to the bins.

    Both are on the same scale, and `knots` increases. A bin outside the knots takes the nearest knot's value.
    """
    knots = np.asarray(knots)
    return np.stack([np.interp(bin_frequencies, knots, unit_vector) for unit_vector in np.eye(len(knots))], axis=1)


def build_triangular_filters(bin_frequencies: np.ndarray, knots: ArrayLike) -> np.ndarray:
    """Return a filter bank, (bins, len(knots) - 2) float64. Filter i is 1 at knots[i + 1] and 0 at its neighbours."""
    return np.ascontiguousarray(build_interpolation_matrix(bin_frequencies, knots)[:, 1:-1])
