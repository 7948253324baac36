import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import orthogonal_mp

from bwe.errors import InputError
from bwe.sparse.omp import Omp
from tests.support.sparse_problems import normalise_rows


def draw_problem(seed, signal_count, atom_count, dimension):
    """Return Gaussian signals and unit-norm atoms."""
    rng = np.random.default_rng(seed)
    atoms = normalise_rows(rng.standard_normal((atom_count, dimension)))
    return rng.standard_normal((signal_count, dimension)), atoms


def select_atoms_exhaustively(signal, atoms, sparsity):
    """At each step, fit `signal` with every inactive atom added, and keep the one with the smallest residual."""
    active_set = []
    for _ in range(sparsity):
        residual_energies = {
            atom: np.linalg.lstsq(atoms[[*active_set, atom]].T, signal)[1][0]
            for atom in range(len(atoms))
            if atom not in active_set
        }
        active_set.append(min(residual_energies, key=residual_energies.get))
    return active_set


@given(st.integers(0, 1000), st.integers(20, 150), st.integers(1, 12))
def test_omp_codes_match_scikit_learn(seed, atom_count, sparsity):
    signals, atoms = draw_problem(seed, 4, atom_count, 40)
    expected = orthogonal_mp(atoms.T, signals.T, n_nonzero_coefs=sparsity).T
    np.testing.assert_allclose(Omp(atoms, sparsity).code(signals).toarray(), expected, atol=1e-4)


def test_order_recursive_omp_matches_exhaustive_selection():
    signals, atoms = draw_problem(0, 5, 30, 12)
    for signal, code in zip(signals, Omp(atoms, 6, order_recursive=True).code(signals).toarray()):
        active_set = select_atoms_exhaustively(signal, atoms, 6)
        assert set(np.flatnonzero(code)) == set(active_set)
        np.testing.assert_allclose(code[active_set], np.linalg.lstsq(atoms[active_set].T, signal)[0], atol=1e-4)


def test_omp_recovers_true_codes_and_stops_early():
    _, atoms = draw_problem(1, 0, 200, 64)
    true_codes = np.zeros((600, 200))
    for code, rng in zip(true_codes, np.random.default_rng(2).spawn(600)):
        code[rng.choice(200, 3, replace=False)] = [3, -2, 1]
    codes = Omp(atoms, 10).code(true_codes @ atoms)
    np.testing.assert_allclose(codes.toarray(), true_codes, atol=1e-4)
    assert codes.nnz == 3 * 600


@pytest.mark.parametrize("order_recursive", [False, True])
def test_omp_skips_dependent_atoms_and_zero_signals(order_recursive):
    signals, atoms = draw_problem(3, 6, 5, 20)
    signals[0] = 0
    degenerate_atoms = np.vstack([atoms, -atoms, np.zeros((2, 20))])
    codes = Omp(degenerate_atoms, 50, order_recursive).code(signals)
    np.testing.assert_allclose(codes @ degenerate_atoms, signals @ np.linalg.pinv(atoms) @ atoms, atol=1e-4)
    assert np.diff(codes.indptr).tolist() == [0, 5, 5, 5, 5, 5]


def test_omp_accepts_empty_batch():
    signals, atoms = draw_problem(0, 0, 9, 4)
    assert Omp(atoms, 2).code(signals).shape == (0, 9)


def test_omp_rejects_zero_sparsity():
    _, atoms = draw_problem(0, 0, 9, 4)
    with pytest.raises(InputError, match="sparsity"):
        Omp(atoms, 0)
