"""How the bandwidth study trains, tunes and applies its extenders."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from bwe.audio.channel_names import Channel
from bwe.data.tables import read_table
from bwe.errors import InputError, check_input
from bwe.experiment.condition import Condition, Transform
from bwe.experiment.config_files import apply_config
from bwe.experiment.extender_selection import ORACLE_NAME, SelectedExtender
from bwe.experiment.extender_steps import tune_extender
from bwe.experiment.grid import WIDEBAND_MODEL
from bwe.experiment.step_runner import run_logged_step
from bwe.experiment.study import Study
from bwe.experiment.study_settings import BandwidthSettings
from bwe.extend import specs
from bwe.extend.options import METHODS, is_trainer_installed
from bwe.extend.oracle_steps import apply_true_envelope
from bwe.extend.steps import extend_audio, train_extender
from bwe.runtime.step_cache import StepResult

# A model for all channels is trained on this one and its `other_channels`, whichever channels the study has.
SHARED_MODEL_CHANNEL: Channel = "decimate"


@dataclass(frozen=True)
class ExtenderRun:
    """One extender on one channel."""

    study: Study[BandwidthSettings]
    extender: SelectedExtender
    channel: Channel

    @property
    def is_tuned(self) -> bool:
        return self.extender.is_tunable and self.study.settings.tune

    @property
    def is_shipped(self) -> bool:
        """Whether it uses the package's network, in place of one that the study trains."""
        method = self.extender.method
        is_network = self.extender.is_builtin and METHODS[method].is_network
        return is_network and (self.study.settings.shipped or not is_trainer_installed(method))

    @property
    def trained_directory(self) -> Path | None:
        """None if the study trains no model for the extender."""
        method = self.extender.trained_method
        if method is None or self.is_shipped:
            return None
        model_name = Transform(method, tuple(self.extender.training_options.items())).spec
        return self.study.layout.get_extender_directory(
            model_name, None if METHODS[method].serves_all_channels else self.channel
        )

    @property
    def tuned_directory(self) -> Path:
        return self.study.layout.get_extender_directory(self.extender.method, self.channel, is_tuned=True)

    @property
    def wideband_dev_condition(self) -> Condition:
        return Condition(self.study.settings.dev_set, None, (), WIDEBAND_MODEL)

    def validate_options(self) -> None:
        transform = self.extender.transform
        check_input(
            not (self.is_shipped and self.extender.training_options),
            f"--methods {transform.spec} needs training; install the extra `train`, and specify --shipped false",
        )
        if transform.options:
            options = self._configure_training(self.extender.method).keywords["options"]
            try:
                replace(options, **dict(transform.options))
            except InputError as error:
                raise InputError(f"--methods {transform.spec}: {error}") from None

    def covers_dev_set(self) -> bool:
        """False for a dir: extender that holds no development utterance, other than ids that a test set has too."""
        if not self.extender.is_precomputed:
            return True
        settings = self.study.settings
        paths = specs.list_directory_files(specs.split_spec(self.extender.method)[1])
        utterances = {path.stem for path in paths} | {unquote(path.stem) for path in paths}
        for test_set in settings.test_set:
            utterances -= self._read_utterances(test_set)
        return bool(utterances & self._read_utterances(settings.dev_set))

    def train_model(self, method: str, model_directory: Path) -> None:
        step = self._configure_training(method)
        if METHODS[method].needs_recogniser:
            layout = self.study.layout
            step = partial(step, recogniser=layout.get_model_directory(WIDEBAND_MODEL), lang=layout.lang_directory)
        run_logged_step(
            step,
            model_directory,
            *self._list_training_directories(),
            method=method,
            channel=SHARED_MODEL_CHANNEL if METHODS[method].serves_all_channels else self.channel,
            options=replace(step.keywords["options"], **self.extender.training_options),
            jobs=self.study.settings.train_jobs,
        )

    def tune_model(self) -> None:
        study, dev_condition = self.study, self.wideband_dev_condition
        run_logged_step(
            apply_config(tune_extender, *study.list_decode_configs(dev_condition)),
            self.trained_directory,
            self.tuned_directory,
            study.layout.get_graph_directory(dev_condition),
            study.layout.get_data_directory(dev_condition),
            *self._list_training_directories(),
            method=self.extender.method,
            jobs=study.settings.train_jobs,
        )

    def extend_speech(self, condition: Condition) -> None:
        """Make the data directory and features of a condition whose one transform is this extender."""
        study, extender = self.study, self.extender
        narrowband_directory = study.layout.get_data_directory(condition.remove_last_transform())
        data_directory = study.layout.get_data_directory(condition)
        jobs = study.settings.train_jobs
        if extender.method == ORACLE_NAME:
            original_directory = study.layout.get_set_directory(condition.test_set)
            directories = (narrowband_directory, original_directory, data_directory)
            run_logged_step(apply_true_envelope, *directories, channel=self.channel, jobs=jobs)
        else:
            run_logged_step(
                extend_audio,
                narrowband_directory,
                data_directory,
                method=extender.method,
                model=self.tuned_directory if self.is_tuned else self.trained_directory,
                channel=self.channel if extender.is_builtin else None,
                overrides=study.config_files.read_synthesis_options(extender.method) | extender.synthesis_options,
                jobs=jobs,
            )
        study.compute_features(data_directory)

    def _configure_training(self, method: str) -> partial[StepResult]:
        config_path = self.study.config_files.get_path(f"{method}.conf")
        config_paths = [config_path] if config_path.is_file() else []
        return apply_config(train_extender, *config_paths, options_class=METHODS[method].options_class)

    def _list_training_directories(self) -> list[Path]:
        return [self.study.layout.get_set_directory(set_name) for set_name in self.study.settings.extender_sets]

    def _read_utterances(self, set_name: str) -> set[str]:
        """Empty before stage 1."""
        path = self.study.layout.get_set_directory(set_name) / "utt2spk"
        return set(read_table(path)) if path.exists() else set()
