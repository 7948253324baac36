"""`net` and `net_asr`, which see the future and the statistics of the whole utterance."""

from abc import abstractmethod
from collections.abc import Iterator
from functools import partial

import numpy as np

from bwe.audio.channel_names import get_band_edge
from bwe.audio.resampling import interpolate_narrowband
from bwe.audio.samples import SampleSource, require_samples
from bwe.extend.components.blocks import count_blocks, extend_blocks
from bwe.extend.components.idle import detect_idle_pattern
from bwe.extend.components.rumble import split_rumble
from bwe.extend.neural.analysis import FrameAnalysis, analyse_utterance
from bwe.extend.neural.bandwidth import detect_telephone_band
from bwe.extend.neural.base import NetworkExtender
from bwe.extend.neural.carriers import compute_amplitudes, get_band_mask, synthesise_bands
from bwe.extend.neural.modulation import modulate_noise
from bwe.extend.options import NetAsrOptions, NetOptions
from bwe.nnet.tdnn import TdnnTopology

STACKED_FRAMES = 2


class UtteranceNetwork(NetworkExtender):
    options: NetOptions | NetAsrOptions

    @property
    def topology(self) -> TdnnTopology:
        return TdnnTopology(self.options.dilations, STACKED_FRAMES)

    @staticmethod
    def analyse_received(narrowband: np.ndarray, hop_samples: int) -> FrameAnalysis:
        return analyse_utterance(split_rumble(narrowband)[0], hop_samples)

    def compute_wideband(self, narrowband: np.ndarray) -> np.ndarray:
        return self._extend_block(self._is_telephone_band(narrowband), narrowband)

    def extend_recording(self, audio: SampleSource, utterance: str | None = None) -> Iterator[np.ndarray]:
        if count_blocks(audio) == 1:
            return iter([self.extend(audio[:])])
        return extend_blocks(partial(self._extend_block, self._is_telephone_band(audio)), audio)

    def _is_telephone_band(self, audio: SampleSource) -> bool:
        return detect_telephone_band(audio) if self.detects_channel else self.channel != "decimate"

    def _extend_block(self, is_telephone_band: bool, samples: np.ndarray) -> np.ndarray:
        narrowband = require_samples(samples)
        speech, rumble = split_rumble(narrowband)
        upsampled = interpolate_narrowband(speech)
        analysis = analyse_utterance(np.where(detect_idle_pattern(narrowband), np.float32(0), speech))
        levels = self.network.compute_outputs(analysis.features) + analysis.reference_levels[:, None]
        if analysis.is_nonsilent.any():
            levels += (self.options.contrast - 1) * (levels - levels[analysis.is_nonsilent].mean(axis=0))
        mask = get_band_mask(is_telephone_band, self.restores_low_band) * analysis.is_nonsilent[:, None]
        amplitudes = compute_amplitudes(levels, analysis.ceilings, mask)
        estimate = synthesise_bands(np.pad(amplitudes, ((0, 1), (0, 0)), "edge"))[: len(upsampled)]
        return rumble + upsampled + self._shape_excitation(estimate, upsampled, is_telephone_band)

    @abstractmethod
    def _shape_excitation(self, estimate: np.ndarray, upsampled: np.ndarray, is_telephone_band: bool) -> np.ndarray:
        """Return what is added to `upsampled`, given the sum of the carriers."""


class Net(UtteranceNetwork):
    options: NetOptions

    def _shape_excitation(self, estimate: np.ndarray, upsampled: np.ndarray, is_telephone_band: bool) -> np.ndarray:
        edge_hz = get_band_edge("telephone" if is_telephone_band else "decimate")
        gain = 10 ** (self.options.level / 20)
        return modulate_noise(gain * estimate, upsampled, self.options.modulation, edge_hz)


class NetAsr(UtteranceNetwork):
    options: NetAsrOptions
    restores_low_band = True

    def _shape_excitation(self, estimate: np.ndarray, upsampled: np.ndarray, is_telephone_band: bool) -> np.ndarray:
        """Modulation would only add variance to the recogniser's features."""
        return estimate
