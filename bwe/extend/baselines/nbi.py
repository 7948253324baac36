"""Narrowband interpolation: upsampling to 16 kHz, with an empty high band."""

import numpy as np

from bwe.audio.resampling import interpolate_narrowband
from bwe.extend.base import BuiltinExtender


class Nbi(BuiltinExtender):
    def compute_wideband(self, narrowband: np.ndarray) -> np.ndarray:
        return interpolate_narrowband(narrowband)
