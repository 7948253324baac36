"""The token-passing Viterbi beam search. Alignment and decoding differ only in their graphs.

A token is one int64: bits 32 to 63 hold its cost, bits 1 to 31 its last trace entry, and bit 0 is set if it has
just entered its node. `min` therefore selects the better of two tokens, and the inner loops need no branches.
Their indices are unsigned, because numba tests signed indices for wraparound.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bwe.asr.graph.search_graph import COST_SCALE, END_ARC, FINAL_NODE, FIRST_ARC, PDF, WORD, SearchGraph
from bwe.asr.search.scorer import BlockKernel, KernelInputs, fill_block
from bwe.asr.search.specialization import score_block, specialize_kernel
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, create_aligned_zeros, store_vector

NO_TOKEN = 1 << 62
# The bits of a token below its cost.
TRACE_MASK = (1 << 32) - 1
# Larger than any beam, and small enough that the sum of a few stays below NO_TOKEN.
MAX_FRAME_COST = 2e5 * COST_SCALE
HISTOGRAM_BINS = 128
INITIAL_TRACE_ENTRIES = 1 << 16
TRACE_OVERFLOW = -1
# A token that the search expanded. Its cost includes its node's acoustic cost and word penalty, and is unscaled.
VISIT = np.dtype([("node", "u4"), ("frame", "i4"), ("forward_cost", "f4"), ("log_likelihood", "f4")])


class SearchSettings(NamedTuple):
    """Costs and the beam are multiplied by COST_SCALE."""

    self_loop_costs: np.ndarray  # (pdfs,)
    exit_costs: np.ndarray  # (pdfs,)
    beam: int
    max_active: int
    trace_states: bool  # record every HMM state, not only words


class _Workspace(NamedTuple):
    next_tokens: np.ndarray  # by node: the best token for the next frame
    emitting_nodes: np.ndarray  # the emitting nodes that have a token in `next_tokens`
    epsilon_nodes: np.ndarray  # the non-emitting nodes that have one
    active_nodes: np.ndarray
    active_tokens: np.ndarray
    score_cache: np.ndarray  # (cached blocks * pdfs, LANES): a ring buffer of log likelihoods
    cached_block_indices: np.ndarray  # the block that each row of `score_cache` belongs to
    block: np.ndarray
    scratch: np.ndarray
    visits: np.ndarray  # of VISIT; empty unless a lattice is needed


def get_search_kernel(block_kernel: BlockKernel) -> Callable[..., tuple[np.ndarray, np.ndarray, int]]:
    """Return `_search_batch` compiled for a scorer's `block_kernel`."""
    return specialize_kernel(block_kernel, _search_utterance, _search_batch)


