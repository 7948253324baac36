"""Direct-coupled dictionary learning (Sreeram and Sinha, section 3.2).

A frame's sparse code over the narrowband atoms is applied to the corresponding wideband atoms.
"""

import numpy as np

from bwe.extend.base import ModelArrays
from bwe.extend.options import DcdlEdgeOptions
from bwe.extend.waveform.base import VOICING_CLASSES, WaveformExtender
from bwe.jobs import Jobs
from bwe.sparse.ksvd import compute_row_norms
from bwe.sparse.omp import Omp

# Atoms with a smaller norm after the channel are disabled: a weak match would produce a loud high band.
MIN_NARROWBAND_NORM = 0.1


class Dcdl(WaveformExtender):
    options: DcdlEdgeOptions

    def train_class_arrays(self, upsampled_frames: np.ndarray, wideband_frames: np.ndarray, jobs: Jobs) -> ModelArrays:
        return {"atoms": self.train_wideband_atoms(wideband_frames, jobs)}

    def initialize_from_arrays(self) -> None:
        self._coders = {}
        self._synthesis_atoms = {}
        for voicing_class in VOICING_CLASSES:
            wideband_atoms = self.arrays[f"{voicing_class}_atoms"]
            narrowband_atoms = self.compute_narrowband_atoms(wideband_atoms)
            norms = compute_row_norms(narrowband_atoms)
            scales = (norms >= MIN_NARROWBAND_NORM) / norms
            self._coders[voicing_class] = Omp(narrowband_atoms * scales, self.options.coding_sparsity)
            self._synthesis_atoms[voicing_class] = wideband_atoms * scales

    def predict_frames(self, voicing_class: str, upsampled_frames: np.ndarray) -> np.ndarray:
        return self._coders[voicing_class].code(upsampled_frames) @ self._synthesis_atoms[voicing_class]
