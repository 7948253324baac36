"""LDA and MLLT, against independent answers."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.stats import special_ortho_group
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from bwe.asr.gmm.mixtures import Gmm
from bwe.asr.gmm.transforms import apply_mllt, estimate_lda, estimate_mllt
from bwe.asr.pipeline import FeatureBatch
from bwe.asr.search.alignment import UNALIGNED
from bwe.asr.training_set import TrainingSet
from bwe.errors import InputError
from bwe.jobs import Jobs
from tests.asr.random_systems import DIMENSION, create_random_system

FRAME_COUNT = 20_000


def create_corpus(lang, features, pdfs, scratch_directory):
    """Return a corpus of two shards, each with half of the frames."""
    data = SimpleNamespace(get_speaker=lambda utterance: utterance)
    corpus = TrainingSet(data, lang, {"a": [], "b": []}, scratch_directory, Jobs())
    for shard, frames in zip(corpus.shards, np.array_split(np.arange(len(pdfs)), 2), strict=True):
        shard.write_features(FeatureBatch.from_matrices(shard.utterances, [features[frames]]))
        shard.pdfs = pdfs[frames]
    return corpus


def draw_pdfs(model, rng):
    """Return frame pdfs with unequal priors, some silence or unaligned, and the mask of the speech frames."""
    classes = np.arange(UNALIGNED, model.tree.pdf_count, dtype=np.int32)
    pdfs = rng.choice(classes, FRAME_COUNT, p=rng.dirichlet(np.full(len(classes), 5)))
    return pdfs, (pdfs != UNALIGNED) & ~model.transition_model.is_silence_pdf[pdfs]


def test_lda_matches_scikit_learn(tmp_path):
    lang, model, rng = create_random_system(0, use_triphones=False)
    pdfs, is_speech = draw_pdfs(model, rng)
    class_means = rng.normal(size=(model.tree.pdf_count, DIMENSION))
    mixing = np.eye(DIMENSION) + rng.normal(0, 0.3, (DIMENSION, DIMENSION))
    features = 3 + class_means[pdfs] + rng.normal(size=(FRAME_COUNT, DIMENSION)) @ mixing
    features[~is_speech] *= 10  # must be ignored
    corpus = create_corpus(lang, features, pdfs, tmp_path)
    projection = estimate_lda(corpus, model, 3)
    reference = LinearDiscriminantAnalysis(solver="eigen").fit(features[is_speech], pdfs[is_speech])
    expected = reference.scalings_[:, :3].T
    signs = np.sign((projection * expected).sum(1, keepdims=True))
    np.testing.assert_allclose(signs * projection, expected, atol=1e-3)
    with pytest.raises(InputError, match="--dim=6 must be from 1 to 5"):
        estimate_lda(corpus, model, 6)


@pytest.fixture
def rotated_system():
    """Classes whose covariances are diagonal before a rotation, and the diagonal model of the rotated features."""
    lang, model, rng = create_random_system(1, use_triphones=False)
    pdfs, is_speech = draw_pdfs(model, rng)
    shape = (model.tree.pdf_count, DIMENSION)
    rotation = special_ortho_group.rvs(DIMENSION, random_state=rng)
    means = rng.normal(size=shape)
    deviations = np.exp(rng.uniform(-1, 1, shape))
    features = (means[pdfs] + deviations[pdfs] * rng.normal(size=(FRAME_COUNT, DIMENSION))) @ rotation.T
    gmm = Gmm(np.arange(len(means) + 1), np.ones(len(means)), means @ rotation.T, deviations**2 @ rotation.T**2)
    features[~is_speech] *= 10  # must be ignored
    return SimpleNamespace(
        lang=lang, model=replace(model, gmm=gmm), features=features, pdfs=pdfs, is_speech=is_speech, rotation=rotation
    )


def test_mllt_raises_likelihood_and_recovers_planted_rotation(rotated_system, tmp_path):
    system = rotated_system
    speech_pdfs = system.pdfs[system.is_speech]
    total_transform = np.eye(DIMENSION)
    objectives = []
    for _ in range(30):
        features = system.features @ total_transform.T
        means = system.model.gmm.means @ total_transform.T
        residuals = features[system.is_speech] - means[speech_pdfs]
        variances = np.ones_like(means)
        for pdf in np.unique(speech_pdfs):
            variances[pdf] = np.mean(residuals[speech_pdfs == pdf] ** 2, 0)
        # The log likelihood per frame with maximum-likelihood variances, up to a constant.
        objectives.append(np.linalg.slogdet(total_transform)[1] - 0.5 * np.log(variances[speech_pdfs]).sum(1).mean())
        model = replace(system.model, gmm=replace(system.model.gmm, means=means, variances=variances))
        corpus = create_corpus(system.lang, features, system.pdfs, tmp_path)
        total_transform = estimate_mllt(corpus, model) @ total_transform
    assert np.diff(objectives).min() > -1e-6
    assert objectives[-1] > objectives[0] + 0.3
    # The inverse of the rotation, up to the order and scale of its rows.
    product = np.abs(total_transform @ system.rotation)
    product /= product.max(1, keepdims=True)
    np.testing.assert_allclose(product[product.argmax(1).argsort()], np.eye(DIMENSION), atol=0.03)


def test_apply_mllt_transforms_projection_means_and_features(rotated_system, tmp_path, monkeypatch):
    system = rotated_system
    projection = np.random.default_rng(0).normal(size=(DIMENSION, 8))
    model = replace(system.model, pipeline=replace(system.model.pipeline, projection=projection))
    corpus = create_corpus(system.lang, system.features, system.pdfs, tmp_path)
    pipelines = []
    monkeypatch.setattr(corpus, "compute_features", pipelines.append)
    transform = estimate_mllt(corpus, model)
    updated = apply_mllt(corpus, model)
    np.testing.assert_allclose(updated.pipeline.projection, transform @ projection)
    np.testing.assert_allclose(updated.gmm.means.T, transform @ model.gmm.means.T)
    assert pipelines[0] is updated.pipeline
