"""What the two studies share: language models, features, recognisers, decoding and voice normalisation."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from bwe.asr.gmm.options import AlignOptions, LdaOptions, MonoOptions, SatOptions, TrainOptions
from bwe.asr.options import GraphOptions
from bwe.asr.steps.decoding import decode_data, decode_fmllr
from bwe.asr.steps.graphs import format_lm, make_graph, prepare_lang
from bwe.asr.steps.training import align_si, train_deltas, train_lda_mllt, train_mono, train_sat
from bwe.data.language_steps import prepare_dict, train_lm
from bwe.experiment.condition import Condition, StudyName, Transform
from bwe.experiment.config_files import ConfigFiles, apply_config
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.step_runner import run_logged_step
from bwe.experiment.study_settings import StudySettings
from bwe.experiment.tasks import Task
from bwe.experiment.voice_steps import normalise_voice, search_voice
from bwe.experiment.weight_tuning import tune_weights
from bwe.features.steps import compute_cmvn_stats, make_mfcc
from bwe.runtime.artifacts import HYPOTHESES_FILE, WEIGHTS_FILE, is_speaker_adapted
from bwe.runtime.step_functions import StrPath
from bwe.runtime.workspace import find_script_root

type StageAction = Callable[[], None]

# Follows a warp, and limits it by the warp that the unmodified speech gets.
BACKOFF = Transform("backoff")
OOV_WORD = "<UNK>"
TRIPHONE_STEPS: dict[str, Callable[..., object]] = {
    "tri1": partial(train_deltas, options=TrainOptions()),
    "tri2": partial(train_lda_mllt, splice_opts="--left-context=3 --right-context=3", options=LdaOptions()),
    "tri3": partial(train_sat, options=SatOptions()),
}


class Study[Settings: StudySettings](ABC):
    """A study in one work directory, where stage 1 has put the data directories and data/local/lexicon.txt.

    Each stage is a method without parameters. It calls cached steps, so running it again repeats only what changed.
    """

    name: ClassVar[StudyName]
    results_stage: ClassVar[int]  # the last stage, which bwe.report.studies adds

    def __init__(self, work_directory: StrPath, settings: Settings) -> None:
        self.layout = ExperimentLayout(Path(work_directory))
        self.settings = settings
        self.config_files = ConfigFiles(
            Path(settings.default_conf or find_script_root() / "conf"),
            Path(settings.conf) if settings.conf else None,
        )

    @abstractmethod
    def list_stages(self) -> dict[int, StageAction]:
        """Stage number -> action, in order, for the stages that the settings enable."""

    @abstractmethod
    def list_conditions(self) -> list[Condition]:
        """The rows of the WER table, in order."""

    def create_row_tasks(self) -> dict[Condition, Task]:
        """The task that completes each result row, in a study that runs as a task graph."""
        return {}

    def format_plan(self) -> list[str]:
        conditions = self.list_conditions()
        decoded_count = sum((self.layout.get_decode_directory(row) / HYPOTHESES_FILE).exists() for row in conditions)
        return [f"Plan: {len(conditions)} rows, of which {len(conditions) - decoded_count} are new"]

    def get_stage_number(self, action: StageAction) -> int:
        """The key of `action` in `list_stages()`."""
        return {stage_action: stage for stage, stage_action in self.list_stages().items()}[action]

    def train_language_model(self, training_sets: Sequence[str], order: int = 2) -> None:
        """Train on `settings.lm_texts`, or without those on the text of `training_sets`."""
        text_paths = self.settings.lm_texts or [self.layout.get_set_directory(name) / "text" for name in training_sets]
        run_logged_step(train_lm, self.layout.lexicon_path, self.layout.arpa_path, *text_paths, order=order)

    def prepare_lang_directories(self, config_name: str = "lang.conf", whole_words: bool = False) -> None:
        """Make data/lang and data/lang_test from the lexicon and the ARPA model."""
        layout = self.layout
        run_logged_step(prepare_dict, layout.lexicon_path, layout.dict_directory, whole_words=whole_words)
        step = apply_config(prepare_lang, self.config_files.get_path(config_name))
        unused_directory = layout.dict_directory.with_name("lang")  # Kaldi's TMP-DIR
        run_logged_step(step, layout.dict_directory, OOV_WORD, unused_directory, layout.lang_directory)
        run_logged_step(
            format_lm, layout.lang_directory, layout.arpa_path, layout.lexicon_path, layout.test_lang_directory
        )

    def compute_features(self, data_directory: Path) -> None:
        step = apply_config(make_mfcc, self.config_files.get_path("mfcc.conf"))
        run_logged_step(step, data_directory, jobs=self.settings.train_jobs)
        run_logged_step(compute_cmvn_stats, data_directory)

    def train_model(
        self, model_type: str, data_directory: Path, model_directory: Path, source_directory: Path | None = None
    ) -> None:
        """Train one of TRAINING_ORDER, from the model before it in `source_directory`."""
        settings, jobs = self.settings, self.settings.train_jobs
        inputs = (data_directory, self.layout.lang_directory)
        if source_directory is None:
            run_logged_step(train_mono, *inputs, model_directory, options=MonoOptions(), jobs=jobs)
            return
        if model_type == "tri1":
            alignment_directory = source_directory.with_name(f"{source_directory.name}_ali")
            run_logged_step(align_si, *inputs, source_directory, alignment_directory, options=AlignOptions(), jobs=jobs)
            source_directory = alignment_directory
        step = TRIPHONE_STEPS[model_type]
        run_logged_step(
            step, settings.leaves, settings.gaussians, *inputs, source_directory, model_directory, jobs=jobs
        )

    def build_graph(self, model_directory: Path) -> None:
        lang_directory = self.layout.test_lang_directory
        run_logged_step(make_graph, lang_directory, model_directory, model_directory / "graph", options=GraphOptions())

    def tune_condition(self, dev_condition: Condition, **weight_grids: tuple[float, ...]) -> None:
        """Choose the weights for this channel, transforms and model, on the condition's set."""
        layout = self.layout
        run_logged_step(
            apply_config(tune_weights, self.config_files.get_path("decode.conf")),
            layout.get_graph_directory(dev_condition),
            layout.get_data_directory(dev_condition),
            layout.get_recogniser_directory(dev_condition),
            output_dir=layout.get_weights_directory(dev_condition),
            jobs=self.settings.decode_jobs,
            **weight_grids,
        )

    def list_decode_configs(self, tuned_condition: Condition) -> list[Path]:
        weights_path = self.layout.get_weights_directory(tuned_condition) / WEIGHTS_FILE
        return [self.config_files.get_path("decode.conf"), weights_path]

    def decode_condition(self, condition: Condition, tuned_condition: Condition) -> None:
        """Decode `condition` with the weights of `tuned_condition`."""
        layout = self.layout
        is_adapted = is_speaker_adapted(layout.get_recogniser_directory(condition))
        step: Callable[..., object] = decode_fmllr if is_adapted else decode_data
        run_logged_step(
            apply_config(step, *self.list_decode_configs(tuned_condition)),
            layout.get_graph_directory(condition),
            layout.get_data_directory(condition),
            layout.get_decode_directory(condition),
            jobs=self.settings.decode_jobs,
        )

    def normalise_condition(
        self, condition: Condition, first_pass: Condition, config_name: str, completed_conditions: set[Condition]
    ) -> None:
        """Make the data directory and features of `condition`, and of each condition that it builds on.

        `condition` is `first_pass` followed by voice transforms. The hypotheses of `first_pass` guide every search,
        over the grids in the conf file `config_name`. Conditions in `completed_conditions` are skipped, and new ones
        are added to it; the set is valid for one run of one stage.
        """
        if condition == first_pass or condition in completed_conditions:
            return
        layout, jobs = self.layout, self.settings.train_jobs
        config_path = self.config_files.get_path(config_name)
        has_backoff = condition.transforms[-1] == BACKOFF
        searched = condition.remove_last_transform() if has_backoff else condition
        source = searched.remove_last_transform()
        source_directory = layout.get_data_directory(source)
        search_directory = layout.get_search_directory(searched)
        backoff_directory = None
        if has_backoff:
            warp_only = first_pass.append_transform(searched.transforms[-1])
            self.normalise_condition(searched, first_pass, config_name, completed_conditions)
            self.normalise_condition(warp_only, first_pass, config_name, completed_conditions)
            backoff_directory = layout.get_search_directory(warp_only)
        else:
            self.normalise_condition(source, first_pass, config_name, completed_conditions)
            run_logged_step(
                apply_config(search_voice, config_path),
                condition.transforms[-1].name,
                layout.get_graph_directory(condition),
                source_directory,
                layout.get_decode_directory(first_pass),
                search_directory,
                jobs=jobs,
            )
        data_directory = layout.get_data_directory(condition)
        step = apply_config(normalise_voice, config_path)
        run_logged_step(step, search_directory, source_directory, data_directory, backoff=backoff_directory, jobs=jobs)
        self.compute_features(data_directory)
        completed_conditions.add(condition)
