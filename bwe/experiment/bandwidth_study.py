"""The bandwidth study (Sreeram and Sinha): telephone speech, extended and decoded with wideband models."""

from dataclasses import replace

from bwe.audio.amr import load_amr_library
from bwe.data.language_steps import copy_lm
from bwe.errors import check_input
from bwe.experiment import grid_tasks
from bwe.experiment.condition import Condition
from bwe.experiment.extender_runs import ExtenderRun
from bwe.experiment.extender_selection import INTERPOLATION, ORACLE_NAME, select_extenders
from bwe.experiment.grid import PRETRAINED_MODEL, SPEAKER_WARP, list_grid_conditions
from bwe.experiment.grid_tasks import GridTasks
from bwe.experiment.step_runner import run_logged_step
from bwe.experiment.study import StageAction, Study
from bwe.experiment.study_settings import BandwidthSettings
from bwe.experiment.task_runner import run_stage_tasks
from bwe.experiment.tasks import Task
from bwe.runtime.step_functions import StrPath


class BandwidthStudy(Study[BandwidthSettings]):
    """Stages 3 to 11 each run their part of the task graph in grid_tasks.py."""

    name = "bandwidth"
    results_stage = 12

    def __init__(self, work_directory: StrPath, settings: BandwidthSettings) -> None:
        """Raises InputError for an unusable channel, extender or set name, and writes nothing."""
        super().__init__(work_directory, settings)
        if any(channel.startswith("amr") for channel in settings.channel):
            load_amr_library()
        extenders = [INTERPOLATION, *select_extenders(settings.methods, settings.extender)]
        self.extenders = {extender.transform: extender for extender in extenders}
        for extender in extenders:
            ExtenderRun(self, extender, settings.channel[0]).validate_options()
            check_input(
                not extender.is_precomputed or len(settings.channel) == 1,
                f"--extender {extender.transform.name}: dir: holds the audio of one channel; specify one --channel",
            )
        self._conditions = list_grid_conditions(settings, extenders)
        self._require_distinct_data_directories()

    def list_stages(self) -> dict[int, StageAction]:
        stages = {
            2: self.prepare_language,
            grid_tasks.CHANNEL_STAGE: self.simulate_channels,
            grid_tasks.FEATURE_STAGE: self.extract_features,
            grid_tasks.RECOGNISER_STAGE: self.train_recognisers,
            grid_tasks.BASELINE_STAGE: self.decode_baselines,
            grid_tasks.EXTENDER_TRAINING_STAGE: self.train_extenders,
            grid_tasks.EXTENDER_TUNING_STAGE: self.tune_extenders,
            grid_tasks.EXTENSION_STAGE: self.decode_extended_speech,
            grid_tasks.ADAPTATION_STAGE: self.train_and_decode_adapted_model,
            grid_tasks.QUALITY_STAGE: self.measure_quality,
        }
        if not self.settings.tune:
            del stages[grid_tasks.EXTENDER_TUNING_STAGE]
        if not self.settings.adapt:
            del stages[grid_tasks.ADAPTATION_STAGE]
        return stages

    # Rows

    def list_conditions(self) -> list[Condition]:
        return list(self._conditions)

    def create_row_tasks(self) -> dict[Condition, Task]:
        """The rows of the WER table, then those of the quality table, whose model is empty."""
        tasks = GridTasks(self, self.extenders)
        row_tasks = {condition: tasks.create_decode_task(condition) for condition in self._conditions}
        for condition in self._conditions:
            is_extended = condition.transforms and SPEAKER_WARP not in condition.transforms
            if is_extended and condition.test_set not in self.settings.narrowband_sets:
                speech_condition = replace(condition, model="")
                row_tasks[speech_condition] = tasks.create_quality_task(speech_condition)
        return row_tasks

    def annotate_conditions(self) -> dict[Condition, str]:
        """What a reader must know to interpret a row, for the rows that need it."""
        tasks = GridTasks(self, self.extenders)
        annotations = {}
        for condition in self._conditions:
            labels = []
            if condition.test_set in self.settings.narrowband_sets:
                labels.append("recorded narrowband")
            if condition.transforms and condition.transforms[0].name == ORACLE_NAME:
                labels.append("bound")
            if condition.channel and condition.transforms and tasks.get_extender_run(condition).is_shipped:
                labels.append("shipped network")
            if condition.model != PRETRAINED_MODEL and tasks.get_tuned_condition(condition) != condition:
                labels.append("weights of wb")
            if labels:
                annotations[condition] = ", ".join(labels)
        return annotations

    def format_plan(self) -> list[str]:
        settings = self.settings
        axes = {
            "test sets": settings.test_set,
            "channels": settings.channel,
            "methods": [transform.spec for transform in self.extenders],
            "models": dict.fromkeys(condition.model for condition in self._conditions),
        }
        return [*super().format_plan(), *(f"  {name}: {' '.join(values)}" for name, values in axes.items())]

    # Stages

    def prepare_language(self) -> None:
        if self.settings.lm:
            run_logged_step(copy_lm, self.settings.lm, self.layout.arpa_path)
        else:
            self.train_language_model(self.settings.extender_sets)
        self.prepare_lang_directories()

    def simulate_channels(self) -> None:
        self._run_tasks(grid_tasks.CHANNEL_STAGE)

    def extract_features(self) -> None:
        self._run_tasks(grid_tasks.FEATURE_STAGE)

    def train_recognisers(self) -> None:
        self._run_tasks(grid_tasks.RECOGNISER_STAGE)

    def decode_baselines(self) -> None:
        self._run_tasks(grid_tasks.BASELINE_STAGE)

    def train_extenders(self) -> None:
        self._run_tasks(grid_tasks.EXTENDER_TRAINING_STAGE)

    def tune_extenders(self) -> None:
        self._run_tasks(grid_tasks.EXTENDER_TUNING_STAGE)

    def decode_extended_speech(self) -> None:
        self._run_tasks(grid_tasks.EXTENSION_STAGE)

    def train_and_decode_adapted_model(self) -> None:
        self._run_tasks(grid_tasks.ADAPTATION_STAGE)

    def measure_quality(self) -> None:
        """The quality measures of each extender, and the WERs of the pretrained model if there is one."""
        self._run_tasks(grid_tasks.QUALITY_STAGE)

    def _run_tasks(self, stage: int) -> None:
        run_stage_tasks(self.layout, list(self.create_row_tasks().values()), stage)

    def _require_distinct_data_directories(self) -> None:
        """A set named test_net would share a directory with the set `test` after `net`."""
        settings = self.settings
        set_names = {settings.train_set, settings.dev_set, *settings.test_set, *settings.extender_sets}
        condition_names = {condition.name for condition in self._conditions}
        owners: dict[str, str] = {}
        for set_name in sorted(set_names):
            for name in (set_name, *(f"{set_name}_{condition_name}" for condition_name in condition_names)):
                owner = owners.setdefault(name.casefold(), set_name)
                check_input(owner == set_name, f"the sets {owner} and {set_name} would share data/{name}; rename one")
