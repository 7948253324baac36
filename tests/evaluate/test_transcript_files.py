import pytest

from bwe.evaluate.transcript_files import read_scoring_files
from tests.support.commands import write_files

TRN = "red green (s1-u1)\nblue pink (s1-u2)\n"
KALDI_TEXT = "s1-u1 red green\ns1-u2 blue pink\n"


@pytest.fixture
def run_score(run_command, tmp_path):
    def score_texts(reference, hypothesis, *options, status=0):
        write_files(tmp_path, ref=reference, hyp=hypothesis)
        return run_command("score", *options, tmp_path / "ref", tmp_path / "hyp", status=status)

    return score_texts


@pytest.mark.parametrize("reference", [TRN, KALDI_TEXT])
@pytest.mark.parametrize(
    "hypothesis",
    [
        "blew pink (s1-u2)\nred green (s1-u1)\n",
        "<s> red green </s> (s1-u1 -4021)\nblew pink (s1-u2 -77)\n",
        "s1-u1 red green (laughs)\ns1-u2\u00a0blew pink (noise)\n",
        ";; comment\ns1-u1 1 10.5 0.2 green 0.9\ns1-u1 1 9 0.2 red 1\ns1-u2 A 0.1 0.2 blew\ns1-u2 A 0.4 0.2 pink\n",
    ],
)
def test_formats_with_ids_may_be_mixed(run_score, reference, hypothesis):
    assert run_score(reference, hypothesis).startswith("%WER 25.00 [ 1 / 4, 0 ins, 0 del, 1 sub ]\n")


@pytest.mark.parametrize(
    ("reference", "hypothesis", "expected"),
    [
        ("the cat sat down\na dog ran\n", "the cat sat down\nthe dog ran\n", "1 / 7"),
        ("the cat sat down\nthe dog ran\n", "the cat sat town\n\nthe dog ran\n\n", "1 / 7"),
        ("the cat\nthe dog ran\nthe end\n", "the cat\n\nthe end\n", "3 / 7"),
        ("1 2 3 4 5\n1 5 5 5 5\n", "1 2 3 4 5\n2 5 5 5 5\n", "1 / 10"),
        ("今天好\n我们去\n", "今天好\n我门去\n", "1 / 6"),
    ],
)
def test_plain_lines_are_paired_in_order(run_score, reference, hypothesis, expected):
    assert f"[ {expected}," in run_score(reference, hypothesis)


def test_ambiguous_first_tokens_need_the_ids_option(run_score):
    texts = ("the cat sat down\na dog ran\n", "the cat sat town\na dog ran\n")
    assert "ids seem to be missing" in run_score(*texts, status=1)
    assert run_score(*texts, "--ids", "false").startswith("%WER 14.29 ")
    assert run_score(*texts, "--ids", "true").startswith("%WER 20.00 ")


@pytest.mark.parametrize(
    ("reference", "hypothesis", "message"),
    [
        (KALDI_TEXT, "red green\nblue pink\n", "starts with an utterance id of"),
        ("red green\nblue pink\n", KALDI_TEXT, "ref lacks them"),
        ("red green\nred pink\n", "red green\n", "has 2 lines and"),
        (TRN + "no id\n", TRN, "ref:3: expected 'words (utterance-id)'"),
        ("{ red / read } green (s1-u1)\n", TRN, "ref:1: alternatives"),
        (KALDI_TEXT + "s1-u1 red\n", TRN, "ref:3: 's1-u1' occurs twice"),
        (KALDI_TEXT, "s1-u1 A 0.1 0.2 red\ns1-u1 B 0.1 0.2 green\n", "hyp:2: 's1-u1' has a second channel"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(run_score, reference, hypothesis, message):
    assert message in run_score(reference, hypothesis, status=1)


def test_ctm_with_recording_ids_is_divided_among_the_segments(tmp_path):
    write_files(tmp_path, text="a x\nb y\nc z\n", utt2spk="a s\nb s\nc s\n", segments="a r 0 1\nb r 2 3\nc r 4 -1\n")
    write_files(tmp_path, ctm="r 1 0.2 0.5 one\nr 1 1.1 0.2 two\nr 1 3.9 0.6 three\n")
    _, hypotheses, copied_references = read_scoring_files(tmp_path, tmp_path / "ctm", tmp_path)
    assert hypotheses == {"a": ["one", "two"], "b": [], "c": ["three"]}
    assert copied_references == {"a": ["x"], "b": ["y"], "c": ["z"]}


@pytest.mark.parametrize(
    ("reference", "hypothesis", "options", "expected_line", "expected_name"),
    [
        ("HELLO THERE HOW ARE YOU", "Hello there, how are you?", (), "0.00 [ 0 / 5,", "caseless. Unit: word"),
        ("[noise] open the door [laughter]", "open <UNK> the door", (), "0.00 [ 0 / 3,", "caseless"),
        ("[noise] open the door", "open the Door", ("--normaliser", "none"), "50.00 [ 2 / 4,", "none"),
        ("sayf Sayf tyn Tyn", "Sayf Sayf tyn tyn", (), "50.00 [ 2 / 4,", "cased"),
        ("今天我们一起去公园玩。", "今天 我们 一起 去 公元 玩", (), "10.00 [ 1 / 10,", "caseless. Unit: character"),
        ("สวัสดีครับ", "สวัสดีคับ", (), "10.00 [ 1 / 10, 0 ins, 1 del, 0 sub ] [CER]", "caseless. Unit: character"),
        ("we ate 寿司 there", "we ate 寿 there", (), "25.00 [ 1 / 4,", "caseless. Unit: word"),
        ("cafe\u0301 noir", "CAFÉS NOIR", ("--unit", "character"), "12.50 [ 1 / 8,", "caseless. Unit: character"),
    ],
)
def test_score_names_its_normaliser_and_unit(run_score, reference, hypothesis, options, expected_line, expected_name):
    lines = run_score(f"u1 {reference}", f"u1 {hypothesis}", *options).splitlines()
    assert lines[0].startswith(f"%WER {expected_line}")
    assert lines[3].startswith(f"Normaliser: {expected_name}.")
