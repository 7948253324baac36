"""The interface between an acoustic model and graph building, alignment and decoding."""

import pkgutil
from pathlib import Path
from typing import Protocol

from bwe.asr.hmm.transitions import TransitionModel
from bwe.asr.pipeline import FeatureBatch, FeaturePipeline
from bwe.asr.search.scorer import Scorer
from bwe.errors import check_input
from bwe.runtime.artifacts import MODEL_FILE, UNADAPTED_MODEL_FILE, is_speaker_adapted
from bwe.runtime.serialization import load_archive
from bwe.runtime.step_functions import StrPath

ARCHIVE_KIND = "model"
# The "type" in a model file's header -> MODULE:CLASS, which has the classmethod `from_archive(header, arrays)`.
MODEL_CLASSES = {"gmm": "bwe.asr.model:Model"}
# The type of a file whose header has none.
DEFAULT_MODEL_TYPE = "gmm"


class AcousticModel(Protocol):
    """`bwe.asr.model.Model` is the GMM implementation. A model must pickle if it is to run on a cluster."""

    @property
    def transition_model(self) -> TransitionModel: ...

    @property
    def pipeline(self) -> FeaturePipeline: ...

    def create_scorer(self, features: FeatureBatch) -> Scorer:
        """Return a scorer of every row of `features`, the output of `pipeline`. Threads call this concurrently.

        A model that scores all pdfs at once returns a `MatrixScorer`. One that uses context frames takes the
        utterance boundaries from `features.spans`.
        """
        ...


def load_acoustic_model(path: StrPath) -> AcousticModel:
    """Load a model of any type in MODEL_CLASSES."""
    header, arrays = load_archive(path, ARCHIVE_KIND)
    model_type = header.get("type", DEFAULT_MODEL_TYPE)
    check_input(model_type in MODEL_CLASSES, f"{path} holds a model of the unknown type '{model_type}'; upgrade bwe")
    return pkgutil.resolve_name(MODEL_CLASSES[model_type]).from_archive(header, arrays)


def get_unadapted_model_path(model_directory: StrPath) -> Path:
    """The model for features without speaker transforms."""
    return Path(model_directory, UNADAPTED_MODEL_FILE if is_speaker_adapted(model_directory) else MODEL_FILE)
