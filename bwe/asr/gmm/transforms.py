"""Linear feature transforms: LDA, MLLT and fMLLR (Gales). Each frame is assigned to its most likely Gaussian."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bwe.asr.gmm.mixtures import Gmm
from bwe.asr.gmm.statistics import sum_by_key
from bwe.asr.model import Model
from bwe.asr.pipeline import SpeakerTransforms
from bwe.asr.search.alignment import UNALIGNED
from bwe.asr.training_set import Shard, TrainingSet
from bwe.errors import check_input
from bwe.runtime.jit import compile_kernel

ROW_UPDATE_PASSES = 20
# MLLT estimates one matrix, so the frames are subsampled to at most twice this many.
MLLT_FRAMES = 100_000
SCATTER_CHUNK_FRAMES = 2048
# Added to the within-class covariance's diagonal, relative to the mean of that diagonal.
LDA_REGULARISATION = 1e-6


class _FmllrStatistics(NamedTuple):
    scatters: np.ndarray  # (dimension, dimension + 1, dimension + 1)
    linear_terms: np.ndarray  # (dimension, dimension + 1)
    frame_count: float

    def add_statistics(self, other: _FmllrStatistics) -> _FmllrStatistics:
        return _FmllrStatistics(
            self.scatters + other.scatters, self.linear_terms + other.linear_terms, self.frame_count + other.frame_count
        )


def estimate_lda(training_set: TrainingSet, model: Model, output_dimension: int) -> np.ndarray:
    """Return the (output dimension, input dimension) LDA projection, whose classes are `model`'s speech pdfs.

    The projected features have the identity as their within-class covariance.
    """
    input_dimension = training_set.shards[0].features.shape[1]
    check_input(
        0 < output_dimension <= input_dimension,
        f"--dim={output_dimension} must be from 1 to {input_dimension}, the dimension of the spliced features",
    )

    def accumulate_shard(shard: Shard) -> tuple[np.ndarray, np.ndarray]:
        is_speech = _compute_frame_weights(model, shard, silence_weight=0.0) > 0
        # The leading 1 makes the sums and the scatter hold the frame counts too.
        extended_features = np.column_stack([np.ones(is_speech.sum()), shard.features[is_speech]])
        class_sums = np.zeros((model.transition_model.pdf_count, input_dimension + 1))
        pdfs, pdf_sums = sum_by_key(shard.pdfs[is_speech], extended_features)
        class_sums[pdfs] = pdf_sums
        return class_sums, extended_features.T @ extended_features

    class_sums, scatter = training_set.accumulate_statistics(accumulate_shard)
    frame_count = scatter[0, 0]
    global_mean = scatter[0, 1:] / frame_count
    class_means = class_sums[:, 1:] / np.maximum(class_sums[:, :1], 1)
    class_scatter = class_sums[:, 1:].T @ class_means / frame_count
    within_covariance = scatter[1:, 1:] / frame_count - class_scatter
    between_covariance = class_scatter - np.outer(global_mean, global_mean)
    ridge = LDA_REGULARISATION * np.trace(within_covariance) / input_dimension * np.eye(input_dimension)
    whitening = np.linalg.inv(np.linalg.cholesky(within_covariance + ridge))
    _, eigenvectors = np.linalg.eigh(whitening @ between_covariance @ whitening.T)
    return eigenvectors[:, ::-1][:, :output_dimension].T @ whitening


def estimate_mllt(training_set: TrainingSet, model: Model) -> np.ndarray:
    """Return the square transform of features and means that maximises the likelihood of the speech frames."""
    gmm = model.gmm
    frame_stride = 1 + sum(len(shard.pdfs) for shard in training_set.shards) // (2 * MLLT_FRAMES)

    def accumulate_shard(shard: Shard) -> tuple[np.ndarray, int]:
        frames = np.flatnonzero(_compute_frame_weights(model, shard, silence_weight=0.0))[::frame_stride]
        features = shard.features[frames]
        gaussians = gmm.find_best_gaussians(features, shard.pdfs[frames])
        return _compute_weighted_scatters(1 / gmm.variances[gaussians], features - gmm.means[gaussians]), len(frames)

    scatters, frame_count = training_set.accumulate_statistics(accumulate_shard)
    return _optimise_transform(scatters, np.zeros(scatters.shape[:2]), frame_count)


def apply_mllt(training_set: TrainingSet, model: Model) -> Model:
    """Estimate MLLT, and apply it to the features of `training_set` and to the model's projection and means."""
    transform = estimate_mllt(training_set, model)
    pipeline = replace(model.pipeline, projection=transform @ model.pipeline.projection)
    training_set.compute_features(pipeline)
    return replace(model, pipeline=pipeline, gmm=replace(model.gmm, means=model.gmm.means @ transform.T))


