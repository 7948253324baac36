"""The pipeline of DCDL and SCDL: voicing decision, frame prediction, overlap-add and gain.

Source: Sreeram and Sinha, "Semi-Coupled Dictionary based Automatic Bandwidth Extension Approach for Enhancing
Children's ASR", Figure 1.
"""

import logging
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from scipy import signal

from bwe.audio import channels
from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE, interpolate_narrowband, resample_audio
from bwe.dsp.filters import apply_preemphasis
from bwe.dsp.framing import overlap_add, split_centred_frames
from bwe.extend.base import ModelArrays, TrainableExtender
from bwe.extend.components.bands import (
    GAIN_HOP_SAMPLES,
    apply_highpass,
    average_band,
    compute_band_energy,
    compute_gain,
    smooth_energy,
)
from bwe.extend.components.ceiling import compute_ceiling
from bwe.extend.components.frames import (
    FRAME_SAMPLES,
    HANN_WINDOW,
    NYQUIST_HZ,
    POWER_FLOOR,
    WINDOWS,
    compute_spectrogram,
)
from bwe.extend.components.rumble import split_rumble
from bwe.extend.options import WaveformOptions
from bwe.extend.training import map_training_utterances, simulate_received_speech
from bwe.features.pitch import rapt
from bwe.jobs import Jobs
from bwe.sparse.ksvd import compute_row_norms, ksvd

log = logging.getLogger(__name__)

HOP_SAMPLES = 80
# Each class has its dictionaries, whose keys in the model file start with the class name.
VOICING_CLASSES = ("unvoiced", "voiced")


