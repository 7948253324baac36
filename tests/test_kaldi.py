"""Interoperability with Kaldi's programs and with NIST's sclite."""

import io
import random
import shutil
import subprocess

import kaldiio
import numpy as np
import pytest

from bwe.audio.files import read_audio, write_audio
from bwe.audio.resampling import resample_audio
from bwe.data.arpa import read_arpa
from bwe.data.datadir import DataDir
from bwe.data.tables import read_transcripts, write_table
from bwe.features.archive import read_matrix
from bwe.features.mfcc import mfcc
from bwe.features.normalise import apply_cmvn
from bwe.runtime.text import write_lines
from bwe.synthetic.synthesiser import synthesise_utterance
from bwe.synthetic.voices import Voice
from tests.support.commands import ENV, ROOT, write_files
from tests.support.external_tools import (
    parse_wer_totals,
    run_compute_wer,
    run_external_tool,
    run_sclite,
    write_transcript_files,
)


def read_kaldi_output(program, *arguments):
    """Run a Kaldi program that writes an archive, and return the matrices by key."""
    return dict(kaldiio.load_ark(io.BytesIO(run_external_tool(program, *arguments, "ark:-"))))


def copy_without_features(demo_work_directory, set_name, output_directory):
    DataDir.read(demo_work_directory / "data" / set_name, ("wav.scp", "text")).write_directory(output_directory)
    return output_directory


def run_bwe_score(run_command, references, hypotheses):
    with write_transcript_files("{} {}", references, hypotheses) as paths:
        return parse_wer_totals(run_command("score", *paths))


@pytest.mark.parametrize("compress", ["false", "true"])
def test_kaldi_reads_bwe_features_and_cmvn_statistics(run_command, demo_work_directory, tmp_path, compress):
    directory = copy_without_features(demo_work_directory, "dev_child", tmp_path / "my data")
    run_command("make-mfcc", "--compress", compress, directory)
    run_command("compute-cmvn-stats", directory)
    data = DataDir.read(directory)
    rspecifier = f"scp:{directory}/feats.scp"
    kaldi_features = read_kaldi_output("copy-feats", rspecifier)
    kaldi_statistics = read_kaldi_output("compute-cmvn-stats", f"--spk2utt=ark:{directory}/spk2utt", rspecifier)
    kaldi_normalised = read_kaldi_output(
        "apply-cmvn", "--norm-vars=true", f"--utt2spk=ark:{directory}/utt2spk", f"scp:{directory}/cmvn.scp", rspecifier
    )
    for utterance, source in data.sources().items():
        speaker = data.get_speaker(utterance)
        features = kaldi_features[utterance]
        statistics = read_matrix(data.get_table("cmvn.scp")[speaker])
        np.testing.assert_allclose(features, mfcc(*read_audio(source)), atol=0.5 if compress == "true" else 0)
        np.testing.assert_allclose(kaldi_statistics[speaker], statistics, rtol=1e-5, atol=0.05)
        np.testing.assert_allclose(kaldi_normalised[utterance], apply_cmvn(features, statistics, True), atol=1e-4)


@pytest.mark.parametrize(
    "matrix_format", [*(f"--compression-method={method}" for method in (2, 3, 5)), "text", "double"]
)
def test_read_matrix_supports_kaldi_matrix_formats(demo_work_directory, tmp_path, matrix_format):
    rspecifier = f"scp:{demo_work_directory}/data/dev_child/feats.scp"
    outputs = f"scp:{tmp_path}/ark,{tmp_path}/scp"
    if matrix_format == "double":
        run_external_tool("compute-cmvn-stats", rspecifier, f"ark,{outputs}")
    elif matrix_format == "text":
        run_external_tool("copy-feats", rspecifier, f"ark,t,{outputs}")
    else:
        run_external_tool("copy-feats", "--compress", matrix_format, rspecifier, f"ark,{outputs}")
    expected = read_kaldi_output("copy-feats", f"scp:{tmp_path}/scp")
    for utterance, (entry,) in read_transcripts(tmp_path / "scp").items():
        np.testing.assert_allclose(read_matrix(entry), expected[utterance], rtol=1e-6, atol=1e-4)


