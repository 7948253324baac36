"""`net` models in the first layout, which predict the envelope for one channel. They can be run, but not trained."""

from collections.abc import Sequence

import numpy as np

from bwe.errors import InputError
from bwe.extend.base import ModelArrays
from bwe.extend.envelope.base import EnvelopeExtender
from bwe.extend.envelope.statistics import compute_input_features, compute_statistics
from bwe.extend.options import NetOptions
from bwe.jobs import Jobs
from bwe.nnet.tdnn import Tdnn, TdnnTopology


class EnvelopeNet(EnvelopeExtender):
    options: NetOptions

    def train_arrays(self, utterances: Sequence[np.ndarray], jobs: Jobs) -> ModelArrays:
        raise InputError("a net model in the first layout cannot be trained again; use methods.train")

    def initialize_from_arrays(self) -> None:
        self._network = Tdnn(self.arrays, TdnnTopology(self.options.dilations))

    def predict_envelope(self, low_bands: np.ndarray) -> np.ndarray:
        context_frames = sum(self.options.dilations)
        features = compute_input_features(low_bands, compute_statistics(low_bands))
        padded = np.pad(features, ((context_frames, context_frames), (0, 0)), "edge")
        return self._network.compute_outputs(padded)[context_frames:-context_frames]

    def _find_method(self) -> str:
        return "net"
