"""A hidden Markov model whose states are clusters of high-band envelopes and emit the low band's cepstra.

Each state has a joint Gaussian over the cepstra and the envelope. The estimate is the posterior mean: each state's
conditional mean envelope for the frame's cepstra, weighted by the state's posterior given the whole utterance.
"""

import math
import threading
from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from pomegranate.distributions import Normal
from pomegranate.hmm import DenseHMM
from scipy import fft
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits

from bwe.extend.base import ModelArrays
from bwe.extend.envelope.analysis import HIGH_BAND_COUNT, get_statistics_mask
from bwe.extend.envelope.base import EnvelopeExtender, TrainingExample
from bwe.extend.options import HmmOptions
from bwe.features.normalise import add_deltas
from bwe.jobs import Jobs

MAX_CLUSTERING_FRAMES = 30000
# The weight, in frames, of the global covariance in each state's covariance. It regularises rare states.
COVARIANCE_PRIOR_FRAMES = 30
TRANSITION_PRIOR_COUNT = 0.1
VARIANCE_FLOOR = 1e-3
# pomegranate makes several small calls per frame, so concurrent threads would only contend for the GIL.
_INFERENCE_LOCK = threading.Lock()


class Hmm(EnvelopeExtender):
    options: HmmOptions

    def train_arrays(self, utterances: Sequence[np.ndarray], jobs: Jobs) -> ModelArrays:
        examples = list(self.generate_examples(utterances, jobs))
        joint_features = np.vstack(
            [np.hstack([self._compute_observations(low_bands), envelope]) for low_bands, envelope in examples],
            dtype=np.float64,
        )
        frame_states = self._cluster_envelopes(examples)
        occupancies = np.bincount(frame_states)
        state_count = len(occupancies)

        transition_counts = np.full((state_count, state_count), TRANSITION_PRIOR_COUNT)
        utterance_ends = np.cumsum([len(example.low_bands) for example in examples])
        for state_sequence in np.split(frame_states, utterance_ends[:-1]):
            np.add.at(transition_counts, (state_sequence[:-1], state_sequence[1:]), 1)

        features_by_state = [joint_features[frame_states == state] for state in range(state_count)]
        global_covariance = np.cov(joint_features.T, bias=True) + VARIANCE_FLOOR * np.eye(joint_features.shape[1])
        scatter_matrices = [
            len(features) * np.cov(features.T, bias=True) + COVARIANCE_PRIOR_FRAMES * global_covariance
            for features in features_by_state
        ]
        return {
            "means": np.stack([features.mean(axis=0) for features in features_by_state]),
            "covariances": np.stack(scatter_matrices) / (occupancies + COVARIANCE_PRIOR_FRAMES)[:, None, None],
            "transitions": transition_counts / transition_counts.sum(axis=1, keepdims=True),
            "starts": occupancies / occupancies.sum(),
        }

    def initialize_from_arrays(self) -> None:
        observation_columns = slice(-HIGH_BAND_COUNT)
        envelope_columns = slice(-HIGH_BAND_COUNT, None)
        observation_means = self.arrays["means"][:, observation_columns]
        envelope_means = self.arrays["means"][:, envelope_columns]
        observation_covariances = self.arrays["covariances"][:, observation_columns, observation_columns]
        cross_covariances = self.arrays["covariances"][:, observation_columns, envelope_columns]
        # Each state's linear regression: (states, observation dimension, bands), and (states, bands).
        self._regression_weights = np.linalg.solve(observation_covariances, cross_covariances)
        self._intercepts = envelope_means - np.einsum("sl,slh->sh", observation_means, self._regression_weights)

        to_tensor = partial(torch.tensor, dtype=torch.float32)
        distributions = [
            Normal(mean, covariance, check_data=False)
            for mean, covariance in zip(to_tensor(observation_means), to_tensor(observation_covariances))
        ]
        transitions = to_tensor(self.arrays["transitions"])
        start_probabilities = to_tensor(self.arrays["starts"])
        end_probabilities = torch.ones_like(start_probabilities) / len(start_probabilities)
        self._hmm = DenseHMM(distributions, transitions, start_probabilities, end_probabilities, check_data=False)

    def predict_envelope(self, low_bands: np.ndarray) -> np.ndarray:
        observations = self._compute_observations(low_bands)
        posteriors = self._compute_posteriors(torch.from_numpy(observations))
        conditional_means = observations @ self._regression_weights + self._intercepts[:, None]
        return np.einsum("ts,sth->th", posteriors, conditional_means)

    def _compute_posteriors(self, observations: torch.Tensor) -> np.ndarray:
        """Return the state posteriors, (frames, states), by the forward-backward algorithm."""
        with _INFERENCE_LOCK, torch.inference_mode():
            state_scores = [distribution.log_probability(observations) for distribution in self._hmm.distributions]
            log_likelihoods = torch.stack(state_scores, dim=-1)[None]
            log_joint = self._hmm.forward(emissions=log_likelihoods) + self._hmm.backward(emissions=log_likelihoods)
            return torch.softmax(log_joint, dim=-1)[0].numpy()

    def _compute_observations(self, low_bands: np.ndarray) -> np.ndarray:
        """Return mean-normalised cepstra and their deltas, (frames, 2 * options.cepstra)."""
        normalised = low_bands - low_bands[get_statistics_mask(low_bands)].mean(axis=0)
        cepstra = fft.dct(normalised, norm="ortho")[:, : self.options.cepstra]
        return add_deltas(cepstra)[:, : 2 * cepstra.shape[1]]

    def _cluster_envelopes(self, examples: Sequence[TrainingExample]) -> np.ndarray:
        """Return each frame's k-means cluster, (frames,), numbered consecutively from 0."""
        # Subtracting each utterance's mean removes the microphone's response.
        high_bands = (
            envelope + self.filter_banks.compute_reference_level(low_bands) for low_bands, envelope in examples
        )
        envelopes = np.vstack([bands - bands.mean(axis=0) for bands in high_bands])
        frame_step = math.ceil(len(envelopes) / MAX_CLUSTERING_FRAMES)
        subset = np.unique(envelopes[::frame_step], axis=0)
        # With several threads, the order of summation in k-means is not deterministic.
        with threadpool_limits(1, "openmp"):
            kmeans = KMeans(min(self.options.states, len(subset)), random_state=self.options.seed).fit(subset)
            return np.unique(kmeans.predict(envelopes), return_inverse=True)[1]
