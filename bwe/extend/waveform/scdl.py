"""Semi-coupled dictionary learning on waveform frames (Sreeram and Sinha, Algorithms 1 and 2)."""

import numpy as np

from bwe.extend.base import ModelArrays
from bwe.extend.components.coupled import build_pair, train_pair_arrays
from bwe.extend.options import ScdlOptions
from bwe.extend.waveform.base import VOICING_CLASSES, WaveformExtender
from bwe.jobs import Jobs


class Scdl(WaveformExtender):
    options: ScdlOptions

    def train_class_arrays(self, upsampled_frames: np.ndarray, wideband_frames: np.ndarray, jobs: Jobs) -> ModelArrays:
        # Algorithm 1 starts from identity maps, which are exact for a direct-coupled pair.
        wideband_atoms = self.train_wideband_atoms(wideband_frames, jobs)
        initial_atoms = [self.compute_narrowband_atoms(wideband_atoms), wideband_atoms]
        return train_pair_arrays(upsampled_frames, wideband_frames, initial_atoms, self.options, jobs)

    def initialize_from_arrays(self) -> None:
        self._pairs = {name: build_pair(self.arrays, self.options, f"{name}_") for name in VOICING_CLASSES}

    def predict_frames(self, voicing_class: str, upsampled_frames: np.ndarray) -> np.ndarray:
        return self._pairs[voicing_class].predict_targets(upsampled_frames, self.options.synthesis_iterations)
