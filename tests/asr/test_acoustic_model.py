"""The AcousticModel protocol, with models that the search has never seen."""

import subprocess
import sys
from dataclasses import dataclass

import kaldiio
import numpy as np
import pytest

from bwe.asr.acoustic_model import MODEL_CLASSES
from bwe.asr.decode import Recogniser
from bwe.asr.graph.search_graph import build_transcript_graph
from bwe.asr.hmm.transitions import TransitionModel
from bwe.asr.model import Model
from bwe.asr.options import AlignOptions, SearchOptions
from bwe.asr.pipeline import FeatureBatch, FeaturePipeline
from bwe.asr.search.alignment import align_batch
from bwe.asr.search.scorer import MatrixScorer
from bwe.data.datadir import DataDir
from bwe.jobs import Jobs
from bwe.runtime.serialization import load_archive, save_archive
from tests.asr.random_systems import (
    DIMENSION,
    build_decoding_graph,
    compute_log_likelihoods,
    create_random_system,
    list_state_pdfs,
)
from tests.support.commands import ROOT, write_files

TRANSCRIPTS = {"s-1": ["A", "AB", "A"], "s-2": ["AB", "AB"]}
FRAMES_PER_STATE = 3


@dataclass(frozen=True)
class OneHotModel:
    """A test double for a network. Feature column p is large when pdf p emits the frame."""

    transition_model: TransitionModel
    pipeline: FeaturePipeline

    def create_scorer(self, features):
        return MatrixScorer(20 * features.features[:, : self.transition_model.pdf_count] - 20)


@dataclass(frozen=True)
class PrecomputedModel:
    transition_model: TransitionModel
    log_likelihoods: np.ndarray

    def create_scorer(self, features):
        return MatrixScorer(self.log_likelihoods)


def test_second_acoustic_model_decodes_and_aligns_a_data_directory(tmp_path, run_command):
    lang, gmm_model, rng = create_random_system(0)
    transition_model = gmm_model.transition_model
    pdf_count = transition_model.pdf_count
    model = OneHotModel(transition_model, FeaturePipeline(None, pdf_count))
    word_ids = [list(map(lang.get_word_id, words)) for words in TRANSCRIPTS.values()]
    silence = lang.phones.optional_silence
    expected_pdfs = []
    for utterance_word_ids in word_ids:
        phone_ids = [phone for word_id in utterance_word_ids for phone in lang.pronunciations[word_id][0][1]]
        expected_pdfs.append(list_state_pdfs(transition_model, [silence, *phone_ids, silence]).repeat(FRAMES_PER_STATE))
    # Without noise, equal frames would count as digital silence.
    features = [np.eye(pdf_count)[pdfs] + rng.normal(0, 0.05, (len(pdfs), pdf_count)) for pdfs in expected_pdfs]
    data_directory = write_files(tmp_path / "data", utt2spk="s-1 s\ns-2 s\n")
    matrices = {utterance: matrix.astype(np.float32) for utterance, matrix in zip(TRANSCRIPTS, features)}
    kaldiio.save_ark(str(tmp_path / "feats.ark"), matrices, scp=str(data_directory / "feats.scp"))
    run_command("compute-cmvn-stats", data_directory)
    data = DataDir.read(data_directory)

    (tmp_path / "graph").mkdir()
    build_decoding_graph(lang, transition_model.tree).write_directory(tmp_path / "graph")
    recogniser = Recogniser.load(str(tmp_path / "graph"), model, SearchOptions(beam=30))
    (hypotheses,) = recogniser.decode(data, [(1.0, 0.0)], Jobs())
    assert recogniser.spell(hypotheses) == TRANSCRIPTS

    graph = build_transcript_graph(lang, transition_model.tree, word_ids)
    _, pdfs = align_batch(model, graph, model.pipeline.read_batch(data, list(TRANSCRIPTS)), AlignOptions())
    np.testing.assert_array_equal(pdfs, np.concatenate(expected_pdfs))


@dataclass(frozen=True)
class StoredMatrixModel:
    """A test double with a file format. It scores every pdf with the first Gaussian of a GMM model."""

    transition_model: TransitionModel
    pipeline: FeaturePipeline
    means: np.ndarray
    variances: np.ndarray

    @classmethod
    def from_archive(cls, header, arrays):
        model = Model.from_archive(header, arrays)
        first_gaussians = arrays["offsets"][:-1]
        means, variances = model.gmm.means[first_gaussians], model.gmm.variances[first_gaussians]
        return cls(model.transition_model, model.pipeline, means, variances)

    def create_scorer(self, features):
        observations, precisions = features.features, 1 / self.variances
        constants = (self.means**2 * precisions + np.log(self.variances)).sum(1)
        distances = observations**2 @ precisions.T - 2 * observations @ (self.means * precisions).T
        return MatrixScorer(-0.5 * (distances + constants))


