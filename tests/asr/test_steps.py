"""The Kaldi-named steps, on the demo's synthetic speech."""

import re
import shutil

import kaldiio
import numpy as np
import pytest

from bwe.asr.gmm.adaptation import refine_speaker_transforms
from bwe.asr.graph.lang import Lang
from bwe.asr.model import Model
from bwe.asr.options import AlignOptions
from bwe.asr.training_set import TrainingSet, encode_transcripts
from bwe.data.datadir import DataDir
from bwe.data.tables import read_table, read_transcripts
from bwe.jobs import ALL_CORES
from tests.support.commands import run_script, write_files


def parse_wer(output):
    return float(re.search(r"%WER (\S+)", output)[1])


@pytest.fixture
def data_root(demo_work_directory):
    return demo_work_directory / "data"


@pytest.fixture
def exp_root(demo_work_directory):
    return demo_work_directory / "exp"


@pytest.fixture
def tri1(exp_root, tmp_path):
    """A writable copy of the triphone model's directory."""
    return shutil.copytree(exp_root / "tri1", tmp_path / "tri1")


def test_decode_writes_hypotheses_and_kaldi_wer_line(data_root, tri1):
    run_script("steps/decode.sh", "--acwt", 0.08, "--nj", 20, tri1 / "graph", data_root / "test_adult", tri1 / "decode")
    wer_line = (tri1 / "decode/wer_12.5_0.0").read_text().splitlines()[0]
    assert re.fullmatch(r"%WER \d+\.\d\d \[ \d+ / \d+, \d+ ins, \d+ del, \d+ sub \]", wer_line)
    assert parse_wer(wer_line) < 15
    assert read_transcripts(tri1 / "decode/hyp.txt").keys() == read_transcripts(data_root / "test_adult/text").keys()
    best_line = run_script("utils/best_wer.sh", input=f"a/wer_9:%WER 99.00 [ ]\na/wer_12:{wer_line}\n")
    assert best_line == f"{wer_line} a/wer_12\n"


def test_model_is_independent_of_job_count(run_command, data_root, exp_root, tmp_path):
    inputs = (200, 800, data_root / "train_adult", data_root / "lang", exp_root / "mono_ali")
    for job_count in (1, 3):
        run_command("train-deltas", "--nj", job_count, *inputs, tmp_path / str(job_count))
    assert (tmp_path / "1/final.mdl").read_bytes() == (tmp_path / "3/final.mdl").read_bytes()


def test_training_raises_log_likelihood(exp_root):
    def read_log_likelihoods(model_name):
        log_text = (exp_root / model_name / "log/model.log").read_text()
        return list(map(float, re.findall(r": (\S+) per frame", log_text)))

    monophone = read_log_likelihoods("mono")
    triphone = read_log_likelihoods("tri1")
    assert monophone[0] < monophone[5] < monophone[20] < monophone[-1]
    assert triphone[1] < triphone[10] < triphone[-1]


def test_decode_rejects_mismatched_features_graph_and_damaged_model(run_command, data_root, exp_root, tri1):
    def get_error_message(graph_directory, set_name):
        return run_command("decode", graph_directory, data_root / set_name, tri1 / "decode", status=1)

    assert "--sample-frequency is 8000, the model's 16000" in get_error_message(tri1 / "graph", "dev_child_nb")
    assert "another model" in get_error_message(exp_root / "tri1_nb/graph", "dev_child")
    (tri1 / "final.mdl").write_bytes((tri1 / "final.mdl").read_bytes()[:-100])
    assert "final.mdl is damaged" in get_error_message(tri1 / "graph", "dev_child")
    assert not (tri1 / "decode").exists()


def test_unsupported_kaldi_option_is_rejected_by_name():
    output = run_script("steps/decode.sh", "--online-ivector-dir", "d", "a", "b", "c", status=1)
    assert "--online-ivector-dir is not supported" in output


def test_utterance_without_features_counts_as_deletions(run_command, data_root, tri1, tmp_path):
    data = shutil.copytree(data_root / "test_adult", tmp_path / "data")
    write_files(data, feats_scp="".join((data / "feats.scp").read_text().splitlines(keepends=True)[1:]))
    word_count = sum(map(len, read_transcripts(data / "text").values()))
    assert re.search(rf"/ {word_count}, .*PARTIAL", run_command("decode", tri1 / "graph", data, tri1 / "decode"))


