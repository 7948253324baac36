"""Grouping the intervals of a PF-STAR transcript, which may be words or sentences, into utterances."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from local.wsjcam0_pfstar.transcriber import Interval

# These two labels are plain text in the .trs files.
SILENCE_LABEL = "SIL"
SENTENCE_END_LABEL = "SP"
MAX_PAUSE_SECONDS = 1.0
MAX_UTTERANCE_SECONDS = 30.0
# An utterance includes up to this much of the pause on each side, and never more than half of the pause.
MAX_MARGIN_SECONDS = 0.25


class Segment(NamedTuple):
    start_seconds: float
    end_seconds: float
    text: str


def create_segments(intervals: list[Interval]) -> list[Segment]:
    """Join speech intervals until `sp`, the end of a turn, MAX_PAUSE_SECONDS or MAX_UTTERANCE_SECONDS."""
    segments = []
    for first_index, last_index in _find_utterance_ranges(intervals):
        start_seconds = intervals[first_index].start_seconds - _compute_margin_seconds(intervals, first_index, -1)
        end_seconds = intervals[last_index].end_seconds + _compute_margin_seconds(intervals, last_index, 1)
        words = [word for interval in intervals[first_index : last_index + 1] for word in _extract_words(interval)]
        segments.append(Segment(round(start_seconds, 7), round(end_seconds, 7), " ".join(words)))
    return segments


def _tokenise_text(text: str) -> list[str]:
    """Return upper-case tokens, without punctuation or bracketed labels. A word fragment keeps its hyphen."""
    text = unicodedata.normalize("NFC", text).upper().replace("\u2019", "'")
    text = re.sub(r"\[[^\]]*\]|<[^>]*>|\{[^}]*\}|\([^)]*\)", " ", text)
    return re.findall(r"-?\w+(?:['-]\w+)*-?", text)


def _extract_words(interval: Interval) -> list[str]:
    return [token for token in _tokenise_text(interval.text) if token not in (SILENCE_LABEL, SENTENCE_END_LABEL)]


def _find_utterance_ranges(intervals: list[Interval]) -> Iterator[tuple[int, int]]:
    """Yield the indices of the first and last speech interval of each utterance."""
    speech_indices: list[int] = []
    for index, interval in enumerate(intervals):
        if _extract_words(interval):
            if speech_indices:
                pause_seconds = interval.start_seconds - intervals[speech_indices[-1]].end_seconds
                joined_seconds = interval.end_seconds - intervals[speech_indices[0]].start_seconds
                if pause_seconds >= MAX_PAUSE_SECONDS or joined_seconds > MAX_UTTERANCE_SECONDS:
                    yield speech_indices[0], speech_indices[-1]
                    speech_indices = []
            speech_indices.append(index)
        ends_sentence = _tokenise_text(interval.text)[-1:] == [SENTENCE_END_LABEL]
        if speech_indices and (interval.ends_turn or ends_sentence):
            yield speech_indices[0], speech_indices[-1]
            speech_indices = []


def _compute_margin_seconds(intervals: list[Interval], speech_index: int, direction: int) -> float:
    """Return how much to include of the pause before (`direction` -1) or after (1) the interval at `speech_index`."""
    pause_seconds = 0.0
    index = speech_index + direction
    while 0 <= index < len(intervals) and not _extract_words(intervals[index]):
        earlier_index, later_index = sorted((index - direction, index))
        if intervals[earlier_index].end_seconds != intervals[later_index].start_seconds:
            break  # the gap is untranscribed audio, which may be speech
        pause_seconds += intervals[index].end_seconds - intervals[index].start_seconds
        index += direction
    return min(pause_seconds / 2, MAX_MARGIN_SECONDS)
