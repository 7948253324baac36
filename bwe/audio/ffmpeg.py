"""Decoding by FFmpeg, through PyAV."""

import logging
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import av
import numpy as np

from bwe.errors import InputError, check_input

log = logging.getLogger(__name__)

# No playlist formats: those would open other files, or URLs.
DEMUXERS = "aac,aiff,amr,asf,au,caf,flac,gsm,matroska,mov,mp3,ogg,w64,wav"
# Containers that declare their duration. FFmpeg may estimate that of the others from the bit rate.
EXACT_DURATION_FORMATS = ("mov", "flac")
DURATION_TOLERANCE_SECONDS = 0.5


def decode_with_ffmpeg(file: BinaryIO, location: str) -> Iterator[tuple[np.ndarray, int]]:
    """Yield consecutive blocks of the first audio stream, (samples, channels) float32, each with its sample rate."""
    file.seek(0)
    try:
        with av.open(file, "r", options={"format_whitelist": DEMUXERS}) as container:
            check_input(container.streams.audio, f"{location} has no audio stream; remove it")
            actual_seconds = 0.0
            for block, sample_rate in _decode_packets(container, location):
                actual_seconds += len(block) / sample_rate
                yield block, sample_rate
            if container.format.name.startswith(EXACT_DURATION_FORMATS):
                stream = container.streams.audio[0]
                expected_seconds = float((stream.duration or 0) * (stream.time_base or 0))
                check_input(
                    actual_seconds >= expected_seconds - DURATION_TOLERANCE_SECONDS,
                    f"{location} is truncated: it has {actual_seconds:.1f} s of audio, "
                    f"expected {expected_seconds:.1f}; copy it again",
                )
    # ValueError: the sample rate or the channel layout changes within the stream.
    # OSError: FFmpeg seeks before the start of a file that is empty or very short, or the file cannot be read.
    except av.FFmpegError, ValueError, OSError:
        raise InputError(f"{location} is damaged, or its format is unknown; convert it to WAV or FLAC") from None


def _decode_packets(container: av.container.InputContainer, location: str) -> Iterator[tuple[np.ndarray, int]]:
    """A packet that cannot be decoded becomes silence, so that the times in a segments file remain valid."""
    stream = container.streams.audio[0]
    # It converts only the sample format, so it has no samples to flush.
    converter = av.AudioResampler("flt")
    lost_seconds = 0.0
    pending_seconds = 0.0
    for packet in container.demux(stream):
        try:
            frames = packet.decode()
        except av.FFmpegError:
            pending_seconds += float((packet.duration or 0) * (stream.time_base or 0))
            continue
        for frame in chain.from_iterable(map(converter.resample, frames)):
            block: np.ndarray = frame.to_ndarray().reshape(frame.samples, -1)
            if pending_seconds:
                block = np.pad(block, ((round(pending_seconds * frame.sample_rate), 0), (0, 0)))
                lost_seconds += pending_seconds
                pending_seconds = 0.0
            yield block, frame.sample_rate
    if lost_seconds:
        log.warning("%s: %.2f s cannot be decoded, and is read as silence", location, lost_seconds)
