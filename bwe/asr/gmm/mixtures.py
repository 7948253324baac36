"""Diagonal-covariance Gaussian mixtures, one for each pdf: scoring, re-estimation and splitting."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bwe.asr.gmm.likelihood import ACCUMULATOR_COUNT, ScoringParameters, accumulate_gmm_statistics, score_mixture
from bwe.asr.gmm.statistics import compute_moments
from bwe.asr.search.scorer import BlockKernel, KernelInputs, to_kernel_matrix
from bwe.runtime.simd import round_up_count

# A Gaussian with fewer frames is removed. If that applies to a whole mixture, the mixture is left unchanged.
MIN_OCCUPANCY = 10.0
# A mixture grows only while each Gaussian would have this many frames.
MIN_SPLIT_OCCUPANCY = 20.0
# The means of a split Gaussian are perturbed by this many standard deviations.
SPLIT_PERTURBATION = 0.2
BISECTION_ITERATIONS = 50


@dataclass(frozen=True)
class Gmm:
    offsets: np.ndarray  # the Gaussians of pdf p are offsets[p] : offsets[p + 1]
    weights: np.ndarray  # (Gaussians,)
    means: np.ndarray  # (Gaussians, dimension)
    variances: np.ndarray  # (Gaussians, dimension)

    @classmethod
    def create_flat(cls, pdf_count: int, mean: np.ndarray, variance: np.ndarray) -> Gmm:
        """Return the same single Gaussian for every pdf."""
        means = np.tile(mean, (pdf_count, 1))
        variances = np.tile(variance, (pdf_count, 1))
        return cls(np.arange(pdf_count + 1), np.ones(pdf_count), means, variances)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays stored in a model file."""
        return {"offsets": self.offsets, "weights": self.weights, "means": self.means, "variances": self.variances}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Gmm:
        return cls(arrays["offsets"], arrays["weights"], arrays["means"], arrays["variances"])

    @property
    def dimension(self) -> int:
        return self.means.shape[1]

    @cached_property
    def mixture_sizes(self) -> np.ndarray:
        return np.diff(self.offsets)

    @cached_property
    def gaussian_to_pdf(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.mixture_sizes)), self.mixture_sizes)

    @cached_property
    def scoring_parameters(self) -> ScoringParameters:
        gaussian_count, dimension = self.means.shape
        variances = self.variances.astype(np.float32)
        scales, biases = np.zeros((2, gaussian_count, round_up_count(dimension, ACCUMULATOR_COUNT)), np.float32)
        scales[:, :dimension] = np.sqrt(0.5 / variances)
        biases[:, :dimension] = -self.means * scales[:, :dimension]
        constants = np.log(self.weights) - 0.5 * (np.log(variances).sum(1) + dimension * np.log(2 * np.pi))
        max_mixture_size = int(self.mixture_sizes.max())
        return ScoringParameters(self.offsets, constants.astype(np.float32), scales, biases, max_mixture_size)

    def accumulate_statistics(self, features: np.ndarray, pdfs: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the (Gaussians, 1 + 2 * dimension) statistics and the log likelihood of frames whose pdf is not -1."""
        no_output = np.zeros(0, np.int64)
        return accumulate_gmm_statistics(self.scoring_parameters, to_kernel_matrix(features), pdfs, no_output)

    def find_best_gaussians(self, features: np.ndarray, pdfs: np.ndarray) -> np.ndarray:
        """Return the most likely Gaussian of each frame's pdf, or 0 where the pdf is -1."""
        best_gaussians = np.zeros(len(pdfs), np.int64)
        accumulate_gmm_statistics(self.scoring_parameters, to_kernel_matrix(features), pdfs, best_gaussians)
        return best_gaussians

    def sum_by_pdf(self, gaussian_values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(gaussian_values, self.offsets[:-1])

    def update_parameters(self, statistics: np.ndarray, variance_floor: np.ndarray, prior_frames: float = 0.0) -> Gmm:
        """Return the re-estimated mixtures. `prior_frames` weights the smoothing of each variance by its pdf's."""
        occupancies = statistics[:, 0]
        means, variances = compute_moments(statistics)
        _, pdf_variances = compute_moments(self.sum_by_pdf(statistics))
        interpolation_weights = (occupancies / np.maximum(occupancies + prior_frames, 1e-10))[:, None]
        variances = (
            interpolation_weights * variances + (1 - interpolation_weights) * pdf_variances[self.gaussian_to_pdf]
        )
        variances = np.maximum(variances, variance_floor)
        is_retained = occupancies >= MIN_OCCUPANCY
        is_low_occupancy_pdf = self.sum_by_pdf(is_retained.astype(int)) == 0
        is_unchanged = is_low_occupancy_pdf[self.gaussian_to_pdf]
        means[is_unchanged] = self.means[is_unchanged]
        variances[is_unchanged] = self.variances[is_unchanged]
        weights = np.where(is_unchanged, self.weights, occupancies * is_retained)
        weights /= self.sum_by_pdf(weights)[self.gaussian_to_pdf]
        is_retained |= is_unchanged
        offsets = np.concatenate([[0], np.cumsum(is_retained)])[self.offsets]
        return Gmm(offsets, weights[is_retained], means[is_retained], variances[is_retained])

    def split_gaussians(self, target_sizes: np.ndarray, rng: np.random.Generator) -> Gmm:
        """Grow each mixture to its entry of `target_sizes` by splitting the Gaussians with the largest weights."""
        missing_counts = (target_sizes - self.mixture_sizes)[self.gaussian_to_pdf]
        if missing_counts.max() <= 0:
            return self
        weight_order = np.lexsort((-self.weights, self.gaussian_to_pdf))
        weight_ranks = np.empty(len(self.weights), int)
        weight_ranks[weight_order] = np.arange(len(self.weights)) - self.offsets[self.gaussian_to_pdf]
        is_split = weight_ranks < missing_counts
        copy_counts = 1 + is_split
        new_indices = np.concatenate([[0], np.cumsum(copy_counts)])
        first_copies = new_indices[:-1][is_split]
        signs = rng.choice([-1, 1], (len(first_copies), self.dimension))
        perturbations = SPLIT_PERTURBATION * np.sqrt(self.variances[is_split]) * signs
        means = self.means.repeat(copy_counts, 0)
        means[first_copies] += perturbations
        means[first_copies + 1] -= perturbations
        weights = (self.weights / copy_counts).repeat(copy_counts)
        split_gmm = Gmm(new_indices[self.offsets], weights, means, self.variances.repeat(copy_counts, 0))
        return split_gmm.split_gaussians(target_sizes, rng)


@dataclass(frozen=True)
class GmmScorer:
    """A `Scorer` that evaluates a mixture only when the search needs it."""

    gmm: Gmm
    features: np.ndarray  # (frames, dimension)

    def __post_init__(self) -> None:
        if self.features.shape[1] != self.gmm.dimension:
            raise ValueError(f"the features have {self.features.shape[1]} dimensions, expected {self.gmm.dimension}")

    @property
    def pdf_count(self) -> int:
        return len(self.gmm.mixture_sizes)

    @property
    def block_kernel(self) -> BlockKernel:
        return score_mixture

    @property
    def kernel_inputs(self) -> KernelInputs:
        parameters = self.gmm.scoring_parameters
        padded_dimension = parameters.scales.shape[1]
        return KernelInputs(to_kernel_matrix(self.features), parameters, padded_dimension, parameters.max_mixture_size)

    def scale_likelihoods(self, factors: np.ndarray) -> GmmScorer:
        weights = self.gmm.weights * factors[self.gmm.gaussian_to_pdf]
        return GmmScorer(replace(self.gmm, weights=weights), self.features)


def compute_max_mixture_sizes(pdf_occupancies: np.ndarray) -> np.ndarray:
    return np.maximum(pdf_occupancies // MIN_SPLIT_OCCUPANCY, 1).astype(int)


def allocate_gaussians(gaussian_count: int, pdf_occupancies: np.ndarray, power: float) -> np.ndarray:
    """Return mixture sizes proportional to occupancy ** `power`, with the largest total up to `gaussian_count`."""
    scaled_occupancies = np.maximum(pdf_occupancies, 1) ** power
    max_sizes = compute_max_mixture_sizes(pdf_occupancies)

    def compute_sizes(factor: float) -> np.ndarray:
        return np.clip(np.ceil(factor * scaled_occupancies), 1, max_sizes)

    lower_factor = 0.0
    upper_factor = float(gaussian_count) / scaled_occupancies.min()
    for _ in range(BISECTION_ITERATIONS):
        factor = (lower_factor + upper_factor) / 2
        if compute_sizes(factor).sum() <= gaussian_count:
            lower_factor = factor
        else:
            upper_factor = factor
    return compute_sizes(lower_factor).astype(int)
