"""Commands that measure speech."""

import logging
import statistics
from pathlib import Path
from typing import Annotated

from bwe.audio.options import AudioChannel, AudioInput
from bwe.evaluate.measure_files import DELAY_COLUMN, serialize_voice_measures
from bwe.evaluate.quality_summary import summarize_quality, warn_if_pesq_missing
from bwe.evaluate.steps import measure_quality, measure_voice, save_quality_measures, save_voice_measures
from bwe.jobs import Jobs

log = logging.getLogger(__name__)


SavePath = Annotated[Path | None, "also write a table with a row for each file; it is kept while up to date"]


def run_quality(
    ref: Annotated[Path, "the original: a file, directory or data directory"],
    test: Annotated[Path, "the processed speech, of the same kind"],
    *,
    pesq_files: Annotated[int, "compute PESQ, which is slow, for only this many evenly spaced files; 0 is all"] = 0,
    save: SavePath = None,
    audio_channel: AudioChannel = None,
    jobs: Jobs,
) -> None:
    """Measure high-band LSD, LLR, segmental SNR and PESQ against the original, after removing any delay."""
    from bwe.report.tsv_format import format_quality_cells

    if save:
        save_quality_measures(ref, test, save, pesq_files=pesq_files, audio_channel=audio_channel, jobs=jobs)
        return
    results = measure_quality(ref, test, pesq_files=pesq_files, audio_channel=audio_channel, jobs=jobs)
    summary = summarize_quality(results)
    warn_if_pesq_missing([summary])
    median_delay_ms = statistics.median(measures[DELAY_COLUMN] for measures in results.values.values())
    cells = format_quality_cells(summary) | {DELAY_COLUMN: f"{median_delay_ms:g}"}
    log.info("%s", "\n".join(f"{name}\t{cell}" for name, cell in cells.items()))


def run_analyze(source: AudioInput, *, save: SavePath = None, audio_channel: AudioChannel = None, jobs: Jobs) -> None:
    """Measure the pitch, duration, and open, return and speed quotients of each recording.

    A recording without voiced speech has nan for all but its duration.
    """
    if save:
        save_voice_measures(source, save, audio_channel=audio_channel, jobs=jobs)
        return
    measures_by_name = measure_voice(source, audio_channel=audio_channel, jobs=jobs)
    log.info("%s", serialize_voice_measures(measures_by_name).removesuffix("\n"))