@pytest.mark.parametrize("compress", ["false", "true"])
def test_training_accepts_kaldi_features_and_cmvn_statistics(run_command, demo_work_directory, tmp_path, compress):
    for set_name in ("train_adult", "test_adult"):
        data = copy_without_features(demo_work_directory, set_name, tmp_path / set_name)
        raw_archive = f"ark:{data}/raw.ark"
        run_external_tool("compute-mfcc-feats", "--dither=0", "--use-energy=false", f"scp:{data}/wav.scp", raw_archive)
        run_external_tool("copy-feats", f"--compress={compress}", raw_archive, f"ark,scp:{data}/ark,{data}/feats.scp")
        wspecifier = f"ark,scp:{data}/cmvn.ark,{data}/cmvn.scp"
        run_external_tool("compute-cmvn-stats", f"--spk2utt=ark:{data}/spk2utt", f"scp:{data}/feats.scp", wspecifier)
    mono = tmp_path / "mono"
    data_root = demo_work_directory / "data"
    run_command("train-mono", "--num-iters", 15, "--totgauss", 300, tmp_path / "train_adult", data_root / "lang", mono)
    run_command("mkgraph", data_root / "lang_test", mono, mono / "graph")
    assert float(run_command("decode", mono / "graph", tmp_path / "test_adult", mono / "decode").split()[1]) < 25
    assert "same program" in run_command("decode", mono / "graph", data_root / "test_adult", mono / "mixed", status=1)


def test_arpa2fst_compiles_bwe_language_model(demo_work_directory, tmp_path):
    word_table = demo_work_directory / "data/lang/words.txt"
    arpa = demo_work_directory / "data/local/lm.arpa"
    run_external_tool("arpa2fst", "--disambig-symbol=#0", f"--read-symbol-table={word_table}", arpa, tmp_path / "G.fst")
    arcs = [line.split() for line in run_external_tool("fstprint", tmp_path / "G.fst").splitlines()]
    word_ngrams = [ngram for section in read_arpa(arpa) for ngram in section if ngram[-1] not in ("<s>", "</s>")]
    assert sum(len(arc) > 2 and arc[3] != b"0" for arc in arcs) == len(word_ngrams)


def test_score_totals_match_compute_wer_on_random_strings(run_command):
    rng = random.Random(0)

    def draw_transcripts(utterance_count):
        return {f"s-{index}": rng.choices("abcd", k=rng.randrange(9)) for index in range(utterance_count)}

    references = draw_transcripts(500)
    hypotheses = draw_transcripts(490)
    assert run_bwe_score(run_command, references, hypotheses) == run_compute_wer(references, hypotheses)


def test_score_totals_match_sclite_on_decoder_output(run_command, demo_work_directory, tmp_path):
    model = demo_work_directory / "exp/tri1"
    data = demo_work_directory / "data/test_child"
    totals = parse_wer_totals(run_command("decode", "--model", model / "final.mdl", model / "graph", data, tmp_path))
    assert totals == run_sclite(read_transcripts(data / "text"), read_transcripts(tmp_path / "hyp.txt"))
    assert totals[0] > 0


def test_sclite_counts_more_errors_when_its_weights_select_another_alignment(run_command):
    # A substitution costs 4 and an insertion or deletion 3, so it prefers six of those to five substitutions.
    references = {"1": "abcde"}
    hypotheses = {"1": "xyzab"}
    assert run_bwe_score(run_command, references, hypotheses) == (5, 5)
    assert run_sclite(references, hypotheses) == (6, 5)


YES_NO_SCRIPT = """
for x in train test; do
  awk '{print $1, "global"}' data/$x/text > data/$x/utt2spk
  utils/utt2spk_to_spk2utt.pl < data/$x/utt2spk > data/$x/spk2utt
  steps/make_mfcc.sh --nj 1 data/$x exp/make_mfcc/$x mfcc
  steps/compute_cmvn_stats.sh data/$x exp/make_mfcc/$x mfcc
  utils/fix_data_dir.sh data/$x
done
utils/prepare_lang.sh --position-dependent-phones false data/local/dict "<SIL>" data/local/lang data/lang
cp -r data/lang data/lang_test
steps/train_mono.sh --nj 1 --cmd utils/run.pl --totgauss 400 data/train data/lang exp/mono
"""
YES_NO_ARPA = "\\data\\\nngram 1=4\n\n\\1-grams:\n-1 NO\n-1 YES\n-99 <s>\n-1 </s>\n\n\\end\\\n"


