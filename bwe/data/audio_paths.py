"""Identifying the audio files of a directory by their suffixes, and naming them in wav.scp."""

import hashlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from bwe.data.audio_source import CHANNEL_COMMAND
from bwe.errors import check_input
from bwe.runtime.step_functions import StrPath

AUDIO_SUFFIXES = (".wav", ".flac", ".sph", ".wv1", ".wv2", ".ogg", ".mp3", ".aif", ".aiff", ".au")
# Ignored if a file with the same stem has a suffix in AUDIO_SUFFIXES: that file is assumed to be a converted copy.
SECONDARY_AUDIO_SUFFIXES = (
    *(".opus", ".oga", ".caf", ".w64", ".rf64", ".aifc", ".nist", ".mp2"),
    *(".m4a", ".aac", ".amr", ".gsm", ".wma", ".webm", ".3gp", ".spx"),
)
# File systems allow 255 bytes in a name, including the suffix.
MAX_STEM_BYTES = 255 - len(".wav")
SHORTENED_STEM_BYTES = 100


def select_audio_files(root: Path, file_paths: Sequence[Path]) -> dict[str, Path]:
    """Return recording name -> path, for the audio files among `file_paths`."""
    audio_paths: dict[str, Path] = {}
    for suffixes in (AUDIO_SUFFIXES, SECONDARY_AUDIO_SUFFIXES):
        preferred_names = set(audio_paths)
        for path in file_paths:
            if path.suffix.lower() in suffixes and (name := get_recording_name(path, root)) not in preferred_names:
                existing_path = audio_paths.setdefault(name, path)
                check_input(existing_path == path, f"{existing_path} and {path} share a name; move one away")
    return audio_paths


def get_recording_name(path: Path, root: Path) -> str:
    """Return `path` relative to `root`, without its suffix."""
    return path.relative_to(root).with_suffix("").as_posix()


def encode_file_stem(utterance: str) -> str:
    """Percent-encode an utterance id, which may contain "../". If that is too long, a digest replaces its end."""
    stem = quote(os.fsencode(utterance), safe="")
    if len(stem) <= MAX_STEM_BYTES:
        return stem
    return f"{stem[:SHORTENED_STEM_BYTES]}-{hashlib.sha256(stem.encode()).hexdigest()}"


def format_channel_location(path: StrPath, channel_index: int) -> str:
    """Return the wav.scp entry for one channel of the file `path`; 0 is the first channel."""
    return CHANNEL_COMMAND.format(quoted_path=shlex.quote(os.path.abspath(path)), channel_index=channel_index)
