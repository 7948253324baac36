"""Applying an audio transform to a file, a directory of audio files, or a data directory."""

import logging
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Final, Literal

from bwe.data.datadir import TABLE_FORMATS, AudioSource, DataDir, list_label_tables
from bwe.data.recordings import Recordings
from bwe.data.tables import write_table
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.jobs import Jobs
from bwe.runtime.publishing import protect_output_file
from bwe.runtime.staging import hash_path, is_write_protected, write_atomically
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import StrPath
from bwe.runtime.utterances import LISTED_ERROR_COUNT, MAX_FAILURE_SHARE, map_utterances

if TYPE_CHECKING:
    import numpy as np

    from bwe.audio.files import AudioReader

log = logging.getLogger(__name__)

CLIPPING_WARNING = "with clipped samples"
ALL_CHANNELS: Final = "all"

# None requires a mono file.
type ChannelSelection = int | Literal["all"] | None

# Consecutive blocks of samples, their sample rate, then any warnings. The summary counts the files with each warning.
TransformOutput = tuple[Iterable["np.ndarray"], int, *tuple[str, ...]]
# Takes the recording's name and its audio.
AudioTransform = Callable[[str, "AudioReader"], TransformOutput]


def transform_recordings(
    input_path: StrPath,
    output_path: StrPath,
    create_transform: Callable[[], AudioTransform],
    settings: object,
    channel_index: int | None,
    jobs: Jobs,
    extra_inputs: Iterable[Path | str] = (),
    strict: bool = False,
) -> StepResult:
    """Write a transformed copy of each recording. `create_transform` is not called if the outputs are current.

    `settings` and `extra_inputs` are part of the cache key. A data directory follows the failure policy of
    `map_utterances`. In a directory of audio files, any failure raises InputError after the other files are written.
    With `strict`, the first failure raises it at once.

    Without `channel_index`, each channel of an audio file is transformed separately, as the recording NAME-channelN.
    """
    input_path = Path(input_path)
    output_path = Path(output_path)
    require_distinct(output_path, input_path)
    recordings = Recordings.from_path(input_path)
    # An utterance of a data directory is one speaker's, so it has one channel.
    channels: ChannelSelection = ALL_CHANNELS if channel_index is None and not recordings.data else channel_index
    if not input_path.is_dir():
        return _transform_file(input_path, output_path, create_transform, channels)

    if recordings.data:
        step_name = "data"
        max_failure_share = MAX_FAILURE_SHARE
    else:
        _require_not_nested(input_path, output_path)
        # Several directories may be converted into one, so each has a separate manifest there.
        step_name = f"audio.{hash_path(input_path)}"
        max_failure_share = 1
    errors: dict[str, str] = {}

    def write_outputs(output: StepOutput) -> str:
        _require_inputs_not_replaced(recordings, output_path)
        tasks = {
            name: (source, output.directory / recordings.get_output_name(name))
            for name, source in recordings.sources.items()
        }
        run_task = partial(_run_transform_task, create_transform(), channels)
        results = map_utterances(run_task, tasks, jobs, input_path, 0 if strict else max_failure_share)
        errors.update(results.errors)
        if recordings.data:
            final_directory = output_path.resolve()
            wav_scp = {name: str(final_directory / recordings.get_output_name(name)) for name in results.values}
            _write_data_tables(recordings.data, wav_scp, output.directory)
        else:
            # An earlier run's output for a file that now fails would be stale.
            output.displaced_names += map(recordings.get_output_name, errors)
        summary = f"{output_path}: {len(results.values)} files"
        if errors:
            write_table(
                output.directory / "wav.failed", {_escape_name(name): _escape_name(errors[name]) for name in errors}
            )
            summary += f", {len(errors)} skipped ({format_truncated_list(errors)})"
        return summary + _format_warning_counts(chain.from_iterable(results.values.values()))

    inputs = [recordings.compute_fingerprint(), *extra_inputs]
    displaced_names = TABLE_FORMATS if recordings.data else ()
    result = run_cached_step(
        write_outputs, output_path, step_name, inputs, (settings, channel_index), displaced_names=displaced_names
    )
    if errors and not recordings.data:
        listed_errors = islice(errors.items(), LISTED_ERROR_COUNT)
        raise InputError("; ".join(f"{name}: {message}" for name, message in listed_errors))
    return result


