"""Finding which channel of a call holds each speaker, from the energy in that speaker's segments."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bwe.audio.files import open_audio
from bwe.data.audio_paths import format_channel_location
from bwe.data.datadir import DataDir
from bwe.errors import check_input, log_item_warning
from bwe.jobs import ALL_CORES
from bwe.runtime.utterances import map_utterances

FRAME_SECONDS = 0.02
FRAMES_PER_BLOCK = 250
# Only this many blocks of each speaker are decoded, so a long call costs no more than a short one.
BLOCKS_PER_SPEAKER = 6
POWER_FLOOR = 1e-12
# Without a limit, faint crosstalk between stretches of digital silence would outscore the speaker's channel.
MAX_CONTRAST_DB = 20.0
# A choice of channel by a smaller margin is reported.
MIN_MARGIN_DB = 3.0

# Speaker -> (start, end) in seconds
type SpansBySpeaker = Mapping[str, Sequence[tuple[float, float]]]


class _ChannelChoice(NamedTuple):
    channel_index: int
    margin_db: float  # over the next best channel


def select_speaker_channels(data: DataDir) -> DataDir:
    """Return `data` with each segment of a recording with several channels on its speaker's channel.

    The recording's id gains a suffix such as `-ch0`. Mono, whole and unreadable recordings are unchanged.
    """
    if "segments" not in data.tables:
        return data
    spans_by_recording: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for utterance, source in data.sources().items():
        if source.end_seconds is not None:
            spans = spans_by_recording[data.get_recording(utterance)][data.get_speaker(utterance)]
            spans.append((source.start_seconds, source.end_seconds))
    paths = data.tables["wav.scp"]

    def choose_recording_channels(recording: str, spans_by_speaker: SpansBySpeaker) -> dict[str, _ChannelChoice]:
        return _choose_channels(paths[recording], spans_by_speaker)

    results = map_utterances(choose_recording_channels, spans_by_recording, ALL_CORES, data.path, max_failure_share=1)
    choices = {
        (recording, speaker): choice
        for recording, choice_by_speaker in results.values.items()
        for speaker, choice in choice_by_speaker.items()
    }
    uncertain_keys = [key for key, choice in choices.items() if choice.margin_db < MIN_MARGIN_DB]
    log_item_warning(
        "speakers who are about as loud on another channel",
        (f"{speaker} in {paths[recording]}" for recording, speaker in uncertain_keys),
    )

    locations = {}
    segments = {}
    for utterance, segment in data.tables["segments"].items():
        recording, time_fields = segment.split(maxsplit=1)
        location = paths[recording]
        if choice := choices.get((recording, data.get_speaker(utterance))):
            location = format_channel_location(location, choice.channel_index)
            recording = f"{recording}-ch{choice.channel_index}"
        locations[recording] = location
        segments[utterance] = f"{recording} {time_fields}"
    return DataDir(data.path, data.tables | {"wav.scp": locations, "segments": segments})


def _choose_channels(path: str, spans_by_speaker: SpansBySpeaker) -> dict[str, _ChannelChoice]:
    """Return the choice for each speaker, or nothing if the recording is mono."""
    with open_audio(path, 0) as audio:
        channel_count = audio.channel_count
        frame_length = round(FRAME_SECONDS * audio.sample_rate)
        frame_seconds = frame_length / audio.sample_rate
        frame_count = len(audio) // frame_length
    if channel_count == 1:
        return {}
    masks = {speaker: _create_mask(spans, frame_count, frame_seconds) for speaker, spans in spans_by_speaker.items()}
    frame_ranges = _sample_blocks(masks.values(), frame_count)
    check_input(frame_ranges, f"{path} ends before its first interval; check its TextGrid")
    channel_powers = [_compute_frame_powers(path, index, frame_ranges, frame_length) for index in range(channel_count)]
    powers = np.stack(channel_powers, axis=1)
    masks = {speaker: mask[np.concatenate(frame_ranges)] for speaker, mask in masks.items()}
    is_overlap = np.sum(list(masks.values()), axis=0) > 1

    choices = {}
    for speaker, is_speaking in masks.items():
        is_alone = is_speaking & ~is_overlap
        level_db = _compute_level_db(powers[is_alone if is_alone.any() else is_speaking])
        # The contrast with the rest of the channel discounts a side that is merely louder or noisier.
        contrast_db = np.minimum(level_db - _compute_level_db(powers[~is_speaking]), MAX_CONTRAST_DB)
        scores_db = level_db + contrast_db
        second_db, best_db = np.sort(scores_db)[-2:]
        choices[speaker] = _ChannelChoice(int(scores_db.argmax()), float(best_db - second_db))
    return choices


def _create_mask(spans: Sequence[tuple[float, float]], frame_count: int, frame_seconds: float) -> np.ndarray:
    mask = np.zeros(frame_count, bool)
    for start_seconds, end_seconds in spans:
        mask[int(start_seconds / frame_seconds) : int(end_seconds / frame_seconds) + 1] = True
    return mask


def _sample_blocks(masks: Iterable[np.ndarray], frame_count: int) -> list[range]:
    """Return the frames of some evenly spaced blocks in which each speaker speaks, in order of time."""
    first_frames: set[int] = set()
    for mask in masks:
        block_indices = np.unique(np.flatnonzero(mask) // FRAMES_PER_BLOCK)
        stride = len(block_indices) // BLOCKS_PER_SPEAKER + 1
        first_frames.update((block_indices[::stride] * FRAMES_PER_BLOCK).tolist())
    return [range(first, min(first + FRAMES_PER_BLOCK, frame_count)) for first in sorted(first_frames)]


def _compute_frame_powers(path: str, channel_index: int, frame_ranges: list[range], frame_length: int) -> np.ndarray:
    """Return the variance of each of those frames of one channel, (frames,)."""
    with open_audio(path, channel_index) as audio:
        blocks = [audio[frames.start * frame_length : frames.stop * frame_length] for frames in frame_ranges]
    return np.concatenate(blocks).reshape(-1, frame_length).var(axis=1)


def _compute_level_db(powers: np.ndarray) -> np.ndarray:
    """(frames, channels) -> (channels,)"""
    return 10 * np.log10(powers.sum(axis=0) / max(len(powers), 1) + POWER_FLOOR)