def estimate_fmllr(
    training_set: TrainingSet,
    model: Model,
    current_transforms: SpeakerTransforms,
    silence_weight: float,
    prior_frames: float,
) -> SpeakerTransforms:
    """Return each speaker's new transform. The features of `training_set` must be computed with `current_transforms`.

    The expected statistics of `prior_frames` frames from the model keep a speaker with little data near the current
    transform.
    """
    gmm = model.gmm

    def accumulate_shard(shard: Shard) -> dict[str, _FmllrStatistics]:
        frame_weights = _compute_frame_weights(model, shard, silence_weight)
        is_weighted = frame_weights > 0
        gaussians = gmm.find_best_gaussians(shard.features, np.where(is_weighted, shard.pdfs, np.int32(UNALIGNED)))
        speakers, utterance_speaker_indices = np.unique(shard.speakers, return_inverse=True)
        frame_speaker_indices = utterance_speaker_indices.repeat(np.diff(shard.spans).ravel())
        shard_statistics = {}
        for speaker_index, speaker in enumerate(speakers):
            is_selected = (frame_speaker_indices == speaker_index) & is_weighted
            shard_statistics[str(speaker)] = _compute_fmllr_statistics(
                gmm, frame_weights[is_selected], shard.features[is_selected], gaussians[is_selected]
            )
        return shard_statistics

    prior_statistics = _compute_prior_statistics(model, prior_frames)
    speaker_statistics: dict[str, _FmllrStatistics] = {}
    for shard_statistics in training_set.map_shards(accumulate_shard):
        for speaker, statistics in shard_statistics.items():
            speaker_statistics[speaker] = speaker_statistics.get(speaker, prior_statistics).add_statistics(statistics)

    updates = training_set.jobs.map_items(
        lambda statistics: _optimise_transform(*statistics), [*speaker_statistics.values()]
    )
    identity = np.eye(gmm.dimension + 1)
    return {
        speaker: update @ np.vstack([current_transforms.get(speaker, identity[:-1]), identity[-1:]])
        for speaker, update in zip(speaker_statistics, updates)
    }


def estimate_speaker_transform(model: Model, features: np.ndarray, pdfs: np.ndarray, prior_frames: float) -> np.ndarray:
    """`estimate_fmllr` for one speaker's aligned frames in memory, without silence."""
    is_speech = (pdfs != UNALIGNED) & ~model.transition_model.is_silence_pdf[pdfs]
    speech_features = features[is_speech]
    gaussians = model.gmm.find_best_gaussians(speech_features, pdfs[is_speech])
    statistics = _compute_fmllr_statistics(model.gmm, np.ones(len(gaussians)), speech_features, gaussians)
    return _optimise_transform(*_compute_prior_statistics(model, prior_frames).add_statistics(statistics))


def _compute_fmllr_statistics(
    gmm: Gmm, frame_weights: np.ndarray, features: np.ndarray, gaussians: np.ndarray
) -> _FmllrStatistics:
    extended_features = np.column_stack([features, np.ones(len(features))])
    precisions = frame_weights[:, None] / gmm.variances[gaussians]
    scatters = _compute_weighted_scatters(precisions, extended_features)
    linear_terms = (precisions * gmm.means[gaussians]).T @ extended_features
    return _FmllrStatistics(scatters, linear_terms, frame_weights.sum())