def test_oov_words_and_failed_alignments_are_reported(run_command, data_root, exp_root, tmp_path):
    data = shutil.copytree(data_root / "test_adult", tmp_path / "data")
    texts = {utterance: " ".join(words).lower() for utterance, words in read_transcripts(data / "text").items()}
    oov_utterance, overlong_utterance, *_ = texts
    texts[oov_utterance] += " zebra"
    texts[overlong_utterance] = " ".join([texts[overlong_utterance]] * 40)
    write_files(data, text="".join(f"{utterance} {text}\n" for utterance, text in texts.items()))
    output = run_command("align-si", data, data_root / "lang", exp_root / "mono", tmp_path / "ali")
    assert "1 words are not in the lexicon and become <UNK>: zebra (1)" in output
    assert f"could not be aligned ({overlong_utterance})" in output
    write_files(data, text="".join(f"{utterance} {texts[overlong_utterance]}\n" for utterance in texts))
    assert "no utterance" in run_command("train-mono", data, data_root / "lang", tmp_path / "mono", status=1)


def test_training_accepts_external_compressed_features(run_command, data_root, tmp_path):
    data = tmp_path / "data"
    run_command("copy-data-dir", data_root / "train_adult", data)
    features = {utterance: matrix[:, :10] for utterance, matrix in kaldiio.load_scp(str(data / "feats.scp")).items()}
    kaldiio.save_ark(str(tmp_path / "external.ark"), features, scp=str(data / "feats.scp"), compression_method=2)
    run_command("compute-cmvn-stats", data)
    run_command("train-mono", "--num-iters", 12, "--totgauss", 200, data, data_root / "lang", tmp_path / "mono")
    run_command("mkgraph", "--mono", data_root / "lang_test", tmp_path / "mono", tmp_path / "graph")
    assert parse_wer(run_command("decode", tmp_path / "graph", data, tmp_path / "mono/decode")) < 25


def test_ctm_lists_transcript_words_and_covers_all_frames(data_root, tri1):
    data = data_root / "train_adult"
    run_script("steps/get_train_ctm.sh", data, data_root / "lang", tri1)
    word_rows = [line.split() for line in (tri1 / "ctm").read_text().splitlines()]
    phone_rows = [line.split() for line in (tri1 / "phones.ctm").read_text().splitlines()]
    assert [row[4] for row in word_rows] == [
        word for words in read_transcripts(data / "text").values() for word in words
    ]
    assert [row[:3] for row in word_rows] == [row[:3] for row in phone_rows if row[4].endswith(("_B", "_S"))]
    frame_count = sum(map(int, read_table(data / "utt2num_frames").values()))
    assert sum(float(row[3]) for row in phone_rows) == pytest.approx(frame_count / 100)


def test_fmllr_inverts_planted_distortion(data_root, exp_root, tmp_path):
    data = DataDir.read(data_root / "train_adult")
    lang = Lang.read_directory(data_root / "lang")
    model = Model.load(exp_root / "tri1/final.mdl")
    corpus = TrainingSet(data, lang, encode_transcripts(data, lang), tmp_path, ALL_CORES)
    corpus.align_with_model(model, AlignOptions())
    clean_features = np.array(corpus.shards[0].features)
    deviations = clean_features.std(0)

    def compute_normalised_error():
        return np.mean(((corpus.shards[0].features - clean_features) / deviations) ** 2)

    linear_part = np.eye(39) + np.random.default_rng(0).normal(0, 0.1, (39, 39)) * deviations[:, None] / deviations
    distortions = dict.fromkeys(data.speakers, np.column_stack([linear_part, 0.5 * deviations]))
    corpus.compute_features(model.pipeline, distortions)
    initial_error = compute_normalised_error()
    refine_speaker_transforms(corpus, model, distortions, silence_weight=1.0)
    assert compute_normalised_error() < initial_error / 3


def test_fmllr_decoding_reduces_wer_of_children(data_root, tri1, tmp_path):
    training_inputs = (data_root / "train_adult", data_root / "lang")
    test_data = data_root / "test_child"
    tri2 = tmp_path / "tri2"
    tri3 = tmp_path / "tri3"
    splice_options = ("--splice-opts", "--left-context=3 --right-context=3")
    run_script("steps/train_lda_mllt.sh", *splice_options, 200, 800, *training_inputs, tri1, tri2)
    run_script("steps/align_fmllr.sh", *training_inputs, tri2, tmp_path / "ali")
    run_script("steps/train_sat.sh", 200, 800, *training_inputs, tmp_path / "ali", tri3)
    graph = tri3 / "graph"
    run_script("utils/mkgraph.sh", data_root / "lang_test", tri3, graph)
    unadapted_wer = parse_wer(run_script("steps/decode.sh", graph, test_data, tri3 / "unadapted"))
    adapted_wer = parse_wer(run_script("steps/decode_fmllr.sh", graph, test_data, tri3 / "adapted"))
    output = run_script("steps/decode.sh", "--transform-dir", tri3 / "adapted", graph, test_data, tri3 / "reused")
    assert parse_wer(output) == adapted_wer < 0.7 * unadapted_wer