class WaveformExtender(TrainableExtender):
    """Predicts wideband frames from upsampled frames. A subclass implements `train_class_arrays` and `predict_frames`.

    Frames, (frames, FRAME_SAMPLES), are pre-emphasised, windowed and scaled to unit norm, so that quiet and loud
    speech have equal weight.
    """

    options: WaveformOptions

    @abstractmethod
    def train_class_arrays(self, upsampled_frames: np.ndarray, wideband_frames: np.ndarray, jobs: Jobs) -> ModelArrays:
        """Return the arrays of one voicing class, trained on row-aligned frames."""

    @abstractmethod
    def predict_frames(self, voicing_class: str, upsampled_frames: np.ndarray) -> np.ndarray:
        """Return the wideband frames for `upsampled_frames`, which all belong to `voicing_class`."""

    def estimate_high_band(self, narrowband: np.ndarray, upsampled: np.ndarray) -> np.ndarray:
        options = self.options
        estimate = self._predict_waveform(narrowband, upsampled)
        spectrogram = compute_spectrogram(upsampled, GAIN_HOP_SAMPLES)
        input_energy = average_band(spectrogram, options.gain_low, options.gain_high)
        estimate_energy = compute_band_energy(estimate, options.gain_low, options.gain_high)
        gain = compute_gain(input_energy, estimate_energy, len(upsampled), options.gain_smoothing)
        high_band = apply_highpass(estimate, self.band_edge_hz) * gain

        # Atom selection varies between frames and modulates the high band's level, which delta features amplify.
        high_band_energy = compute_band_energy(high_band, self.band_edge_hz + 50, NYQUIST_HZ - 100) + POWER_FLOOR
        target_energy = smooth_energy(high_band_energy, options.level_smoothing)
        target_energy = np.minimum(target_energy, compute_ceiling(spectrogram, GAIN_HOP_SAMPLES))
        return high_band * compute_gain(target_energy, high_band_energy, len(upsampled))

    def train_arrays(self, utterances: Sequence[np.ndarray], jobs: Jobs) -> ModelArrays:
        arrays: ModelArrays = {}
        for voicing_class, (upsampled_frames, wideband_frames) in self._collect_frames(utterances, jobs).items():
            class_arrays = self.train_class_arrays(upsampled_frames, wideband_frames, jobs)
            arrays |= {f"{voicing_class}_{key}": array for key, array in class_arrays.items()}
        return arrays

    def train_wideband_atoms(self, wideband_frames: np.ndarray, jobs: Jobs) -> np.ndarray:
        """Return a K-SVD dictionary, (atoms, FRAME_SAMPLES)."""
        options = self.options
        return ksvd(wideband_frames, options.atoms, options.sparsity, options.ksvd_iterations, options.seed, jobs)[0]

    def compute_narrowband_atoms(self, wideband_atoms: np.ndarray) -> np.ndarray:
        """Pass each atom through the channel's filter, without its codec, and upsample it to 16 kHz."""
        # The atoms are filtered as one signal, in which a frame of zeros follows each.
        padded_atoms = np.pad(wideband_atoms, ((0, 0), (0, FRAME_SAMPLES)))
        filtered = channels.narrowband(
            padded_atoms.ravel(), channel="decimate" if self.channel == "decimate" else "telephone"
        )
        return interpolate_narrowband(filtered).reshape(padded_atoms.shape)[:, :FRAME_SAMPLES]

    def _predict_waveform(self, narrowband: np.ndarray, upsampled: np.ndarray) -> np.ndarray:
        """Return the predicted wideband signal, in both bands and before the gain."""
        frames = self._compute_frames(upsampled)
        norms = compute_row_norms(frames)
        is_voiced = _detect_voiced_frames(narrowband)
        for voicing_class, mask in zip(VOICING_CLASSES, (~is_voiced, is_voiced)):
            frames[mask] = self.predict_frames(voicing_class, frames[mask] / norms[mask]) * norms[mask]
        # The product of the analysis and synthesis windows is a Hann window, scaled to overlap-add to 1.
        synthesis_window = HANN_WINDOW / WINDOWS[self.options.window] * (HOP_SAMPLES / HANN_WINDOW.sum())
        emphasised = overlap_add(frames * synthesis_window, HOP_SAMPLES, len(upsampled))
        return signal.lfilter([1], [1, -self.options.preemphasis], emphasised)

    def _compute_frames(self, samples: np.ndarray) -> np.ndarray:
        emphasised = apply_preemphasis(samples.astype(np.float64), self.options.preemphasis).astype(np.float32)
        return split_centred_frames(emphasised, FRAME_SAMPLES, HOP_SAMPLES) * WINDOWS[self.options.window]

    def _collect_frames(self, utterances: Sequence[np.ndarray], jobs: Jobs) -> dict[str, np.ndarray]:
        """Return each voicing class's upsampled and wideband frames, (2, frames, FRAME_SAMPLES)."""
        max_frames = self.options.frames
        # Unvoiced frames fill the buffer from its start and voiced frames from its end, so neither is copied again.
        buffer = np.empty((2, max_frames, FRAME_SAMPLES), np.float32)
        free_start = 0
        free_stop = max_frames
        frame_sets = map_training_utterances(self._compute_training_frames, utterances, self.options.seed, jobs)
        for frame_pairs, is_voiced in frame_sets:
            frame_pairs = frame_pairs[:, : free_stop - free_start]
            is_voiced = is_voiced[: free_stop - free_start]
            voiced_count = int(is_voiced.sum())
            unvoiced_count = len(is_voiced) - voiced_count
            buffer[:, free_start : free_start + unvoiced_count] = frame_pairs[:, ~is_voiced]
            buffer[:, free_stop - voiced_count : free_stop] = frame_pairs[:, is_voiced]
            free_start += unvoiced_count
            free_stop -= voiced_count
            if free_start == free_stop:
                break
        log.debug("%d unvoiced and %d voiced training frames", free_start, max_frames - free_stop)
        return {"unvoiced": buffer[:, :free_start], "voiced": buffer[:, free_stop:]}

    def _compute_training_frames(self, wideband: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the upsampled and wideband frames, (2, frames, FRAME_SAMPLES), and the voicing mask, (frames,)."""
        narrowband, _ = split_rumble(simulate_received_speech(wideband, self.channel))
        _, rumble = split_rumble(resample_audio(wideband, WIDEBAND_RATE, NARROWBAND_RATE))
        frame_step = self.options.frame_step
        upsampled_frames = self._compute_frames(interpolate_narrowband(narrowband))[::frame_step]
        wideband_frames = self._compute_frames(wideband - rumble)[::frame_step]
        frame_pairs = np.stack([frames / compute_row_norms(frames) for frames in (upsampled_frames, wideband_frames)])
        return frame_pairs, _detect_voiced_frames(narrowband)[::frame_step]


def _detect_voiced_frames(narrowband: np.ndarray) -> np.ndarray:
    return rapt(narrowband, NARROWBAND_RATE, HOP_SAMPLES / WIDEBAND_RATE) > 0
