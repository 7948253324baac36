"""The decoding graph, Kaldi's HCLG, and its directory."""

from dataclasses import dataclass
from pathlib import Path

import kaldifst

from bwe.asr.graph.expansion import expand_phones
from bwe.asr.graph.fst import Fst, optimise_fst, to_openfst
from bwe.asr.graph.lang import Lang
from bwe.asr.graph.lexicon import build_lexicon_fst
from bwe.asr.graph.search_graph import SearchGraph
from bwe.asr.hmm.tree import Tree
from bwe.asr.options import GraphOptions
from bwe.errors import check_input
from bwe.runtime import serialization
from bwe.runtime.artifacts import GRAPH_FILE


@dataclass(frozen=True)
class DecodingGraph:
    """A graph serves every acoustic model that has its tree."""

    search_graph: SearchGraph
    lang: Lang
    tree_digest: str

    @classmethod
    def from_grammar(cls, lang: Lang, grammar: Fst, tree: Tree, options: GraphOptions) -> DecodingGraph:
        lexicon_fst = to_openfst(build_lexicon_fst(lang))
        grammar_fst = to_openfst(grammar)
        kaldifst.arcsort(lexicon_fst, "olabel")
        kaldifst.arcsort(grammar_fst, "ilabel")
        phone_fst = optimise_fst(kaldifst.compose(lexicon_fst, grammar_fst))
        hmm_fst = expand_phones(phone_fst, lang.phones, tree, options.transition_scale)
        hmm_fst = optimise_fst(to_openfst(hmm_fst))
        search_graph = SearchGraph.from_fst(hmm_fst, lang.phones.unit_count, options.self_loop_scale)
        return cls(search_graph, lang, tree.compute_digest())

    def write_directory(self, directory: Path) -> None:
        graph = self.search_graph
        header = {
            "num_null": graph.epsilon_node_count,
            "self_loop_scale": graph.self_loop_scale,
            "tree": self.tree_digest,
        }
        arrays = {
            "nodes": graph.nodes,
            "arc_node": graph.arc_targets,
            "arc_cost": graph.arc_costs,
            "units": graph.node_units,
            "starts": graph.start_nodes,
        }
        serialization.save_archive(directory / GRAPH_FILE, "graph", header, arrays)
        self.lang.write_directory(directory)

    @classmethod
    def read_directory(cls, directory: Path, tree: Tree) -> DecodingGraph:
        """Read a graph, which must have been built with `tree`."""
        header, arrays = serialization.load_archive(directory / GRAPH_FILE, "graph")
        check_input(
            header["tree"] == tree.compute_digest(), f"{directory} was built for another model; rerun utils/mkgraph.sh"
        )
        search_graph = SearchGraph(
            nodes=arrays["nodes"],
            arc_targets=arrays["arc_node"],
            arc_costs=arrays["arc_cost"],
            node_units=arrays["units"],
            start_nodes=arrays["starts"],
            epsilon_node_count=header["num_null"],
            self_loop_scale=header["self_loop_scale"],
        )
        return cls(search_graph, Lang.read_directory(directory), header["tree"])