@pytest.fixture(scope="module")
def yes_no_directory(tmp_path_factory):
    """A recipe directory in the layout of Kaldi's yesno, with a model of synthetic speech at 8 kHz."""
    directory = tmp_path_factory.mktemp("yesno")
    rng = np.random.default_rng(0)
    for set_name, utterance_count in (("train", 12), ("test", 3)):
        text = {f"{set_name}{index:02d}": rng.choice(["YES", "NO"], 8) for index in range(utterance_count)}
        for utterance, words in text.items():
            pronunciations = [["IY", "EH", "S"] if word == "YES" else ["N", "AO"] for word in words]
            samples = synthesise_utterance(pronunciations, Voice(), rng).samples
            write_audio(directory / f"waves/{utterance}.wav", [resample_audio(samples, 16000, 8000)], 8000)
        write_table(directory / f"data/{set_name}/text", {key: " ".join(words) for key, words in text.items()})
        write_table(directory / f"data/{set_name}/wav.scp", {key: f"waves/{key}.wav" for key in text})
    phone_files = {"nonsilence_phones_txt": "Y\nN\n", "silence_phones_txt": "SIL\n", "optional_silence_txt": "SIL\n"}
    write_files(directory / "data/local/dict", lexicon_txt="<SIL> SIL\nYES Y\nNO N\n", **phone_files)
    write_files(directory, arpa=YES_NO_ARPA)
    write_lines(directory / "conf/mfcc.conf", [" --use-energy=false   # a comment", "--sample-frequency=8000"])
    write_lines(directory / "conf/decode.config", ["first_beam=10.0", "beam=13.0", "lattice_beam=6.0"])
    for name in ("steps", "utils"):
        (directory / name).symlink_to(ROOT / name)
    run_shell(YES_NO_SCRIPT, directory)
    return directory


def run_shell(script, directory):
    return subprocess.check_output(["bash", "-e", "-o", "pipefail", "-c", script], cwd=directory, env=ENV, text=True)


def test_yes_no_recipe_decodes_with_a_kaldi_grammar_and_names_its_system(yes_no_directory):
    lang = yes_no_directory / "data/lang_test"
    options = ("--disambig-symbol=#0", f"--read-symbol-table={lang}/words.txt")
    run_external_tool("arpa2fst", *options, yes_no_directory / "arpa", lang / "G.fst")
    script = """
    utils/mkgraph.sh --mono data/lang_test exp/mono exp/mono/graph
    steps/decode.sh --config conf/decode.config --nj 1 --cmd utils/run.pl exp/mono/graph data/test exp/mono/decode
    for x in exp/*/decode*; do [ -d $x ] && grep WER $x/wer_* | utils/best_wer.sh; done
    """
    best_line = run_shell(script, yes_no_directory).splitlines()[-1]
    error_count, word_count = parse_wer_totals(best_line)
    assert error_count <= 2
    assert word_count == 24
    assert best_line.endswith(" exp/mono/decode/wer_16_0.0")
    speaker_counts = read_transcripts(yes_no_directory / "exp/mono/decode/wer_per_spk")["global"]
    assert (sum(map(int, speaker_counts[1:])), int(speaker_counts[0])) == (error_count, word_count)


@pytest.mark.parametrize(
    ("grammar_text", "message"),
    [
        (None, "not a binary FST"),
        ("0 1 2 2\n", "accepts no sentence"),
        ("0 1 5 5\n1\n", "labels for <s> or </s>"),
        ("0 0 2 2\n0\n", "two language models"),
    ],
)
def test_unusable_kaldi_grammar_is_refused(run_command, yes_no_directory, tmp_path, grammar_text, message):
    lang = shutil.copytree(yes_no_directory / "data/lang", tmp_path / "lang")
    content = run_external_tool("fstcompile", stdin_bytes=grammar_text.encode()) if grammar_text else b"0 1 A A\n"
    (lang / "G.fst").write_bytes(content)
    if message == "two language models":
        (lang / "G.npz").touch()
    assert message in run_command("mkgraph", lang, yes_no_directory / "exp/mono", tmp_path / "graph", status=1)
