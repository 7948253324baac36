"""Sufficient statistics of diagonal Gaussians: rows of (frame count, sums, sums of squares)."""

import numpy as np

from bwe.runtime.jit import compile_kernel

MIN_GLOBAL_VARIANCE = 1e-6


def compute_frame_statistics(features: np.ndarray) -> np.ndarray:
    """Return the statistics of each frame: (frames, 1 + 2 * dimension)."""
    return np.hstack([np.ones((len(features), 1), np.float32), features, features**2])


def compute_moments(statistics: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the means and variances of each row of `statistics`."""
    means, mean_squares = np.split(statistics[..., 1:] / np.maximum(statistics[..., :1], 1e-10), 2, axis=-1)
    return means, mean_squares - means**2


def compute_global_variance(statistics: np.ndarray) -> np.ndarray:
    """Return the variance, shape (dimension,), of the frames of all rows together."""
    _, variance = compute_moments(statistics.sum(0))
    return np.maximum(variance, MIN_GLOBAL_VARIANCE)


def sum_by_key(keys: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted unique `keys`, and the float64 sum of the `rows` of each."""
    unique_keys, key_indices = np.unique(keys, return_inverse=True)
    sums = np.zeros((len(unique_keys), rows.shape[1]))
    _add_rows(sums, key_indices, np.ascontiguousarray(rows))
    return unique_keys, sums


@compile_kernel
def _add_rows(sums: np.ndarray, key_indices: np.ndarray, rows: np.ndarray) -> None:
    """Equivalent to a SciPy sparse product, whose import would slow the start of every training step."""
    for row, key_index in enumerate(key_indices):
        for column in range(rows.shape[1]):
            sums[key_index, column] += rows[row, column]
