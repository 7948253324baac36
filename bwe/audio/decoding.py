"""Opening the recording of an AudioSource with the decoder that suits its content."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import BinaryIO

import soundfile

from bwe.audio.pipes import run_pipe
from bwe.audio.sphere import open_sphere
from bwe.audio.spooling import open_spooled
from bwe.audio.wav import open_archive_entry, repair_wav_header
from bwe.data.audio_source import AudioSource
from bwe.errors import InputError, check_input

# libsndfile's frame count for a stream that declares no length.
UNKNOWN_FRAME_COUNT = (1 << 63) - 1
DECODING_BLOCK_SAMPLES = 1 << 16


@contextmanager
def open_recording(source: AudioSource) -> Iterator[soundfile.SoundFile]:
    """Yield the whole recording, seekable and of known length. The format is detected from the content."""
    try:
        with io.BytesIO(run_pipe(source.location)) if source.is_pipe else _open_file(source.location) as stream:
            if source.archive_offset is not None:
                stream = open_archive_entry(stream, source.archive_offset, source.location)
            with _open_decoder(stream, source) as file:
                yield file
    except soundfile.LibsndfileError as error:
        raise InputError(f"{source.location}: {error.error_string} Convert it to WAV or FLAC.") from None


def _open_file(path: str) -> BinaryIO:
    hint = "check the path" if os.path.isabs(path) else f"check the path, which is relative to {os.getcwd()}"
    check_input(os.path.isfile(path), f"audio file {path} does not exist; {hint}")
    check_input(os.access(path, os.R_OK), f"audio file {path} is not readable; check its permissions")
    return open(path, "rb", buffering=0)


def _open_decoder(stream: BinaryIO, source: AudioSource) -> soundfile.SoundFile:
    if (sphere_file := open_sphere(stream, source.location)) is not None:
        return sphere_file
    stream = repair_wav_header(stream, source.location, source.is_pipe)
    file = _open_with_libsndfile(stream)
    if file is None:
        from bwe.audio.ffmpeg import decode_with_ffmpeg

        return open_spooled(source, decode_with_ffmpeg(stream, source.location))
    if file.seekable():
        return file
    # GSM 06.10 and G.721
    with file:
        blocks = file.blocks(DECODING_BLOCK_SAMPLES, frames=file.frames, dtype="float32", always_2d=True)
        return open_spooled(source, zip(blocks, repeat(file.samplerate)))


def _open_with_libsndfile(stream: BinaryIO) -> soundfile.SoundFile | None:
    """Return None unless libsndfile knows the format and the length."""
    stream.seek(0)
    try:
        # With a file descriptor, libsndfile reads without a Python callback for each block.
        file = soundfile.SoundFile(os.dup(stream.fileno()) if isinstance(stream, io.FileIO) else stream)
    except soundfile.LibsndfileError:
        return None
    # Without a length header, libsndfile estimates an MP3's length from its first frame, and stops reading there.
    if file.frames == UNKNOWN_FRAME_COUNT or file.subtype.startswith("MPEG"):
        file.close()
        return None
    return file
