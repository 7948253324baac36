"""Random dictionaries and codes for the tests of dictionary learning."""

import numpy as np


def normalise_rows(matrix):
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def draw_unit_rows(rng, row_count, dimension):
    return normalise_rows(rng.standard_normal((row_count, dimension), np.float32))


def draw_sparse_codes(rng, signal_count, atom_count, sparsity):
    """Return dense float32 codes with `sparsity` coefficients per row, of random sign and magnitude 0.5 to 1.5."""
    support = rng.random((signal_count, atom_count)).argsort(axis=1) < sparsity
    magnitudes = rng.uniform(0.5, 1.5, support.shape)
    signs = rng.choice([-1, 1], support.shape)
    return (support * magnitudes * signs).astype(np.float32)
