"""Reading and writing audio. Samples are mono float32 in [-1, 1) throughout bwe."""

import copy
import io
import logging
import os
from collections.abc import Buffer, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
import soundfile

from bwe.audio.decoding import open_recording
from bwe.audio.limits import require_header_within_limits
from bwe.audio.samples import MAX_PEAK, SCALE_HINT, require_samples
from bwe.data.audio_source import AudioSource
from bwe.errors import check_input
from bwe.runtime.step_functions import StrPath

log = logging.getLogger(__name__)

PCM16_FULL_SCALE = 32768
# Segment end times are often rounded up past the end of the recording.
MAX_OVERSHOOT_SECONDS = 0.5
# Clipping of a larger fraction of the samples is logged as a warning; less, at debug level.
CLIPPING_WARNING_FRACTION = 0.001
SCAN_BLOCK_SAMPLES = 1 << 16

# (path, inode, size, modification time, channel index) of each float file that has passed `_require_unit_scale`.
# Without it, a recording would be scanned again for each of its segments.
_unit_scale_files: set[tuple[str, int, int, int, int]] = set()


class AudioReader:
    """One channel of an open recording or segment. Slicing it reads those samples."""

    def __init__(self, file: soundfile.SoundFile, source: AudioSource, channel_index: int | None) -> None:
        self.sample_rate: int = file.samplerate
        self.channel_count: int = file.channels
        self._file = file
        self._location = source.location
        self._is_whole_file = not source.is_pipe and source.archive_offset is None
        self._channel_index = _resolve_channel_index(channel_index, self.channel_count, source.location)
        self._start_sample, self._sample_count = _locate_segment(file, source)
        self._needs_scale_check = _may_have_integer_scale(file)
        require_header_within_limits(source.location, self.sample_rate, self._sample_count * self.channel_count)

    def __len__(self) -> int:
        return self._sample_count

    def __getitem__(self, sample_range: slice) -> np.ndarray:
        if self._needs_scale_check:
            self._check_scale_once()
        start, stop, _ = sample_range.indices(len(self))
        if self._file.tell() != self._start_sample + start:
            self._file.seek(self._start_sample + start)
        samples = self._read_samples(stop - start)
        check_input(len(samples) == stop - start, f"{self._location} is truncated; copy it again")
        check_input(np.isfinite(samples).all(), f"{self._location} contains NaN or infinite samples; regenerate it")
        return np.ascontiguousarray(samples)

    def select_channel(self, channel_index: int) -> Self:
        """Return a reader of another channel. Both use one file position, so they must stay in one thread."""
        reader = copy.copy(self)
        reader._channel_index = channel_index
        reader._needs_scale_check = _may_have_integer_scale(self._file)
        return reader

    def _read_samples(self, sample_count: int) -> np.ndarray:
        return self._file.read(sample_count, dtype="float32", always_2d=True)[:, self._channel_index]

    def _check_scale_once(self) -> None:
        if not self._is_whole_file:
            self._require_unit_scale()
        else:
            status = os.stat(self._location)
            cache_key = (self._location, status.st_ino, status.st_size, status.st_mtime_ns, self._channel_index)
            if cache_key not in _unit_scale_files:
                self._require_unit_scale()
                _unit_scale_files.add(cache_key)
        self._needs_scale_check = False

    def _require_unit_scale(self) -> None:
        """Scan the whole recording: a quiet block or segment at integer scale looks like a loud one at unit scale."""
        peak = 0.0
        is_integer_valued = True
        self._file.seek(0)
        while len(block := self._read_samples(SCAN_BLOCK_SAMPLES)):
            finite_samples = block[np.isfinite(block)]
            peak = max(peak, float(np.abs(finite_samples).max(initial=0)))
            is_integer_valued = is_integer_valued and np.array_equal(finite_samples, np.rint(finite_samples))
        max_peak = 1 if is_integer_valued else MAX_PEAK
        check_input(peak <= max_peak, f"{self._location} has a peak of {peak:.6g}, {SCALE_HINT}")


def _may_have_integer_scale(file: soundfile.SoundFile) -> bool:
    # RAW float samples are a decoder's output, which is at unit scale.
    return file.subtype in ("FLOAT", "DOUBLE") and file.format != "RAW"


def _resolve_channel_index(channel_index: int | None, channel_count: int, location: str) -> int:
    if channel_index is None:
        check_input(
            channel_count == 1,
            f"{location} has {channel_count} channels; choose one with --audio-channel (0 is the first)",
        )
        return 0
    check_input(
        0 <= channel_index < channel_count,
        f"{location} has no channel {channel_index}; --audio-channel must be 0 to {channel_count - 1}",
    )
    return channel_index


