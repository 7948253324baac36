"""A summary of a set of recordings, from their headers alone."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from bwe.audio.files import open_audio
from bwe.data.datadir import AudioSource
from bwe.jobs import ALL_CORES
from bwe.runtime.utterances import stream_utterances

BATCH_SIZE = 64


class _AudioHeader(NamedTuple):
    duration_seconds: float
    format_description: str


def summarize_audio_headers(sources: Mapping[str, AudioSource], set_name: object) -> tuple[str, dict[str, str]]:
    """Return the total duration and the count of each format as text, and the error of each unreadable utterance.

    InputError names `set_name` only if no utterance is readable.
    """
    errors: dict[str, str] = {}
    results = stream_utterances(
        _read_header, sources, ALL_CORES, set_name, errors, max_failure_share=1, batch_size=BATCH_SIZE
    )
    headers = [header for _, header in results]
    total_minutes = sum(header.duration_seconds for header in headers) / 60
    format_counts = Counter(header.format_description for header in headers)
    formats = [f"{count} {description}" for description, count in format_counts.most_common()]
    return ", ".join([f"{total_minutes:.1f} minutes", *formats]), errors


def _read_header(utterance: str, source: AudioSource) -> _AudioHeader:
    with open_audio(source, channel_index=0) as audio:
        description = f"at {audio.sample_rate} Hz"
        if audio.channel_count > 1:
            description += f" with {audio.channel_count} channels"
        return _AudioHeader(len(audio) / audio.sample_rate, description)
