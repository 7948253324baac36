"""The search against exhaustive enumeration, on a small random triphone system."""

import itertools

import numpy as np
import pytest

from bwe.asr.decode import DecodeResult, Recogniser
from bwe.asr.graph.search_graph import WORD, build_transcript_graph
from bwe.asr.options import AlignOptions, SearchOptions
from bwe.asr.pipeline import FeatureBatch
from bwe.asr.search.alignment import UNALIGNED, align_batch, compute_frame_contexts
from bwe.asr.search.paths import find_best_paths
from bwe.data.arpa import compute_log_probability
from bwe.data.kneser_ney import train_kneser_ney
from tests.asr.random_systems import (
    DIMENSION,
    LEXICON,
    SENTENCES,
    build_decoding_graph,
    compute_log_likelihoods,
    compute_transcript_cost,
    create_random_system,
)

NO_PRUNING = 1e5


def create_random_batch(rng, frame_counts, scale=1, utterances=()):
    matrices = [scale * rng.normal(size=(frame_count, DIMENSION)) for frame_count in frame_counts]
    return FeatureBatch.from_matrices(utterances, matrices)


def search_batch(model, graph, batch, weights, beam=NO_PRUNING, **options):
    scorer = model.create_scorer(batch)
    return find_best_paths(
        model.transition_model, scorer, graph, graph.start_nodes, batch.spans, weights, beam, **options
    )


@pytest.mark.parametrize(("use_triphones", "position_dependent"), [(False, False), (True, False), (True, True)])
def test_alignment_costs_equal_enumeration(use_triphones, position_dependent):
    lang, model, rng = create_random_system(0, use_triphones, position_dependent)
    transcripts = [[lang.get_word_id(word) for word in words] for words in SENTENCES]
    batch = create_random_batch(rng, (14, 40, 9, 33, 17))
    graph = build_transcript_graph(lang, model.tree, transcripts)
    paths = search_batch(model, graph, batch, [(0.5, 0)])
    log_likelihoods = compute_log_likelihoods(model.gmm, batch.features)
    expected_costs = [
        compute_transcript_cost(lang, model.transition_model, log_likelihoods[start:end], word_ids, 0.5)
        for word_ids, (start, end) in zip(transcripts, batch.spans)
    ]
    np.testing.assert_allclose(paths.costs, expected_costs, atol=0.03)
    assert paths.get_word_ids() == transcripts
    units, pdfs = align_batch(model, graph, batch, AlignOptions())
    np.testing.assert_array_equal(model.tree.find_pdfs(compute_frame_contexts(model.phones, units, batch.spans)), pdfs)


@pytest.mark.parametrize(
    ("seed", "order", "position_dependent"), [(1, 1, True), (2, 2, False), (3, 3, True), (4, 4, False)]
)
def test_decoding_finds_minimum_cost_sentence(seed, order, position_dependent):
    lang, model, rng = create_random_system(seed, position_dependent=position_dependent)
    ngrams = train_kneser_ney(SENTENCES, order)
    graph = build_decoding_graph(lang, model.tree, order).search_graph
    batch = create_random_batch(rng, [7], scale=2)
    weights = [(1.0, 0.0), (2.0, -1.0)]
    paths = search_batch(model, graph, batch, weights)
    log_likelihoods = compute_log_likelihoods(model.gmm, batch.features)
    candidates = [words for length in range(4) for words in itertools.product(LEXICON, repeat=length)]
    for (acoustic_scale, penalty), cost, best_word_ids in zip(weights, paths.costs, paths.get_word_ids()):
        expected_costs = {}
        for words in candidates:
            tokens = ("<s>", *words, "</s>")
            log_probability = sum(
                compute_log_probability(ngrams, tokens[:index], tokens[index]) for index in range(1, len(tokens))
            )
            word_ids = list(map(lang.get_word_id, words))
            hmm_cost = compute_transcript_cost(lang, model.transition_model, log_likelihoods, word_ids, acoustic_scale)
            expected_costs[words] = -np.log(10) * log_probability + hmm_cost + penalty * len(words)
        assert cost == pytest.approx(min(expected_costs.values()), abs=0.03)
        assert expected_costs[tuple(lang.words[word_id] for word_id in best_word_ids)] == pytest.approx(cost, abs=0.03)


