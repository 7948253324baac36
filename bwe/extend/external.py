"""External extenders: a program (cmd:), a directory of results (dir:) or a Python object (py:)."""

import pkgutil
import subprocess
import tempfile
import threading
import traceback
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from bwe.audio.files import read_audio, write_audio
from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE, interpolate_narrowband
from bwe.audio.samples import SampleSource, require_samples
from bwe.data.audio_paths import encode_file_stem
from bwe.dsp.delay import measure_delay
from bwe.errors import InputError, check_input
from bwe.extend import specs
from bwe.extend.base import Extender

# Both at 16 kHz. Frame-based programs often drop or add part of a frame at the end.
LENGTH_TOLERANCE_SAMPLES = 160
DELAY_TOLERANCE_SAMPLES = 2
# Output above this is taken to be on an integer scale.
MAX_OUTPUT_PEAK = 100
MAX_STDERR_CHARACTERS = 2000


class ExternalExtender(Extender):
    """Passes each recording whole to an external extender, and validates the output."""

    channel = None
    # It is evaluated on its input as that is, whatever the band.
    detects_channel = False

    def extend(self, samples: np.ndarray) -> np.ndarray:
        return next(self.extend_recording(require_samples(samples)))

    def extend_recording(self, audio: SampleSource, utterance: str | None = None) -> Iterator[np.ndarray]:
        narrowband = audio[:]
        output, sample_rate = self.compute_output(narrowband, utterance)
        return iter([validate_output(narrowband, output, sample_rate)])

    @abstractmethod
    def compute_output(self, narrowband: np.ndarray, utterance: str | None) -> tuple[np.ndarray, int]:
        """Return the unvalidated output samples, and their sample rate."""


class ProgramExtender(ExternalExtender):
    """Runs a program once for each recording, without a shell."""

    def __init__(self, command: str) -> None:
        self._argument_templates = specs.parse_command(command)

    def compute_output(self, narrowband: np.ndarray, utterance: str | None) -> tuple[np.ndarray, int]:
        with tempfile.TemporaryDirectory() as temporary_directory:
            input_path = Path(temporary_directory, "in.wav")
            output_path = Path(temporary_directory, "out.wav")
            write_audio(input_path, [narrowband], NARROWBAND_RATE)
            arguments = [
                template.replace("{in}", str(input_path)).replace("{out}", str(output_path))
                for template in self._argument_templates
            ]
            process = subprocess.run(arguments, capture_output=True, stdin=subprocess.DEVNULL, check=False)
            if process.returncode != 0 or not output_path.exists():
                reason = f"exited with status {process.returncode}" if process.returncode else "wrote nothing to {out}"
                stderr_text = process.stderr.decode(errors="replace").strip()[-MAX_STDERR_CHARACTERS:]
                raise InputError(f"{self._argument_templates[0]} {reason}. Its stderr:\n{stderr_text}")
            return read_audio(output_path)


class DirectoryExtender(ExternalExtender):
    """Reads precomputed output from UTTERANCE.wav or UTTERANCE.flac, or from the name that bwe gave the input."""

    def __init__(self, directory: str) -> None:
        self._directory = directory
        self._paths_by_stem: dict[str, Path] = {}
        for path in specs.list_directory_files(directory):
            if path.suffix.lower() in (".wav", ".flac"):
                first_path = self._paths_by_stem.setdefault(path.stem, path)
                check_input(first_path == path, f"{first_path} and {path} are for the same utterance; remove one")

    def compute_output(self, narrowband: np.ndarray, utterance: str | None) -> tuple[np.ndarray, int]:
        if utterance is None:
            raise InputError(f"dir:{self._directory} needs an utterance id; call extend_recording(audio, utterance)")
        path = self._paths_by_stem.get(encode_file_stem(utterance)) or self._paths_by_stem.get(utterance)
        if path is None:
            raise InputError(f"{self._directory} has no {utterance}.wav; it needs one file for each utterance")
        return read_audio(path)


class PythonExtender(ExternalExtender):
    """Adapts the result of a factory, which needs only an `extend(samples)` method."""

    def __init__(self, factory_path: str) -> None:
        specs.require_factory_module(factory_path)
        self._factory_path = factory_path
        # The object may not be thread-safe.
        self._lock = threading.Lock()
        with self._convert_exceptions():
            self._instance = pkgutil.resolve_name(factory_path)()

    def compute_output(self, narrowband: np.ndarray, utterance: str | None) -> tuple[np.ndarray, int]:
        # Copy both arrays: the object may modify its argument, or reuse its output buffer.
        with self._lock, self._convert_exceptions():
            return np.array(self._instance.extend(narrowband.copy())), WIDEBAND_RATE

    @contextmanager
    def _convert_exceptions(self) -> Iterator[None]:
        """Re-raise an exception from the external code as an InputError that gives its file and line."""
        try:
            yield
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            raise InputError(f"{self._factory_path} raised {error!r} at {frame.filename}:{frame.lineno}") from None


def load_external_extender(spec: str) -> ExternalExtender:
    kind, argument = specs.split_spec(spec)
    if kind == "cmd":
        return ProgramExtender(argument)
    if kind == "dir":
        return DirectoryExtender(argument)
    return PythonExtender(argument)


def validate_output(narrowband: np.ndarray, output: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return `output` as float32, trimmed or padded to 2 * len(narrowband) samples.

    Raise InputError if its sample rate, shape, length, scale or delay is invalid.
    """
    expected_length = 2 * len(narrowband)
    check_input(sample_rate == WIDEBAND_RATE, f"the extender returned {sample_rate} Hz audio, expected {WIDEBAND_RATE}")
    check_input(
        output.ndim == 1 and output.dtype.kind == "f",
        f"the extender returned {output.dtype} of shape {output.shape}, expected a one-dimensional float array",
    )
    check_input(
        abs(len(output) - expected_length) <= LENGTH_TOLERANCE_SAMPLES,
        f"the extender returned {len(output)} samples, expected {expected_length}",
    )
    check_input(
        np.abs(output).max(initial=0) < MAX_OUTPUT_PEAK,
        f"the extender returned NaN, or a peak of {MAX_OUTPUT_PEAK} or more; full scale is -1 to 1",
    )
    output = output[:expected_length]
    output = np.pad(output, (0, expected_length - len(output))).astype(np.float32)
    delay_samples = measure_delay(output, interpolate_narrowband(narrowband))
    direction = "late" if delay_samples > 0 else "early"
    check_input(
        abs(delay_samples) <= DELAY_TOLERANCE_SAMPLES,
        f"the extender's output is {abs(delay_samples)} samples {direction}; remove its delay",
    )
    return output
