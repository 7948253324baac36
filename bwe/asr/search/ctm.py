"""Word and phone times, in NIST's CTM format."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from bwe.asr.graph.lang import Lang
from bwe.asr.search.alignment import DIGITAL_SILENCE, find_phone_starts
from bwe.data.datadir import DataDir
from bwe.errors import check_input

# A phone boundary within this many frames of digital silence is moved to it.
MAX_SNAP_FRAMES = 5


class Interval(NamedTuple):
    label: str
    first_frame: int
    end_frame: int


class _CtmRow(NamedTuple):
    recording: str
    start_seconds: float
    duration_seconds: float
    label: str


def format_ctm_lines(
    data: DataDir, lang: Lang, alignments: Mapping[str, np.ndarray], hop_seconds: float
) -> tuple[list[str], list[str]]:
    """Return the lines of the word CTM and of the phone CTM, for the utterances of `data` that are aligned."""
    word_rows: list[_CtmRow] = []
    phone_rows: list[_CtmRow] = []
    for utterance, words in data.transcripts().items():
        if utterance not in alignments:
            continue
        recording = data.get_recording(utterance)
        offset_seconds = float(data.get_table("segments")[utterance].split()[1]) if "segments" in data.tables else 0
        word_ids = [lang.get_word_id(word) or lang.oov for word in lang.split_transcript(words)]
        word_intervals, phone_intervals = compute_intervals(lang, word_ids, alignments[utterance])
        for rows, intervals in ((word_rows, word_intervals), (phone_rows, phone_intervals)):
            for label, first_frame, end_frame in intervals:
                start_seconds = offset_seconds + first_frame * hop_seconds
                rows.append(_CtmRow(recording, start_seconds, (end_frame - first_frame) * hop_seconds, label))
    return _format_rows(word_rows), _format_rows(phone_rows)


def _format_rows(rows: list[_CtmRow]) -> list[str]:
    return [f"{row.recording} 1 {row.start_seconds:.2f} {row.duration_seconds:.2f} {row.label}" for row in sorted(rows)]


def compute_intervals(lang: Lang, word_ids: Sequence[int], units: np.ndarray) -> tuple[list[Interval], list[Interval]]:
    """Return the word and phone intervals of one aligned utterance. None starts or ends in digital silence."""
    frame_indices = np.flatnonzero(units != DIGITAL_SILENCE)
    phone_starts = find_phone_starts(lang.phones, units[frame_indices], np.array([[0, len(frame_indices)]]))
    phone_ids = lang.phones.unit_phone[units[frame_indices[phone_starts]]].tolist()
    phone_starts = _snap_to_gaps(phone_starts, frame_indices)
    phone_ends = np.append(phone_starts[1:], len(frame_indices))
    first_frames = frame_indices[phone_starts].tolist()
    end_frames = (frame_indices[phone_ends - 1] + 1).tolist()
    phone_names = [lang.phones.names[phone_id] for phone_id in phone_ids]
    word_intervals = [
        Interval(lang.words[word_id], first_frames[first_phone], end_frames[end_phone - 1])
        for word_id, (first_phone, end_phone) in zip(word_ids, _match_pronunciations(lang, word_ids, phone_ids))
    ]
    return word_intervals, list(map(Interval, phone_names, first_frames, end_frames, strict=True))


def _match_pronunciations(lang: Lang, word_ids: Sequence[int], phone_ids: list[int]) -> list[tuple[int, int]]:
    """Return each word's half-open range in `phone_ids`. An alignment does not record its pronunciations."""
    # Number of phones consumed -> the ranges of the words so far
    partial_matches: dict[int, list[tuple[int, int]]] = {0: []}
    for word_id in word_ids:
        extended_matches = {}
        for position, word_ranges in partial_matches.items():
            for start in _list_word_starts(lang, phone_ids, position):
                for _, pronunciation in lang.pronunciations[word_id]:
                    end = start + len(pronunciation)
                    if phone_ids[start:end] == pronunciation:
                        extended_matches[end] = [*word_ranges, (start, end)]
        partial_matches = extended_matches
    matches = [
        word_ranges
        for position, word_ranges in partial_matches.items()
        if len(phone_ids) in _list_word_starts(lang, phone_ids, position)
    ]
    check_input(matches, "the text or the lexicon has changed since the alignment; rerun steps/align_si.sh")
    return matches[0]


def _list_word_starts(lang: Lang, phone_ids: list[int], position: int) -> list[int]:
    """Return `position`, and the position after it if the phone there is a pause."""
    if position < len(phone_ids) and phone_ids[position] in lang.phones.pauses:
        return [position, position + 1]
    return [position]


def _snap_to_gaps(phone_starts: np.ndarray, frame_indices: np.ndarray) -> np.ndarray:
    """Move the start nearest to each gap in `frame_indices` onto it, or one frame's error would span the whole gap."""
    snapped_starts = phone_starts.copy()
    for gap_index in np.flatnonzero(np.diff(frame_indices) > 1) + 1:
        nearest = np.abs(snapped_starts - gap_index).argmin()
        if nearest > 0 and abs(snapped_starts[nearest] - gap_index) <= MAX_SNAP_FRAMES:
            snapped_starts[nearest] = gap_index
    return snapped_starts