def test_pruned_multi_weight_search_equals_full_search_on_long_utterance():
    """The utterance overflows the initial trace, and wraps around the score cache many times."""
    lang, model, rng = create_random_system(5)
    graph = build_decoding_graph(lang, model.tree).search_graph
    batch = create_random_batch(rng, [4000])
    full = search_batch(model, graph, batch, [(0.5, 0)], trace_states=True)
    pruned = search_batch(model, graph, batch, [(0.2, 1), (0.5, 0)], 25.0, max_active=len(graph.nodes) * 9 // 10)
    assert pruned.costs[1] == full.costs[0]
    assert pruned.get_word_ids()[1] == full.get_word_ids()[0]
    assert search_batch(model, graph, batch, [(0.5, 0)], 25.0, max_active=2).costs[0] > full.costs[0]


def test_decode_result_matches_state_level_path():
    lang, model, rng = create_random_system(7)
    graph = build_decoding_graph(lang, model.tree)
    # Every phone has two states, so no path ends after one frame.
    batch = create_random_batch(rng, (1, 80), scale=2, utterances=["short", "long"])
    weights = [(0.5, 0.0), (2.0, -1.0)]
    results = Recogniser(model, graph, SearchOptions(NO_PRUNING)).decode_batch(batch, weights)
    long_batch = batch._replace(spans=batch.spans[1:])
    for weight, hypotheses in zip(weights, results):
        path = search_batch(model, graph.search_graph, long_batch, [weight], trace_states=True)
        labels = graph.search_graph.nodes[path.nodes, WORD]
        expected = DecodeResult(labels[labels > 0].tolist(), path.frames[labels > 0].tolist(), path.costs[0])
        assert hypotheses["long"] == expected
        assert len(expected.word_ids) > 2
        assert hypotheses["long"].is_final
        assert not hypotheses["short"].is_final


def test_split_costs_match_rescored_state_level_path():
    lang, model, rng = create_random_system(7)
    graph = build_decoding_graph(lang, model.tree)
    recogniser = Recogniser(model, graph, SearchOptions(NO_PRUNING))
    batch = create_random_batch(rng, (1, 37, 80), scale=2, utterances=["short", "medium", "long"])
    log_likelihoods = compute_log_likelihoods(model.gmm, batch.features)
    weights = [(0.5, 0.0), (2.0, -1.0)]
    for weight, hypotheses in zip(weights, recogniser.decode_batch(batch, weights, split_costs=True)):
        assert (hypotheses["short"].acoustic_cost, hypotheses["short"].graph_cost) == (None, None)
        for index in (1, 2):
            spans = batch.spans[index : index + 1]
            path = search_batch(model, graph.search_graph, batch._replace(spans=spans), [weight], trace_states=True)
            units, pdfs = np.zeros((2, len(batch.features)), np.int32)
            path.fill_alignment(spans, units, pdfs)
            frames = np.arange(*spans[0])
            result = hypotheses[batch.utterances[index]]
            assert result.cost == path.costs[0]
            assert result.acoustic_cost == pytest.approx(-log_likelihoods[frames, pdfs[frames]].sum(), rel=1e-5)
            assert result.cost == pytest.approx(weight[0] * result.acoustic_cost + result.graph_cost, abs=0.02)


def test_word_frames_count_digital_silence():
    lang, model, rng = create_random_system(7)
    recogniser = Recogniser(model, build_decoding_graph(lang, model.tree), SearchOptions(NO_PRUNING))
    batch = FeatureBatch.from_matrices(["plain", "padded"], [2 * rng.normal(size=(80, DIMENSION))] * 2)
    batch = batch._replace(silence_masks={"padded": np.arange(110) < 30})
    for hypotheses in recogniser.decode_batch(batch, [(1.0, 0.0), (2.0, -1.0)]):
        assert hypotheses["padded"].word_frames == [frame + 30 for frame in hypotheses["plain"].word_frames] != []


def test_short_utterance_is_unaligned_and_boosting_lengthens_silence():
    lang, model, rng = create_random_system(6)
    graph = build_transcript_graph(lang, model.tree, [[lang.get_word_id("AB")] * 2, [lang.get_word_id("A")], []])
    batch = create_random_batch(rng, (7, 60, 5))
    units, pdfs = align_batch(model, graph, batch, AlignOptions())
    assert (units[:7] == UNALIGNED).all()
    assert (units[7:] != UNALIGNED).all()
    _, boosted_pdfs = align_batch(model, graph, batch, AlignOptions(boost_silence=1e6))
    is_silence_pdf = model.transition_model.is_silence_pdf
    assert is_silence_pdf[boosted_pdfs[7:]].sum() == 63 > is_silence_pdf[pdfs[7:]].sum()


def test_retry_beam_aligns_utterance_that_fails_with_first_beam():
    lang, model, rng = create_random_system(6)
    graph = build_transcript_graph(lang, model.tree, [[lang.get_word_id("AB")] * 5])
    batch = create_random_batch(rng, [20])  # one frame for each HMM state
    narrow_units, _ = align_batch(model, graph, batch, AlignOptions(beam=1, retry_beam=1))
    retried_units, _ = align_batch(model, graph, batch, AlignOptions(beam=1, retry_beam=1000))
    assert (narrow_units == UNALIGNED).all()
    assert (retried_units != UNALIGNED).all()
