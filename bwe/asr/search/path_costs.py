"""Separating the acoustic and graph costs of best paths. A token has room for their sum only."""

from collections.abc import Sequence

import numpy as np

from bwe.asr.graph.search_graph import COST_SCALE
from bwe.asr.search.paths import BestPaths, Weights
from bwe.asr.search.scorer import KernelInputs, Scorer, fill_block
from bwe.asr.search.specialization import score_block, specialize_kernel
from bwe.asr.search.viterbi import MAX_FRAME_COST
from bwe.runtime.simd import LANES, create_aligned_zeros, store_vector


def split_path_costs(
    paths: BestPaths, scorer: Scorer, spans: np.ndarray, weights: Sequence[Weights]
) -> dict[int, tuple[float, float]]:
    """Return (unscaled acoustic cost, graph cost) by path index, for the final paths of a state-level search."""
    frame_counts = np.diff(spans).ravel().repeat(len(weights))
    end_frames = np.cumsum(frame_counts)
    path_spans = np.stack([end_frames - frame_counts, end_frames], 1)
    units, pdfs = np.zeros((2, frame_counts.sum()), np.int32)
    paths.fill_alignment(path_spans, units, pdfs)

    score_alignment = specialize_kernel(scorer.block_kernel, _score_alignment)
    inputs = scorer.kernel_inputs
    costs = {}
    for path_index in np.flatnonzero(np.isfinite(paths.costs)).tolist():
        span_index, weight_index = divmod(path_index, len(weights))
        log_likelihoods = score_alignment(inputs, spans[span_index, 0], pdfs[slice(*path_spans[path_index])])
        # Subtract the frame costs as the search rounded them, so that no rounding error enters the graph cost.
        score_scale = np.float32(-weights[weight_index][0] * COST_SCALE)
        frame_costs = np.trunc(np.minimum(log_likelihoods * score_scale, MAX_FRAME_COST) + 0.5)
        graph_cost = paths.costs[path_index] - frame_costs.sum(dtype=float) / COST_SCALE
        costs[path_index] = (-float(log_likelihoods.sum(dtype=float)), float(graph_cost))
    return costs


def _score_alignment(inputs: KernelInputs, first_frame: int, pdfs: np.ndarray) -> np.ndarray:
    """Return the log likelihood of pdfs[i] for frame `first_frame` + i. This is a kernel template."""
    block = create_aligned_zeros(inputs.block_rows, LANES)
    scratch = create_aligned_zeros(inputs.scratch_rows, LANES)
    block_scores = create_aligned_zeros(1, LANES)
    log_likelihoods = np.empty(len(pdfs), np.float32)
    for index in range(len(pdfs)):
        lane = index % LANES
        if lane == 0:
            fill_block(block, inputs.frames, first_frame + index, inputs.frames.shape[1])
        if lane == 0 or pdfs[index] != pdfs[index - 1]:
            store_vector(block_scores, 0, 0, score_block(inputs.parameters, np.uint32(pdfs[index]), block, scratch))
        log_likelihoods[index] = block_scores[0, lane]
    return log_likelihoods
