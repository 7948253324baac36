"""The graph format of the Viterbi search, and its compilation from a transducer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bwe.asr.graph.expansion import FIRST_HMM_LABEL, expand_phones
from bwe.asr.graph.fst import ARC, Fst
from bwe.asr.graph.lang import Lang
from bwe.asr.graph.lexicon import build_transcript_fst
from bwe.asr.hmm.tree import Tree
from bwe.asr.options import GraphOptions

# The search adds integers: costs multiplied by this, and rounded.
COST_SCALE = 1024
# Columns of SearchGraph.nodes.
PDF, WORD, FIRST_ARC, END_ARC = range(4)
FINAL_NODE = 0


class SearchGraph(NamedTuple):
    """A graph with labels on its nodes. An emitting node is an HMM state with an implicit self-loop."""

    nodes: np.ndarray  # (nodes, 4), uint32
    arc_targets: np.ndarray  # (arcs,), uint32
    arc_costs: np.ndarray  # (arcs,), int32, ascending within a node
    node_units: np.ndarray  # (nodes,)
    start_nodes: np.ndarray
    epsilon_node_count: int  # the non-emitting nodes come first
    self_loop_scale: float

    @classmethod
    def from_fst(cls, fst: Fst, unit_count: int, self_loop_scale: float) -> SearchGraph:
        """Merge the arcs with equal labels and next state into one node, which gets the arcs of that state."""
        # Add an arc from each final state to state -1, and from a state past the last one to each start state.
        final_states = np.flatnonzero(np.isfinite(fst.final_costs))
        start_count = len(fst.start_states)
        boundary_arcs = np.zeros(len(final_states) + start_count, ARC)
        boundary_arcs["next_state"] = np.concatenate([np.full(len(final_states), -1), fst.start_states])
        boundary_arcs["cost"][: len(final_states)] = fst.final_costs[final_states]
        arcs = np.concatenate([fst.arcs, boundary_arcs])
        source_states = np.concatenate([fst.source_states, final_states, np.full(start_count, fst.state_count)])

        is_emitting_arc = arcs["input_label"] >= FIRST_HMM_LABEL
        hmm_labels = np.where(is_emitting_arc, arcs["input_label"] - FIRST_HMM_LABEL, 0)
        keys = np.stack([arcs["output_label"], hmm_labels, arcs["next_state"], is_emitting_arc])
        key_order = np.lexsort(keys)
        is_new_key = np.concatenate([[True], np.diff(keys[:, key_order]).any(0)])
        arc_to_node = np.empty(len(arcs), np.uint32)
        arc_to_node[key_order] = np.cumsum(is_new_key) - 1
        node_words, node_labels, node_states, is_emitting_node = keys[:, key_order[is_new_key]]
        node_pdfs, node_units = np.divmod(node_labels, unit_count)

        arc_order = np.lexsort((arcs["cost"], source_states))
        sorted_sources = source_states[arc_order]
        first_arcs = np.searchsorted(sorted_sources, node_states, "left")
        end_arcs = np.searchsorted(sorted_sources, node_states, "right")
        return cls(
            nodes=np.stack([node_pdfs, node_words, first_arcs, end_arcs], 1).astype(np.uint32),
            arc_targets=arc_to_node[arc_order],
            arc_costs=np.rint(arcs["cost"][arc_order] * COST_SCALE).astype(np.int32),
            node_units=node_units,
            start_nodes=arc_to_node[len(arcs) - start_count :],
            epsilon_node_count=int((is_emitting_node == 0).sum()),
            self_loop_scale=float(self_loop_scale),
        )


def build_transcript_graph(lang: Lang, tree: Tree, transcripts: Sequence[Sequence[int]]) -> SearchGraph:
    """Return one alignment graph, with a start node for each sequence of word ids in `transcripts`."""
    options = GraphOptions()
    hmm_fst = expand_phones(build_transcript_fst(lang, transcripts), lang.phones, tree, options.transition_scale)
    return SearchGraph.from_fst(hmm_fst, lang.phones.unit_count, options.self_loop_scale)
