"""Spectral folding: the input band is mirrored upwards, at a level that tracks the top of that band."""

import numpy as np

from bwe.audio.resampling import WIDEBAND_RATE
from bwe.dsp.filters import apply_preemphasis
from bwe.extend.baselines.edge_level import EdgeLevelExtender

# Attenuates the first formant, whose image would be a tonal artefact near 7.5 kHz.
PREEMPHASIS = 0.97


class Fold(EdgeLevelExtender):
    def create_excitation(self, upsampled: np.ndarray) -> np.ndarray:
        # Mirroring the telephone band about 4 kHz would leave a gap from 3.4 to 4.6 kHz.
        mirror_hz = WIDEBAND_RATE / 4 if self.channel == "decimate" else self.band_edge_hz
        mirrored = apply_preemphasis(upsampled, PREEMPHASIS)
        mirrored *= np.cos(4 * np.pi * mirror_hz / WIDEBAND_RATE * np.arange(len(mirrored)))
        return mirrored
