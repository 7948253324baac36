"""`net_live`, the causal network. A whole recording is extended as a stream, so both give the same samples.

Frame i spans the hop before and the hop after sample i * hop. Once it has arrived, the output up to its centre is
final. So the output lags by one hop at least, and by less than two.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE
from bwe.audio.samples import SampleSource, require_samples
from bwe.dsp.filters import design_polyphase_lowpass
from bwe.extend.neural.analysis import INPUT_FRAME_SAMPLES, INPUT_HOP_SAMPLES, FrameAnalysis
from bwe.extend.neural.base import NetworkExtender
from bwe.extend.neural.carriers import BAND_COUNT, compute_amplitudes, get_band_mask, synthesise_bands
from bwe.extend.neural.live_analysis import LiveAnalyser, compute_dot
from bwe.extend.options import NetLiveOptions
from bwe.nnet.tdnn import Tdnn, TdnnTopology
from bwe.runtime.jit import compile_kernel

# The interpolation filter reaches one hop to each side. It is flat to 3,720 Hz, and 90 dB down from 4,020 Hz.
INTERPOLATION_CUTOFF_HZ = 3870.0
INTERPOLATION_KAISER_BETA = 9.0
# Longer input is processed in parts, which bounds the memory.
MAX_CHUNK_SAMPLES = NARROWBAND_RATE


class NetLive(NetworkExtender):
    options: NetLiveOptions

    @property
    def topology(self) -> TdnnTopology:
        return TdnnTopology(self.options.dilations, is_causal=True)

    @staticmethod
    def analyse_received(narrowband: np.ndarray, hop_samples: int) -> FrameAnalysis:
        return LiveAnalyser(hop_samples).analyse_frames(np.pad(narrowband, INPUT_FRAME_SAMPLES // 2, "edge"))[0]

    def create_stream(self) -> LiveStream:
        return LiveStream(self.network, None if self.detects_channel else self.channel != "decimate")

    def compute_wideband(self, narrowband: np.ndarray) -> np.ndarray:
        return np.concatenate(list(self.extend_recording(narrowband)))

    def extend_recording(self, audio: SampleSource, utterance: str | None = None) -> Iterator[np.ndarray]:
        stream = self.create_stream()
        for start in range(0, len(audio), MAX_CHUNK_SAMPLES):
            yield stream.process_chunk(audio[start : start + MAX_CHUNK_SAMPLES])
        yield stream.flush_output()


class LiveStream:
    """Implements `bwe.extend.streaming.ExtenderStream`. The input is extended at both ends by its edge values."""

    latency_samples = 2 * INPUT_HOP_SAMPLES
    _buffer: np.ndarray  # the input from one hop before the start of the next frame
    _last_amplitudes: np.ndarray  # (1, BAND_COUNT)

    def __init__(self, network: Tdnn, is_telephone_band: bool | None) -> None:
        """With None, each frame's running spectrum decides where the input's band ends."""
        self._network = network
        choices = (False, True) if is_telephone_band is None else (is_telephone_band, is_telephone_band)
        # Rows by the detector's decision.
        self._band_masks = np.stack([get_band_mask(choice, restores_low_band=False) for choice in choices])
        self._reset_state()

    def process_chunk(self, samples: np.ndarray) -> np.ndarray:
        samples = require_samples(samples)
        if not len(self._buffer):
            self._buffer = samples[:1].repeat(INPUT_FRAME_SAMPLES)
        self._buffer = np.concatenate((self._buffer, samples))
        frame_count = (len(self._buffer) - INPUT_FRAME_SAMPLES) // INPUT_HOP_SAMPLES
        if frame_count <= 0:
            return np.zeros(0, np.float32)

        analysis, is_telephone_band = self._analyser.analyse_frames(self._buffer[INPUT_HOP_SAMPLES:])
        levels = self._network.continue_outputs(analysis.features, self._history) + analysis.reference_levels[:, None]
        mask = self._band_masks.take(is_telephone_band, axis=0) * analysis.is_nonsilent[:, None]
        amplitudes = np.concatenate((self._last_amplitudes, compute_amplitudes(levels, analysis.ceilings, mask)))
        wideband = synthesise_bands(amplitudes, self._frame_count - 1)
        _add_interpolated(self._buffer, _design_interpolation_phases(), wideband)
        if not self._frame_count:  # the hop that ends at frame 0 precedes the input
            wideband = wideband[2 * INPUT_HOP_SAMPLES :]

        self._last_amplitudes = amplitudes[-1:]
        self._frame_count += frame_count
        self._buffer = self._buffer[frame_count * INPUT_HOP_SAMPLES :]
        return wideband

    def flush_output(self) -> np.ndarray:
        emitted_hop_count = max(self._frame_count - 1, 0)
        received_count = len(self._buffer) - INPUT_FRAME_SAMPLES + self._frame_count * INPUT_HOP_SAMPLES
        pending_count = max(received_count - emitted_hop_count * INPUT_HOP_SAMPLES, 0)
        wideband = self.process_chunk(self._buffer[-1:].repeat(self.latency_samples))
        self._reset_state()
        return wideband[: 2 * pending_count]

    def _reset_state(self) -> None:
        self._analyser = LiveAnalyser()
        self._history = self._network.create_history()
        self._frame_count = 0
        self._last_amplitudes = np.zeros((1, BAND_COUNT), np.float32)
        self._buffer = np.zeros(0, np.float32)


@cache
def _design_interpolation_phases() -> np.ndarray:
    """Return the taps, (2, INPUT_FRAME_SAMPLES), for the even and the odd output samples, in order of time."""
    taps = design_polyphase_lowpass(
        INTERPOLATION_CUTOFF_HZ, WIDEBAND_RATE, 2, INPUT_FRAME_SAMPLES, INTERPOLATION_KAISER_BETA
    )
    return taps[::-1].T.copy()


@compile_kernel
def _add_interpolated(narrowband: np.ndarray, phases: np.ndarray, wideband: np.ndarray) -> None:
    """Add to `wideband` the 16 kHz interpolation of `narrowband`, from its sample INPUT_HOP_SAMPLES onwards."""
    for index in range(len(wideband)):
        start = index // 2 + 1
        wideband[index] += compute_dot(narrowband[start : start + INPUT_FRAME_SAMPLES], phases[index % 2])
