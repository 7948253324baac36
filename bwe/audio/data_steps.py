"""The operations on data directories that read the audio: durations, combining and speed perturbation."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from bwe.audio.options import AudioChannel
from bwe.data import operations
from bwe.data.audio_source import AudioSource
from bwe.data.datadir import AUDIO_TABLES, TABLE_FORMATS, DataDir, list_label_tables, list_metadata_tables
from bwe.data.operations import Affixes
from bwe.data.side_files import SideFiles, log_omitted_files
from bwe.data.steps import ExtraFiles, InputDataDir, OutputDataDir, read_all_tables, write_copy
from bwe.data.tables import write_table
from bwe.errors import InputError, check_input, log_item_warning
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.utterances import map_utterances, stream_utterances

HEADER_BATCH_SIZE = 64
MIN_SPEED = 0.25
MAX_SPEED = 4.0
STANDARD_SPEEDS = (0.9, 1.0, 1.1)


@declare_step
def write_utterance_durations(data_dir: InputDataDir) -> StepResult:
    """Write each utterance's duration in seconds to DATA-DIR/utt2dur."""
    data = DataDir.read(data_dir, AUDIO_TABLES)
    return _write_durations(data, "utt2dur", data.sources())


@declare_step
def write_recording_durations(data_dir: InputDataDir) -> StepResult:
    """Write each recording's duration in seconds to DATA-DIR/reco2dur."""
    data = DataDir.read(data_dir, AUDIO_TABLES)
    return _write_durations(data, "reco2dur", _get_recording_sources(data))


def _write_durations(data: DataDir, table_name: str, sources: Mapping[str, AudioSource]) -> StepResult:
    def write_outputs(output: StepOutput) -> str:
        durations = dict(stream_utterances(_get_duration, sources, ALL_CORES, data.path, {}, 0, HEADER_BATCH_SIZE))
        write_table(output.directory / table_name, {key: _format_seconds(value) for key, value in durations.items()})
        return f"{data.path / table_name}: {len(durations)} durations, {sum(durations.values()) / 60:.1f} minutes"

    return run_cached_step(write_outputs, data.path, table_name, [data.compute_fingerprint()])


def _get_duration(_name: str, source: AudioSource) -> float:
    if source.end_seconds is not None:
        return source.end_seconds - source.start_seconds
    from bwe.audio.files import open_audio

    with open_audio(source, channel_index=0) as audio:
        return len(audio) / audio.sample_rate


def _format_seconds(seconds: float) -> str:
    """Seven decimals identify a sample at any sample rate."""
    return f"{seconds:.7f}".rstrip("0").removesuffix(".")


def _get_recording_sources(data: DataDir) -> dict[str, AudioSource]:
    return {
        data.get_recording(utterance): source._replace(start_seconds=0.0, end_seconds=None)
        for utterance, source in data.sources().items()
    }


@declare_step
def combine_data(
    destination: OutputDataDir, *sources: Annotated[Path, "data directories to merge"], extra_files: ExtraFiles = ()
) -> StepResult:
    """Merge data directories. The destination comes first."""
    check_input(sources, "specify at least one data directory after the destination")
    side_files = SideFiles.combine_parts([SideFiles.read_directory(source) for source in sources])
    parts = [read_all_tables(source, extra_files) for source in sources]
    combined_data = operations.combine_data_dirs(parts)
    _close_segments(combined_data, parts)
    return write_copy(combined_data, side_files, destination, *sources)


def _close_segments(data: DataDir, parts: list[DataDir]) -> None:
    """Replace the end time -1, which Kaldi's validator rejects, by the duration in `parts` or in the audio's header."""
    segments = data.tables.get("segments", {})
    open_utterances = []
    for part in parts:
        for utterance in part.tables["utt2spk"].keys() & segments.keys():
            recording, start_field, end_field = segments[utterance].split()
            if float(end_field) == -1:
                try:
                    end_seconds = _get_end_time(part, utterance, recording, float(start_field))
                    segments[utterance] = f"{recording} {start_field} {_format_seconds(end_seconds)}"
                except InputError:
                    open_utterances.append(utterance)
    log_item_warning(
        "segments whose end stays -1, which Kaldi rejects, since their audio is unreadable", open_utterances
    )


def _get_end_time(data: DataDir, utterance: str, recording: str, start_seconds: float) -> float:
    if duration := data.tables.get("utt2dur", {}).get(utterance):
        return start_seconds + float(duration)
    return _get_duration(recording, AudioSource.parse_entry(data.get_table("wav.scp").get(recording, "")))


