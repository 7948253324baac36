"""State-level lattices: the paths of one search that are within a beam of its best, rescored under other weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bwe.asr.graph.search_graph import COST_SCALE, END_ARC, FINAL_NODE, FIRST_ARC, PDF, WORD, SearchGraph
from bwe.asr.search.paths import BestPaths, Search, Weights
from bwe.asr.search.viterbi import VISIT, SearchSettings
from bwe.runtime.jit import compile_kernel

# An arc has the word and the log likelihood of its target. Its graph cost excludes the word insertion penalty.
ARC = np.dtype([("target", "i4"), ("word", "i4"), ("graph_cost", "f4"), ("log_likelihood", "f4")])
INITIAL_VISITS = 1 << 21
INITIAL_ARCS = 1 << 20
UNREACHABLE_COST = 1e30


class Lattice(NamedTuple):
    """Every arc leads to a lower state. The last state is the start, and one without arcs is final."""

    arc_offsets: np.ndarray  # (states + 1,): the index of each state's first arc
    arcs: np.ndarray  # of ARC
    state_visits: np.ndarray  # (states,): the index of each state in the search's visits


def rescore_spans(
    search: Search, spans: np.ndarray, search_weights: Weights, weights: Sequence[Weights], lattice_beam: float
) -> BestPaths:
    """Search each span under `search_weights`, and return its lattice's best path under each of `weights`.

    The paths have only the steps that output a word. If none is final, each is the best partial path of the search.
    """
    acoustic_scales, penalties = np.array(weights, np.float32).T.copy()
    acoustic_scale, penalty = map(float, search_weights)
    visits = np.empty(INITIAL_VISITS, VISIT)
    arcs = np.empty(INITIAL_ARCS, ARC)
    steps, costs = [], []
    for span_index in range(len(spans)):
        span = spans[span_index : span_index + 1]
        best, visit_count = search.run_kernel(search.graph.start_nodes, span, [search_weights], visits)
        if visit_count > len(visits):
            visits = np.empty(visit_count, VISIT)
            search.run_kernel(search.graph.start_nodes, span, [search_weights], visits)
        frame_count = span[0, 1] - span[0, 0]
        max_cost = best.costs[0] + lattice_beam
        arguments = (
            search.graph,
            search.settings,
            visits[:visit_count],
            frame_count,
            acoustic_scale,
            penalty,
            max_cost,
        )
        while not len((lattice := _build_lattice(*arguments, arcs)).arc_offsets):
            arcs = np.empty(4 * len(arcs), ARC)
        if 0 in lattice.state_visits[-1:]:  # a path from the start is final
            weight_indices, states, span_costs = _find_best_words(lattice, acoustic_scales, penalties)
            word_visits = visits[lattice.state_visits[states]]
            nodes, frames = word_visits["node"], word_visits["frame"]
        else:
            weight_indices = np.arange(len(weights)).repeat(len(best.nodes))
            nodes, frames = np.tile([best.nodes, best.frames], len(weights))
            span_costs = best.costs.repeat(len(weights))
        steps.append(np.array([span_index * len(weights) + weight_indices, nodes, frames]))
        costs.append(span_costs)
    path_indices, nodes, frames = np.hstack(steps)
    return BestPaths(search.graph, path_indices, nodes, frames, np.concatenate(costs))


@compile_kernel
def _build_lattice(
    graph: SearchGraph,
    settings: SearchSettings,
    visits: np.ndarray,
    frame_count: int,
    acoustic_scale: float,
    penalty: float,
    max_cost: float,
    arcs: np.ndarray,
) -> Lattice:
    """Keep the visits and arcs that lie on a final path of at most `max_cost`, in one backward pass.

    The targets of an emitting visit are in the next frame, and those of a non-emitting one later in its own frame.
    The result has no state if the buffer `arcs` is too short.
    """
    nodes = graph.nodes
    # By the parity of the frame and by node: the state of its earliest visit so far.
    node_states = np.full((2, len(nodes)), -1, np.int32)
    state_visits = np.empty(len(visits), np.int32)
    # From each state to the end, including its own acoustic cost.
    remaining_costs = np.empty(len(visits))
    min_remaining_costs = np.full(frame_count + 2, UNREACHABLE_COST)  # by frame
    arc_offsets = np.zeros(len(visits) + 1, np.int64)
    state_count = 0
    arc_count = 0
    for visit_index in range(len(visits) - 1, -1, -1):
        visit = visits[visit_index]
        node = visit.node
        is_emitting = node >= graph.epsilon_node_count
        target_frame = visit.frame + is_emitting
        allowance = max_cost - visit.forward_cost
        max_graph_cost = allowance - min_remaining_costs[target_frame] - min(penalty, 0.0)
        best_cost = 0.0 if node == FINAL_NODE and visit.frame == frame_count else UNREACHABLE_COST
        first_arc = np.int64(nodes[node, FIRST_ARC])
        end_arc = np.int64(nodes[node, END_ARC])
        if arc_count + end_arc - first_arc >= len(arcs):
            return Lattice(arc_offsets[:0], arcs[:0], state_visits[:0])
        exit_cost = settings.exit_costs[nodes[node, PDF]] if is_emitting else 0
        for arc in range(first_arc - is_emitting, end_arc):
            is_self_loop = arc < first_arc
            if is_self_loop:
                target = node
                graph_cost = settings.self_loop_costs[nodes[node, PDF]] / COST_SCALE
            else:
                target = graph.arc_targets[arc]
                graph_cost = (exit_cost + graph.arc_costs[arc]) / COST_SCALE
                if graph_cost > max_graph_cost:
                    break
            state = node_states[target_frame & 1, target]
            if state < 0 or visits[state_visits[state]].frame != target_frame:
                continue
            word = 0 if is_self_loop else nodes[target, WORD]
            cost = graph_cost + (penalty if word else 0.0) + remaining_costs[state]
            if cost <= allowance:
                best_cost = min(best_cost, cost)
                arcs[arc_count].target = state
                arcs[arc_count].word = word
                arcs[arc_count].graph_cost = graph_cost
                arcs[arc_count].log_likelihood = visits[state_visits[state]].log_likelihood
                arc_count += 1
        if best_cost <= allowance and best_cost < UNREACHABLE_COST:
            node_states[visit.frame & 1, node] = state_count
            state_visits[state_count] = visit_index
            remaining_costs[state_count] = best_cost - acoustic_scale * visit.log_likelihood
            min_remaining_costs[visit.frame] = min(min_remaining_costs[visit.frame], remaining_costs[state_count])
            state_count += 1
            arc_offsets[state_count] = arc_count
    return Lattice(arc_offsets[: state_count + 1], arcs[:arc_count], state_visits[:state_count])


@compile_kernel
def _find_best_words(
    lattice: Lattice, acoustic_scales: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the weight index and the state of each word on the best paths, and the cost of each path."""
    arc_offsets, arcs, _ = lattice
    state_count = len(arc_offsets) - 1
    weight_count = len(penalties)
    costs = np.empty((state_count, weight_count), np.float32)

    def compute_cost(arc_index: int, weight_index: int) -> float:
        arc = arcs[arc_index]
        arc_cost = arc.graph_cost - acoustic_scales[weight_index] * arc.log_likelihood
        return arc_cost + penalties[weight_index] * np.float32(arc.word != 0) + costs[arc.target, weight_index]

    state_costs = np.empty(weight_count, np.float32)
    for state in range(state_count):
        is_final = arc_offsets[state] == arc_offsets[state + 1]
        state_costs.fill(0.0 if is_final else UNREACHABLE_COST)
        for arc_index in range(arc_offsets[state], arc_offsets[state + 1]):
            for weight_index in range(weight_count):
                state_costs[weight_index] = min(state_costs[weight_index], compute_cost(arc_index, weight_index))
        for weight_index in range(weight_count):
            costs[state, weight_index] = state_costs[weight_index]

    weight_indices = []
    word_states = []
    for weight_index in range(weight_count):
        state = state_count - 1
        while arc_offsets[state] < arc_offsets[state + 1]:
            best_arc = arc_offsets[state]
            for arc_index in range(best_arc + 1, arc_offsets[state + 1]):
                if compute_cost(arc_index, weight_index) < compute_cost(best_arc, weight_index):
                    best_arc = arc_index
            state = arcs[best_arc].target
            if arcs[best_arc].word:
                weight_indices.append(weight_index)
                word_states.append(state)
    return np.array(weight_indices), np.array(word_states), costs[-1].astype(np.float64)
