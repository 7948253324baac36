"""Lattice rescoring against separate searches, on a small random triphone system."""

from dataclasses import replace

import numpy as np
import pytest

from bwe.asr.decode import Recogniser
from bwe.asr.options import SearchOptions
from bwe.asr.pipeline import FeatureBatch
from bwe.asr.search import lattice
from bwe.errors import InputError
from tests.asr.random_systems import DIMENSION, build_decoding_graph, create_random_system

WEIGHTS = [(0.5, 0), (0.2, 0), (1.0, -1.5), (0.5, 3)]
UNPRUNED = SearchOptions(beam=1e4, max_active=1 << 20)


def create_recogniser_and_batch(seed, frame_counts, order=2):
    lang, model, rng = create_random_system(seed)
    matrices = [2 * rng.normal(size=(frame_count, DIMENSION)) for frame_count in frame_counts]
    batch = FeatureBatch.from_matrices([f"u{index}" for index in range(len(matrices))], matrices)
    return Recogniser(model, build_decoding_graph(lang, model.tree, order), UNPRUNED), batch


def rescore_batch(recogniser, batch, lattice_beam, options=UNPRUNED):
    options = replace(options, search_acwt=0.5, lattice_beam=lattice_beam)
    return replace(recogniser, options=options).decode_batch(batch, WEIGHTS)


def collect_costs(results):
    return np.array([[result.cost for result in hypotheses.values()] for hypotheses in results])


@pytest.mark.parametrize(("seed", "order"), [(0, 1), (1, 2), (2, 3)])
def test_unpruned_lattice_gives_the_best_path_under_every_weight(seed, order, monkeypatch):
    monkeypatch.setattr(lattice, "INITIAL_VISITS", 10)
    monkeypatch.setattr(lattice, "INITIAL_ARCS", 10)
    recogniser, batch = create_recogniser_and_batch(seed, (30, 7, 55), order)
    expected = recogniser.decode_batch(batch, WEIGHTS)
    actual = rescore_batch(recogniser, batch, 1e4)
    np.testing.assert_allclose(collect_costs(actual), collect_costs(expected), atol=0.03)
    assert expected[2]["u2"].word_ids != expected[3]["u2"].word_ids
    for actual_hypotheses, expected_hypotheses in zip(actual, expected):
        for utterance, result in expected_hypotheses.items():
            assert len(actual_hypotheses[utterance].word_ids) == len(result.word_ids)


def test_pruned_lattice_keeps_the_best_path_of_the_search_and_improves_with_its_beam():
    recogniser, batch = create_recogniser_and_batch(3, (400, 90))
    options = SearchOptions(beam=12, max_active=40)
    (one_best,) = replace(recogniser, options=options).decode_batch(batch, WEIGHTS[:1])
    narrow = rescore_batch(recogniser, batch, 1, options)
    for utterance, result in one_best.items():
        assert (narrow[0][utterance].word_ids, narrow[0][utterance].word_frames) == (
            result.word_ids,
            result.word_frames,
        )
    wide_costs = collect_costs(rescore_batch(recogniser, batch, 10, options))
    assert (wide_costs[1:, 0] < collect_costs(narrow)[1:, 0] - 0.1).all()
    assert (wide_costs > collect_costs(recogniser.decode_batch(batch, WEIGHTS)) - 0.1).all()


def test_utterance_without_a_final_path_keeps_its_partial_hypothesis():
    recogniser, batch = create_recogniser_and_batch(4, (1, 20))
    (one_best,) = recogniser.decode_batch(batch, WEIGHTS[:1])
    for hypotheses in rescore_batch(recogniser, batch, 5):
        assert hypotheses["u0"] == one_best["u0"]
        assert (hypotheses["u0"].is_final, hypotheses["u1"].is_final) == (False, True)


def test_lattice_beam_below_the_rounding_margin_is_refused():
    with pytest.raises(InputError, match="--lattice-beam"):
        SearchOptions(lattice_beam=0.1)
