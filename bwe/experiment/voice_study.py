"""The voice study (Ghai and Sinha): children's speech normalised for adults' models, and the reverse."""

import re
from collections.abc import Iterable
from typing import get_args

from bwe.asr.steps.training import train_mono
from bwe.errors import check_input
from bwe.evaluate.steps import save_voice_measures
from bwe.experiment.condition import Condition
from bwe.experiment.config_files import apply_config
from bwe.experiment.step_runner import run_logged_step
from bwe.experiment.study import BACKOFF, StageAction, Study
from bwe.experiment.study_settings import VoiceSettings
from bwe.experiment.voice_options import Parameter, is_warp
from bwe.runtime.step_functions import StrPath

CHILD_MODEL_SUFFIX = "_child"
DEFAULT_CHILD_CONDITIONS = (
    # Tables 3 to 5.
    *("pitch", "rate", "oq", "rq", "sq", "vtln", "rate+pitch", "rate+vtln", "pitch+vtln", "rate+pitch+vtln"),
    *("rate+vtln+backoff", "pitch+vtln+backoff", "rate+pitch+vtln+backoff"),
    # Not in the paper: a wider grid of warps, for each utterance and for each speaker.
    *("vtln_wide", "vtln_speaker", "rate+vtln_speaker"),
)
# Table 6, and a warp for each speaker.
DEFAULT_ADULT_CONDITIONS = ("vtln", "rate+pitch+vtln+backoff", "vtln_speaker")

# Every digit is equally likely, so the language-model weight only sets the effective width of the beam.
WORD_LM_WEIGHTS = (20.0,)
WORD_PENALTIES = (-2.0, -1.0, 0.0, 1.0, 2.0, 4.0, 6.0)

_CHANGE = "({})".format("|".join(name for name in get_args(Parameter) if not is_warp(name)))
_WARP = "({})".format("|".join(filter(is_warp, get_args(Parameter))))
_CONDITION_NAME = re.compile(rf"({_CHANGE}\+)*({_CHANGE}|{_WARP})|({_CHANGE}\+)+{_WARP}\+{BACKOFF.name}")


class VoiceStudy(Study[VoiceSettings]):
    name = "voice"
    results_stage = 9

    def __init__(self, work_directory: StrPath, settings: VoiceSettings) -> None:
        """Raises InputError for an invalid condition name, and writes nothing."""
        super().__init__(work_directory, settings)
        self.adult_model = settings.system
        self.child_model = settings.system + CHILD_MODEL_SUFFIX
        # Each group is normalised for the other group's model.
        self.child_baseline = _create_baseline(settings.child_test, self.adult_model)
        self.adult_baseline = _create_baseline(settings.adult_test, self.child_model)
        self.child_conditions = _parse_conditions(settings.methods or DEFAULT_CHILD_CONDITIONS, self.child_baseline)
        self.adult_conditions = _parse_conditions(settings.methods or DEFAULT_ADULT_CONDITIONS, self.adult_baseline)

    def list_stages(self) -> dict[int, StageAction]:
        return {
            2: self.prepare_language,
            3: self.extract_features,
            4: self.train_recognisers,
            5: self.decode_baselines,
            6: self.normalise_children,
            7: self.normalise_adults,
            8: self.measure_voices,
        }

    def list_conditions(self) -> list[Condition]:
        return [
            _create_baseline(self.settings.adult_test, self.adult_model),
            self.child_baseline,
            *self.child_conditions,
            _create_baseline(self.settings.child_matched, self.child_model),
            self.adult_baseline,
            *self.adult_conditions,
        ]

    # Stages

    def prepare_language(self) -> None:
        training_sets = (self.settings.adult_train, self.settings.child_train)
        if self.settings.system == "word":
            self.train_language_model(training_sets, order=0)
            self.prepare_lang_directories("word_lang.conf", whole_words=True)
        else:
            self.train_language_model(training_sets)
            self.prepare_lang_directories()

    def extract_features(self) -> None:
        settings = self.settings
        adult_sets = (settings.adult_train, settings.adult_dev, settings.adult_test)
        child_sets = (settings.child_train, settings.child_dev, settings.child_test, settings.child_matched)
        for set_name in dict.fromkeys((*adult_sets, *child_sets)):
            self.compute_features(self.layout.get_set_directory(set_name))

    def train_recognisers(self) -> None:
        self._train_recogniser(self.settings.adult_train, self.settings.adult_dev, "")
        self._train_recogniser(self.settings.child_train, self.settings.child_dev, CHILD_MODEL_SUFFIX)

    def decode_baselines(self) -> None:
        for condition in self.list_conditions():
            if condition.is_original:
                self.decode_condition(condition, condition.get_original())

    def normalise_children(self) -> None:
        completed_conditions: set[Condition] = set()
        for condition in self.child_conditions:
            self.normalise_condition(condition, self.child_baseline, "children.conf", completed_conditions)
            self.decode_condition(condition, condition.get_original())

    def normalise_adults(self) -> None:
        completed_conditions: set[Condition] = set()
        for condition in self.adult_conditions:
            self.normalise_condition(condition, self.adult_baseline, "adults.conf", completed_conditions)
            self.decode_condition(condition, condition.get_original())

    def measure_voices(self) -> None:
        """Measure the original speech, and the children's after each single change. A warp changes no audio."""
        conditions = [
            _create_baseline(self.settings.adult_train, self.adult_model),
            self.adult_baseline,
            self.child_baseline,
        ]
        conditions += [
            condition
            for condition in self.child_conditions
            if len(condition.transforms) == 1 and not is_warp(condition.transforms[0].name)
        ]
        for condition in conditions:
            run_logged_step(
                save_voice_measures,
                self.layout.get_data_directory(condition),
                self.layout.get_voice_measures_path(condition),
                audio_channel=None,
                jobs=self.settings.train_jobs,
            )

    # Parts of stages

    def _train_recogniser(self, train_set: str, dev_set: str, model_suffix: str) -> None:
        layout = self.layout
        dev_condition = _create_baseline(dev_set, self.settings.system + model_suffix)
        train_directory = layout.get_set_directory(train_set)
        model_directory = layout.get_recogniser_directory(dev_condition)
        weight_grids: dict[str, tuple[float, ...]] = {}
        if self.settings.system == "word":
            step = apply_config(train_mono, self.config_files.get_path("word_model.conf"))
            run_logged_step(
                step, train_directory, layout.lang_directory, model_directory, jobs=self.settings.train_jobs
            )
            weight_grids = {"lm_weights": WORD_LM_WEIGHTS, "penalties": WORD_PENALTIES}
        else:
            mono_directory = layout.get_model_directory(f"mono{model_suffix}")
            self.train_model("mono", train_directory, mono_directory)
            self.train_model("tri1", train_directory, model_directory, mono_directory)
        self.build_graph(model_directory)
        self.tune_condition(dev_condition, **weight_grids)


def _create_baseline(set_name: str, model: str) -> Condition:
    return Condition(set_name, None, (), model, "voice")


def _parse_conditions(names: Iterable[str], baseline: Condition) -> list[Condition]:
    """The conditions with the set and model of `baseline`, without duplicates and without `baseline` itself."""
    conditions = []
    for name in dict.fromkeys(names):
        if name != baseline.name:
            check_input(
                _CONDITION_NAME.fullmatch(name),
                f"unknown method '{name}'; join pitch, rate, oq, rq or sq, "
                "then vtln, vtln_wide or vtln_speaker, then backoff, with +",
            )
            conditions.append(Condition.from_name(baseline.test_set, name, baseline.model))
    return conditions
