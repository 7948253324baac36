"""Kaldi's triphone systems, each trained from the alignments of an earlier model."""

from dataclasses import dataclass, replace
from pathlib import Path

from bwe.asr.gmm.adaptation import TRAINING_PRIOR_FRAMES, load_transforms
from bwe.asr.gmm.options import LdaOptions, SatOptions, SpliceOptions, TrainOptions
from bwe.asr.gmm.training import (
    TransformUpdate,
    create_proportional_schedule,
    reestimate_model,
    run_training_iterations,
    tie_states,
)
from bwe.asr.gmm.transforms import apply_mllt, estimate_fmllr, estimate_lda
from bwe.asr.model import Model
from bwe.asr.pipeline import FeaturePipeline, SpeakerTransforms
from bwe.asr.search.alignment import load_alignments
from bwe.asr.training_set import TrainingSet
from bwe.errors import check_input
from bwe.runtime.artifacts import MODEL_FILE

UNADAPTED_MODEL_ITERATIONS = 2


@dataclass(frozen=True)
class TriphoneConfig:
    """The initial alignments and the target size of a triphone system."""

    alignment_directory: Path
    leaf_count: int
    gaussian_count: int

    def __post_init__(self) -> None:
        check_input(
            self.gaussian_count >= self.leaf_count,
            f"TOT-GAUSS ({self.gaussian_count}) is below NUM-LEAVES ({self.leaf_count}); each leaf needs a Gaussian",
        )


def train_deltas(
    training_set: TrainingSet, config: TriphoneConfig, pipeline: FeaturePipeline, options: TrainOptions
) -> Model:
    load_aligned_features(training_set, config.alignment_directory, pipeline)
    return _train_triphones(training_set, config, pipeline, options)


def train_lda_mllt(
    training_set: TrainingSet,
    config: TriphoneConfig,
    pipeline: FeaturePipeline,
    splice: SpliceOptions,
    options: LdaOptions,
) -> Model:
    pipeline = replace(pipeline, splice=list(range(-splice.left_context, splice.right_context + 1)))
    alignment_model = load_aligned_features(training_set, config.alignment_directory, pipeline)
    pipeline = replace(pipeline, projection=estimate_lda(training_set, alignment_model, options.dim))
    training_set.compute_features(pipeline)

    def update_mllt(iteration: int, model: Model) -> Model:
        return apply_mllt(training_set, model) if iteration in options.mllt_iters else model

    return _train_triphones(training_set, config, pipeline, options, update_mllt)


def train_sat(
    training_set: TrainingSet, config: TriphoneConfig, options: SatOptions
) -> tuple[Model, Model, SpeakerTransforms]:
    """Return the speaker-adapted model, the model for unadapted features, and the training speakers' transforms."""
    transforms = dict(load_transforms(config.alignment_directory))

    def reestimate_transforms(model: Model) -> None:
        transforms.update(
            estimate_fmllr(training_set, model, transforms, options.silence_weight, TRAINING_PRIOR_FRAMES)
        )
        training_set.compute_features(model.pipeline, transforms)

    def update_fmllr(iteration: int, model: Model) -> Model:
        if iteration in options.fmllr_iters:
            reestimate_transforms(model)
        return model

    alignment_model = load_aligned_features(training_set, config.alignment_directory, transforms=transforms)
    reestimate_transforms(alignment_model)
    model = _train_triphones(training_set, config, alignment_model.pipeline, options, update_fmllr)
    training_set.compute_features(model.pipeline)
    unadapted_model = model
    for _ in range(UNADAPTED_MODEL_ITERATIONS):
        unadapted_model, _ = reestimate_model(training_set, unadapted_model, options, "without transforms")
    return model, unadapted_model, transforms


def load_aligned_features(
    training_set: TrainingSet,
    alignment_directory: Path,
    pipeline: FeaturePipeline | None = None,
    transforms: SpeakerTransforms | None = None,
) -> Model:
    """Compute the features of `training_set`, load its alignments, and return the model that produced those.

    Each shard then has the pdf of every frame, as from Kaldi's ali-to-pdf. `pipeline` defaults to that model's.
    """
    alignment_model = Model.load(alignment_directory / MODEL_FILE)
    alignment_model.check_phones(training_set.lang.phones)
    if pipeline is None:
        pipeline = alignment_model.pipeline
        pipeline.check_features(training_set.data)
    training_set.compute_features(pipeline, transforms)
    training_set.set_alignments(load_alignments(alignment_directory), alignment_directory)
    training_set.assign_pdfs(alignment_model.transition_model)
    return alignment_model


def _train_triphones(
    training_set: TrainingSet,
    config: TriphoneConfig,
    pipeline: FeaturePipeline,
    options: TrainOptions,
    update_transforms: TransformUpdate | None = None,
) -> Model:
    model = tie_states(training_set, pipeline, config.leaf_count, options)
    schedule = create_proportional_schedule(config.gaussian_count, options.power)
    return run_training_iterations(training_set, model, schedule, options, update_transforms)
