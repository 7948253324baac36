"""Best paths through a search graph for a batch of utterances."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bwe.asr.graph.search_graph import COST_SCALE, PDF, WORD, SearchGraph
from bwe.asr.hmm.transitions import TransitionModel
from bwe.asr.options import MAX_BEAM
from bwe.asr.search.scorer import BlockKernel, KernelInputs, Scorer
from bwe.asr.search.viterbi import VISIT, SearchSettings, get_search_kernel

Weights = tuple[float, float]  # acoustic scale, word insertion penalty

UNLIMITED_ACTIVE = 1 << 30


class BestPaths(NamedTuple):
    """The steps of several paths, sorted by path and time. A path's index is span * weight count + weight."""

    graph: SearchGraph
    path_indices: np.ndarray  # (steps,)
    nodes: np.ndarray  # (steps,)
    frames: np.ndarray  # (steps,): the frame, relative to the span, at which the path enters the node
    costs: np.ndarray  # (paths,): infinite if the path did not reach the final node

    def get_word_ids(self) -> list[list[int]]:
        return self._split_word_steps(self.graph.nodes[self.nodes, WORD])

    def get_word_frames(self) -> list[list[int]]:
        """Return, for each path, the frame at which it outputs each word."""
        return self._split_word_steps(self.frames)

    def _split_word_steps(self, values: np.ndarray) -> list[list[int]]:
        """Group `values`, one for each step, by path, keeping the steps that output a word."""
        is_word = self.graph.nodes[self.nodes, WORD] > 0
        boundaries = np.searchsorted(self.path_indices[is_word], np.arange(1, len(self.costs)))
        return [path_values.tolist() for path_values in np.split(values[is_word], boundaries)]

    def fill_alignment(self, path_spans: np.ndarray, units: np.ndarray, pdfs: np.ndarray) -> None:
        """Write the unit and pdf of each frame of each final path to its span of `units` and `pdfs`.

        The search must have run with `trace_states`.
        """
        is_selected = (self.nodes >= self.graph.epsilon_node_count) & np.isfinite(self.costs)[self.path_indices]
        path_indices = self.path_indices[is_selected]
        nodes = self.nodes[is_selected]
        first_frames = path_spans[path_indices, 0] + self.frames[is_selected]
        has_next_step = np.diff(path_indices, append=-1) == 0
        end_frames = np.where(has_next_step, np.roll(first_frames, -1), path_spans[path_indices, 1])
        durations = end_frames - first_frames
        preceding_frame_counts = np.cumsum(durations) - durations
        frames = np.arange(durations.sum()) + np.repeat(first_frames - preceding_frame_counts, durations)
        units[frames] = np.repeat(self.graph.node_units[nodes], durations)
        pdfs[frames] = np.repeat(self.graph.nodes[nodes, PDF], durations)


class Search(NamedTuple):
    """A graph, with the scorer of one batch and the pruning settings."""

    graph: SearchGraph
    block_kernel: BlockKernel
    inputs: KernelInputs
    settings: SearchSettings

    @classmethod
    def from_scorer(
        cls,
        transition_model: TransitionModel,
        scorer: Scorer,
        graph: SearchGraph,
        beam: float,
        max_active: int = UNLIMITED_ACTIVE,
        trace_states: bool = False,
    ) -> Search:
        # The kernels do not check bounds.
        if scorer.pdf_count != transition_model.pdf_count:
            raise ValueError(f"the scorer has {scorer.pdf_count} pdfs, expected {transition_model.pdf_count}")

        def compute_transition_costs(probabilities: np.ndarray) -> np.ndarray:
            return np.rint(-graph.self_loop_scale * COST_SCALE * np.log(probabilities)).astype(np.int64)

        settings = SearchSettings(
            self_loop_costs=compute_transition_costs(transition_model.self_loop_probabilities),
            exit_costs=compute_transition_costs(1 - transition_model.self_loop_probabilities),
            beam=max(round(min(beam, MAX_BEAM) * COST_SCALE), 1),
            max_active=max_active,
            trace_states=trace_states,
        )
        return cls(graph, scorer.block_kernel, scorer.kernel_inputs, settings)

    def run_kernel(
        self, start_nodes: np.ndarray, spans: np.ndarray, weights: Sequence[Weights], visits: np.ndarray
    ) -> tuple[BestPaths, int]:
        """Return the best paths, and the number of visits that the last of them needs in `visits`."""
        if len(self.inputs.frames) < spans.max(initial=0):
            raise ValueError(f"the scorer has {len(self.inputs.frames)} frames, expected {spans.max()}")
        reversed_steps, costs, visit_count = get_search_kernel(self.block_kernel)(
            self.graph,
            np.ascontiguousarray(start_nodes),
            self.inputs,
            np.ascontiguousarray(spans, np.int64),
            self.settings,
            np.array(weights, float),
            visits,
        )
        steps = reversed_steps[::-1]
        path_indices, nodes, frames = steps[np.argsort(steps[:, 0], kind="stable")].T
        return BestPaths(self.graph, path_indices, nodes, frames, costs), visit_count


def find_best_paths(
    transition_model: TransitionModel,
    scorer: Scorer,
    graph: SearchGraph,
    start_nodes: np.ndarray,
    spans: np.ndarray,
    weights: Sequence[Weights],
    beam: float,
    max_active: int = UNLIMITED_ACTIVE,
    trace_states: bool = False,
) -> BestPaths:
    """Search each (first frame, end frame) row of `spans` from its entry of `start_nodes`, under each of `weights`."""
    search = Search.from_scorer(transition_model, scorer, graph, beam, max_active, trace_states)
    paths, _ = search.run_kernel(start_nodes, spans, weights, np.empty(0, VISIT))
    return paths