def _transform_file(
    input_path: Path, output_path: Path, create_transform: Callable[[], AudioTransform], channels: ChannelSelection
) -> StepResult:
    """A single file is never cached."""
    check_input(not output_path.is_dir(), f"{output_path} is a directory; name the output file")
    is_protected = output_path.exists() and is_write_protected(output_path)
    check_input(not is_protected, f"{output_path} is write-protected; name another file, or remove it first")
    transform = create_transform()
    source = AudioSource(str(input_path))
    with write_atomically(output_path) as staged_path:
        warnings = _transform_recording(transform, input_path.stem, source, channels, staged_path)
        protect_output_file(output_path, staged_path, input_path)
    summary = f"{output_path}: 1 file{_format_warning_counts(warnings)}"
    log.info("%s", summary)
    return StepResult(output_path.resolve().parent, summary, is_cached=False)


def _require_not_nested(input_directory: Path, output_directory: Path) -> None:
    """Otherwise the next run would read the output files as input."""
    resolved_input = input_directory.resolve()
    resolved_output = output_directory.resolve()
    is_nested = resolved_output.is_relative_to(resolved_input) or resolved_input.is_relative_to(resolved_output)
    check_input(
        not is_nested,
        f"one of {input_directory} and {output_directory} is inside the other; write the result somewhere else",
    )


def _require_inputs_not_replaced(recordings: Recordings, output_directory: Path) -> None:
    """No output may replace a file that is read directly, through a symbolic link, or by a wav.scp command."""
    output_paths = (output_directory / recordings.get_output_name(name) for name in recordings.sources)
    replaced_paths = {os.path.realpath(path) for path in output_paths if os.path.exists(path)}
    if not replaced_paths:
        return
    for source in recordings.sources.values():
        # Any token of a command may be a path.
        input_paths = re.split(r"[\s<|'\"=]+", source.location) if source.is_pipe else [source.location]
        for path in input_paths:
            is_replaced = os.path.realpath(os.path.expanduser(os.path.expandvars(path))) in replaced_paths
            check_input(not is_replaced, f"{path} is both input and output; write the result somewhere else")


def _run_transform_task(
    transform: AudioTransform, channels: ChannelSelection, name: str, task: tuple[AudioSource, Path]
) -> list[str]:
    """Transform one recording of a set, and leave no partial output if that fails."""
    source, output_path = task
    try:
        return _transform_recording(transform, name, source, channels, output_path)
    except InputError:
        output_path.unlink(missing_ok=True)
        raise


def _transform_recording(
    transform: AudioTransform, name: str, source: AudioSource, channels: ChannelSelection, output_path: Path
) -> list[str]:
    """Write the transformed audio to `output_path`, and return the warnings."""
    from bwe.audio.files import open_audio, write_channels

    try:
        with open_audio(source, 0 if channels == ALL_CHANNELS else channels) as audio:
            if channels == ALL_CHANNELS and audio.channel_count > 1:
                indices = range(audio.channel_count)
                outputs = [transform(f"{name}-channel{index}", audio.select_channel(index)) for index in indices]
            else:
                outputs = [transform(name, audio)]
            clipped_count = write_channels(output_path, [output[0] for output in outputs], outputs[0][1])
    except MemoryError as error:
        error.add_note(f"on {source.location}")
        raise
    warnings = [warning for output in outputs for warning in output[2:]]
    if clipped_count:
        warnings.append(CLIPPING_WARNING)
    return list(dict.fromkeys(warnings))


def _escape_name(text: str) -> str:
    """Escape the bytes of a file name that is not UTF-8, which a table cannot hold."""
    return text.encode(errors="backslashreplace").decode()


def _format_warning_counts(warnings: Iterable[str]) -> str:
    return "".join(f", {count} {warning}" for warning, count in Counter(warnings).items())


def _write_data_tables(data: DataDir, wav_scp: dict[str, str], output_directory: Path) -> None:
    output_data = data.select_tables(list_label_tables(data.path)).select_utterances(wav_scp)
    output_data.tables["wav.scp"] = wav_scp
    # Keep every transcript, so that the words of a skipped utterance count as deletions in the WER.
    output_data.tables |= data.select_tables(["text"]).tables
    output_data.write_directory(output_directory)
