"""Alignment of one long recording: anchors, speaker regions, a search of each window, adaptation, a second search."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from bwe.asr.acoustic_model import AcousticModel, get_unadapted_model_path, load_acoustic_model
from bwe.asr.gmm.adaptation import adapt_observations
from bwe.asr.graph.lang import Lang
from bwe.asr.model import Model
from bwe.asr.options import SegmentationOptions
from bwe.asr.search.alignment import UNALIGNED
from bwe.asr.segmentation.anchors import Window, choose_windows, decode_with_transcript_model, find_anchors
from bwe.asr.segmentation.frames import RecordingFrames, dilate_mask
from bwe.asr.segmentation.speakers import find_speaker_regions
from bwe.asr.segmentation.window_search import AlignedWord, WindowAligner, WindowTask
from bwe.jobs import Jobs
from bwe.runtime.artifacts import MODEL_FILE

# CMVN uses the speech and this much on each side, like a training utterance, so that long pauses do not bias it.
CMVN_MARGIN_SECONDS = 0.4
# The search before adaptation must accept speech that the model fits poorly, or adaptation would never include it.
UNADAPTED_GARBAGE_LOG_RATIOS = (-2.0,)
# Hysteresis: the lower value detects a mismatch with few false alarms, and the higher one finds its whole extent.
GARBAGE_LOG_RATIOS = (-0.6, 0.0)


@dataclass(frozen=True)
class RecordingAligner:
    unadapted_model: AcousticModel
    model: AcousticModel  # for adapted features
    lang: Lang
    options: SegmentationOptions
    jobs: Jobs

    @classmethod
    def read_directories(cls, lang_dir: Path, model_dir: Path, options: SegmentationOptions, jobs: Jobs) -> Self:
        lang = Lang.read_directory(lang_dir)
        model = load_acoustic_model(model_dir / MODEL_FILE)
        model.transition_model.check_phones(lang.phones)
        return cls(load_acoustic_model(get_unadapted_model_path(model_dir)), model, lang, options, jobs)

    def align_recording(self, frames: RecordingFrames, word_ids: Sequence[int]) -> list[AlignedWord]:
        """Return the words that match the audio, and the garbage, in order. A word id of 0 matches any sound."""
        known_word_ids = [word_id or self.lang.oov for word_id in word_ids]
        hypothesis = decode_with_transcript_model(frames, known_word_ids, self.unadapted_model, self.lang, self.jobs)
        anchors = find_anchors(hypothesis, [self.lang.words[word_id] for word_id in known_word_ids])
        windows = choose_windows(anchors, frames, len(word_ids))

        is_speech = np.zeros(len(frames.cepstra), bool)
        for word in hypothesis:
            is_speech[word.first_frame : word.end_frame] = True
        is_speech &= ~frames.is_digital_silence
        regions = [frames.list_observed_frames(region) for region in find_speaker_regions(frames, is_speech)]
        is_cmvn_frame = dilate_mask(is_speech, frames.count_frames(CMVN_MARGIN_SECONDS))
        pipeline = self.model.pipeline
        observations = np.zeros((len(frames.cepstra), pipeline.output_dimension), np.float32)
        for frame_indices in regions:
            observations[frame_indices] = frames.compute_observations(pipeline, frame_indices, is_cmvn_frame)

        mismatch_cost = self.options.mismatch_cost
        if isinstance(model := self.model, Model):
            aligner = WindowAligner(
                self.unadapted_model, self.lang, word_ids, mismatch_cost, UNADAPTED_GARBAGE_LOG_RATIOS
            )
            _, pdfs = self._align_windows(aligner, frames, observations, windows)
            tasks = ((observations[frame_indices], pdfs[frame_indices]) for frame_indices in regions)
            results = self.jobs.map_iterable(lambda task: adapt_observations(model, *task), tasks)
            for frame_indices, adapted_observations in zip(regions, results):
                observations[frame_indices] = adapted_observations
        aligner = WindowAligner(model, self.lang, word_ids, mismatch_cost, GARBAGE_LOG_RATIOS)
        words, _ = self._align_windows(aligner, frames, observations, windows)
        return words

    def _align_windows(
        self,
        aligner: WindowAligner,
        frames: RecordingFrames,
        observations: np.ndarray,
        windows: Sequence[Window],
    ) -> tuple[list[AlignedWord], np.ndarray]:
        """Return the aligned words, and the pdf of each frame."""
        window_frames = [frames.list_observed_frames(window.frames) for window in windows]
        tasks = (
            WindowTask(frame_indices, observations[frame_indices], window.word_indices)
            for frame_indices, window in zip(window_frames, windows)
        )
        words = []
        pdfs = np.full(len(observations), UNALIGNED, np.int32)
        for frame_indices, alignment in zip(window_frames, self.jobs.map_iterable(aligner.align_window, tasks)):
            words += alignment.words
            pdfs[frame_indices] = alignment.pdfs
        return words, pdfs
