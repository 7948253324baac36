"""Mixture estimation and state tying, against scikit-learn and planted structure."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from bwe.asr.gmm.mixtures import Gmm, allocate_gaussians
from bwe.asr.graph.lang import Lang
from bwe.asr.hmm.tying import build_tree
from bwe.asr.options import LangOptions
from bwe.data.dictionary import Dictionary


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("dimension", [1, 13, 39, 40])
def test_em_step_matches_scikit_learn(dimension):
    rng = np.random.default_rng(dimension)
    features = rng.normal(size=(1500, dimension)).astype(np.float32)
    pdfs = rng.integers(-1, 2, 1500, np.int32)
    means = rng.normal(0, 0.2, (5, dimension))
    variances = rng.uniform(0.9, 1.1, (5, dimension))
    gmm = Gmm(np.array([0, 2, 5]), np.array([0.4, 0.6, 0.3, 0.3, 0.4]), means, variances)
    statistics, log_likelihood = gmm.accumulate_statistics(features, pdfs)
    best_gaussians = gmm.find_best_gaussians(features, pdfs)
    updated = gmm.update_parameters(statistics, np.zeros(dimension))
    expected_log_likelihood = 0
    for pdf, gaussians in enumerate((slice(0, 2), slice(2, 5))):
        pdf_features = features[pdfs == pdf]
        reference = GaussianMixture(
            len(means[gaussians]),
            covariance_type="diag",
            max_iter=1,
            reg_covar=0,
            weights_init=gmm.weights[gaussians],
            means_init=means[gaussians],
            precisions_init=1 / variances[gaussians],
        )
        reference.fit(pdf_features.astype(float))
        expected_log_likelihood += reference.lower_bound_ * len(pdf_features)
        np.testing.assert_allclose(updated.weights[gaussians], reference.weights_, atol=1e-4)
        np.testing.assert_allclose(updated.means[gaussians], reference.means_, atol=1e-4)
        np.testing.assert_allclose(updated.variances[gaussians], reference.covariances_, atol=1e-4)
        log_densities = norm.logpdf(pdf_features[:, None], means[gaussians], np.sqrt(variances[gaussians])).sum(2)
        expected_components = (log_densities + np.log(gmm.weights[gaussians])).argmax(1)
        np.testing.assert_array_equal(best_gaussians[pdfs == pdf], gaussians.start + expected_components)
    assert log_likelihood == pytest.approx(expected_log_likelihood, rel=1e-5)


def test_update_keeps_unseen_pdf_and_floors_zero_variance():
    gmm = Gmm.create_flat(2, np.array([5.0]), np.array([2.0]))
    statistics, _ = gmm.accumulate_statistics(np.ones((30, 1)), np.zeros(30, np.int32))
    updated = gmm.update_parameters(statistics, np.array([0.01]), prior_frames=50)
    np.testing.assert_allclose(np.hstack([updated.means, updated.variances]), [[1, 0.01], [5, 2]], atol=1e-5)


@given(st.lists(st.integers(0, 5000), min_size=1, max_size=8), st.integers(8, 200))
def test_splitting_preserves_mixture_weight_and_mean(occupancies, gaussian_count):
    sizes = allocate_gaussians(gaussian_count, np.array(occupancies, float), 0.25)
    assert sizes.sum() <= gaussian_count
    assert (sizes <= np.maximum(np.array(occupancies) // 20, 1)).all()
    gmm = Gmm.create_flat(len(occupancies), np.array([1.0, 2.0]), np.ones(2))
    gmm = gmm.split_gaussians(sizes, np.random.default_rng(0))
    assert gmm.mixture_sizes.tolist() == sizes.tolist()
    np.testing.assert_allclose(gmm.sum_by_pdf(gmm.weights[:, None] * gmm.means), [[1, 2]] * len(occupancies))


def test_build_tree_separates_planted_context():
    dictionary = Dictionary.from_lexicon({"W": {tuple("abcd"): 1.0}})
    phones = Lang.from_dictionary(dictionary, "<UNK>", LangOptions(position_dependent_phones=False)).phones
    phone_ids = [phones.names.index(name) for name in "abcd"]
    triphones = np.array(list(itertools.product(phone_ids, repeat=3)))
    left_phones, central_phones, _ = triphones.T
    contexts = np.column_stack([triphones, phones.first_unit[central_phones] + 1])
    # c and d have similar means, and both shift the mean of a following a.
    is_planted = (central_phones == phone_ids[0]) & np.isin(left_phones, phone_ids[2:])
    phone_means = np.select([central_phones == phone for phone in phone_ids], [0, -9, 20, 20.1])
    means = (phone_means + 3 * is_planted)[:, None]
    statistics = 50 * np.hstack([np.ones_like(means), means, means**2 + 1])
    tree = build_tree(phones, contexts, statistics, phones.unit_root.max() + 2, np.array([0.01]))
    pdfs = tree.find_pdfs(contexts)
    assert len(set(pdfs[is_planted])) == 1
    assert set(pdfs[is_planted]).isdisjoint(pdfs[~is_planted])


def test_variance_prior_interpolates_with_pdf_variance():
    # Two Gaussians of 30 frames, with means -2 and 2 and variances 1 and 3: the pdf's variance is 6.
    statistics = 30.0 * np.array([[1, -2, 5], [1, 2, 7]])
    gmm = Gmm(np.array([0, 2]), np.full(2, 0.5), np.zeros((2, 1)), np.ones((2, 1)))
    updated = gmm.update_parameters(statistics, np.zeros(1), prior_frames=10)
    np.testing.assert_allclose(updated.variances.ravel(), 0.75 * np.array([1, 3]) + 0.25 * 6)
