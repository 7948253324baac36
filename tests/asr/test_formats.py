"""Saving reproduces the keys, dtypes and values of format version 1."""

import json

import numpy as np

from bwe.asr.graph.decoding_graph import DecodingGraph
from bwe.asr.graph.fst import FstBuilder
from bwe.asr.graph.grammar import load_grammar, save_grammar
from bwe.asr.graph.lang import Lang
from bwe.asr.model import Model
from tests.support.commands import ROOT

STORED_DIRECTORY = ROOT / "tests/stored/1/tri3"


def read_archive(path):
    with np.load(path) as archive:
        return {key: (array.dtype, array.shape, array.tobytes()) for key, array in archive.items()}


def test_model_and_graph_round_trip_to_v1_files(tmp_path):
    model = Model.load(str(STORED_DIRECTORY / "final.mdl"))
    model.save(str(tmp_path / "final.mdl"))
    DecodingGraph.read_directory(STORED_DIRECTORY / "graph", model.tree).write_directory(tmp_path / "graph")
    for name in ("final.mdl", "graph/HCLG.npz"):
        assert read_archive(tmp_path / name) == read_archive(STORED_DIRECTORY / name)
    actual, expected = (json.loads((root / "graph/lang.json").read_text()) for root in (tmp_path, STORED_DIRECTORY))
    assert actual == expected


def test_grammar_file_has_v1_keys(tmp_path):
    lang = Lang.read_directory(STORED_DIRECTORY / "graph")
    builder = FstBuilder()
    builder.add_path(builder.add_start_state(), builder.add_state(), [2], 3, 0.5)
    grammar = builder.build_fst()
    save_grammar(tmp_path, grammar, lang)
    with np.load(tmp_path / "G.npz") as archive:
        assert list(archive) == ["header", "starts", "first_arc", "arcs", "finals"]
        assert archive["arcs"][["label", "word", "cost", "to"]].tolist() == [(2, 3, 0.5, 1)]
    np.testing.assert_equal(load_grammar(tmp_path, lang), grammar)
