"""What the network extenders share: their model, its training, and the bands that it synthesises."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar, Self

import numpy as np

from bwe.extend.base import ModelArrays, TrainableExtender
from bwe.extend.neural.analysis import FrameAnalysis
from bwe.extend.neural.corpus import TrainingCorpus
from bwe.extend.options import NetworkOptions
from bwe.jobs import Jobs
from bwe.nnet.checkpoint import Checkpoint
from bwe.nnet.tdnn import Tdnn, TdnnTopology

# A stored array that numbers the layout of the network's inputs and outputs. The first layout has no such array.
LAYOUT_KEY = "layout"
LAYOUT_VERSION = 2


class NetworkExtender(TrainableExtender):
    options: NetworkOptions
    # Whether it also estimates the band below 300 Hz, for the telephone channels.
    restores_low_band: ClassVar[bool] = False
    # If set, the input's spectrum decides where its band ends, and `channel` is ignored.
    detects_channel = False

    @property
    @abstractmethod
    def topology(self) -> TdnnTopology: ...

    @staticmethod
    @abstractmethod
    def analyse_received(narrowband: np.ndarray, hop_samples: int) -> FrameAnalysis:
        """Return the analysis that extension makes of a training utterance, but with the hop `hop_samples`."""

    def estimate_high_band(self, narrowband: np.ndarray, upsampled: np.ndarray) -> np.ndarray:
        """Not used by extension: the carriers are already limited to their bands, so nothing is merged."""
        return self.compute_wideband(narrowband)

    def initialize_from_arrays(self) -> None:
        self.network = Tdnn(self.arrays, self.topology)

    def train_arrays(self, utterances: Sequence[np.ndarray], jobs: Jobs) -> ModelArrays:
        return self.train_on_corpus(TrainingCorpus.from_samples(utterances), jobs).arrays

    def train_on_corpus(self, corpus: TrainingCorpus, jobs: Jobs, checkpoint: Checkpoint | None = None) -> Self:
        """Train for `decimate` and for the telephone channels among `self.channel` and `options.other_channels`."""
        from bwe.extend.neural.examples import ExampleFactory
        from bwe.extend.neural.recogniser import FrozenRecogniser
        from bwe.extend.neural.training import ExtenderTrainer

        recogniser = FrozenRecogniser.read_directories(corpus.recogniser) if corpus.recogniser else None
        factory = ExampleFactory(self.analyse_received, self.channel, self.options, recogniser)
        examples = factory.create_examples(corpus.utterances, jobs)
        trainer = ExtenderTrainer(examples, self.options, self.restores_low_band, recogniser)
        return self.with_weights(trainer.train_weights(self.topology, checkpoint))

    def with_weights(self, weights: ModelArrays) -> Self:
        """Set the trained model, rounded to float16, and return self."""
        arrays = {name: values.astype(np.float16) for name, values in weights.items()}
        return self.with_arrays(arrays | {LAYOUT_KEY: np.array(LAYOUT_VERSION)})
