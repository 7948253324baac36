"""The outputs of the decoding commands, with the stored model and a mock pretrained one."""

import shutil

import pytest

from bwe.asr import pretrained
from bwe.data.tables import read_table
from bwe.evaluate.wer import score
from bwe.runtime.tsv import read_tsv
from tests.support.commands import ROOT, write_files, write_noise, write_noise_data_dir


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(ROOT / "tests/stored/1/tri3", tmp_path / "exp/tri3")


@pytest.fixture
def transcribe_calls(monkeypatch):
    calls = []

    def transcribe_utterances(model_name, sources):
        calls.append(model_name)
        return dict.fromkeys(sources, "One, two!")

    monkeypatch.setattr(pretrained, "transcribe_utterances", transcribe_utterances)
    return calls


def extract_features(run_command, data_directory):
    run_command("make-mfcc", data_directory)
    run_command("compute-cmvn-stats", data_directory)
    return data_directory


@pytest.mark.parametrize("parameter", ["vtln", "pitch"])
def test_every_command_counts_a_skipped_utterance_as_deletions(
    tmp_path, model_directory, run_command, transcribe_calls, parameter
):
    original, extended, data_directory = (tmp_path / "data" / name for name in ("test", "test_nbi", "test_voice"))
    write_noise_data_dir(original)
    write_files(original, text="a-1 SEA SHE FEE SEA SHE\na-2 ONE TWO\nb-1 ONE TWO\n")
    (original / "audio/0.wav").write_text("not audio")
    run_command("narrowband", original, tmp_path / "narrow")
    run_command("extend", "--method", "nbi", tmp_path / "narrow", extended)
    value = {"vtln": "0.9", "pitch": "160"}[parameter]
    write_files(tmp_path / "search", **{"choices.tsv": f"parameter\tutterance\tvalue\n{parameter}\ta-2\t{value}\n"})
    run_command("normalise-voice", tmp_path / "search", extended, data_directory)
    extract_features(run_command, data_directory)
    decode_output = run_command(
        "decode-fmllr", model_directory / "graph", data_directory, model_directory / "decode_test_voice"
    )
    pretrained_line = run_command("decode-hf", "mock", data_directory, tmp_path / "exp/hf/decode_test_voice")
    assert pretrained_line.startswith("%WER 55.56 [ 5 / 9, 0 ins, 5 del, 0 sub ] [PARTIAL]")
    assert run_command("score", original, model_directory / "decode_test_voice").splitlines()[0] in decode_output
    run_command("wer-table", tmp_path, "test:voice:tri3", "test:voice:hf")
    rows = read_tsv(tmp_path / "results/wer.tsv")
    assert [(row["wer"], row["missing"]) for row in rows] == [(decode_output.split()[1], "1"), ("55.56", "1")]


def test_tune_weights_reports_the_decoders_wer_with_a_skipped_utterance(demo_work_directory, tmp_path, run_command):
    model_directory = shutil.copytree(demo_work_directory / "exp/tri1", tmp_path / "tri1")
    data_directory = shutil.copytree(demo_work_directory / "data/test_adult", tmp_path / "data")
    write_files(data_directory, utt2spk="".join((data_directory / "utt2spk").read_text().splitlines(keepends=True)[1:]))
    run_command(
        "tune-weights", "--lm-weights", 16, "--penalties", 0, model_directory / "graph", data_directory, model_directory
    )
    decode_output = run_command("decode", model_directory / "graph", data_directory, model_directory / "decode")
    assert "[PARTIAL]" in decode_output
    assert read_tsv(model_directory / "weights.tsv")[0]["wer"] == decode_output.split()[1]


@pytest.mark.parametrize("command", ["decode", "decode-fmllr"])
def test_nonfinal_utterance_is_reported(tmp_path, model_directory, run_command, command):
    data_directory = write_noise_data_dir(tmp_path / "data/test")
    write_noise(data_directory / "audio/1.wav", seconds=0.03)
    extract_features(run_command, data_directory)
    output = run_command(
        command, "--beam", 100, model_directory / "graph", data_directory, model_directory / "decode_test_wb"
    )
    assert "1 of 3 utterances reached no final state, so their hypotheses are partial (a-2)" in output
    assert (model_directory / "decode_test_wb/nonfinal.txt").read_text() == "a-2\n"
    run_command("wer-table", tmp_path, "test:wb:tri3")
    assert read_tsv(tmp_path / "results/wer.tsv")[0]["nonfinal"] == "1"


def test_decode_removes_outputs_of_an_earlier_decode_in_a_copied_directory(
    tmp_path, model_directory, run_command, transcribe_calls
):
    data_directory = extract_features(run_command, write_noise_data_dir(tmp_path / "data"))
    run_command("decode-fmllr", model_directory / "graph", data_directory, model_directory / "decode")
    for index, (arguments, expected_files) in enumerate(
        [
            (("decode", "--skip-scoring", "true", model_directory / "graph"), {"hyp.txt", "nonfinal.txt"}),
            (("decode-hf", "mock"), {"hyp.txt", "wer", "wer_per_spk"}),
        ]
    ):
        copy = shutil.copytree(
            model_directory / "decode", model_directory / f"copy{index}", copy_function=shutil.copyfile
        )
        run_command(*arguments, data_directory, copy)
        assert {path.name for path in copy.glob("[!.]*") if path.is_file()} == expected_files


def test_decode_hf_reruns_when_a_nested_model_file_changes(tmp_path, run_command, transcribe_calls):
    data_directory = write_noise_data_dir(tmp_path / "data")
    model_directory = write_files(tmp_path / "model", config="{}")
    weights = write_files(tmp_path / "external/shards", weights="1") / "weights"
    (model_directory / "encoder").symlink_to(tmp_path / "external")
    for name in ("first", "second", "first"):
        run_command("decode-hf", model_directory, data_directory, model_directory / name)
    assert len(transcribe_calls) == 2
    assert read_table(model_directory / "first/hyp.txt")["a-1"] == "One two"
    weights.write_text("2")
    run_command("decode-hf", model_directory, data_directory, model_directory / "first")
    assert len(transcribe_calls) == 3


def test_decode_hf_always_reruns_a_model_specified_by_name(tmp_path, run_command, transcribe_calls):
    data_directory = write_noise_data_dir(tmp_path / "data")
    for _ in range(2):
        run_command("decode-hf", "owner/name", data_directory, tmp_path / "decode")
    assert transcribe_calls == ["owner/name"] * 2


@pytest.mark.parametrize(
    ("hypothesis", "reference", "error_count"),
    [
        ("நான் தமிழ் பேசுகிறேன்.", "நான் தமிழ் பேசுகிறேன்", 0),
        ("यह अच्छी है।", "यह अच्छी है", 0),
        ("می\u200cروم، \u200fكَتَبَ؟", "می\u200cروم كَتَبَ", 0),
        ("Cafe\u0301\u2014it\u2019s well-known...", "CAF\u00c9 IT'S WELL-KNOWN", 0),
        ("Mr Li's U.S. AT&T: 1,000.5, at 9:30", "MR. LI'S U.S. AT&T 1,000.5 AT 9:30", 0),
        ("no no get \u2019em", "No, no. Get 'em!", 0),
        ("Well, an extra word.", "WE'LL WORD. GONE", 4),
        ("...", "A B", 2),
    ],
)
def test_punctuation_is_not_scored(hypothesis, reference, error_count):
    assert score({"u": reference}, {"u": hypothesis}).errors.sum() == error_count
