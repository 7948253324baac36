"""The GMM-HMM acoustic model and its file format."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bwe.asr.acoustic_model import ARCHIVE_KIND, get_unadapted_model_path, load_acoustic_model
from bwe.asr.gmm.mixtures import Gmm, GmmScorer
from bwe.asr.hmm.topology import PhoneSet
from bwe.asr.hmm.transitions import TransitionModel
from bwe.asr.hmm.tree import Tree
from bwe.asr.pipeline import FeatureBatch, FeaturePipeline
from bwe.errors import InputError
from bwe.runtime import serialization
from bwe.runtime.step_functions import StrPath


@dataclass(frozen=True)
class Model:
    """Implements `bwe.asr.acoustic_model.AcousticModel`."""

    phones: PhoneSet
    pipeline: FeaturePipeline
    tree: Tree
    gmm: Gmm
    self_loops: np.ndarray  # (pdfs,): probabilities

    @cached_property
    def transition_model(self) -> TransitionModel:
        return TransitionModel(self.phones, self.tree, self.self_loops)

    def create_scorer(self, features: FeatureBatch) -> GmmScorer:
        return GmmScorer(self.gmm, features.features)

    def format_size(self) -> str:
        return f"{self.transition_model.pdf_count} pdfs, {len(self.gmm.weights)} Gaussians"

    def check_phones(self, phones: PhoneSet) -> None:
        self.transition_model.check_phones(phones)

    def save(self, path: StrPath) -> None:
        header = {"phones": self.phones.to_json(), "pipeline": self.pipeline.to_json()}
        arrays = self.gmm.to_arrays() | self.tree.to_arrays() | self.pipeline.to_arrays()
        arrays["self_loops"] = self.self_loops
        serialization.save_archive(path, ARCHIVE_KIND, header, arrays)

    @classmethod
    def load(cls, path: StrPath) -> Model:
        model = load_acoustic_model(path)
        if not isinstance(model, cls):
            raise InputError(f"{path} holds a {type(model).__name__}, but this step needs a GMM model")
        return model

    @classmethod
    def from_archive(cls, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Model:
        return cls(
            PhoneSet.from_json(header["phones"]),
            FeaturePipeline.from_stored(header["pipeline"], arrays),
            Tree.from_arrays(arrays),
            Gmm.from_arrays(arrays),
            arrays["self_loops"],
        )


def load_unadapted_model(model_directory: StrPath) -> Model:
    """Load the GMM for features without speaker transforms."""
    return Model.load(get_unadapted_model_path(model_directory))
