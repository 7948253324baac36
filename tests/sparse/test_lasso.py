import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array
from sklearn.linear_model import lars_path

from bwe.errors import InputError
from bwe.sparse.lasso import Lasso, lasso
from tests.support.sparse_problems import normalise_rows

SIGNAL_COUNT = 4


def draw_problem(seed, atom_count, dimension, is_coherent=False):
    """Return unit-norm signals and atoms: white noise, or random walks if `is_coherent`."""
    rows = np.random.default_rng(seed).standard_normal((SIGNAL_COUNT + atom_count, dimension))
    if is_coherent:
        rows = rows.cumsum(axis=1)
    return np.split(normalise_rows(rows), [SIGNAL_COUNT])


def solve_with_lars(signals, atoms, penalty):
    codes = []
    for signal in signals:
        _, _, coefficient_path = lars_path(
            atoms.T, signal, alpha_min=penalty / len(signal), method="lasso", max_iter=5000
        )
        codes.append(coefficient_path[:, -1])
    return np.array(codes)


def compute_objective(signals, atoms, penalty, codes):
    return np.square(signals - codes @ atoms).sum(axis=1) / 2 + penalty * np.abs(codes).sum(axis=1)


@given(st.integers(0, 1000), st.integers(1, 140), st.sampled_from([0.02, 0.1, 0.3]))
def test_lasso_codes_match_lars(seed, atom_count, penalty):
    signals, atoms = draw_problem(seed, atom_count, 48)
    expected = solve_with_lars(signals, atoms, penalty)
    np.testing.assert_allclose(lasso(signals, atoms, penalty).toarray(), expected, atol=2e-3)


@pytest.mark.parametrize(
    ("atom_count", "dimension", "penalty"), [(1000, 160, 0.002), (300, 8, 0.0005), (200, 100, 0.001)]
)
def test_lasso_objective_matches_lars_on_coherent_dictionary(atom_count, dimension, penalty):
    signals, atoms = draw_problem(0, atom_count, dimension, is_coherent=True)
    actual = compute_objective(signals, atoms, penalty, lasso(signals, atoms, penalty).toarray())
    expected = compute_objective(signals, atoms, penalty, solve_with_lars(signals, atoms, penalty))
    np.testing.assert_allclose(actual, expected, rtol=1e-3)


@given(st.integers(0, 1000), st.floats(0.01, 0.9))
def test_warm_start_matches_cold_start(seed, density):
    signals, atoms = draw_problem(seed, 90, 30)
    solver = Lasso(atoms @ atoms.T, 0.05)
    initial_codes = random_array((SIGNAL_COUNT, 90), density=density, format="csr", rng=seed)
    cold_codes = solver.solve_codes(signals @ atoms.T)
    warm_codes = solver.solve_codes(signals @ atoms.T, initial_codes)
    np.testing.assert_allclose(warm_codes.toarray(), cold_codes.toarray(), atol=2e-3)


def test_duplicate_and_zero_atoms_do_not_change_reconstruction():
    signals, atoms = draw_problem(0, 40, 20)
    degenerate_atoms = np.vstack([atoms, -atoms, np.zeros((3, 20))])
    expected = solve_with_lars(signals, atoms, 0.03) @ atoms
    np.testing.assert_allclose(lasso(signals, degenerate_atoms, 0.03) @ degenerate_atoms, expected, atol=1e-3)


def test_large_penalty_and_zero_signals_give_zero_codes():
    signals, atoms = draw_problem(0, 20, 10)
    assert lasso(signals, atoms, 1.0).nnz == 0
    assert lasso(np.zeros_like(signals), atoms, 0.1).nnz == 0


def test_lasso_accepts_empty_batch():
    signals, atoms = draw_problem(0, 20, 10)
    assert lasso(signals[:0], atoms, 0.1).shape == (0, 20)


def test_lasso_rejects_zero_penalty():
    signals, atoms = draw_problem(0, 20, 10)
    with pytest.raises(InputError, match="penalty"):
        lasso(signals, atoms, 0)
