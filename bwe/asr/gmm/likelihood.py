"""Kernels for Gaussian log likelihoods and statistics, which process LANES frames at a time.

With frames in the vector lanes, a mixture of any size needs no padding and no reduction across lanes, and the search
can score only its active pdfs. Indices in inner loops are unsigned, because numba tests signed ones for wraparound.
"""

from typing import Any, NamedTuple

import numpy as np

from bwe.asr.search.scorer import fill_block
from bwe.runtime import simd
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, create_aligned_zeros, load_vector, store_vector

# LANES float32 values. The type exists only inside kernels.
type Vector = Any

# Dimensions are summed in this many independent accumulators, and are padded to a multiple of it.
ACCUMULATOR_COUNT = 4
# Frames whose statistics are summed in float32 before they are added to the float64 totals.
CHUNK_FRAMES = 16 * LANES
# Dimensions whose statistics are summed in one pass, in independent accumulators.
CHUNK_COLUMNS = 3 * LANES


class ScoringParameters(NamedTuple):
    """log(weight[g] N(x; g)) = constants[g] - sum over d of (x[d] * scales[g, d] + biases[g, d])^2"""

    offsets: np.ndarray  # the Gaussians of pdf p are offsets[p] : offsets[p + 1]
    constants: np.ndarray  # (Gaussians,)
    scales: np.ndarray  # (Gaussians, padded dimension)
    biases: np.ndarray
    max_mixture_size: int


@compile_kernel
def _compute_squared_distance(parameters: ScoringParameters, gaussian: int, block: np.ndarray, row: int) -> Vector:
    index = np.uint64(gaussian), np.uint64(row)
    scaled = load_vector(block, row, 0) * broadcast_scalar(parameters.scales[index])
    distance = scaled + broadcast_scalar(parameters.biases[index])
    return distance * distance


@compile_kernel
def score_mixture(parameters: ScoringParameters, pdf: int, block: np.ndarray, component_scores: np.ndarray) -> Vector:
    """Return the log likelihood under `pdf` of each frame in `block`, shape (padded dimension, LANES).

    `component_scores`, shape (max mixture size, LANES), receives each Gaussian's weighted log likelihood.
    """
    first_gaussian = parameters.offsets[pdf]
    mixture_size = parameters.offsets[pdf + 1] - parameters.offsets[pdf]
    max_score = broadcast_scalar(-np.inf)
    for component in range(mixture_size):
        gaussian = first_gaussian + component
        sum_0 = sum_1 = sum_2 = sum_3 = broadcast_scalar(0.0)
        for row in range(0, block.shape[0], ACCUMULATOR_COUNT):
            sum_0 += _compute_squared_distance(parameters, gaussian, block, row)
            sum_1 += _compute_squared_distance(parameters, gaussian, block, row + 1)
            sum_2 += _compute_squared_distance(parameters, gaussian, block, row + 2)
            sum_3 += _compute_squared_distance(parameters, gaussian, block, row + 3)
        score = broadcast_scalar(parameters.constants[np.uint64(gaussian)]) - ((sum_0 + sum_1) + (sum_2 + sum_3))
        store_vector(component_scores, component, 0, score)
        max_score = simd.select_max(max_score, score)
    exp_sum = broadcast_scalar(0.0)
    for component in range(mixture_size):
        exp_sum += simd.compute_exp(load_vector(component_scores, component, 0) - max_score)
    return max_score + simd.compute_log(exp_sum)


