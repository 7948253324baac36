"""Dividing a recording's aligned words into segments that match the transcript, and mismatches."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from bwe.asr.options import SegmentationOptions
from bwe.asr.segmentation.frames import RecordingFrames
from bwe.asr.segmentation.window_search import AlignedWord

# Less garbage than this, where no word is skipped, is a click or a breath.
MIN_MISMATCH_SECONDS = 0.3
# Unknown words match any sound, so they are accepted only in short runs, and at the duration of a word.
MAX_UNKNOWN_RUN_WORDS = 3
MAX_UNKNOWN_WORD_SECONDS = 2.0
# The part of a pause that a segment includes at each end.
PADDING_SECONDS = 0.3


class Stretch(NamedTuple):
    """A span of the audio and of the transcript. In a mismatch, either can be empty."""

    first_frame: int
    end_frame: int
    word_indices: range


class Segmentation(NamedTuple):
    words: list[AlignedWord]  # those that match the audio
    segments: list[Stretch]
    mismatches: list[Stretch]


def segment_words(
    aligned_words: Sequence[AlignedWord], word_ids: Sequence[int], frames: RecordingFrames, options: SegmentationOptions
) -> Segmentation:
    """Assign each word of the transcript `word_ids` to exactly one segment or mismatch."""
    words: list[AlignedWord] = []
    segments: list[Stretch] = []
    mismatches = []
    garbage: list[AlignedWord] = []
    frame_count = len(frames.cepstra)
    end_marker = AlignedWord(len(word_ids), frame_count, frame_count, [])
    # The words since the last mismatch, and the frame at which that ended.
    run: list[AlignedWord] = []
    run_start = 0
    next_index = 0
    for word in (*_reject_unverified_words(aligned_words, word_ids, frames), end_marker):
        if word.word_index is None:
            garbage.append(word)
            continue
        garbage_frames = sum(item.end_frame - item.first_frame for item in garbage)
        if word.word_index > next_index or garbage_frames >= frames.count_frames(MIN_MISMATCH_SECONDS):
            first_frame = garbage[0].first_frame if garbage else word.first_frame
            end_frame = garbage[-1].end_frame if garbage else word.first_frame
            mismatches.append(Stretch(first_frame, end_frame, range(next_index, word.word_index)))
            segments += _cut_run(run, next_index, range(run_start, first_frame), frames, options)
            run_start = end_frame
            run = []
        if word is not end_marker:
            words.append(word)
            run.append(word)
            next_index = word.word_index + 1
        garbage = []
    segments += _cut_run(run, next_index, range(run_start, frame_count), frames, options)
    return Segmentation(words, segments, mismatches)


def _reject_unverified_words(
    aligned_words: Sequence[AlignedWord], word_ids: Sequence[int], frames: RecordingFrames
) -> Iterator[AlignedWord]:
    """Convert unknown words to garbage where they are next to garbage, too many or too long."""
    max_frames = frames.count_frames(MAX_UNKNOWN_WORD_SECONDS)

    def is_known_word(word: AlignedWord) -> bool:
        return word.word_index is not None and word_ids[word.word_index] > 0

    for is_known, group in groupby(aligned_words, is_known_word):
        words = list(group)
        has_garbage = any(word.word_index is None for word in words)
        has_long_word = any(word.end_frame - word.first_frame > max_frames for word in words)
        if is_known or not (has_garbage or has_long_word or len(words) > MAX_UNKNOWN_RUN_WORDS):
            yield from words
        else:
            yield from (word._replace(word_index=None) for word in words)


def _cut_run(
    words: Sequence[AlignedWord], end_index: int, span: range, frames: RecordingFrames, options: SegmentationOptions
) -> Iterator[Stretch]:
    """Cut consecutive `words`, the last of which precedes `end_index`, at their longest pauses. All lie in `span`."""
    if not words:
        return
    pauses = [right.first_frame - left.end_frame for left, right in pairwise(words)]
    limits = [span.start, *(word.end_frame + pause // 2 for word, pause in zip(words, pauses)), span.stop]
    padding_frames = frames.count_frames(PADDING_SECONDS)
    min_pause_frames = frames.count_frames(options.min_pause_seconds)
    cuts = [0, *(index for index, pause in enumerate(pauses, 1) if pause >= min_pause_frames), len(words)]
    pending_ranges = list(pairwise(cuts))[::-1]
    first_index = end_index - len(words)
    while pending_ranges:
        start, end = pending_ranges.pop()
        first_frame = max(words[start].first_frame - padding_frames, limits[start])
        end_frame = min(words[end - 1].end_frame + padding_frames, limits[end])
        if end - start == 1 or end_frame - first_frame <= frames.count_frames(options.max_segment_seconds):
            yield Stretch(first_frame, end_frame, range(first_index + start, first_index + end))
        else:
            # Of equal pauses, select the one nearest to the middle.
            cut = max(range(start + 1, end), key=lambda index: (pauses[index - 1], -abs(2 * index - start - end)))
            pending_ranges += [(cut, end), (start, cut)]
