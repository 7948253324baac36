"""The vector operations against plain NumPy."""

import numpy as np
import pytest

from bwe.runtime import simd
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, load_vector, store_vector

ROW_COUNT = 200


@compile_kernel
def apply_operations(first, second):
    """Return each operation's result for every row of two (rows, LANES) matrices."""
    results = np.zeros((11, len(first), LANES), np.float32)
    for row in range(len(first)):
        x, y = load_vector(first, row, 0), load_vector(second, row, 0)
        store_vector(results[0], row, 0, x + y)
        store_vector(results[1], row, 0, x - y)
        store_vector(results[2], row, 0, x * y)
        store_vector(results[3], row, 0, x / y)
        store_vector(results[4], row, 0, simd.select_max(x, y))
        store_vector(results[5], row, 0, simd.select_min(x, y))
        store_vector(results[6], row, 0, broadcast_scalar(simd.reduce_max(x)))
        store_vector(results[7], row, 0, broadcast_scalar(simd.reduce_sum(x)))
        store_vector(results[8], row, 0, broadcast_scalar(row))
        store_vector(results[9], row, 0, simd.compute_exp(x))
        store_vector(results[10], row, 0, simd.compute_log(y))
    return results


@compile_kernel
def copy_vector(matrix, source_column, target_column):
    store_vector(matrix, 1, target_column, load_vector(matrix, 0, source_column))


def draw_matrix(low, high, seed):
    return np.random.default_rng(seed).uniform(low, high, (ROW_COUNT, LANES)).astype(np.float32)


def test_arithmetic_and_reductions_match_numpy():
    x, y = draw_matrix(-9, 9, 0), draw_matrix(-9, 9, 1)
    row_indices = np.arange(ROW_COUNT)[:, None]
    expected = [x + y, x - y, x * y, x / y, np.maximum(x, y), np.minimum(x, y)]
    expected += [x.max(1, keepdims=True), x.sum(1, keepdims=True), row_indices]
    for actual, reference in zip(apply_operations(x, y), expected):
        np.testing.assert_allclose(actual, np.broadcast_to(reference, x.shape), rtol=1e-6, atol=2e-5)


def test_exp_matches_numpy_and_is_clamped():
    x = draw_matrix(-60, 0, 0)
    np.testing.assert_allclose(apply_operations(x, x)[9], np.exp(np.maximum(x.astype(float), -40)), rtol=8e-6)


def test_log_matches_numpy():
    y = np.exp(draw_matrix(-12, 12, 0))
    np.testing.assert_allclose(apply_operations(y, y)[10], np.log(y.astype(float)), rtol=0, atol=4e-6)


def test_unaligned_load_and_store_touch_exactly_one_vector():
    matrix = np.arange(80, dtype=np.float32).reshape(2, 40)
    expected = matrix.copy()
    expected[1, 7 : 7 + LANES] = expected[0, 3 : 3 + LANES]
    copy_vector(matrix, 3, 7)
    np.testing.assert_array_equal(matrix, expected)


@pytest.mark.parametrize("shape", [(1, 1), (3, 16), (7, 48), (100, 33)])
def test_aligned_zeros_start_on_a_cache_line(shape):
    matrices = [simd.create_aligned_zeros(*shape) for _ in range(10)]
    assert {(matrix.shape, matrix.ctypes.data % 64, matrix.any()) for matrix in matrices} == {(shape, 0, False)}


def test_round_up_count():
    assert [simd.round_up_count(count) for count in (0, 1, 16, 17)] == [0, 16, 16, 32]