@compile_kernel
def accumulate_gmm_statistics(
    parameters: ScoringParameters, features: np.ndarray, pdfs: np.ndarray, best_gaussians: np.ndarray
) -> tuple[np.ndarray, float]:
    """Return each Gaussian's (occupancy, sums, sums of squares) row, and the total log likelihood.

    `features` has shape (frames, dimension). `pdfs` gives each frame's pdf, or -1 to skip the frame. Unless it is
    empty, `best_gaussians` receives the Gaussian with the highest posterior for each frame.
    """
    dimension = features.shape[1]
    pdf_count = len(parameters.offsets) - 1
    # A counting sort, after which the frames of pdf p are frame_order[boundaries[p] : boundaries[p + 1]].
    boundaries = np.zeros(pdf_count + 2, np.int64)
    for pdf in pdfs:
        boundaries[np.uint32(pdf + 2)] += 1
    for pdf in range(pdf_count + 1):
        boundaries[pdf + 1] += boundaries[pdf]
    frame_order = np.empty(len(pdfs), np.uint32)
    for frame, pdf in enumerate(pdfs):
        frame_order[np.uint64(boundaries[np.uint32(pdf + 1)])] = frame
        boundaries[np.uint32(pdf + 1)] += 1

    padded_dimension = -(-dimension // CHUNK_COLUMNS) * CHUNK_COLUMNS
    chunk = create_aligned_zeros(CHUNK_FRAMES, padded_dimension)
    moment_sums = create_aligned_zeros(2, padded_dimension)
    block = create_aligned_zeros(parameters.scales.shape[1], LANES)
    component_scores = create_aligned_zeros(parameters.max_mixture_size, LANES)
    posteriors = create_aligned_zeros(parameters.max_mixture_size, CHUNK_FRAMES)
    frame_scores = create_aligned_zeros(1, CHUNK_FRAMES)
    statistics = np.zeros((len(parameters.constants), 1 + 2 * dimension))
    log_likelihood = 0.0
    for pdf in range(pdf_count):
        first_gaussian = parameters.offsets[pdf]
        mixture_size = parameters.offsets[pdf + 1] - parameters.offsets[pdf]
        for chunk_start in range(boundaries[pdf], boundaries[pdf + 1], CHUNK_FRAMES):
            frame_count = min(CHUNK_FRAMES, boundaries[pdf + 1] - chunk_start)
            for row in range(frame_count):
                frame = frame_order[chunk_start + row]
                for column in range(dimension):
                    chunk[row, column] = features[frame, column]
            for row in range(0, frame_count, LANES):
                fill_block(block, chunk, row, dimension)
                scores = score_mixture(parameters, pdf, block, component_scores)
                store_vector(frame_scores, 0, row, scores)
                for component in range(mixture_size):
                    log_posteriors = load_vector(component_scores, component, 0) - scores
                    store_vector(posteriors, component, row, simd.compute_exp(log_posteriors))
            for row in range(frame_count):
                log_likelihood += frame_scores[0, row]
            for component in range(mixture_size):
                occupancy = np.float32(0)
                for row in range(frame_count):
                    occupancy += posteriors[component, row]
                for column in range(0, padded_dimension, CHUNK_COLUMNS):
                    _compute_moment_sums(chunk, column, posteriors, component, frame_count, moment_sums)
                gaussian = np.uint64(first_gaussian + component)
                statistics[gaussian, 0] += occupancy
                for moment in range(2):
                    for column in range(dimension):
                        statistics[gaussian, np.uint64(1 + moment * dimension + column)] += moment_sums[moment, column]
            for row in range(frame_count if len(best_gaussians) else 0):
                best_component = 0
                for component in range(mixture_size):
                    if posteriors[component, row] > posteriors[best_component, row]:
                        best_component = component
                best_gaussians[frame_order[chunk_start + row]] = first_gaussian + best_component
    return statistics, log_likelihood


@compile_kernel
def _compute_moment_sums(
    frames: np.ndarray, column: int, posteriors: np.ndarray, component: int, frame_count: int, moment_sums: np.ndarray
) -> None:
    """Store the posterior-weighted sums and sums of squares of CHUNK_COLUMNS columns, from `column` on."""
    sum_0 = sum_1 = sum_2 = squares_0 = squares_1 = squares_2 = broadcast_scalar(0.0)
    for row in range(frame_count):
        weight = broadcast_scalar(posteriors[component, row])
        sum_0, squares_0 = _add_moments(sum_0, squares_0, load_vector(frames, row, column), weight)
        sum_1, squares_1 = _add_moments(sum_1, squares_1, load_vector(frames, row, column + LANES), weight)
        sum_2, squares_2 = _add_moments(sum_2, squares_2, load_vector(frames, row, column + 2 * LANES), weight)
    for index, (sums, squares) in enumerate(((sum_0, squares_0), (sum_1, squares_1), (sum_2, squares_2))):
        store_vector(moment_sums, 0, column + index * LANES, sums)
        store_vector(moment_sums, 1, column + index * LANES, squares)


@compile_kernel
def _add_moments(sums: Vector, squares: Vector, values: Vector, weight: Vector) -> tuple[Vector, Vector]:
    weighted_values = values * weight
    return sums + weighted_values, squares + weighted_values * values
