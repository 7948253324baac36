"""The step cache: outputs are published atomically, and rebuilt when their inputs, options or code change."""

import hashlib
import logging
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bwe.errors import InputError
from bwe.runtime.fingerprints import fingerprint_file, fingerprint_source_code
from bwe.runtime.locks import lock_directory
from bwe.runtime.logs import log_to_file
from bwe.runtime.manifest import MANIFEST_PREFIX, StepManifest
from bwe.runtime.publishing import publish_edits, publish_step
from bwe.runtime.staging import annotate_os_error, create_output_directory, create_staging_directory
from bwe.runtime.termination import defer_signals, open_cleanup_stack
from bwe.runtime.utterances import collect_skipped_inputs

log = logging.getLogger(__name__)

MAX_SETTINGS_LENGTH = 2000


@dataclass(frozen=True)
class StepResult:
    output_directory: Path
    summary: str
    is_cached: bool  # True if the outputs were current, so that nothing ran


class StepOutput:
    """Files written under `directory` move to the step's output directory when the step succeeds."""

    def __init__(self, step_path: Path, displaced_names: Iterable[str], cleanup: ExitStack) -> None:
        # Files in the output directory that would be wrong beside the new ones.
        self.displaced_names = list(displaced_names)
        # Final directory -> staging directory
        self.staging_directories: dict[Path, Path] = {}
        self._step_path = step_path
        self._cleanup = cleanup
        self.directory = self.get_staging_directory(step_path.parent)

    def get_staging_directory(self, final_directory: Path) -> Path:
        """The directory whose files will move to `final_directory`."""
        final_directory = final_directory.resolve()
        if final_directory not in self.staging_directories:
            staging_directory = create_staging_directory(final_directory, self._step_path, self._cleanup)
            self.staging_directories[final_directory] = staging_directory
        return self.staging_directories[final_directory]


# Writes a step's files, and returns its summary.
type OutputWriter = Callable[[StepOutput], str]


def run_cached_step(
    write_outputs: OutputWriter,
    output_directory: Path,
    step_name: str,
    inputs: Iterable[Path | str],
    settings: object = None,
    log_directory: Path | None = None,
    displaced_names: Iterable[str] = (),
    shares_directory: bool = False,
    depends_on_code: bool = True,
) -> StepResult:
    """Call `write_outputs` unless the step's outputs are current, and log the summary.

    `inputs` lists files, and fingerprints that the caller computed; `settings` is compared by its repr. With
    `shares_directory`, other such steps may write their own files into `output_directory` at the same time.
    A step that skipped an input is never current.
    """
    output_directory = output_directory.resolve()
    inputs = list(inputs)
    cache_key = compute_cache_key(output_directory, inputs, settings, depends_on_code)
    manifest_path = output_directory / f"{MANIFEST_PREFIX}{step_name}"
    with open_cleanup_stack() as cleanup, annotate_os_error(output_directory):
        create_output_directory(output_directory, cleanup)
        cleanup.enter_context(lock_directory(output_directory, output_directory, shares_directory))
        previous_manifest = StepManifest.read_file(manifest_path)
        if previous_manifest.is_current(cache_key, output_directory):
            log.info("%s (up to date)", previous_manifest.summary)
            return StepResult(output_directory, previous_manifest.summary, is_cached=True)

        output = StepOutput(output_directory / step_name, displaced_names, cleanup)
        settings_text = "" if settings is None else repr(settings)[:MAX_SETTINGS_LENGTH]
        # A log directory that the caller names may serve several data directories, as in Kaldi.
        log_name = f"{step_name}_{output_directory.name}.log" if log_directory else f"{step_name}.log"
        log_path = output.get_staging_directory(log_directory or output_directory / "log") / log_name
        with log_to_file(log_path), collect_skipped_inputs() as skipped_inputs:
            log.debug("%s with %s", step_name, settings_text)
            summary = write_outputs(output)

        manifest = StepManifest(None if skipped_inputs else cache_key, summary, settings_text, str(output_directory))
        input_paths = {item.resolve() for item in inputs if isinstance(item, Path)}
        displaced_paths = [output_directory / name for name in output.displaced_names]
        with defer_signals():
            publish_step(output.staging_directories, manifest, manifest_path, input_paths, displaced_paths)
    log.info("%s", summary)
    return StepResult(output_directory, summary, is_cached=False)


def run_editing_step(write_outputs: OutputWriter, directory: Path, step_name: str) -> StepResult:
    """Replace the user's own files in `directory` with edited versions, keeping backups. It is never cached."""
    directory = directory.resolve()
    with open_cleanup_stack() as cleanup, annotate_os_error(directory), lock_directory(directory, directory):
        output = StepOutput(directory / step_name, (), cleanup)
        with log_to_file(output.get_staging_directory(directory / "log") / f"{step_name}.log"):
            summary = write_outputs(output)
        with defer_signals():
            publish_edits(output.staging_directories)
    log.info("%s", summary)
    return StepResult(directory, summary, is_cached=False)


def require_distinct(output_path: Path, *input_paths: Path) -> None:
    if output_path.exists() and any(path.exists() and output_path.samefile(path) for path in input_paths):
        raise InputError(f"{output_path} is both input and output; write the result somewhere else")


def compute_cache_key(
    output_directory: Path, inputs: list[Path | str], settings: object, depends_on_code: bool = True
) -> str:
    fingerprints = [item if isinstance(item, str) else fingerprint_file(item) for item in inputs]
    code_fingerprint = depends_on_code and fingerprint_source_code()
    key_parts = (code_fingerprint, str(output_directory), fingerprints, settings)
    return hashlib.sha256(repr(key_parts).encode()).hexdigest()
