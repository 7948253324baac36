"""The cepstra of a long recording, and operations on masks over its frames."""

from typing import NamedTuple, Self

import numpy as np

from bwe.asr.pipeline import FeaturePipeline
from bwe.audio.files import AudioReader
from bwe.audio.resampling import resample_audio
from bwe.errors import check_input
from bwe.features.mfcc import mfcc
from bwe.features.normalise import compute_cmvn_statistics
from bwe.features.silence import detect_digital_silence

# The audio is read in blocks, so that memory does not depend on its sample rate and length.
READ_BLOCK_FRAMES = 6000


class RecordingFrames(NamedTuple):
    cepstra: np.ndarray  # (frames, dimension)
    is_digital_silence: np.ndarray  # (frames,)
    hop_seconds: float

    @classmethod
    def from_audio(cls, audio: AudioReader, pipeline: FeaturePipeline) -> Self:
        """Compute the input of `pipeline`. Audio at a higher sample rate than the model's is resampled."""
        options = pipeline.mfcc_options
        check_input(
            audio.sample_rate >= options.sample_frequency,
            f"the audio is at {audio.sample_rate} Hz and the model at {options.sample_frequency} Hz; "
            "run bwe extend on the audio, or use a model of its sample rate",
        )
        block_samples = READ_BLOCK_FRAMES * pipeline.hop_seconds * audio.sample_rate
        overlap_samples = options.frame_length / 1000 * audio.sample_rate
        blocks = [np.zeros((0, options.num_ceps), np.float32)]
        for start in np.arange(0, len(audio) - overlap_samples, block_samples):
            samples = audio[round(start) : round(start + block_samples + overlap_samples)]
            samples = resample_audio(samples, audio.sample_rate, options.sample_frequency)
            blocks.append(mfcc(samples, options.sample_frequency, options)[:READ_BLOCK_FRAMES])
        cepstra = np.concatenate(blocks)
        is_digital_silence = detect_digital_silence(cepstra)
        check_input(not is_digital_silence.all(), "the audio is empty or all digital silence; check the file")
        return cls(cepstra, is_digital_silence, pipeline.hop_seconds)

    def count_frames(self, seconds: float) -> int:
        return round(seconds / self.hop_seconds)

    def list_observed_frames(self, span: range) -> np.ndarray:
        """Return the indices of the frames in `span` that are not digital silence."""
        return span.start + np.flatnonzero(~self.is_digital_silence[span.start : span.stop])

    def compute_observations(
        self, pipeline: FeaturePipeline, frame_indices: np.ndarray, is_cmvn_frame: np.ndarray
    ) -> np.ndarray:
        """Return observations for `frame_indices`, normalised by those that `is_cmvn_frame`, (frames,), selects."""
        cepstra = self.cepstra[frame_indices]
        is_selected = is_cmvn_frame[frame_indices]
        statistics = compute_cmvn_statistics(cepstra[is_selected] if is_selected.any() else cepstra)
        return pipeline.transform_cepstra([cepstra], statistics)[0]


def dilate_mask(mask: np.ndarray, radius: int) -> np.ndarray:
    """Return a mask of the positions that are at most `radius` from a true entry of `mask`."""
    cumulative_counts = np.cumsum(np.pad(mask, (radius + 1, radius)))
    return cumulative_counts[2 * radius + 1 :] > cumulative_counts[: len(mask)]


def find_runs(mask: np.ndarray) -> np.ndarray:
    """Return the (start, end) rows of the maximal runs of true entries."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