def _compute_prior_statistics(model: Model, prior_frames: float) -> _FmllrStatistics:
    """Return the expected statistics of `prior_frames` frames drawn from the speech Gaussians."""
    gmm = model.gmm
    occupancies = gmm.weights * ~model.transition_model.is_silence_pdf[gmm.gaussian_to_pdf]
    occupancies *= prior_frames / occupancies.sum()
    statistics = _compute_fmllr_statistics(gmm, occupancies, gmm.means, np.arange(len(occupancies)))
    diagonal = np.arange(gmm.dimension)
    statistics.scatters[:, diagonal, diagonal] += (occupancies[:, None] / gmm.variances).T @ gmm.variances
    return statistics


def _compute_frame_weights(model: Model, shard: Shard, silence_weight: float) -> np.ndarray:
    """Return 1 for a speech frame, `silence_weight` for a silence frame and 0 for an unaligned frame."""
    is_silence = model.transition_model.is_silence_pdf[shard.pdfs]
    return np.where(is_silence, silence_weight, 1.0) * (shard.pdfs != UNALIGNED)


def _compute_weighted_scatters(weights: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return, for each column i of `weights`, the sum over rows t of weights[t, i] * outer(vectors[t], vectors[t])."""
    dimension = vectors.shape[1]
    scatters = np.zeros((weights.shape[1], dimension, dimension))
    for start in range(0, len(vectors), SCATTER_CHUNK_FRAMES):
        chunk = slice(start, start + SCATTER_CHUNK_FRAMES)
        chunk_vectors = np.ascontiguousarray(vectors[chunk].T, np.float32)
        chunk_weights = np.ascontiguousarray(weights[chunk].T, np.float32)
        for row in range(dimension):
            scatters[:, row, row:] += chunk_weights @ (chunk_vectors[row] * chunk_vectors[row:]).T
    return scatters + np.triu(scatters, 1).swapaxes(1, 2)


def _optimise_transform(scatters: np.ndarray, linear_terms: np.ndarray, frame_count: float) -> np.ndarray:
    """Return the W, shaped like `linear_terms`, that maximises the auxiliary function

    frame_count * log|det A| + sum over i of (W[i] . linear_terms[i] - W[i] scatters[i] W[i] / 2),

    where A is the square part of W.
    """
    return _update_rows(np.linalg.inv(scatters), linear_terms, float(frame_count))


@compile_kernel
def _update_rows(inverse_scatters: np.ndarray, linear_terms: np.ndarray, frame_count: float) -> np.ndarray:
    """Gales's row-by-row optimisation, starting from the identity."""
    row_count, column_count = linear_terms.shape
    transform = np.eye(row_count, column_count)
    inverse = np.eye(row_count)  # of the square part of `transform`
    cofactors = np.zeros(row_count)
    direction = np.zeros(column_count)
    offset = np.zeros(column_count)
    row_change = np.zeros(row_count)  # multiplied by `inverse`
    for step in range(ROW_UPDATE_PASSES * row_count):
        row = step % row_count
        for column in range(row_count):
            cofactors[column] = inverse[column, row]
        for column in range(column_count):
            direction[column] = _compute_dot_product(cofactors, inverse_scatters[row, column])
            offset[column] = _compute_dot_product(linear_terms[row], inverse_scatters[row, column])
        quadratic = _compute_dot_product(cofactors, direction)
        linear = _compute_dot_product(cofactors, offset)
        # The root of quadratic * x^2 + linear * x = frame_count that keeps the determinant positive.
        step_size = (np.sqrt(linear * linear + 4 * quadratic * frame_count) - linear) / (2 * quadratic)
        row_change[:] = 0
        for column in range(column_count):
            new_value = step_size * direction[column] + offset[column]
            for index in range(row_count if column < row_count else 0):
                row_change[index] += (new_value - transform[row, column]) * inverse[column, index]
            transform[row, column] = new_value
        for column in range(row_count):  # the Sherman-Morrison update
            for index in range(row_count):
                inverse[column, index] -= cofactors[column] * row_change[index] / (1 + row_change[row])
    return transform


@compile_kernel
def _compute_dot_product(left: np.ndarray, right: np.ndarray) -> float:
    """`right` may be longer than `left`; its extra entries are ignored."""
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total
