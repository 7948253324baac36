import logging

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse import csr_array
from sklearn.linear_model import LassoLars, Ridge

from bwe.jobs import Jobs
from bwe.sparse.ksvd import draw_atoms
from bwe.sparse.scdl import (
    DomainDictionary,
    ObjectiveWeights,
    SemiCoupledDictionaries,
    learn_dictionaries,
    update_atoms,
    update_map,
)
from tests.support.sparse_problems import draw_sparse_codes, draw_unit_rows, normalise_rows

WEIGHTS = ObjectiveWeights(coupling=0.2, source_penalty=0.05, target_penalty=0.02, ridge=0.01)


@pytest.fixture(scope="module")
def coupled_problem():
    """Source and target signals that have identical codes, and initial atoms near the true ones."""
    rng = np.random.default_rng(0)
    codes = draw_sparse_codes(rng, 1300, 24, 2)
    true_atoms = [draw_unit_rows(rng, 24, 16), draw_unit_rows(rng, 24, 20)]
    initial_atoms = [normalise_rows(atoms + 0.7 * draw_unit_rows(rng, *atoms.shape)) for atoms in true_atoms]
    return codes @ true_atoms[0], codes @ true_atoms[1], initial_atoms


def compute_first_iteration_codes(source_signals, target_signals, initial_atoms):
    initial_pair = SemiCoupledDictionaries(initial_atoms, [np.eye(24, dtype=np.float32)] * 2, WEIGHTS)
    initial_codes = initial_pair.source.encode_uncoupled(source_signals)
    codes = initial_pair.update_codes((source_signals, target_signals), (initial_codes, initial_codes))
    return [matrix.toarray() for matrix in codes]


def compute_domain_objective(dictionary, signals, codes, paired_codes):
    return (
        np.square(signals - codes @ dictionary.atoms).sum()
        + WEIGHTS.coupling * np.square(paired_codes - codes @ dictionary.map).sum()
        + dictionary.penalty * np.abs(codes).sum()
        + WEIGHTS.ridge * np.square(dictionary.map).sum()
    )


def test_encode_coupled_matches_lasso_on_stacked_signals():
    rng = np.random.default_rng(1)
    dictionary = DomainDictionary(draw_unit_rows(rng, 30, 12), draw_unit_rows(rng, 30, 30), penalty=0.2, coupling=0.3)
    signals = draw_unit_rows(rng, 5, 12)
    paired_codes = draw_sparse_codes(rng, 5, 30, 3)
    stacked_atoms = np.hstack([dictionary.atoms, dictionary.coupling**0.5 * dictionary.map])
    stacked_signals = np.hstack([signals, dictionary.coupling**0.5 * paired_codes])
    # scikit-learn divides the squared error by twice the dimension.
    reference = LassoLars(dictionary.penalty / (2 * stacked_signals.shape[1]), fit_intercept=False)
    expected = reference.fit(stacked_atoms.T.astype(float), stacked_signals.T).coef_
    actual = dictionary.encode_coupled(signals, csr_array(paired_codes), None)
    np.testing.assert_allclose(actual.toarray(), expected, atol=1e-3)


def test_update_atoms_matches_constrained_least_squares():
    rng = np.random.default_rng(2)
    codes = draw_sparse_codes(rng, 60, 4, 2)
    true_atoms = draw_unit_rows(rng, 4, 3) * [[2], [0.5], [1.5], [0.2]]
    signals = codes @ true_atoms + 0.1 * rng.standard_normal((60, 3))

    def compute_mean_squared_error(flat_atoms):
        return np.square(signals - codes @ flat_atoms.reshape(4, 3)).mean()

    def compute_norm_slack(flat_atoms):
        return 1 - np.square(flat_atoms.reshape(4, 3)).sum(axis=1)

    optimum = minimize(
        compute_mean_squared_error, np.zeros(12), constraints={"type": "ineq", "fun": compute_norm_slack}
    )
    atoms = update_atoms(draw_atoms(signals, 4, 0), codes.T @ codes, codes.T @ signals)
    np.testing.assert_allclose(atoms.ravel(), optimum.x, atol=5e-3)


def test_update_map_matches_ridge_regression():
    rng = np.random.default_rng(3)
    codes = draw_sparse_codes(rng, 80, 10, 3)
    paired_codes = draw_sparse_codes(rng, 80, 10, 3)
    expected = Ridge(2.5, fit_intercept=False).fit(codes, paired_codes).coef_.T
    np.testing.assert_allclose(update_map(codes.T @ codes, codes.T @ paired_codes, 2.5), expected, atol=1e-5)


def test_logged_objective_matches_equation_2(coupled_problem, caplog):
    source_signals, target_signals, initial_atoms = coupled_problem
    with caplog.at_level(logging.DEBUG, "bwe.sparse.scdl"):
        pair, objective_history = learn_dictionaries(source_signals, target_signals, initial_atoms, WEIGHTS, 1)
    source_codes, target_codes = compute_first_iteration_codes(*coupled_problem)
    expected = compute_domain_objective(pair.source, source_signals, source_codes, target_codes)
    expected += compute_domain_objective(pair.target, target_signals, target_codes, source_codes)
    assert objective_history == [pytest.approx(expected / len(source_signals), rel=1e-3)]
    assert f"objective {objective_history[0]:.6g}" in caplog.text


@pytest.mark.parametrize("synthesis_iterations", [0, 10])
def test_scdl_predicts_held_out_targets(coupled_problem, synthesis_iterations):
    source_signals, target_signals, initial_atoms = coupled_problem
    pair, objective_history = learn_dictionaries(
        source_signals[:1100], target_signals[:1100], initial_atoms, WEIGHTS, 10
    )
    assert np.all(np.diff(objective_history) < 0)
    for dictionary in (pair.source, pair.target):
        assert np.linalg.norm(dictionary.atoms, axis=1).max() <= 1 + 1e-5
    residual = pair.predict_targets(source_signals[1100:], synthesis_iterations) - target_signals[1100:]
    assert np.square(residual).sum() < 0.05 * np.square(target_signals[1100:]).sum()


def test_scdl_is_independent_of_job_count(coupled_problem):
    serial_pair, _ = learn_dictionaries(*coupled_problem, WEIGHTS, 2, Jobs(1))
    parallel_pair, _ = learn_dictionaries(*coupled_problem, WEIGHTS, 2, Jobs(3))
    np.testing.assert_array_equal(serial_pair.target.map, parallel_pair.target.map)


def test_learned_maps_minimise_objective_for_fixed_codes(coupled_problem):
    source_signals, target_signals, initial_atoms = coupled_problem
    weights = WEIGHTS._replace(ridge=10.0)
    pair, _ = learn_dictionaries(source_signals, target_signals, initial_atoms, weights, 1)
    source_codes, target_codes = compute_first_iteration_codes(*coupled_problem)
    regression = Ridge(weights.ridge / weights.coupling, fit_intercept=False)
    np.testing.assert_allclose(pair.source.map, regression.fit(source_codes, target_codes).coef_.T, atol=1e-3)
    np.testing.assert_allclose(pair.target.map, regression.fit(target_codes, source_codes).coef_.T, atol=1e-3)
