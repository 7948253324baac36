"""The settings behind the results, as the work directory's journal and step manifests record them."""

import json
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.extend.options import METHODS
from bwe.runtime.artifacts import MODEL_FILE
from bwe.runtime.manifest import read_step_settings

# Option in the journal -> the start of a sentence about its sets
SET_ROLES = {
    "--train-set": "The acoustic models were trained on",
    "--adult-train": "The adults' model was trained on",
    "--child-train": "The children's model was trained on",
    "--extender-sets": "The extenders were trained on",
    "--dev-set": "The development set is",
    "--adult-dev": "The adults' model was tuned on",
    "--child-dev": "The children's model was tuned on",
}
# The tables that give a set's size.
SIZE_TABLES = ("utt2spk", "text", "spk2age", "utt2dur", "utt2num_frames", "feats.scp")


def read_set_options(layout: ExperimentLayout) -> dict[str, list[str]]:
    """Return option -> set names, for the options of SET_ROLES that the last run recorded."""
    lines = layout.journal_path.read_text(errors="replace").splitlines() if layout.journal_path.exists() else []
    headers = [line for line in lines if line.startswith("{") and line.endswith("}")]
    settings = json.loads(headers[-1])["settings"] if headers else {}
    return {option: settings[option].split(",") for option in SET_ROLES if settings.get(option)}


def list_setup_inputs(layout: ExperimentLayout, conditions: Sequence[Condition]) -> list[Path | str]:
    """Return the step cache's inputs for the set-up paragraph, apart from the rows and their settings."""
    set_options = read_set_options(layout)
    set_names = chain(*set_options.values(), (condition.test_set for condition in conditions))
    paths = [layout.get_set_directory(name) / table for name in dict.fromkeys(set_names) for table in SIZE_TABLES]
    paths += dict.fromkeys(
        layout.get_model_directory(condition.wideband_model) / MODEL_FILE for condition in conditions
    )
    return [repr(set_options), layout.arpa_path, *paths]


def read_row_settings(layout: ExperimentLayout, conditions: Iterable[Condition]) -> dict[Condition, dict[str, str]]:
    """Return `DIRECTORY: STEP` -> settings, for the steps that made each condition's audio, model and hypotheses."""

    @cache
    def read_directory(directory: Path) -> dict[str, str]:
        name = directory.relative_to(layout.work_directory)
        return {f"{name}: {step_name}": text for step_name, text in read_step_settings(directory).items()}

    return {
        condition: {
            name: text
            for directory in _list_step_directories(layout, condition)
            for name, text in read_directory(directory).items()
        }
        for condition in conditions
    }


def list_extender_directories(layout: ExperimentLayout, condition: Condition) -> list[Path]:
    """Return the directories that may hold the trained and the tuned model of the condition's extender."""
    method = condition.transforms[0].name if condition.transforms else ""
    trained_method = METHODS[method].model if method in METHODS else None
    if trained_method is None:
        return []
    trained_directory = layout.get_extender_directory(trained_method, condition.channel)
    if not trained_directory.exists():
        trained_directory = layout.get_extender_directory(trained_method)
    return [trained_directory, layout.get_extender_directory(method, condition.channel, is_tuned=True)]


def _list_step_directories(layout: ExperimentLayout, condition: Condition) -> list[Path]:
    return [
        *list_extender_directories(layout, condition),
        layout.get_data_directory(condition),
        layout.get_recogniser_directory(condition),
        layout.get_weights_directory(condition),
        layout.get_decode_directory(condition),
    ]
