"""The SIMD-padded matrix layout and the vector-matrix product that OMP and the lasso share."""

import numpy as np

from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, create_aligned_zeros, load_vector, round_up_count, store_vector

# Columns per iteration of `combine_rows`.
BLOCK_WIDTH = 4 * LANES
# Signals coded per call: few enough that their correlations with the atoms stay in the CPU cache.
CHUNK_SIZE = 512


def pad_gram(gram: np.ndarray) -> np.ndarray:
    """Copy `gram`, (atom_count, atom_count), into an aligned float32 matrix with zero-padded rows.

    The row length is a multiple of BLOCK_WIDTH plus one vector, so that a column does not map to a single cache set.
    """
    atom_count = len(gram)
    padded_gram = create_aligned_zeros(atom_count, round_up_count(atom_count, BLOCK_WIDTH) + LANES)
    padded_gram[:, :atom_count] = gram
    return padded_gram


@compile_kernel
def combine_rows(
    matrix: np.ndarray,
    row_indices: np.ndarray,
    row_count: int,
    column_count: int,
    workspace: np.ndarray,
    weight_row: int,
    output_row: int,
) -> None:
    """Set workspace[output_row] = workspace[weight_row, :row_count] @ matrix[row_indices[:row_count]].

    The first `column_count` columns are written, rounded up to a multiple of BLOCK_WIDTH.
    """
    for column in range(0, column_count, BLOCK_WIDTH):
        sum_0 = sum_1 = sum_2 = sum_3 = broadcast_scalar(0.0)
        for i in range(row_count):
            row = row_indices[i]
            weight = broadcast_scalar(workspace[weight_row, i])
            sum_0 += weight * load_vector(matrix, row, column)
            sum_1 += weight * load_vector(matrix, row, column + LANES)
            sum_2 += weight * load_vector(matrix, row, column + 2 * LANES)
            sum_3 += weight * load_vector(matrix, row, column + 3 * LANES)
        store_vector(workspace, output_row, column, sum_0)
        store_vector(workspace, output_row, column + LANES, sum_1)
        store_vector(workspace, output_row, column + 2 * LANES, sum_2)
        store_vector(workspace, output_row, column + 3 * LANES, sum_3)