def _locate_segment(file: soundfile.SoundFile, source: AudioSource) -> tuple[int, int]:
    """Return the index of the segment's first sample, and its sample count."""
    duration_seconds = file.frames / file.samplerate
    end_seconds = duration_seconds if source.end_seconds is None else source.end_seconds
    check_input(
        end_seconds <= duration_seconds + MAX_OVERSHOOT_SECONDS and source.start_seconds <= duration_seconds,
        f"segment {source.start_seconds:g}-{end_seconds:g} s lies outside {source.location} ({duration_seconds:g} s); "
        "correct the segments file",
    )
    start_sample = round(source.start_seconds * file.samplerate)
    end_sample = min(round(end_seconds * file.samplerate), file.frames)
    return start_sample, end_sample - start_sample


@contextmanager
def open_audio(source: AudioSource | StrPath, channel_index: int | None = None) -> Iterator[AudioReader]:
    """Open a file, pipe or segment. The format is detected from the content, never from the file name."""
    if not isinstance(source, AudioSource):
        source = AudioSource(os.fspath(source))
    if source.channel_index is not None:
        channel_index = source.channel_index
    with open_recording(source) as file:
        yield AudioReader(file, source, channel_index)


def read_audio(source: AudioSource | StrPath, channel_index: int | None = None) -> tuple[np.ndarray, int]:
    """Return the samples and the sample rate in Hz. A file with several channels needs `channel_index`."""
    with open_audio(source, channel_index) as audio:
        return audio[:], audio.sample_rate


def to_pcm16(samples: np.ndarray) -> np.ndarray:
    """Round float samples to int16, with saturation."""
    return np.clip(np.rint(samples * PCM16_FULL_SCALE), -PCM16_FULL_SCALE, PCM16_FULL_SCALE - 1).astype(np.int16)


def from_pcm16(samples: np.ndarray) -> np.ndarray:
    return samples.astype(np.float32) / PCM16_FULL_SCALE


def quantize_pcm16(samples: np.ndarray) -> np.ndarray:
    """Return `samples` as they would be read back from a 16-bit file."""
    return from_pcm16(to_pcm16(samples))


class _DeferredErrorFile(io.FileIO):
    """An output file for libsndfile, which raises the first write error from `close`.

    An exception cannot propagate through libsndfile's callback. Opening the path itself, libsndfile would call fsync
    for each file, and would not report errno.
    """

    _error: OSError | None = None

    def write(self, data: Buffer) -> int:
        view = memoryview(data)
        written_bytes = 0
        try:
            while written_bytes < len(view) and not self._error:
                written_bytes += super().write(view[written_bytes:])
        except OSError as error:
            self._error = OSError(error.errno, error.strerror, str(self.name))
        return len(view)

    def close(self) -> None:
        super().close()
        if error := self._error:
            self._error = None
            raise error


def write_audio(path: StrPath, blocks: Iterable[np.ndarray] | np.ndarray, sample_rate: int) -> int:
    """Write consecutive `blocks`, or one array, as 16-bit WAV or FLAC by the suffix of `path`.

    Return the clipped sample count.
    """
    return write_channels(path, [[blocks] if isinstance(blocks, np.ndarray) else blocks], sample_rate)


def write_channels(path: StrPath, blocks_by_channel: Sequence[Iterable[np.ndarray]], sample_rate: int) -> int:
    """`write_audio` for one or more channels. Simultaneous blocks of different lengths are padded with zeros."""
    path = Path(path)
    # Path.suffix is empty for a name such as "...wav".
    _, dot, extension = path.name.lower().rpartition(".")
    check_input(dot and extension in ("wav", "flac"), f"{path.name}: the output name must end in .wav or .flac")
    path.parent.mkdir(parents=True, exist_ok=True)
    clipped_count = 0
    sample_count = 0
    with (
        _DeferredErrorFile(path, "w") as stream,
        soundfile.SoundFile(stream, "w", sample_rate, len(blocks_by_channel), "PCM_16", format=extension) as file,
    ):
        for blocks in zip(*blocks_by_channel, strict=True):
            channels = [require_samples(block, f"a block for {path.name}") for block in blocks]
            samples = np.zeros((max(map(len, channels)), len(channels)), np.float32)
            for channel_index, channel_samples in enumerate(channels):
                samples[: len(channel_samples), channel_index] = channel_samples
            clipped_count += count_clipped_samples(samples)
            sample_count += samples.size
            file.write(to_pcm16(samples))
    log_clipping(path.name, clipped_count, sample_count)
    return clipped_count


def count_clipped_samples(samples: np.ndarray) -> int:
    return int(np.count_nonzero(np.abs(samples) > 1))


def log_clipping(name: str, clipped_count: int, sample_count: int) -> None:
    if clipped_count:
        level = logging.WARNING if clipped_count > CLIPPING_WARNING_FRACTION * sample_count else logging.DEBUG
        log.log(level, "%s: %d of %d samples clipped", name, clipped_count, sample_count)