@declare_step
def perturb_speed(
    factor: Annotated[float, "speed; above 1 is faster and higher"],
    source: InputDataDir,
    destination: OutputDataDir,
    *,
    audio_channel: AudioChannel = None,
    jobs: Jobs,
) -> StepResult:
    """Copy a data directory with resampled audio, which changes tempo and pitch. Every id gets the prefix spFACTOR-.

    The audio is written to DESTINATION/wav.
    """
    check_input(MIN_SPEED <= factor <= MAX_SPEED, f"FACTOR must be from {MIN_SPEED:g} to {MAX_SPEED:g}, not {factor:g}")
    return _write_speed_copies({factor: f"sp{float(factor)}-"}, source, destination, audio_channel, jobs)


@declare_step
def perturb_speed_3way(
    source: InputDataDir,
    destination: OutputDataDir,
    *,
    always_include_prefix: Annotated[bool, "give the original utterances the prefix sp1.0-"] = False,
    audio_channel: AudioChannel = None,
    jobs: Jobs,
) -> StepResult:
    """Combine a data directory with its copies at the speeds 0.9 and 1.1, whose audio is written to DESTINATION/wav."""
    prefixes = {speed: f"sp{speed}-" if speed != 1 or always_include_prefix else "" for speed in STANDARD_SPEEDS}
    return _write_speed_copies(prefixes, source, destination, audio_channel, jobs)


def _write_speed_copies(
    prefixes: Mapping[float, str], source: Path, destination: Path, channel_index: int | None, jobs: Jobs
) -> StepResult:
    """Write the union of a copy for each speed -> id prefix in `prefixes`."""
    require_distinct(destination, source)
    table_names = (*AUDIO_TABLES, "utt2dur", "reco2dur", *list_label_tables(source), *list_metadata_tables(source))
    data = DataDir.read(source, table_names)
    data.tables.setdefault("utt2uniq", {utterance: utterance for utterance in data.utterances})
    data = data.select_utterances(data.utterances)
    side_files = SideFiles.read_directory(source).select_global_files()

    def write_outputs(output: StepOutput) -> str:
        copies = []
        for speed, prefix in prefixes.items():
            copy = _scale_times(operations.rename_ids(data, Affixes(prefix), Affixes(prefix), True), 1 / speed)
            if speed != 1 or channel_index is not None:
                recordings = _get_recording_sources(copy)
                write_recording = partial(_write_resampled_audio, speed, output.directory, channel_index)
                names = map_utterances(write_recording, recordings, jobs, source, max_failure_share=0).values
                copy.tables["wav.scp"] = {key: str(destination.resolve() / name) for key, name in names.items()}
            copies.append(copy)
        combined_data = operations.combine_data_dirs(copies)
        combined_data.write_directory(output.directory)
        side_files.write_directory(output.directory)
        return DataDir(destination, combined_data.tables).format_summary()

    inputs = [data.compute_fingerprint(), repr(side_files)]
    settings = (prefixes, channel_index)
    result = run_cached_step(write_outputs, destination, "data", inputs, settings, displaced_names=TABLE_FORMATS)
    log_omitted_files(source, destination)
    return result


def _scale_times(data: DataDir, factor: float) -> DataDir:
    def scale_time(field: str) -> str:
        return field if float(field) == -1 else _format_seconds(float(field) * factor)

    tables = dict(data.tables)
    for name in tables.keys() & ("utt2dur", "reco2dur"):
        tables[name] = {key: scale_time(value) for key, value in tables[name].items()}
    if "segments" in tables:
        rows = {utterance: value.split() for utterance, value in tables["segments"].items()}
        tables["segments"] = {key: " ".join([row[0], *map(scale_time, row[1:])]) for key, row in rows.items()}
    return DataDir(data.path, tables)


def _write_resampled_audio(
    speed: float, directory: Path, channel_index: int | None, recording: str, source: AudioSource
) -> str:
    """Return the path of the new file, relative to `directory`."""
    from bwe.audio.files import read_audio, write_audio
    from bwe.audio.resampling import resample_audio

    samples, sample_rate = read_audio(source, channel_index)
    name = f"wav/{quote(recording, safe='')}.wav"
    # soxr depends only on the ratio of the rates, which these multiples give to a part in a million or better.
    write_audio(directory / name, [resample_audio(samples, round(speed * 10**6), 10**6)], sample_rate)
    return name
