"""Viterbi training, from a flat start or from another model's alignments."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bwe.asr.gmm.mixtures import Gmm, allocate_gaussians, compute_max_mixture_sizes
from bwe.asr.gmm.options import DEFAULT_MONO_GAUSSIANS, MonoOptions, TrainOptions
from bwe.asr.gmm.statistics import MIN_GLOBAL_VARIANCE, compute_frame_statistics, compute_global_variance, sum_by_key
from bwe.asr.graph.lang import Lang
from bwe.asr.hmm.tree import Tree
from bwe.asr.hmm.tying import build_tree
from bwe.asr.model import Model
from bwe.asr.pipeline import FeaturePipeline
from bwe.asr.search.alignment import UNALIGNED, compute_frame_contexts
from bwe.asr.training_set import Shard, TrainingSet
from bwe.errors import check_input, format_truncated_list
from bwe.jobs import show_progress

log = logging.getLogger(__name__)

INITIAL_SELF_LOOP_PROBABILITY = 0.75
MIN_TRANSITION_PROBABILITY = 0.01
# A pdf with fewer state visits keeps its self-loop probability.
MIN_STATE_VISITS = 5

# (progress from 0 to 1, occupancy of each pdf) -> mixture size of each pdf
MixtureSchedule = Callable[[float, np.ndarray], np.ndarray]
# (iteration, model) -> the model after any update of the feature transforms
TransformUpdate = Callable[[int, Model], Model]


def train_mono(training_set: TrainingSet, pipeline: FeaturePipeline, options: MonoOptions) -> Model:
    """Train from a flat start: the same Gaussian for every pdf, and equally spaced alignments."""
    tree = Tree.create_monophone(training_set.lang.phones)
    check_input(
        options.totgauss is None or options.totgauss >= tree.pdf_count,
        f"--totgauss={options.totgauss} is below the {tree.pdf_count} monophone states; each needs a Gaussian",
    )
    training_set.compute_features(pipeline)
    model = _create_flat_model(training_set, pipeline, tree)
    for shard in training_set.shards:
        alignments = [
            _align_equally(training_set.lang, word_ids, end - start)
            for word_ids, (start, end) in zip(shard.transcripts, shard.spans)
        ]
        shard.units = np.concatenate(alignments)
        shard.assign_pdfs(model.transition_model)

    if options.gauss_per_state:
        speech_size, silence_size = options.gauss_per_state
        schedule = _create_fixed_schedule(np.where(model.transition_model.is_silence_pdf, silence_size, speech_size))
    else:
        schedule = create_proportional_schedule(options.totgauss or DEFAULT_MONO_GAUSSIANS, options.power)
    model = run_training_iterations(training_set, model, schedule, options)
    _warn_about_unseen_phones(training_set)
    return model


def _warn_about_unseen_phones(training_set: TrainingSet) -> None:
    phones = training_set.lang.phones
    seen_units = np.concatenate([np.unique(shard.units[shard.units != UNALIGNED]) for shard in training_set.shards])
    seen_phones = set(phones.unit_phone[seen_units]) | set(phones.silence_phones)
    unseen_names = [phones.names[phone_ids[0]] for phone_ids in phones.root_sets if seen_phones.isdisjoint(phone_ids)]
    if unseen_names:
        log.warning(
            "these phones never occur in the training data and are untrained: %s",
            format_truncated_list(unseen_names, 20),
        )


def _align_equally(lang: Lang, word_ids: Sequence[int], frame_count: int) -> np.ndarray:
    """Divide the frames equally among the units of the first pronunciations, with silence at the ends if it fits."""
    word_phones = []
    for word_id in word_ids:
        _, pronunciation = lang.pronunciations[word_id][0]
        word_phones += pronunciation
    first_unit = lang.phones.first_unit
    silence = lang.phones.optional_silence
    for phone_ids in ([silence, *word_phones, silence], word_phones):
        units = [unit for phone in phone_ids for unit in range(first_unit[phone], first_unit[phone + 1])]
        if 0 < len(units) <= frame_count:
            return np.array(units, np.int32)[np.arange(frame_count) * len(units) // frame_count]
    return np.full(frame_count, UNALIGNED, np.int32)


def tie_states(training_set: TrainingSet, pipeline: FeaturePipeline, leaf_count: int, options: TrainOptions) -> Model:
    """Build a tree from the features and alignments of `training_set`, and return a flat model over it."""
    phones = training_set.lang.phones
    root_count = phones.unit_root.max() + 1
    check_input(leaf_count >= root_count, f"NUM-LEAVES ({leaf_count}) is below the {root_count} monophone states")
    context_shape = (len(phones.names),) * 3 + (phones.unit_count,)

    def accumulate_shard(shard: Shard) -> tuple[np.ndarray, np.ndarray]:
        is_aligned = shard.units != UNALIGNED
        frame_contexts = compute_frame_contexts(phones, shard.units, shard.spans)[is_aligned]
        frame_keys = np.ravel_multi_index(tuple(frame_contexts.T), context_shape)
        return sum_by_key(frame_keys, compute_frame_statistics(shard.features[is_aligned]))

    shard_results = training_set.map_shards(accumulate_shard)
    keys, statistics = next(shard_results)
    for shard_keys, shard_statistics in shard_results:
        keys, statistics = sum_by_key(np.append(keys, shard_keys), np.vstack([statistics, shard_statistics]))
    contexts = np.stack(np.unravel_index(keys, context_shape), 1)
    variance_floor = options.variance_floor * compute_global_variance(statistics)
    tree = build_tree(phones, contexts, statistics, leaf_count, variance_floor)
    model = _create_flat_model(training_set, pipeline, tree)
    training_set.assign_pdfs(model.transition_model)
    return model


def _create_flat_model(training_set: TrainingSet, pipeline: FeaturePipeline, tree: Tree) -> Model:
    features = training_set.shards[0].features
    variance = np.maximum(features.var(0, float), MIN_GLOBAL_VARIANCE)
    gmm = Gmm.create_flat(tree.pdf_count, features.mean(0, float), variance)
    return Model(training_set.lang.phones, pipeline, tree, gmm, np.full(tree.pdf_count, INITIAL_SELF_LOOP_PROBABILITY))


def create_proportional_schedule(gaussian_count: int, power: float) -> MixtureSchedule:
    """The total grows linearly to `gaussian_count`, and is allocated in proportion to occupancy ** `power`."""

    def compute_mixture_sizes(progress: float, occupancies: np.ndarray) -> np.ndarray:
        pdf_count = len(occupancies)
        return allocate_gaussians(round(pdf_count + progress * (gaussian_count - pdf_count)), occupancies, power)

    return compute_mixture_sizes


def _create_fixed_schedule(final_sizes: np.ndarray) -> MixtureSchedule:
    """Each mixture grows linearly to its entry of `final_sizes`, as far as its occupancy allows."""

    def compute_mixture_sizes(progress: float, occupancies: np.ndarray) -> np.ndarray:
        sizes = np.rint(1 + progress * (final_sizes - 1)).astype(int)
        return np.minimum(sizes, compute_max_mixture_sizes(occupancies))

    return compute_mixture_sizes


def run_training_iterations(
    training_set: TrainingSet,
    model: Model,
    schedule: MixtureSchedule,
    options: TrainOptions,
    update_transforms: TransformUpdate | None = None,
) -> Model:
    """Iteration 0 fits one Gaussian to each pdf. Later ones may realign, update transforms, and split Gaussians."""
    rng = np.random.default_rng(0)
    for iteration in show_progress(range(options.num_iters), "training"):
        if iteration > 0 and iteration in options.realign_iters:
            training_set.realign_utterances(model, options)
        if iteration > 0 and update_transforms:
            model = update_transforms(iteration, model)
        model, occupancies = reestimate_model(training_set, model, options, f"iteration {iteration}")
        if 0 < iteration <= options.last_growth_iteration:
            mixture_sizes = schedule(iteration / options.last_growth_iteration, occupancies)
            model = replace(model, gmm=model.gmm.split_gaussians(mixture_sizes, rng))
    return model


def reestimate_model(
    training_set: TrainingSet, model: Model, options: TrainOptions, log_label: str
) -> tuple[Model, np.ndarray]:
    """Run one EM step with the current alignments. Returns the new model and the occupancy of each pdf."""
    model.gmm.scoring_parameters  # noqa: B018 (computed once here, not by each job)
    totals = training_set.accumulate_statistics(partial(_accumulate_shard, model.gmm))
    statistics, log_likelihood, state_visit_counts, unaligned_count = totals
    occupancies = model.gmm.sum_by_pdf(statistics[:, 0])
    if not state_visit_counts.any():
        training_set.check_alignments()
    frame_count = occupancies.sum()
    log.debug(
        "%s: %.4f per frame over %.0f, %s, %d not aligned",
        log_label,
        log_likelihood / frame_count,
        frame_count,
        model.format_size(),
        unaligned_count,
    )
    variance_floor = options.variance_floor * compute_global_variance(statistics)
    gmm = model.gmm.update_parameters(statistics, variance_floor, options.variance_prior)
    self_loops = 1 - state_visit_counts / np.maximum(occupancies, 1)
    self_loops = np.clip(self_loops, MIN_TRANSITION_PROBABILITY, 1 - MIN_TRANSITION_PROBABILITY)
    self_loops = np.where(state_visit_counts >= MIN_STATE_VISITS, self_loops, model.self_loops)
    return replace(model, gmm=gmm, self_loops=self_loops), occupancies


def _accumulate_shard(gmm: Gmm, shard: Shard) -> tuple[np.ndarray, float, np.ndarray, int]:
    statistics, log_likelihood = gmm.accumulate_statistics(shard.features, shard.pdfs)
    return statistics, log_likelihood, shard.state_visit_counts, shard.unaligned_count
