"""Wideband training speech as a lazily loaded sequence of utterances."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self, overload

import numpy as np

from bwe.audio.bandwidth import is_mostly_narrowband, measure_high_band_level
from bwe.audio.files import read_audio
from bwe.audio.resampling import WIDEBAND_RATE, resample_audio
from bwe.data.audio_source import AudioSource
from bwe.errors import InputError, check_input
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.utterances import map_utterances

NO_HIGH_BAND_MESSAGE = "the training audio has no high band; use speech that has not passed through a telephone channel"
# No recording of speechocean762 has a high band this far below its reference band.
MIN_HIGH_BAND_LEVEL_DB = -40.0


def list_usable_sources(sources_by_name: Mapping[str, AudioSource], jobs: Jobs) -> list[str]:
    """Read every source once and omit those that fail, so that none aborts a long training run.

    A recording with an empty high band fails too, and InputError is raised if most have a weak one.
    """
    results = map_utterances(_measure_source, sources_by_name, jobs, "the wideband speech")
    check_input(not is_mostly_narrowband(results.values.values()), NO_HIGH_BAND_MESSAGE)
    return list(results.values)


class WidebandSpeech(Sequence[np.ndarray]):
    """The 16 kHz samples of each source, read on access.

    It holds the sources that `list_usable_sources` accepts.
    """

    def __init__(self, sources: Sequence[AudioSource], jobs: Jobs = ALL_CORES) -> None:
        sources_by_name = {f"utterance {number}": source for number, source in enumerate(sources, 1)}
        self._sources = [sources_by_name[name] for name in list_usable_sources(sources_by_name, jobs)]

    def __len__(self) -> int:
        return len(self._sources)

    @overload
    def __getitem__(self, index: int) -> np.ndarray: ...

    @overload
    def __getitem__(self, index: slice) -> Self: ...

    def __getitem__(self, index: int | slice) -> "np.ndarray | Self":
        if isinstance(index, slice):
            subset = copy.copy(self)
            subset._sources = self._sources[index]
            return subset
        return read_wideband(self._sources[index])


def read_wideband(source: AudioSource) -> np.ndarray:
    """Return the samples at 16 kHz. A lower sample rate raises InputError."""
    samples, sample_rate = _read_at_native_rate(source)
    return resample_audio(samples, sample_rate, WIDEBAND_RATE)


def _read_at_native_rate(source: AudioSource) -> tuple[np.ndarray, int]:
    samples, sample_rate = read_audio(source)
    check_input(sample_rate >= WIDEBAND_RATE, f"{source.location} is at {sample_rate} Hz; use speech at 16 kHz or more")
    return samples, sample_rate


def _measure_source(name: str, source: AudioSource) -> float:
    """Return the relative level in dB of the high band."""
    level_db = measure_high_band_level(*_read_at_native_rate(source))
    if level_db < MIN_HIGH_BAND_LEVEL_DB:
        raise InputError(f"{source.location}: {NO_HIGH_BAND_MESSAGE}")
    return level_db
