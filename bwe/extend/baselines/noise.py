"""White noise at the level of the band edge: the gain from filling the high band without estimating its shape."""

import numpy as np

from bwe.extend.baselines.edge_level import EdgeLevelExtender
from bwe.extend.components.blocks import MARGIN_SAMPLES

# At 16 kHz. Overlapping blocks of a long recording then cross-fade the same noise.
PERIOD_SAMPLES = 2 * MARGIN_SAMPLES


class Noise(EdgeLevelExtender):
    def create_excitation(self, upsampled: np.ndarray) -> np.ndarray:
        period = np.random.default_rng(0).standard_normal(PERIOD_SAMPLES, np.float32)
        return np.resize(period, len(upsampled))