def _search_batch(
    graph: SearchGraph,
    start_nodes: np.ndarray,
    inputs: KernelInputs,
    spans: np.ndarray,
    settings: SearchSettings,
    weights: np.ndarray,
    visits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Search each span of frames once for each (acoustic scale, word penalty) row of `weights`, scoring it only once.

    Returns the (path index, node, first frame) rows of the best paths, each path backwards, and the cost of each
    path. The path index is span index * len(weights) + weight index. If no token reaches the final node, the cost
    is infinite and the path is the best partial one.

    Unless `visits` is empty, the last search records in it the tokens that it expands, in order. Their number is
    returned third; if it exceeds len(visits), the record is incomplete.
    """
    capacity = len(graph.nodes) + 1
    cached_block_count = 1
    if len(weights) > 1:
        for span_index in range(len(spans)):
            cached_block_count = max(cached_block_count, (spans[span_index, 1] - spans[span_index, 0]) // LANES + 1)
    cache_rows = cached_block_count * len(settings.self_loop_costs)
    workspace = _Workspace(
        np.full(capacity, NO_TOKEN),
        np.empty(capacity, np.uint32),
        np.empty(capacity, np.uint32),
        np.empty(capacity, np.uint32),
        np.empty(capacity, np.int64),
        create_aligned_zeros(cache_rows, LANES),
        np.empty(cache_rows, np.int32),
        create_aligned_zeros(inputs.block_rows, LANES),
        create_aligned_zeros(inputs.scratch_rows, LANES),
        visits,
    )
    trace = np.empty((INITIAL_TRACE_ENTRIES, 3), np.int32)
    steps: list[tuple] = [(0, 0, 0) for _ in range(0)]  # empty, with an element type that numba can infer
    costs = np.empty(len(spans) * len(weights))
    visit_count = 0
    for span_index in range(len(spans)):
        workspace.cached_block_indices.fill(-1)  # numba removes `[:] =` on a tuple's field as dead code
        frames = inputs.frames[spans[span_index, 0] : spans[span_index, 1]]
        start_node = start_nodes[span_index]
        for weight_index in range(len(weights)):
            score_scale = np.float32(-weights[weight_index, 0] * COST_SCALE)
            word_penalty = round(weights[weight_index, 1] * COST_SCALE) << 32
            while True:
                entry, cost, visit_count = _search_utterance(
                    graph, start_node, frames, inputs.parameters, settings, score_scale, word_penalty, workspace, trace
                )
                if entry != TRACE_OVERFLOW:
                    break
                trace = np.empty((4 * len(trace), 3), np.int32)
                workspace.next_tokens.fill(NO_TOKEN)
            path_index = span_index * len(weights) + weight_index
            costs[path_index] = cost
            while entry:
                steps.append((path_index, np.int64(trace[entry, 0]), np.int64(trace[entry, 1])))
                entry = trace[entry, 2]
    step_array = np.empty((len(steps), 3), np.int64)
    for row, step in enumerate(steps):
        step_array[row, 0], step_array[row, 1], step_array[row, 2] = step
    return step_array, costs, visit_count


def _search_utterance(
    graph: SearchGraph,
    start_node: int,
    frames: np.ndarray,
    scorer_parameters: object,
    settings: SearchSettings,
    score_scale: np.float32,
    word_penalty: int,
    workspace: _Workspace,
    trace: np.ndarray,
) -> tuple[int, float, int]:
    """Return the best path's last entry in `trace`, or TRACE_OVERFLOW; its cost; and the number of visits.

    A trace entry is (node, frame, previous entry); entry 0 is the start of every path.
    """
    nodes = graph.nodes
    arc_targets = graph.arc_targets
    arc_costs = graph.arc_costs
    epsilon_node_count = graph.epsilon_node_count
    next_tokens, emitting_nodes, epsilon_nodes, active_nodes, active_tokens = workspace[:5]
    score_cache, cached_block_indices, block, scratch, visits = workspace[5:]
    self_loop_costs, exit_costs, beam, max_active, trace_states = settings
    histogram = np.empty(HISTOGRAM_BINS + 1, np.int32)

    def relax_token(node: int, token: int, cutoff: int, emitting_count: int, epsilon_count: int) -> tuple[int, int]:
        """Keep `token` at `node` if it is the best so far and below `cutoff`. Returns the updated counts."""
        existing_token = next_tokens[node]
        best_token = min(existing_token, token if token < cutoff else NO_TOKEN)
        next_tokens[node] = best_token
        is_new = (existing_token == NO_TOKEN) & (best_token != NO_TOKEN)
        emitting_nodes[np.uint64(emitting_count)] = node
        epsilon_nodes[np.uint64(epsilon_count)] = node
        return (
            emitting_count + (is_new & (node >= epsilon_node_count)),
            epsilon_count + (is_new & (node < epsilon_node_count)),
        )

    def record_visit(index: int, node: int, frame: int, cost: int, log_likelihood: float) -> None:
        if index < len(visits):
            visit = visits[np.uint64(index)]
            visit.node = node
            visit.frame = frame
            visit.forward_cost = cost / COST_SCALE
            visit.log_likelihood = log_likelihood

    cutoff = beam << 32
    entry_count = 1
    visit_count = 0
    cost_offset = 0  # token costs are relative to the best token of the previous frame
    best_partial_token = 0
    final_token = NO_TOKEN
    emitting_count, epsilon_count = relax_token(start_node, 1, cutoff, 0, 0)
    for frame in range(len(frames) + 1):
        # Propagate tokens through non-emitting nodes.
        final_token = NO_TOKEN
        while epsilon_count:
            epsilon_count -= 1
            node = epsilon_nodes[epsilon_count]
            token = next_tokens[node]
            next_tokens[node] = NO_TOKEN
            if node == FINAL_NODE:
                final_token = min(final_token, token)
            if nodes[node, WORD]:
                if entry_count >= len(trace):
                    return TRACE_OVERFLOW, 0.0, 0
                trace[entry_count, 0] = node
                trace[entry_count, 1] = frame
                trace[entry_count, 2] = (token & TRACE_MASK) >> 1
                token = (token & ~TRACE_MASK) + word_penalty + 2 * entry_count + 1
                entry_count += 1
            if len(visits):
                record_visit(visit_count, node, frame, cost_offset + (token >> 32), 0.0)
                visit_count += 1
            for arc in range(nodes[node, FIRST_ARC], nodes[node, END_ARC]):
                arc_token = token + (np.int64(arc_costs[arc]) << 32)
                if arc_token >= cutoff:
                    break
                emitting_count, epsilon_count = relax_token(
                    arc_targets[arc], arc_token, cutoff, emitting_count, epsilon_count
                )
        if frame == len(frames):
            break
        if not emitting_count:
            final_token = NO_TOKEN
            break
        if entry_count + emitting_count >= len(trace):
            return TRACE_OVERFLOW, 0.0, 0

        # Add acoustic costs, and the word penalty at each node with a word.
        block_index = frame // LANES
        lane = np.uint32(frame % LANES)
        if lane == 0:
            fill_block(block, frames, frame, frames.shape[1])
        first_cache_row = block_index * len(self_loop_costs) % len(cached_block_indices)
        min_token = NO_TOKEN
        max_token = -NO_TOKEN
        for index in range(emitting_count):
            node = emitting_nodes[index]
            pdf = nodes[node, PDF]
            word = nodes[node, WORD]
            cache_row = np.uint32(first_cache_row + pdf)
            if cached_block_indices[cache_row] != block_index:
                cached_block_indices[cache_row] = block_index
                store_vector(score_cache, cache_row, 0, score_block(scorer_parameters, pdf, block, scratch))
            token = next_tokens[node]
            next_tokens[node] = NO_TOKEN
            acoustic_cost = min(score_cache[cache_row, lane] * score_scale, np.float32(MAX_FRAME_COST))
            token += np.int64(acoustic_cost + np.float32(0.5)) << 32
            token += word_penalty * (word != 0)
            active_tokens[index] = token
            min_token = min(min_token, token)
            max_token = max(max_token, token)

        # Prune.
        min_token &= ~TRACE_MASK
        cost_offset += min_token >> 32
        frame_beam = beam
        if emitting_count > max_active:
            max_beam = min(beam, ((max_token - min_token) >> 32) + 1)
            frame_beam = _compute_adaptive_beam(
                active_tokens[:emitting_count], min_token, max_beam, max_active, histogram
            )
        cutoff = frame_beam << 32 if frame + 1 < len(frames) else NO_TOKEN
        active_count = 0
        for index in range(emitting_count):
            token = active_tokens[index] - min_token
            active_nodes[np.uint64(active_count)] = emitting_nodes[index]
            active_tokens[np.uint64(active_count)] = token
            active_count += token < cutoff
        if len(visits):
            for index in range(active_count):
                node = active_nodes[index]
                log_likelihood = score_cache[np.uint32(first_cache_row + nodes[node, PDF]), lane]
                record_visit(visit_count, node, frame, cost_offset + (active_tokens[index] >> 32), log_likelihood)
                visit_count += 1

        # Follow each self-loop and first arc. Most nodes have one arc; deferring the others avoids branches here.
        emitting_count = 0
        deferred_count = 0
        for index in range(active_count):
            node = active_nodes[index]
            token = active_tokens[index]
            pdf = nodes[node, PDF]
            word = nodes[node, WORD]
            arc = nodes[node, FIRST_ARC]
            end_arc = nodes[node, END_ARC]
            entry = np.uint64(entry_count)
            trace[entry, 0] = node
            trace[entry, 1] = frame
            trace[entry, 2] = (token & TRACE_MASK) >> 1
            is_traced = token & (trace_states | (word != 0))
            token = (token & ~TRACE_MASK) + 2 * entry_count if is_traced else token & ~1
            entry_count += is_traced
            best_partial_token = token if token <= TRACE_MASK else best_partial_token
            existing_token = next_tokens[node]  # a self-loop needs none of relax_token's tests
            # The next frame adds the penalty to whichever token wins, and a self-loop outputs no word.
            self_loop_cost = (self_loop_costs[pdf] << 32) - word_penalty * (word != 0)
            next_tokens[node] = min(existing_token, token + self_loop_cost)
            emitting_nodes[np.uint64(emitting_count)] = node
            emitting_count += existing_token == NO_TOKEN
            token += (exit_costs[pdf] << 32) + 1
            emitting_count, epsilon_count = relax_token(
                arc_targets[arc], token + (np.int64(arc_costs[arc]) << 32), cutoff, emitting_count, epsilon_count
            )
            active_nodes[np.uint64(deferred_count)] = node
            active_tokens[np.uint64(deferred_count)] = token
            deferred_count += end_arc > arc + 1
        for index in range(deferred_count):
            node = active_nodes[index]
            token = active_tokens[index]
            for arc in range(np.uint32(nodes[node, FIRST_ARC] + 1), nodes[node, END_ARC]):
                arc_token = token + (np.int64(arc_costs[arc]) << 32)
                if arc_token >= cutoff:
                    break
                emitting_count, epsilon_count = relax_token(
                    arc_targets[arc], arc_token, cutoff, emitting_count, epsilon_count
                )

    for index in range(emitting_count):
        next_tokens[emitting_nodes[index]] = NO_TOKEN
    if final_token == NO_TOKEN:
        return best_partial_token >> 1, np.inf, visit_count
    return (final_token & TRACE_MASK) >> 1, (cost_offset + (final_token >> 32)) / COST_SCALE, visit_count


@compile_kernel
def _compute_adaptive_beam(
    tokens: np.ndarray, min_token: int, max_beam: int, max_active: int, histogram: np.ndarray
) -> int:
    """Return the beam, up to `max_beam`, that retains about `max_active` tokens (histogram pruning)."""
    histogram[:] = 0
    bins_per_cost = (HISTOGRAM_BINS << 24) // max_beam  # fixed point, with 24 fractional bits
    for token in tokens:
        histogram[np.uint64(min(((token - min_token) >> 32) * bins_per_cost >> 24, HISTOGRAM_BINS))] += 1
    token_count = 0
    for bin_index in range(HISTOGRAM_BINS):
        token_count += histogram[bin_index]
        if token_count >= max_active:
            return (bin_index + 1) * max_beam // HISTOGRAM_BINS + 1
    return max_beam
