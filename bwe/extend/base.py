"""The `Extender` protocol, and the abstract classes of the built-in extenders.

To add an extender, subclass one of these, and add a line to METHODS in bwe/extend/options.py:

    Class               The subclass implements
    BuiltinExtender     compute_wideband
    HighBandExtender    estimate_high_band
    TrainableExtender   estimate_high_band, train_arrays and, optionally, initialize_from_arrays
    EnvelopeExtender    predict_envelope, train_arrays and, optionally, initialize_from_arrays (envelope/base.py)
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol, Self, get_args

import numpy as np

from bwe.audio.channel_names import Channel, get_band_edge
from bwe.audio.resampling import interpolate_narrowband
from bwe.audio.samples import SampleSource, require_samples
from bwe.errors import InputError, check_input
from bwe.extend.components.bands import merge_bands
from bwe.extend.components.blocks import extend_blocks
from bwe.extend.components.idle import detect_idle_pattern
from bwe.extend.components.rumble import split_rumble
from bwe.extend.options import METHODS, ExtenderOptions
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.artifacts import EXTENDER_FILE
from bwe.runtime.serialization import load_archive, save_archive
from bwe.runtime.step_functions import StrPath

ARCHIVE_KIND = "extender"

# A trained model's parameters, by their names in the model file.
type ModelArrays = dict[str, np.ndarray]


class Extender(Protocol):
    """Converts 8 kHz speech to 16 kHz. Built-in and external extenders implement it, and are thread-safe."""

    @property
    def channel(self) -> Channel | None:
        """The channel that the input is expected to come from; None if the extender accepts any."""

    @property
    def detects_channel(self) -> bool:
        """True if no channel was named, so that the band of each recording is measured."""
        return self.channel is None

    @abstractmethod
    def extend(self, samples: np.ndarray) -> np.ndarray:
        """Return 2 * len(samples) float32 samples at 16 kHz, time-aligned with the 8 kHz `samples`."""

    def extend_recording(self, audio: SampleSource, utterance: str | None = None) -> Iterator[np.ndarray]:
        """Yield consecutive blocks of the extended `audio`, which may be too long to hold in memory.

        `utterance` is the recording's id, for extenders that look up a stored result.
        """
        return extend_blocks(self.extend, audio)


class BuiltinExtender(Extender):
    """An extender in METHODS. It leaves the input unchanged below `band_edge_hz`.

    A subclass annotates `options` with its options class, and keeps the constructor's signature.
    """

    channel: Channel = "decimate"

    def __init__(self, options: ExtenderOptions, channel: Channel = "decimate") -> None:
        check_input(channel in get_args(Channel), f"unknown channel '{channel}'; use {', '.join(get_args(Channel))}")
        self.options = options
        self.channel = channel
        self.band_edge_hz = get_band_edge(channel)

    def extend(self, samples: np.ndarray) -> np.ndarray:
        narrowband = require_samples(samples)
        if not narrowband.any():
            return np.zeros(2 * len(narrowband), np.float32)
        return self.compute_wideband(narrowband)

    @abstractmethod
    def compute_wideband(self, narrowband: np.ndarray) -> np.ndarray:
        """Return (2 * samples,) at 16 kHz for `narrowband`, (samples,): validated float32, and not all zero."""


class HighBandExtender(BuiltinExtender):
    """An extender that adds an estimate of the band above `band_edge_hz` to the interpolated input."""

    def compute_wideband(self, narrowband: np.ndarray) -> np.ndarray:
        speech, rumble = split_rumble(narrowband)
        upsampled = interpolate_narrowband(speech)
        if self.channel != "decimate" and (is_idle := detect_idle_pattern(narrowband)).any():
            # Estimate from zeros in place of the idle pattern. The output then stays periodic there, and the
            # recogniser still detects it as digital silence.
            muted = np.where(is_idle, np.float32(0), speech)
            estimate = self.estimate_high_band(muted, interpolate_narrowband(muted))
        else:
            estimate = self.estimate_high_band(speech, upsampled)
        return rumble + merge_bands(upsampled, estimate, self.band_edge_hz)

    @abstractmethod
    def estimate_high_band(self, narrowband: np.ndarray, upsampled: np.ndarray) -> np.ndarray:
        """Return a 16 kHz signal as long as `upsampled`. Only its content above `band_edge_hz` is used.

        `narrowband` is the 8 kHz speech without rumble, and `upsampled` is its interpolation to 16 kHz.
        """


class TrainableExtender(HighBandExtender):
    """An extender with a trained model, which is a set of named arrays."""

    arrays: ModelArrays

    @abstractmethod
    def train_arrays(self, utterances: Sequence[np.ndarray], jobs: Jobs) -> ModelArrays:
        """Return a model for `self.channel`, trained on 16 kHz `utterances`. It must not depend on `jobs`."""

    def initialize_from_arrays(self) -> None:
        """Derive from `self.arrays` the state that extension needs. Called after training and after loading."""

    def train_model(self, utterances: Sequence[np.ndarray], jobs: Jobs = ALL_CORES) -> Self:
        check_input(len(utterances), "there is no speech to train on; specify at least one 16 kHz utterance")
        return self.with_arrays(self.train_arrays(utterances, jobs))

    def with_arrays(self, arrays: ModelArrays) -> Self:
        """Set the trained model, and return self."""
        self.arrays = arrays
        self.initialize_from_arrays()
        return self

    def save(self, model_directory: StrPath) -> None:
        """Write the model, its options and its channel to `model_directory`, which `methods.load` reads."""
        StoredModel(self._find_method(), self.channel, self.options, self.arrays).write_directory(model_directory)

    def _find_method(self) -> str:
        class_path = f"{type(self).__module__}:{type(self).__name__}"
        key = (class_path, type(self.options))
        names = [name for name, method in METHODS.items() if (method.class_path, method.options_class) == key]
        check_input(
            len(names) == 1,
            f"METHODS has {len(names)} entries for {class_path} with {type(self.options).__name__}, expected 1",
        )
        return names[0]


@dataclass(frozen=True)
class StoredModel:
    """The contents of EXTENDER_FILE."""

    method: str
    channel: Channel
    options: ExtenderOptions
    arrays: ModelArrays

    def write_directory(self, model_directory: StrPath) -> None:
        header = {
            "method": self.method,
            "model": METHODS[self.method].model,
            "channel": self.channel,
            "options": asdict(self.options),
        }
        save_archive(Path(model_directory, EXTENDER_FILE), ARCHIVE_KIND, header, self.arrays)

    @classmethod
    def read_directory(cls, model_directory: StrPath, expected_model: str) -> Self:
        """Raise InputError unless the file holds a model of the kind `expected_model`, a value of `Method.model`."""
        path = Path(model_directory, EXTENDER_FILE)
        header, arrays = load_archive(path, ARCHIVE_KIND)
        method = header["method"]
        check_input(
            header["model"] == expected_model,
            f"{path} holds a model for {method}, not {expected_model}; use --method {method}",
        )
        # JSON stores tuples as lists.
        values = {name: tuple(value) if isinstance(value, list) else value for name, value in header["options"].items()}
        return cls(method, header["channel"], METHODS[method].options_class(**values), arrays)


def require_trainable(extender: Extender) -> TrainableExtender:
    """Narrow the type of a result of `methods.load` or `methods.train`."""
    if not isinstance(extender, TrainableExtender):
        raise InputError(f"{type(extender).__name__} has no trained model")
    return extender
