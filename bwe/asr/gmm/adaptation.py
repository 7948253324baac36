"""fMLLR speaker adaptation of a trained model, supervised by transcripts or by decoded hypotheses."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from bwe.asr.decode import Recogniser
from bwe.asr.gmm.transforms import estimate_fmllr, estimate_speaker_transform
from bwe.asr.model import Model
from bwe.asr.options import AlignOptions, FmllrOptions, SearchOptions
from bwe.asr.pipeline import SpeakerTransforms
from bwe.asr.training_set import TrainingSet
from bwe.data.datadir import DataDir
from bwe.jobs import Jobs
from bwe.runtime import serialization
from bwe.runtime.artifacts import TRANSFORM_FILE
from bwe.runtime.step_functions import StrPath

TRAINING_PRIOR_FRAMES = 100.0
# A transform changes the most likely Gaussian of some frames, so a second iteration still raises the likelihood.
FMLLR_ITERATIONS = 2


def refine_speaker_transforms(
    training_set: TrainingSet,
    model: Model,
    transforms: SpeakerTransforms,
    silence_weight: float,
    prior_frames: float = TRAINING_PRIOR_FRAMES,
) -> SpeakerTransforms:
    """Re-estimate `transforms` with the alignments of `training_set`, and recompute its features with the result."""
    for _ in range(FMLLR_ITERATIONS):
        transforms = estimate_fmllr(training_set, model, transforms, silence_weight, prior_frames)
        training_set.compute_features(model.pipeline, transforms)
    return transforms


def adapt_observations(model: Model, observations: np.ndarray, pdfs: np.ndarray) -> np.ndarray:
    """Return one speaker's `observations` after fMLLR. `pdfs` is their alignment, in which UNALIGNED is ignored."""
    for _ in range(FMLLR_ITERATIONS):
        transform = estimate_speaker_transform(model, observations, pdfs, TRAINING_PRIOR_FRAMES).astype(np.float32)
        observations = observations @ transform[:, :-1].T + transform[:, -1]
    return observations


def adapt_unsupervised(
    recogniser: Recogniser,
    unadapted_model: Model,
    data: DataDir,
    options: FmllrOptions,
    scratch_directory: StrPath,
    jobs: Jobs,
) -> SpeakerTransforms:
    """Alternate decoding and fMLLR estimation from the hypotheses. The reference text is never read.

    Every worker must have access to `scratch_directory`.
    """
    adapted_model = recogniser.model
    if not isinstance(adapted_model, Model):
        raise TypeError(f"fMLLR needs a GMM model, but recogniser.model is a {type(adapted_model).__name__}")
    search_options = SearchOptions(options.first_beam, options.first_max_active)
    transforms: SpeakerTransforms = {}
    for pass_index in range(options.adapt_passes):
        model = unadapted_model if pass_index == 0 else adapted_model
        pass_recogniser = replace(recogniser, model=model, options=search_options)
        (hypotheses,) = pass_recogniser.decode(data, [options.search_weights], jobs, transforms)
        word_ids = {utterance: result.word_ids for utterance, result in hypotheses.items()}
        with tempfile.TemporaryDirectory(dir=scratch_directory) as shard_directory:
            training_set = TrainingSet(data, recogniser.graph.lang, word_ids, Path(shard_directory), jobs)
            training_set.compute_features(model.pipeline, transforms)
            training_set.realign_utterances(model, AlignOptions())
            transforms = refine_speaker_transforms(
                training_set, adapted_model, transforms, options.silence_weight, options.fmllr_prior
            )
    return transforms


def save_transforms(directory: StrPath, transforms: SpeakerTransforms) -> None:
    header = {"speakers": list(transforms)}
    arrays = {"matrices": list(transforms.values())}
    serialization.save_archive(Path(directory, TRANSFORM_FILE), "transforms", header, arrays)


def load_transforms(directory: StrPath) -> SpeakerTransforms:
    """Return the transforms in an alignment or decode directory, or an empty mapping if it has none."""
    path = Path(directory, TRANSFORM_FILE)
    if not path.exists():
        return {}
    header, arrays = serialization.load_archive(path, "transforms")
    return dict(zip(header["speakers"], arrays["matrices"]))
