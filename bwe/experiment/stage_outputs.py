"""The settings that the journal records for a run, and which of them each stage's outputs depend on."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import NamedTuple

from bwe.experiment.bandwidth_study import BandwidthStudy
from bwe.experiment.extender_runs import ExtenderRun
from bwe.experiment.study import StageAction
from bwe.experiment.study_settings import BandwidthSettings, VoiceSettings
from bwe.experiment.tasks import sort_tasks
from bwe.experiment.voice_study import VoiceStudy
from bwe.runtime.fingerprints import fingerprint_file
from bwe.runtime.options import format_flag, format_value

type AnyStudy = BandwidthStudy | VoiceStudy

CORPUS_STAGE = 1

_STUDY_OPTIONS = {"--study", *(format_flag(field.name) for field in fields(BandwidthSettings) + fields(VoiceSettings))}
_LANGUAGE_SETTINGS = ("--study", "--lm", "--lm-texts", "lang.conf")
_RECOGNISER_SETTINGS = ("--leaves", "--gaussians", "decode.conf")
_BANDWIDTH_SET_FIELDS = ("train_set", "dev_set", "extender_sets", "quality_set")
_VOICE_SET_FIELDS = (
    "adult_train",
    "adult_dev",
    "adult_test",
    "child_train",
    "child_dev",
    "child_test",
    "child_matched",
)


class StageOutput(NamedTuple):
    """One condition or task of a stage, or all if `name` is empty, and the settings that determine it."""

    stage: int
    name: str
    setting_names: list[str]
    path: Path | None = None  # a file that exists once the output has been made

    @property
    def key(self) -> str:
        return f"{self.stage}:{self.name}"


def parse_corpus_settings(value_assignments: Iterable[str], path_assignments: Iterable[str]) -> dict[str, str]:
    """`name=value` for each option of stage 1 -> {option: value}.

    Paths become absolute. An empty path is left out, because a run that skips stage 1 may omit it.
    """
    settings = {}
    for assignment in value_assignments:
        name, _, value = assignment.partition("=")
        settings[format_flag(name)] = value
    for assignment in path_assignments:
        name, _, path = assignment.partition("=")
        if path:
            settings[format_flag(name)] = str(Path(path).resolve())
    return settings


def is_corpus_setting(name: str) -> bool:
    """Whether a recorded setting is a recipe's own: neither a conf file nor an option of a study."""
    option = name.partition(" ")[0]  # of "--extender NAME"
    return option.startswith("--") and option not in _STUDY_OPTIONS


def collect_study_settings(study: AnyStudy) -> dict[str, str]:
    """Option -> value and conf file name -> fingerprint, for all that determines the results after stage 1."""
    # Stage 1 writes some of the texts, and their paths change when the work directory is moved.
    data_directory = study.layout.get_set_directory("")
    text_paths = [Path(path) for path in study.settings.lm_texts if not Path(path).is_relative_to(data_directory)]
    settings = {
        "--study": study.name,
        "--leaves": str(study.settings.leaves),
        "--gaussians": str(study.settings.gaussians),
        "--lm-texts": " ".join(str(path.resolve()) for path in text_paths),
    }
    settings |= {name: fingerprint_file(path) for name, path in study.config_files.list_paths().items()}
    if isinstance(study, BandwidthStudy):
        for name in ("tune", "asr", *_BANDWIDTH_SET_FIELDS):
            settings[format_flag(name)] = format_value(getattr(study.settings, name))
        settings["--lm"] = str(Path(study.settings.lm).resolve()) if study.settings.lm else ""
        for transform, extender in study.extenders.items():
            is_shipped = ExtenderRun(study, extender, study.settings.channel[0]).is_shipped
            settings[f"--extender {transform.name}"] = f"shipped {extender.method}" if is_shipped else extender.method
    else:
        for name in ("system", *_VOICE_SET_FIELDS):
            settings[format_flag(name)] = format_value(getattr(study.settings, name))
    return settings


def list_stage_outputs(study: AnyStudy, corpus_options: Collection[str]) -> list[StageOutput]:
    """The outputs that a run uses, in stage order."""
    first_read_settings = {CORPUS_STAGE: tuple(corpus_options)}
    for action, names in _list_first_read_settings(study).items():
        first_read_settings[study.get_stage_number(action)] = names
    outputs = [StageOutput(stage, "", []) for stage in first_read_settings]
    outputs += _list_voice_outputs(study) if isinstance(study, VoiceStudy) else _list_bandwidth_outputs(study)
    complete_outputs = []
    for output in sorted(outputs):
        shared_names: list[str] = []
        for stage, names in first_read_settings.items():
            if stage <= output.stage:
                shared_names += names
        complete_outputs.append(output._replace(setting_names=shared_names + output.setting_names))
    return complete_outputs


def _list_first_read_settings(study: AnyStudy) -> dict[StageAction, tuple[str, ...]]:
    """Stage action -> the settings that it is the first to read. Every later stage depends on them too."""
    if isinstance(study, BandwidthStudy):
        return {
            study.prepare_language: (*_LANGUAGE_SETTINGS, "--extender-sets"),
            study.simulate_channels: ("--train-set", "--dev-set"),
            study.extract_features: ("mfcc.conf",),
            study.train_recognisers: _RECOGNISER_SETTINGS,
            study.decode_baselines: (),
        }
    return {
        study.prepare_language: (*_LANGUAGE_SETTINGS, "word_lang.conf", "--system", "--adult-train", "--child-train"),
        study.extract_features: ("mfcc.conf", *map(format_flag, _VOICE_SET_FIELDS)),
        study.train_recognisers: (*_RECOGNISER_SETTINGS, "word_model.conf"),
        study.decode_baselines: (),
    }


def _list_bandwidth_outputs(study: BandwidthStudy) -> Iterator[StageOutput]:
    for task in sort_tasks(study.create_row_tasks().values()):
        setting_names = [name for dependency in sort_tasks([task]) for name in dependency.setting_names]
        yield StageOutput(task.stage, task.title, setting_names, task.output_path)


def _list_voice_outputs(study: VoiceStudy) -> Iterator[StageOutput]:
    get_stage = study.get_stage_number
    yield StageOutput(get_stage(study.measure_voices), "", [])
    for condition in study.child_conditions:
        for action in (study.normalise_children, study.measure_voices):
            yield StageOutput(get_stage(action), f"children:{condition.name}", ["children.conf"])
    for condition in study.adult_conditions:
        yield StageOutput(get_stage(study.normalise_adults), f"adults:{condition.name}", ["adults.conf"])
