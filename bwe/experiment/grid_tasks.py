"""The task graph of the bandwidth study: what each row needs, and in which stage it is made."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from bwe.asr.steps.decoding import decode_hf
from bwe.audio.steps import simulate_channel
from bwe.data.steps import copy_data_dir
from bwe.evaluate.steps import save_quality_measures
from bwe.experiment.condition import EXTENDED_MODEL_SUFFIX, Condition, Transform
from bwe.experiment.extender_runs import ExtenderRun
from bwe.experiment.extender_selection import INTERPOLATION, SelectedExtender
from bwe.experiment.grid import PRETRAINED_MODEL, SPEAKER_WARP, WIDEBAND_MODEL
from bwe.experiment.step_runner import run_logged_step
from bwe.experiment.study import Study
from bwe.experiment.study_settings import ADAPTED_MODELS, PRETRAINED_PREFIX, TRAINING_ORDER, BandwidthSettings
from bwe.experiment.tasks import Task, TaskCost
from bwe.extend.options import METHODS
from bwe.runtime.artifacts import EXTENDER_FILE, GRAPH_FILE, HYPOTHESES_FILE, MODEL_FILE, WEIGHTS_FILE

CHANNEL_STAGE = 3
FEATURE_STAGE = 4
RECOGNISER_STAGE = 5
BASELINE_STAGE = 6
EXTENDER_TRAINING_STAGE = 7
EXTENDER_TUNING_STAGE = 8
EXTENSION_STAGE = 9
ADAPTATION_STAGE = 10
QUALITY_STAGE = 11

# Decoding with fMLLR takes this many times as long as one pass.
ADAPTATION_COST_FACTOR = 2.4


class GridTasks:
    """Creates tasks with their dependencies. Tasks with equal titles are the same work."""

    def __init__(self, study: Study[BandwidthSettings], extenders: Mapping[Transform, SelectedExtender]) -> None:
        self._study = study
        self._layout = study.layout
        self._settings = study.settings
        self._extenders = extenders
        self._get_speech_task = cache(self._create_speech_task)
        self._get_model_task = cache(self._create_model_task)
        self._get_weights_task = cache(self._create_weights_task)

    def create_decode_task(self, condition: Condition) -> Task:
        layout = self._layout
        decode_directory = layout.get_decode_directory(condition)
        title = f"decode {format_condition(condition)}"
        output_path = decode_directory / HYPOTHESES_FILE
        speech_task = self._get_speech_task(replace(condition, model=""))
        if condition.model == PRETRAINED_MODEL:
            model = self._settings.asr.removeprefix(PRETRAINED_PREFIX)
            action = partial(run_logged_step, decode_hf, model, layout.get_data_directory(condition), decode_directory)
            cost = TaskCost("decode hf", 600, (condition.test_set,))
            return Task(title, action, output_path, cost, (speech_task,), QUALITY_STAGE, ("--asr",))
        tuned_condition = replace(self.get_tuned_condition(condition), test_set=self._settings.dev_set)
        return Task(
            title,
            partial(self._study.decode_condition, condition, tuned_condition),
            output_path,
            _estimate_decoding_cost("decode", condition),
            (self._get_weights_task(tuned_condition), speech_task),
            BASELINE_STAGE,
        )

    def create_quality_task(self, condition: Condition) -> Task:
        """`condition` is an extender on a test set with a wideband original. Its model is empty."""
        layout, settings = self._layout, self._settings
        is_first_set = condition.test_set == settings.test_set[0]
        reference_set = settings.quality_set if settings.quality_set and is_first_set else condition.test_set
        quality_path = layout.get_quality_path(condition)
        action = partial(
            run_logged_step,
            save_quality_measures,
            layout.get_set_directory(reference_set),
            layout.get_data_directory(condition),
            quality_path,
            pesq_files=settings.pesq_files,
            audio_channel=None,
            jobs=settings.train_jobs,
        )
        title = f"measure {format_condition(condition)}"
        cost = TaskCost("quality", 20, (reference_set,))
        dependencies = (self._get_speech_task(condition),)
        return Task(title, action, quality_path, cost, dependencies, QUALITY_STAGE, ("--quality-set",))

    def get_tuned_condition(self, condition: Condition) -> Condition:
        """The condition whose weights it uses: itself, unless its extender cannot produce the development set."""
        if condition.channel and condition.transforms and not self.get_extender_run(condition).covers_dev_set():
            return condition.get_original()
        return condition

    def get_extender_run(self, condition: Condition) -> ExtenderRun:
        assert condition.channel
        return ExtenderRun(self._study, self._extenders[condition.transforms[0]], condition.channel)

    # Speech

    def _create_speech_task(self, condition: Condition) -> Task:
        """The data directory with features. The model of `condition` is empty."""
        data_directory = self._layout.get_data_directory(condition)
        output_path = data_directory / "cmvn.scp"
        label = format_condition(condition)
        set_names = (condition.test_set,)
        if SPEAKER_WARP in condition.transforms:
            warped = replace(condition, model=WIDEBAND_MODEL)
            first_pass = warped.remove_last_transform()
            return Task(
                f"warp {label}",
                lambda: self._study.normalise_condition(warped, first_pass, "children.conf", set()),
                output_path,
                TaskCost("warp", 15, set_names),
                (self.create_decode_task(first_pass),),
                ADAPTATION_STAGE,
                ("children.conf",),
            )
        if condition.transforms:
            return self._create_extension_task(condition, output_path)
        action = partial(self._study.compute_features, data_directory)
        dependencies = (self._create_channel_task(condition),) if condition.channel else ()
        cost = TaskCost("features", 1.5, set_names)
        return Task(f"compute features of {label}", action, output_path, cost, dependencies, FEATURE_STAGE)

    def _create_channel_task(self, condition: Condition) -> Task:
        """A set that was recorded over the telephone is copied."""
        assert condition.channel
        data_directory = self._layout.get_data_directory(condition)
        directories = (self._layout.get_set_directory(condition.test_set), data_directory)
        if condition.test_set in self._settings.narrowband_sets:
            action = partial(run_logged_step, copy_data_dir, *directories)
        else:
            jobs = self._settings.train_jobs
            action = partial(run_logged_step, simulate_channel, *directories, channel=condition.channel, jobs=jobs)
        cost = TaskCost(
            f"channel {condition.channel}", 20 if condition.channel.startswith("amr") else 3, (condition.test_set,)
        )
        title = f"prepare {format_condition(condition)}"
        return Task(title, action, data_directory / "wav.scp", cost, first_stage=CHANNEL_STAGE)

    def _create_extension_task(self, condition: Condition, output_path: Path) -> Task:
        run = self.get_extender_run(condition)
        extender = run.extender
        dependencies = [self._get_speech_task(condition.remove_last_transform())]
        if training_task := self._create_extender_training_task(run):
            dependencies.append(
                self._create_extender_tuning_task(run, training_task) if run.is_tuned else training_task
            )
        name = extender.transform.name
        setting_names = [f"--extender {name}", f"{name}.conf"]
        if extender.is_tunable:
            setting_names.append("--tune")
        return Task(
            f"extend {format_condition(condition)}",
            partial(run.extend_speech, condition),
            output_path,
            TaskCost(f"extend {name}", 20 if extender.trained_method else 6, (condition.test_set,)),
            tuple(dependencies),
            BASELINE_STAGE if extender == INTERPOLATION else EXTENSION_STAGE,
            tuple(setting_names),
        )

    def _create_extender_training_task(self, run: ExtenderRun) -> Task | None:
        method, model_directory = run.extender.trained_method, run.trained_directory
        if method is None or model_directory is None:
            return None
        dependencies = []
        if METHODS[method].needs_recogniser:
            dependencies.append(self._get_model_task(self._get_training_condition(run.wideband_dev_condition)))
        return Task(
            f"train extender {model_directory.name}",
            partial(run.train_model, method, model_directory),
            model_directory / EXTENDER_FILE,
            TaskCost(f"train {method}", 150 if METHODS[method].is_network else 30, self._settings.extender_sets),
            tuple(dependencies),
            EXTENDER_TRAINING_STAGE,
            (f"{method}.conf",),
        )

    def _create_extender_tuning_task(self, run: ExtenderRun, training_task: Task) -> Task:
        return Task(
            f"tune extender {run.tuned_directory.name}",
            run.tune_model,
            run.tuned_directory / EXTENDER_FILE,
            TaskCost(f"tune {run.extender.method}", 300, (self._settings.dev_set,)),
            (training_task, self._get_weights_task(run.wideband_dev_condition)),
            EXTENDER_TUNING_STAGE,
        )

    # Recognisers

    def _create_weights_task(self, dev_condition: Condition) -> Task:
        model_task = self._get_model_task(self._get_training_condition(dev_condition))
        model_directory = model_task.output_path.parent
        graph_task = Task(
            f"build graph of {model_directory.name}",
            partial(self._study.build_graph, model_directory),
            self._layout.get_graph_directory(dev_condition) / GRAPH_FILE,
            TaskCost("graph", 1.5, (self._settings.train_set,)),
            (model_task,),
        )
        return Task(
            f"tune weights on {format_condition(dev_condition)}",
            partial(self._study.tune_condition, dev_condition),
            self._layout.get_weights_directory(dev_condition) / WEIGHTS_FILE,
            _estimate_decoding_cost("tune", dev_condition),
            (graph_task, self._get_speech_task(replace(dev_condition, model=""))),
        )

    def _get_training_condition(self, condition: Condition) -> Condition:
        """The speech on which the model of `condition` is trained, with that model."""
        if condition.model == condition.wideband_model:
            condition = condition.get_original()
        return replace(condition, test_set=self._settings.train_set)

    def _create_model_task(self, condition: Condition) -> Task:
        """`condition` is a result of `_get_training_condition`."""
        layout = self._layout
        model_type = condition.wideband_model
        model_directory = layout.get_recogniser_directory(condition)
        dependencies = [self._get_speech_task(replace(condition, model=""))]
        source_directory = None
        if position := TRAINING_ORDER.index(model_type):
            source = replace(condition, model=condition.model.replace(model_type, TRAINING_ORDER[position - 1]))
            dependencies.append(self._get_model_task(source))
            source_directory = layout.get_recogniser_directory(source)
        stage = EXTENSION_STAGE if condition.model.endswith(EXTENDED_MODEL_SUFFIX) else RECOGNISER_STAGE
        data_directory = layout.get_data_directory(condition)
        return Task(
            f"train {model_directory.name}",
            partial(self._study.train_model, model_type, data_directory, model_directory, source_directory),
            model_directory / MODEL_FILE,
            TaskCost(f"train {model_type}", 7, (condition.test_set,)),
            tuple(dependencies),
            ADAPTATION_STAGE if model_type in ADAPTED_MODELS else stage,
        )


def format_condition(condition: Condition) -> str:
    """As in: test_child net@gsm tri1."""
    name = f"{condition.name}@{condition.channel}" if condition.channel else condition.name
    return f"{condition.test_set} {name} {condition.model}".strip()


def _estimate_decoding_cost(verb: str, condition: Condition) -> TaskCost:
    model_type = condition.wideband_model
    seconds = 17 * (ADAPTATION_COST_FACTOR if model_type == TRAINING_ORDER[-1] else 1)
    return TaskCost(f"{verb} {model_type}", seconds, (condition.test_set,))
