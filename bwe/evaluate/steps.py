"""Measuring and scoring files, directories and data directories. `save_*` store the measures as cached steps."""

from pathlib import Path
from typing import TYPE_CHECKING

from bwe.data.datadir import AudioSource
from bwe.data.normalisation import DEFAULT_NORMALISER, Normaliser
from bwe.data.recordings import Recordings
from bwe.errors import check_input
from bwe.evaluate.measure_files import Measures, write_quality_measures, write_voice_measures
from bwe.evaluate.quality_summary import QUALITY_MEASURES, has_pesq, summarize_quality
from bwe.evaluate.transcript_files import read_scoring_files
from bwe.evaluate.units import ScoringUnit
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import StrPath
from bwe.runtime.utterances import UtteranceResults

if TYPE_CHECKING:
    from bwe.evaluate.wer import Score

LOGGED_QUALITY_MEASURES = ("lsd", "llr", "segsnr", "pesq")


def measure_quality(
    reference: StrPath, test: StrPath, *, pesq_files: int = 0, audio_channel: int | None = None, jobs: Jobs = ALL_CORES
) -> UtteranceResults[Measures]:
    """Return the quality measures of each recording of `test` against the one of the same name in `reference`.

    PESQ is computed for `pesq_files` evenly spaced recordings; 0 means all.
    """
    from bwe.evaluate.corpus_quality import measure_recording_pairs

    reference_recordings, test_recordings = _load_recording_pair(Path(reference), Path(test))
    test_sources = _get_test_sources(Path(reference), reference_recordings, test_recordings)
    return measure_recording_pairs(reference_recordings.sources, test_sources, pesq_files, audio_channel, jobs, test)


def save_quality_measures(
    reference: StrPath,
    test: StrPath,
    output_path: StrPath,
    *,
    pesq_files: int = 0,
    audio_channel: int | None = None,
    jobs: Jobs = ALL_CORES,
) -> StepResult:
    """Write the result of `measure_quality` to `output_path`, with a row for each recording of `reference`."""
    table_path = Path(output_path)
    reference_recordings, test_recordings = _load_recording_pair(Path(reference), Path(test))

    def write_outputs(output: StepOutput) -> str:
        from bwe.evaluate.corpus_quality import measure_recording_pairs

        reference_sources = reference_recordings.sources
        test_sources = _get_test_sources(Path(reference), reference_recordings, test_recordings)
        results = measure_recording_pairs(reference_sources, test_sources, pesq_files, audio_channel, jobs, test)
        write_quality_measures(output.directory / table_path.name, reference_sources, QUALITY_MEASURES, results)
        means = summarize_quality(results).means
        logged_means = [f"{name} {means[name]:.3f}" for name in LOGGED_QUALITY_MEASURES if means[name] is not None]
        return f"{test}: {', '.join(logged_means)}"

    inputs = [reference_recordings.compute_fingerprint(), test_recordings.compute_fingerprint()]
    settings = (pesq_files, audio_channel, has_pesq())
    return run_cached_step(write_outputs, table_path.parent, table_path.name, inputs, settings, shares_directory=True)


def measure_voice(source: StrPath, *, audio_channel: int | None = None, jobs: Jobs = ALL_CORES) -> dict[str, Measures]:
    """Return the fields of `VoiceMeasures` for each recording of `source`; all are NaN for one that cannot be read."""
    from bwe.evaluate.corpus_voice import measure_recordings

    sources = Recordings.from_path(Path(source)).sources
    measures_by_name, _ = measure_recordings(sources, audio_channel, jobs, source)
    return measures_by_name


def save_voice_measures(
    source: StrPath, output_path: StrPath, *, audio_channel: int | None = None, jobs: Jobs = ALL_CORES
) -> StepResult:
    """Write the result of `measure_voice` to `output_path`."""
    table_path = Path(output_path)
    recordings = Recordings.from_path(Path(source))

    def write_outputs(output: StepOutput) -> str:
        from bwe.evaluate.corpus_voice import count_unvoiced, measure_recordings

        measures_by_name, failed_count = measure_recordings(recordings.sources, audio_channel, jobs, source)
        write_voice_measures(output.directory / table_path.name, measures_by_name)
        unvoiced_count = count_unvoiced(measures_by_name)
        summary = f"{table_path}: {len(measures_by_name)} recordings, {unvoiced_count} without voiced speech"
        return f"{summary}, {failed_count} failed" if failed_count else summary

    inputs = [recordings.compute_fingerprint()]
    return run_cached_step(
        write_outputs, table_path.parent, table_path.name, inputs, audio_channel, shares_directory=True
    )


def score_files(
    reference: StrPath,
    hypothesis: StrPath,
    *,
    normaliser: Normaliser = DEFAULT_NORMALISER,
    unit: ScoringUnit | None = None,
    has_ids: bool | None = None,
) -> "Score":
    """Score two transcript files or directories; `read_scoring_files` lists their forms."""
    from bwe.evaluate.wer import score

    references, hypotheses = read_scoring_files(reference, hypothesis, has_ids=has_ids)
    return score(references, hypotheses, normaliser, unit)


def _load_recording_pair(reference: Path, test: Path) -> tuple[Recordings, Recordings]:
    reference_recordings = Recordings.from_path(reference)
    test_recordings = Recordings.from_path(test)
    check_input(
        reference.is_dir() == test.is_dir(), f"specify two files or two directories, not {reference} and {test}"
    )
    return reference_recordings, test_recordings


def _get_test_sources(
    reference: Path, reference_recordings: Recordings, test_recordings: Recordings
) -> dict[str, AudioSource]:
    """Return the test recordings by reference name. Two single files are paired whatever their names."""
    if reference.is_dir():
        return test_recordings.sources
    return dict(zip(reference_recordings.sources, test_recordings.sources.values()))
