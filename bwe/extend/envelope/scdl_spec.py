"""Semi-coupled dictionary learning on log spectra, from the low band and its context to the high band's envelope."""

from collections.abc import Sequence

import numpy as np

from bwe.extend.base import ModelArrays
from bwe.extend.components.coupled import build_pair, train_pair_arrays
from bwe.extend.envelope.analysis import get_statistics_mask, pool_bands
from bwe.extend.envelope.base import EnvelopeExtender
from bwe.extend.options import ScdlSpecOptions
from bwe.features.normalise import gather_context_frames
from bwe.jobs import Jobs
from bwe.sparse.ksvd import compute_row_norms, draw_atoms

# Sparse coding is dominated by the largest features, so each group of features has a weight.
# The frame's spectral shape in 20 bands. The upper ones are the most informative about the high band.
SHAPE_WEIGHTS = np.linspace(0.93, 1.87, 20)
LEVEL_WEIGHT = 3.0
# The differences between the frames at these offsets and the current frame.
CONTEXT_OFFSETS = np.array([-12, -6, -3, 3, 6, 12])
CONTEXT_BAND_COUNT = 5
CONTEXT_WEIGHT = 0.6
# The shape of the utterance's mean spectrum.
MEAN_BAND_COUNT = 10
MEAN_WEIGHT = 0.5
# A constant feature preserves the magnitude of the others when the vector is scaled to unit norm.
CONSTANT_FEATURE = 20.0


class ScdlSpec(EnvelopeExtender):
    options: ScdlSpecOptions

    def train_arrays(self, utterances: Sequence[np.ndarray], jobs: Jobs) -> ModelArrays:
        options = self.options
        feature_blocks = []
        envelope_blocks = []
        for low_bands, envelope in self.generate_examples(utterances, jobs):
            # Copy, so that the skipped frames are freed.
            feature_blocks.append(compute_input_features(low_bands)[:: options.frame_step].copy())
            envelope_blocks.append(envelope[:: options.frame_step].copy())
        features = np.vstack(feature_blocks)
        envelopes = np.vstack(envelope_blocks)

        mean_envelope = envelopes.mean(axis=0)
        norms = compute_row_norms(features)
        features = features / norms
        envelopes = (envelopes - mean_envelope) / norms
        joint_atoms = draw_atoms(np.hstack([features, envelopes]), options.atoms, options.seed)
        initial_atoms = [atoms / compute_row_norms(atoms) for atoms in np.hsplit(joint_atoms, [features.shape[1]])]
        return train_pair_arrays(features, envelopes, initial_atoms, options, jobs) | {"mean": mean_envelope}

    def initialize_from_arrays(self) -> None:
        self._pair = build_pair(self.arrays, self.options)

    def predict_envelope(self, low_bands: np.ndarray) -> np.ndarray:
        features = compute_input_features(low_bands)
        norms = compute_row_norms(features)
        return (
            self._pair.predict_targets(features / norms, self.options.synthesis_iterations) * norms
            + self.arrays["mean"]
        )


def compute_input_features(low_bands: np.ndarray) -> np.ndarray:
    """Return each frame's shape, level, context differences and utterance statistics, (frames, 64) float32."""
    statistics_mask = get_statistics_mask(low_bands)
    mean_spectrum = low_bands[statistics_mask].mean(axis=0, keepdims=True)
    smoothed = gather_context_frames(low_bands - mean_spectrum, np.arange(-1, 2)).mean(axis=0)
    level = smoothed.mean(axis=1, keepdims=True)
    spectral_shape = SHAPE_WEIGHTS * pool_bands(smoothed - level, len(SHAPE_WEIGHTS))

    pooled = pool_bands(smoothed, CONTEXT_BAND_COUNT)
    context_differences = CONTEXT_WEIGHT * (gather_context_frames(pooled, CONTEXT_OFFSETS) - pooled)

    mean_shape = MEAN_WEIGHT * pool_bands(mean_spectrum - mean_spectrum.mean(), MEAN_BAND_COUNT)[0]
    level_quantiles = np.quantile(level[statistics_mask], [0.1, 0.9])
    utterance_features = np.tile([*mean_shape, *level_quantiles, CONSTANT_FEATURE], (len(low_bands), 1))
    return np.hstack([spectral_shape, LEVEL_WEIGHT * level, *context_differences, utterance_features], dtype=np.float32)
