"""The analysis's measurements of audio. Each is a cached step for one data directory, which all models share."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bwe.asr.options import AlignOptions
from bwe.asr.steps.training import align_si
from bwe.data.datadir import AUDIO_TABLES, AudioSource, DataDir
from bwe.errors import InputError
from bwe.evaluate.measure_files import Measures, write_voice_measures
from bwe.experiment.condition import Condition
from bwe.experiment.groups import create_original_condition
from bwe.experiment.layout import ExperimentLayout
from bwe.jobs import Jobs
from bwe.runtime.artifacts import ALIGNMENT_FILE, MODEL_FILE
from bwe.runtime.step_cache import StepOutput, run_cached_step
from bwe.runtime.utterances import map_utterances

log = logging.getLogger(__name__)

ALIGNMENT_MODEL = "tri1"
PITCH_FILE = "pitch.tsv"
DISTORTION_FILE = "distortion.json"
PITCH_HOP_SECONDS = 0.01
# The distortion of one utterance takes about 10 ms.
MAX_DISTORTION_UTTERANCE_COUNT = 160


@dataclass(frozen=True)
class AudioMeasurePaths:
    pitch_by_set: dict[str, Path]  # without the sets that have the voice study's measures
    distortion_by_condition: dict[Condition, Path]


def measure_audio(layout: ExperimentLayout, conditions: Sequence[Condition], jobs: Jobs) -> AudioMeasurePaths:
    """Measure the pitch of each test set, and the distortion of extended speech whose set has a `wb` condition."""
    paths = AudioMeasurePaths({}, {})
    for set_name in dict.fromkeys(condition.test_set for condition in conditions):
        original = create_original_condition(set_name)
        if not (layout.get_data_directory(original) / "wav.scp").exists():
            continue
        if not layout.get_voice_measures_path(original).exists():
            paths.pitch_by_set[set_name] = _save_pitch(layout, original, jobs)
        set_conditions = [condition for condition in conditions if condition.test_set == set_name]
        paths.distortion_by_condition.update(_save_set_distortions(layout, set_conditions, jobs))
    return paths


def is_extended(condition: Condition) -> bool:
    """Return True if the only transform of `condition` is an extender, which may be `nbi`."""
    return (
        condition.channel is not None
        and len(condition.transforms) == 1
        and condition.name == condition.transforms[0].spec
    )


def _get_output_directory(layout: ExperimentLayout, condition: Condition) -> Path:
    return layout.work_directory / "exp/analysis" / layout.get_data_directory(condition).name


def _save_pitch(layout: ExperimentLayout, original: Condition, jobs: Jobs) -> Path:
    data = DataDir.read(layout.get_data_directory(original), AUDIO_TABLES)
    output_directory = _get_output_directory(layout, original)

    def write_outputs(output: StepOutput) -> str:
        results = map_utterances(_measure_pitch, data.sources(), jobs, data.path)
        write_voice_measures(output.directory / PITCH_FILE, results.values)
        return f"{data.path}: the pitch of {len(results.values)} utterances"

    run_cached_step(write_outputs, output_directory, "pitch", [data.compute_fingerprint()])
    return output_directory / PITCH_FILE


def _measure_pitch(_utterance: str, source: AudioSource) -> Measures:
    from bwe.audio.files import read_audio
    from bwe.features.pitch import rapt
    from bwe.voice.analysis import compute_median_pitch

    pitches_hz = rapt(*read_audio(source), PITCH_HOP_SECONDS)
    return {"pitch": compute_median_pitch(pitches_hz[pitches_hz > 0]) if pitches_hz.any() else float("nan")}


def _save_set_distortions(
    layout: ExperimentLayout, conditions: Sequence[Condition], jobs: Jobs
) -> dict[Condition, Path]:
    """`conditions` have one test set. Those with the same data directory share a step."""
    extended_conditions = list(filter(is_extended, conditions))
    original = next((condition for condition in conditions if condition.is_original), None)
    alignment_directory = _align_original(layout, original, jobs) if original and extended_conditions else None
    if alignment_directory is None:
        return {}
    condition_by_directory = {layout.get_data_directory(condition): condition for condition in extended_conditions}
    path_by_directory = {
        directory: _save_distortion(layout, condition, alignment_directory, jobs)
        for directory, condition in condition_by_directory.items()
    }
    return {condition: path_by_directory[layout.get_data_directory(condition)] for condition in extended_conditions}


def _align_original(layout: ExperimentLayout, original: Condition, jobs: Jobs) -> Path | None:
    """Align with ALIGNMENT_MODEL if it was trained, and otherwise with the model of `original`.

    Return the alignment directory, or None if the set cannot be aligned, which the other tables do not need.
    """
    model_directory = layout.get_model_directory(ALIGNMENT_MODEL)
    if not (model_directory / MODEL_FILE).exists():
        model_directory = layout.get_recogniser_directory(original)
    alignment_directory = _get_output_directory(layout, original) / "ali"
    try:
        align_si(
            layout.get_data_directory(original),
            layout.lang_directory,
            model_directory,
            alignment_directory,
            options=AlignOptions(),
            jobs=jobs,
        )
    except InputError as error:
        log.warning("%s has no distortion by phone class, since it cannot be aligned: %s", original.test_set, error)
        return None
    return alignment_directory


def _save_distortion(layout: ExperimentLayout, condition: Condition, alignment_directory: Path, jobs: Jobs) -> Path:
    original_data = DataDir.read(layout.get_data_directory(condition.get_original()), AUDIO_TABLES)
    extended_data = DataDir.read(layout.get_data_directory(condition), AUDIO_TABLES)
    output_directory = _get_output_directory(layout, condition)

    def write_outputs(output: StepOutput) -> str:
        from bwe.experiment.analysis.phone_distortion import load_phone_alignments, measure_phone_distortions

        distortions = measure_phone_distortions(
            original_data.sources(),
            extended_data.sources(),
            load_phone_alignments(alignment_directory),
            MAX_DISTORTION_UTTERANCE_COUNT,
            jobs,
            extended_data.path,
        )
        (output.directory / DISTORTION_FILE).write_text(json.dumps(distortions._asdict()))
        return f"{extended_data.path}: the distortion by phone of {distortions.utterance_count} utterances"

    inputs: list[Path | str] = [original_data.compute_fingerprint(), extended_data.compute_fingerprint()]
    inputs += [alignment_directory / ALIGNMENT_FILE, alignment_directory / MODEL_FILE]
    run_cached_step(write_outputs, output_directory, "distortion", inputs)
    return output_directory / DISTORTION_FILE
