"""Noise with the true high-band envelope. It reads the original, so it is a bound and not an extender."""

import numpy as np

from bwe.audio.channel_names import Channel
from bwe.extend.base import HighBandExtender
from bwe.extend.components.frames import compute_spectrogram
from bwe.extend.envelope.analysis import HOP_SAMPLES, design_filter_banks
from bwe.extend.envelope.synthesis import shape_noise
from bwe.extend.options import ExtenderOptions


class TrueEnvelope(HighBandExtender):
    """Extends the one utterance whose 16 kHz original is `wideband`, with the envelope methods' bands and noise."""

    def __init__(self, wideband: np.ndarray, channel: Channel) -> None:
        super().__init__(ExtenderOptions(), channel)
        self._wideband = wideband

    def estimate_high_band(self, narrowband: np.ndarray, upsampled: np.ndarray) -> np.ndarray:
        sample_count = len(upsampled)
        # Decimation rounds an odd length.
        wideband = np.pad(self._wideband[:sample_count], (0, max(sample_count - len(self._wideband), 0)))
        filter_banks = design_filter_banks(self.band_edge_hz)
        envelope = filter_banks.compute_high_bands(compute_spectrogram(wideband, HOP_SAMPLES))
        return shape_noise(envelope, filter_banks, sample_count)
