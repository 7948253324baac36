"""The pipeline of the envelope methods: filter-bank analysis, envelope prediction, level limits and noise shaping.

The predicted envelope is relative to the frame's reference level, so it does not depend on the recording's gain.
"""

import zlib
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from bwe.audio.channel_names import get_band_edge
from bwe.audio.resampling import WIDEBAND_RATE, interpolate_narrowband, resample_audio
from bwe.errors import check_input
from bwe.extend.base import TrainableExtender
from bwe.extend.components.ceiling import compute_ceiling
from bwe.extend.components.frames import compute_spectrogram
from bwe.extend.components.rumble import split_rumble
from bwe.extend.envelope.analysis import (
    HOP_SAMPLES,
    FilterBanks,
    design_filter_banks,
    detect_nonsilent_frames,
    get_statistics_mask,
)
from bwe.extend.envelope.synthesis import shape_noise
from bwe.extend.options import EnvelopeOptions
from bwe.extend.training import map_training_utterances, simulate_received_speech, trim_to_even_length
from bwe.jobs import Jobs

# The limit on a high band's log energy above the frame's strongest low band: about 35 dB.
MAX_LOG_ENERGY_RATIO = 8.0
# The high band's log energy in digital silence.
SILENT_LOG_ENERGY = -60


class TrainingExample(NamedTuple):
    """The input and the target of `predict_envelope` for one utterance."""

    low_bands: np.ndarray  # (frames, LOW_BAND_COUNT)
    envelope: np.ndarray  # (frames, HIGH_BAND_COUNT)


class EnvelopeExtender(TrainableExtender):
    """Shapes noise with a predicted envelope. A subclass implements `predict_envelope` and `train_arrays`."""

    options: EnvelopeOptions

    @abstractmethod
    def predict_envelope(self, low_bands: np.ndarray) -> np.ndarray:
        """Return the relative envelope, (frames, HIGH_BAND_COUNT), for log energies, (frames, LOW_BAND_COUNT)."""

    @property
    def filter_banks(self) -> FilterBanks:
        return design_filter_banks(self.band_edge_hz)

    def estimate_high_band(self, narrowband: np.ndarray, upsampled: np.ndarray) -> np.ndarray:
        filter_banks = self.filter_banks
        spectrogram = compute_spectrogram(upsampled, HOP_SAMPLES)
        low_bands = filter_banks.compute_low_bands(spectrogram)
        envelope = self.predict_envelope(low_bands) + filter_banks.compute_reference_level(low_bands)
        mean_envelope = envelope[get_statistics_mask(low_bands)].mean(axis=0)
        envelope += (self.options.contrast - 1) * (envelope - mean_envelope)

        envelope = np.minimum(envelope, low_bands.max(axis=1, keepdims=True) + MAX_LOG_ENERGY_RATIO)
        mean_density = np.exp(envelope) @ filter_banks.high_band_fractions
        excess_ratio = np.maximum(mean_density / compute_ceiling(spectrogram, HOP_SAMPLES), 1)
        envelope -= np.log(excess_ratio)[:, None]
        envelope = np.where(detect_nonsilent_frames(low_bands)[:, None], envelope, SILENT_LOG_ENERGY)
        return shape_noise(envelope, filter_banks, len(upsampled))

    def generate_examples(self, utterances: Sequence[np.ndarray], jobs: Jobs) -> Iterator[TrainingExample]:
        """Yield an example for each selected 16 kHz utterance at each of `options.speeds`."""
        options = self.options
        for channel in options.other_channels:
            check_input(
                get_band_edge(channel) == self.band_edge_hz,
                f"--other-channels={channel} has a band edge of {get_band_edge(channel):g} Hz, "
                f"but --channel={self.channel} has {self.band_edge_hz:g} Hz; they must be equal",
            )
        return chain.from_iterable(
            map_training_utterances(self._compute_examples, utterances, options.seed, jobs, options.utterances)
        )

    def _compute_examples(self, wideband: np.ndarray) -> list[TrainingExample]:
        filter_banks = self.filter_banks
        channels = (self.channel, *self.options.other_channels)
        # A checksum selects the first channel, so that the choice does not depend on the order of the jobs.
        channel_offset = zlib.crc32(wideband.tobytes())
        examples = []
        for speed_index, speed in enumerate(self.options.speeds):
            channel = channels[(channel_offset + speed_index) % len(channels)]
            perturbed = trim_to_even_length(resample_audio(wideband, round(speed * WIDEBAND_RATE), WIDEBAND_RATE))
            narrowband, _ = split_rumble(simulate_received_speech(perturbed, channel))
            upsampled = interpolate_narrowband(narrowband)
            low_bands = filter_banks.compute_low_bands(compute_spectrogram(upsampled, HOP_SAMPLES))
            high_bands = filter_banks.compute_high_bands(compute_spectrogram(perturbed, HOP_SAMPLES))
            examples.append(TrainingExample(low_bands, high_bands - filter_banks.compute_reference_level(low_bands)))
        return examples