def test_registered_model_type_runs_through_the_commands(demo_work_directory, tmp_path, run_command, monkeypatch):
    header, arrays = load_archive(demo_work_directory / "exp/tri1/final.mdl", "model")
    save_archive(tmp_path / "final.mdl", "model", header | {"type": "matrix"}, arrays)
    lang, data = demo_work_directory / "data/lang_test", demo_work_directory / "data/test_adult"
    assert "unknown type 'matrix'" in run_command("mkgraph", lang, tmp_path, tmp_path / "graph", status=1)
    monkeypatch.setitem(MODEL_CLASSES, "matrix", f"{__name__}:StoredMatrixModel")
    run_command("mkgraph", lang, tmp_path, tmp_path / "graph")
    run_command("tune-weights", "--lm-weights", 15, "--penalties", 0, tmp_path / "graph", data, tmp_path)
    assert float(run_command("decode", tmp_path / "graph", data, tmp_path / "decode").split()[1]) < 40
    assert "needs a GMM" in run_command("decode-fmllr", tmp_path / "graph", data, tmp_path / "fmllr", status=1)


@pytest.mark.parametrize("path", ["exp/tri1/final.mdl", ROOT / "tests/stored/1/tri3/final.mdl"])
def test_pipeline_output_dimension_is_the_gmm_dimension(demo_work_directory, path):
    model = Model.load(demo_work_directory / path)
    assert model.pipeline.output_dimension == model.gmm.dimension


def test_matrix_scorer_matches_gmm_scorer():
    lang, gmm_model, rng = create_random_system(1)
    batch = FeatureBatch.from_matrices(["a", "b"], [2 * rng.normal(size=(count, DIMENSION)) for count in (21, 50)])
    matrix_model = PrecomputedModel(gmm_model.transition_model, compute_log_likelihoods(gmm_model.gmm, batch.features))
    graph = build_decoding_graph(lang, gmm_model.tree)
    expected, actual = (
        Recogniser(model, graph, SearchOptions(100)).decode_batch(batch, [(0.5, 1.0)])[0]
        for model in (gmm_model, matrix_model)
    )
    for utterance in batch.utterances:
        assert actual[utterance].word_ids == expected[utterance].word_ids != []
        assert actual[utterance].cost == pytest.approx(expected[utterance].cost, abs=0.01)

    transcript_graph = build_transcript_graph(lang, gmm_model.tree, [[lang.get_word_id("AB")]] * 2)
    options = AlignOptions(boost_silence=20)
    np.testing.assert_array_equal(
        align_batch(matrix_model, transcript_graph, batch, options),
        align_batch(gmm_model, transcript_graph, batch, options),
    )


@pytest.mark.parametrize(
    ("shape", "value", "message"),
    [
        ((10, 39), 0, "39 pdfs, expected 40"),
        ((9, 40), 0, "9 frames, expected 10"),
        ((10,), 0, "expected .frames, pdfs."),
        ((10, 40), np.nan, "contains NaN"),
    ],
)
def test_invalid_log_likelihood_matrix_is_rejected(shape, value, message):
    lang, gmm_model, _ = create_random_system(0)
    model = PrecomputedModel(gmm_model.transition_model, np.full(shape, value))
    batch = FeatureBatch.from_matrices(["a"], [np.zeros((10, DIMENSION))])
    with pytest.raises(ValueError, match=message):
        align_batch(model, build_transcript_graph(lang, gmm_model.tree, [[]]), batch, AlignOptions())


def run_python(source):
    return subprocess.run([sys.executable, "-c", source], cwd=ROOT, capture_output=True, text=True, check=True).stdout


def test_search_and_graph_do_not_import_gmm():
    paths = [path for package in ("search", "graph", "hmm") for path in (ROOT / "bwe/asr" / package).glob("[a-z]*.py")]
    modules = ["bwe.asr.decode", *(f"bwe.asr.{path.parent.name}.{path.stem}" for path in paths)]
    loaded_modules = run_python(f"import sys, {', '.join(modules)}; print(*sys.modules)").split()
    assert "bwe.asr.search.viterbi" in loaded_modules
    assert "bwe.asr.gmm" not in loaded_modules


def test_specialized_search_kernel_is_loaded_from_disk_cache():
    source = """
import numpy as np
from bwe.asr.graph.search_graph import build_transcript_graph
from bwe.asr.model import Model
from bwe.asr.graph.lang import Lang
from bwe.asr.pipeline import FeatureBatch
from bwe.asr.search.alignment import compute_path_likelihoods
from bwe.asr.search.viterbi import get_search_kernel

model = Model.load("tests/stored/1/tri3/final.mdl")
graph = build_transcript_graph(Lang.read_directory("tests/stored/1/tri3/graph"), model.tree, [[]])
batch = FeatureBatch.from_matrices([], [np.zeros((9, model.gmm.dimension))])
compute_path_likelihoods(model, graph, batch)
statistics = get_search_kernel(model.create_scorer(batch).block_kernel).stats
print(statistics.cache_hits.total(), statistics.cache_misses.total())
"""
    run_python(source)
    assert run_python(source) == "1 0\n"
