"""Untrained extenders whose high band tracks the level at the top of the input band."""

from abc import abstractmethod

import numpy as np

from bwe.extend.base import HighBandExtender
from bwe.extend.components.bands import GAIN_HOP_SAMPLES, average_band, compute_band_energy, compute_gain
from bwe.extend.components.ceiling import compute_ceiling
from bwe.extend.components.frames import NYQUIST_HZ, compute_spectrogram
from bwe.extend.options import FoldOptions, NoiseOptions

# The width of the band below the edge to which the high band's level is matched.
REFERENCE_BANDWIDTH_HZ = 750.0


class EdgeLevelExtender(HighBandExtender):
    options: FoldOptions | NoiseOptions

    @abstractmethod
    def create_excitation(self, upsampled: np.ndarray) -> np.ndarray:
        """Return a 16 kHz signal as long as `upsampled`, at any level."""

    def estimate_high_band(self, narrowband: np.ndarray, upsampled: np.ndarray) -> np.ndarray:
        edge_hz = self.band_edge_hz
        spectrogram = compute_spectrogram(upsampled, GAIN_HOP_SAMPLES)
        reference_energy = average_band(spectrogram, edge_hz - REFERENCE_BANDWIDTH_HZ, edge_hz)
        target_energy = reference_energy * 10 ** (self.options.level / 10)
        target_energy = np.minimum(target_energy, compute_ceiling(spectrogram, GAIN_HOP_SAMPLES))
        excitation = self.create_excitation(upsampled)
        excitation_energy = compute_band_energy(excitation, edge_hz, NYQUIST_HZ - 50)
        return excitation * compute_gain(target_energy, excitation_energy, len(upsampled))
