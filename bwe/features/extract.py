"""MFCC extraction for a data directory."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bwe.audio.files import open_audio
from bwe.audio.samples import require_samples
from bwe.data.datadir import AudioSource, DataDir
from bwe.data.tables import Table
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.features.archive import get_settings_path, write_archive
from bwe.features.mfcc import mfcc
from bwe.features.options import MAX_FRAMES, WARP_TABLES, MfccOptions
from bwe.jobs import Jobs
from bwe.runtime.utterances import stream_utterances

BATCH_SIZE = 16


class _MfccTask(NamedTuple):
    source: AudioSource
    warp: float


class _MfccResult(NamedTuple):
    cepstra: np.ndarray
    sample_rate: int


class _SettingsError(Exception):
    """The options, the warp or the length limit exclude the audio. Unlike InputError, it skips no utterance."""


def extract_mfcc(
    data: DataDir,
    options: MfccOptions,
    archive_path: Path,
    final_archive_path: Path,
    compress: bool,
    channel_index: int | None,
    jobs: Jobs,
    allow_long: bool,
) -> dict[str, Table]:
    """Write an archive and its settings, and return the tables `feats.scp` and `utt2num_frames` by name.

    An utterance that is unreadable or shorter than one frame goes into a third table, `feats.failed`, with its error.
    """
    warps = _read_warps(data)
    tasks = {utterance: _MfccTask(source, warps.get(utterance, 1.0)) for utterance, source in data.sources().items()}
    frame_counts: Table = {}
    errors: Table = {}
    first_utterance_by_sample_rate: dict[int, str] = {}

    def stream_cepstra() -> Iterator[tuple[str, np.ndarray]]:
        run_task = partial(_run_mfcc_task, options, channel_index, allow_long)
        for utterance, result in stream_utterances(run_task, tasks, jobs, data.path, errors, batch_size=BATCH_SIZE):
            first_utterance_by_sample_rate.setdefault(result.sample_rate, utterance)
            _require_one_sample_rate(data.path, first_utterance_by_sample_rate)
            frame_counts[utterance] = str(len(result.cepstra))
            yield utterance, result.cepstra

    try:
        scp = write_archive(archive_path, final_archive_path, stream_cepstra(), compress)
    except _SettingsError as error:
        raise InputError(str(error)) from None
    (sample_rate,) = first_utterance_by_sample_rate
    settings = replace(options, sample_frequency=sample_rate).to_settings()
    get_settings_path(archive_path).write_text(json.dumps(settings))
    tables = {"feats.scp": scp, "utt2num_frames": frame_counts}
    if errors:
        tables["feats.failed"] = errors
    return tables


def _run_mfcc_task(
    options: MfccOptions, channel_index: int | None, allow_long: bool, utterance: str, task: _MfccTask
) -> _MfccResult:
    with open_audio(task.source, channel_index) as audio:
        sample_rate = audio.sample_rate
        duration_seconds = len(audio) / sample_rate
        if not allow_long and 1000 * duration_seconds >= options.frame_length + MAX_FRAMES * options.frame_shift:
            raise _SettingsError(
                f"{utterance} lasts {duration_seconds / 60:.1f} minutes, too long for the recogniser's {MAX_FRAMES} "
                "frames; cut it with bwe segment or a segments file (for another toolkit, add --allow-long true)"
            )
        samples = audio[:]
    require_samples(samples, task.source.location)
    try:
        cepstra = mfcc(samples, sample_rate, options, task.warp)
    except InputError as error:
        raise _SettingsError(f"{utterance}: {error}") from None
    check_input(len(cepstra), "shorter than one frame")
    return _MfccResult(cepstra, sample_rate)


def _require_one_sample_rate(data_directory: Path, utterance_by_sample_rate: dict[int, str]) -> None:
    if len(utterance_by_sample_rate) > 1:
        examples = [
            f"{utterance} is at {sample_rate} Hz" for sample_rate, utterance in utterance_by_sample_rate.items()
        ]
        raise InputError(f"{data_directory} mixes sample rates ({', '.join(examples)}); resample to one")


def _read_warps(data: DataDir) -> dict[str, float]:
    """Return each utterance's VTLN warp, or an empty dict if `data` has no warp table. Two tables must agree."""
    warps: dict[str, float] = {}
    for table_name in WARP_TABLES:
        if table_name not in data.tables:
            continue
        table = data.get_complete_table(table_name)
        table_warps = {
            utterance: float(table[data.get_table_key(table_name, utterance)]) for utterance in data.utterances
        }
        conflicts = [
            f"{utterance} ({warp:g} and {table_warps[utterance]:g})"
            for utterance, warp in warps.items()
            if warp != table_warps[utterance]
        ]
        check_input(
            not conflicts,
            f"{data.path}: spk2warp and utt2warp disagree on {format_truncated_list(conflicts)}; delete one table",
        )
        warps = table_warps
    return warps
