"""Random access to audio whose decoder can only run from start to end."""

import mmap
import os
import tempfile
import threading
import weakref
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import soundfile

from bwe.audio.limits import require_header_within_limits
from bwe.data.audio_source import AudioSource
from bwe.errors import check_input
from bwe.runtime.fingerprints import get_file_identity

# Recordings that stay decoded, so that each is decoded once for all its segments.
CACHED_RECORDING_COUNT = 8

# Consecutive blocks, (samples, channels) float32, each with its sample rate.
type DecodedBlocks = Iterable[tuple[np.ndarray, int]]


def open_spooled(source: AudioSource, blocks: DecodedBlocks) -> soundfile.SoundFile:
    """Open the decoded recording of `source`. The lazy `blocks` are consumed only if it is not in the cache."""
    if source.is_pipe:
        return _Spool().open_samples(blocks, source.location)
    path = os.path.abspath(source.location)
    return _get_cached_spool(path, source.archive_offset, get_file_identity(path)).open_samples(blocks, source.location)


class _Spool:
    """Interleaved float32 samples in an unnamed temporary file. Thread-safe."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        # The sample rate and the channel count, once the file is complete.
        self._format: tuple[int, int] | None = None

    def open_samples(self, blocks: DecodedBlocks, location: str) -> soundfile.SoundFile:
        with self._lock:
            self._format = self._format or self._write_blocks(blocks, location)
        # Each mapping has a position of its own.
        mapping = mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)
        return soundfile.SoundFile(mapping, "r", *self._format, "FLOAT", "CPU", "RAW")

    def _write_blocks(self, blocks: DecodedBlocks, location: str) -> tuple[int, int]:
        self._file.seek(0)
        sample_count = 0
        for block, sample_rate in blocks:
            sample_count += block.size
            require_header_within_limits(location, sample_rate, sample_count)
            self._file.write(block.tobytes())
        check_input(sample_count, f"{location} contains no audio that can be decoded; copy it again")
        self._file.flush()
        return sample_rate, block.shape[1]


@lru_cache(CACHED_RECORDING_COUNT)
def _get_cached_spool(path: str, archive_offset: int | None, file_identity: str) -> _Spool:
    return _Spool()
