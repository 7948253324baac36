import numpy as np
import pytest

from bwe.jobs import Jobs
from bwe.sparse.ksvd import draw_atoms, ksvd
from tests.support.sparse_problems import draw_sparse_codes, draw_unit_rows


def test_ksvd_recovers_generating_dictionary():
    rng = np.random.default_rng(0)
    true_atoms = draw_unit_rows(rng, 40, 24)
    atoms, error_history = ksvd(draw_sparse_codes(rng, 1500, 40, 3) @ true_atoms, 40, 3, 30)
    assert np.mean(np.abs(true_atoms @ atoms.T).max(axis=1) > 0.99) >= 0.85
    assert error_history[-1] < error_history[0] / 4
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, atol=1e-5)


@pytest.mark.parametrize("signal_count", [0, 3])
def test_ksvd_returns_unit_atoms_with_fewer_signals_than_atoms(signal_count):
    signals = np.vstack([draw_unit_rows(np.random.default_rng(0), signal_count, 8), np.zeros((signal_count, 8))])
    atoms, _ = ksvd(signals, 10, 2, 3)
    np.testing.assert_allclose(np.linalg.norm(atoms, axis=1), 1, atol=1e-5)


def test_ksvd_is_independent_of_job_count():
    signals = draw_unit_rows(np.random.default_rng(0), 1300, 16)
    serial_atoms, _ = ksvd(signals, 20, 2, 2, jobs=Jobs(1))
    parallel_atoms, _ = ksvd(signals, 20, 2, 2, jobs=Jobs(3))
    np.testing.assert_array_equal(serial_atoms, parallel_atoms)


def test_ksvd_replaces_unused_atoms_with_largest_error_signals():
    # All three initial atoms are the majority signal, so two are unused after the first iteration.
    signals = np.vstack([np.tile([1, 0, 0, 0], (2000, 1)), np.diag([0, 1, 2, 3])[1:]])
    np.testing.assert_array_equal(draw_atoms(signals, 3, 0), signals[:3])
    atoms, _ = ksvd(signals, 3, 1, 1)
    np.testing.assert_allclose(atoms, np.eye(4)[[0, 3, 2]], atol=1e-6)
