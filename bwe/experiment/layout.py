"""Where everything is in a recipe's work directory."""

from dataclasses import dataclass
from pathlib import Path

from bwe.audio.channel_names import Channel
from bwe.experiment.condition import EXTENDED_MODEL_SUFFIX, Condition


@dataclass(frozen=True)
class ExperimentLayout:
    work_directory: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "work_directory", Path(self.work_directory))

    @property
    def results_directory(self) -> Path:
        return self.work_directory / "results"

    @property
    def lexicon_path(self) -> Path:
        return self.work_directory / "data/local/lexicon.txt"

    @property
    def arpa_path(self) -> Path:
        return self.work_directory / "data/local/lm.arpa"

    @property
    def dict_directory(self) -> Path:
        return self.work_directory / "data/local/dict"

    @property
    def lang_directory(self) -> Path:
        return self.work_directory / "data/lang"

    @property
    def test_lang_directory(self) -> Path:
        """The lang directory with the grammar."""
        return self.work_directory / "data/lang_test"

    @property
    def log_directory(self) -> Path:
        return self.work_directory / "log"

    @property
    def lock_path(self) -> Path:
        return self.work_directory / ".lock"

    @property
    def journal_path(self) -> Path:
        return self.work_directory / ".journal"

    @property
    def first_channel_path(self) -> Path:
        """Names the channel that was run first. The paths of every other channel end in @CHANNEL."""
        return self.work_directory / ".channel"

    @property
    def failures_path(self) -> Path:
        return self.work_directory / ".failures"

    @property
    def progress_path(self) -> Path:
        return self.work_directory / ".progress"

    @property
    def extenders_directory(self) -> Path:
        return self.work_directory / "exp/extend"

    def get_set_directory(self, set_name: str) -> Path:
        """The data directory of a corpus's set, with its original audio and its references."""
        return self.work_directory / "data" / set_name

    def get_model_directory(self, model: str) -> Path:
        return self.work_directory / "exp" / model

    def get_recogniser_directory(self, condition: Condition) -> Path:
        """The directory of the condition's model, which may be trained for its channel or its extender."""
        if condition.model == condition.wideband_model:
            return self.get_model_directory(condition.model)
        is_extended = condition.model.endswith(EXTENDED_MODEL_SUFFIX)
        name = f"{condition.model}_{condition.name}" if is_extended else condition.model
        return self.get_model_directory(name + self._format_channel_suffix(condition.channel))

    def get_graph_directory(self, condition: Condition) -> Path:
        return self.get_recogniser_directory(condition) / "graph"

    def get_weights_directory(self, condition: Condition) -> Path:
        """The output of `bwe tune-weights` for the condition, which all test sets share."""
        recogniser_directory = self.get_recogniser_directory(condition)
        if not condition.transforms:
            return recogniser_directory
        return recogniser_directory / f"weights_{self._format_condition(condition)}"

    def get_extender_directory(self, method: str, channel: Channel | None = None, is_tuned: bool = False) -> Path:
        """`channel` is None for a model that serves all channels."""
        name = f"{method}_tuned" if is_tuned else method
        return self.extenders_directory / (name + self._format_channel_suffix(channel))

    def get_data_directory(self, condition: Condition) -> Path:
        return self.get_set_directory(self._format_data_name(condition))

    def get_decode_directory(self, condition: Condition) -> Path:
        return self.get_recogniser_directory(condition) / f"decode_{self._format_test(condition)}"

    def get_search_directory(self, condition: Condition) -> Path:
        """The likelihood search for the last of the condition's transforms."""
        return self.get_recogniser_directory(condition) / f"search_{self._format_test(condition)}"

    def get_quality_path(self, condition: Condition) -> Path:
        """The table of `bwe quality`, with a row for each utterance."""
        return self.work_directory / "exp/quality" / f"{self._format_test(condition)}.tsv"

    def get_voice_measures_path(self, condition: Condition) -> Path:
        """The table of `bwe analyze`, with a row for each utterance."""
        return self.work_directory / "exp/voice" / f"{self._format_data_name(condition)}.tsv"

    def _format_data_name(self, condition: Condition) -> str:
        return condition.test_set if condition.is_original else self._format_test(condition)

    def _format_test(self, condition: Condition) -> str:
        return f"{condition.test_set}_{self._format_condition(condition)}"

    def _format_condition(self, condition: Condition) -> str:
        return condition.name + self._format_channel_suffix(condition.channel)

    def _format_channel_suffix(self, channel: Channel | None) -> str:
        """Empty for the work directory's first channel, and for any channel if none is recorded."""
        if channel is None or not self.first_channel_path.exists():
            return ""
        return "" if channel == self.first_channel_path.read_text().strip() else f"@{channel}"
