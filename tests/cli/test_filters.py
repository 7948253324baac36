"""Kaldi's text filters, through their scripts' names."""

import random

import pytest

from tests.support.commands import ROOT, run_script, write_files

WORDS = "<eps> 0\nA 1\nB 2\n<UNK> 3\n"


@pytest.fixture
def run_filter(run_command, tmp_path, monkeypatch):
    """Run the command behind a script of utils/ on `text`, in a directory with a few tables."""
    monkeypatch.chdir(write_files(tmp_path, words=WORDS, ids="\ufeffu2 x\r\n\r\nu3\r\n", map="A a1 a2\nB b\n"))

    def run_on_text(command_line, text, status=0):
        script, *arguments = command_line.split()
        command = (ROOT / "utils" / script).read_text().split()[-2]
        return run_command(command, *arguments, write_files(tmp_path, input=text) / "input", status=status)

    return run_on_text


@pytest.mark.parametrize(
    ("command_line", "text", "expected"),
    [
        ("utt2spk_to_spk2utt.pl", "b1 b\r\na1 a\n\nb2 b", "b b1 b2\na a1\n"),
        ("spk2utt_to_utt2spk.pl", "b b1 b2\na a1\n", "b1 b\nb2 b\na1 a\n"),
        ("filter_scp.pl ids", "u3 a  b |\nu1 c\nu2\n", "u3 a  b |\nu2\n"),
        ("filter_scp.pl --exclude ids", "u3 a\nu1 c\n", "u1 c\n"),
        ("filter_scp.pl -f 2 ids", "u2 u1\nu1 u2 z\n", "u1 u2 z\n"),
        ("sym2int.pl -f 2- words", "u1 A B\nu2\n", "u1 1 2\nu2\n"),
        ("sym2int.pl words", "A\n\nB A\n", "1\n\n2 1\n"),
        ("int2sym.pl -f 2 words", "1 2 3\n", "1 B 3\n"),
        ("int2sym.pl -f -2 words", "1 2 3\n", "A B 3\n"),
        ("int2sym.pl -f 2:3 words", "1 2 3 0\n", "1 B <UNK> 0\n"),
        ("apply_map.pl -f 2- map", "A A B\n", "A a1 a2 b\n"),
        ("eps2disambig.pl", "0 1 <eps> <eps> 0.5\n1\n", "0\t1\t#0\t<eps>\t0.5\n1\n"),
        ("s2eps.pl", "0 1 <s> <s>\n1 2 </s> </s> 1\n", "0\t1\t<eps>\t<eps>\n1\t2\t<eps>\t<eps>\t1\n"),
        ("remove_oovs.pl ids", "0 1 u2 u2\n0 1 A A\n1\n", "0\t1\tA\tA\n1\n"),
    ],
)
def test_filter_output(run_filter, command_line, text, expected):
    assert run_filter(command_line, text) == expected


@pytest.mark.parametrize(
    ("command_line", "expected"),
    [
        ("sym2int.pl --map-oov <UNK> words", "1 3"),
        ("sym2int.pl --map-oov 9 words", "1 9"),
        ("apply_map.pl --permissive map", "a1 a2 C"),
    ],
)
def test_missing_key_is_replaced_with_a_warning(run_filter, command_line, expected):
    line, warning = run_filter(command_line, "A C\n").splitlines()
    assert line == expected
    assert warning.endswith("lacks: 1 (C)")


@pytest.mark.parametrize(
    ("command_line", "text", "message"),
    [
        ("utt2spk_to_spk2utt.pl", "a1 a\na2\n", "input:2: expected an utterance id and a speaker id"),
        ("utt2spk_to_spk2utt.pl", "a1 a\na1 b\n", "input:2: 'a1' has two speakers"),
        ("spk2utt_to_utt2spk.pl", "a\n", "input:1: 'a' has no utterances"),
        ("filter_scp.pl -f 3 ids", "a b\n", "input:1: the line has no field 3"),
        ("sym2int.pl words", "u1 A\n", "input:1: words lacks 'u1' of field 1"),
        ("sym2int.pl --map-oov Z words", "A\n", "words lacks 'Z'"),
        ("int2sym.pl -f 0 words", "1\n", "count from 1"),
        ("int2sym.pl map", "1\n", "map:1: 'A' needs one whole number"),
        ("eps2disambig.pl", "0 1 #0 <eps>\n", "already has #0"),
    ],
)
def test_bad_input_names_its_cause(run_filter, command_line, text, message):
    assert message in run_filter(command_line, text, status=1)


def test_shuffle_is_a_permutation_that_depends_on_the_seed(run_filter):
    text = "".join(f"{random.Random(index).random()} x\n" for index in range(30))
    shuffled_text = run_filter("shuffle_list.pl --srand 1", text)
    assert sorted(shuffled_text.splitlines()) == sorted(text.splitlines())
    assert run_filter("shuffle_list.pl", text) != shuffled_text == run_filter("shuffle_list.pl --srand 1", text)


def test_scripts_read_standard_input(tmp_path):
    table = write_files(tmp_path, table="a 1\nb 2\n") / "table"
    assert run_script("utils/utt2spk_to_spk2utt.pl", input="a1 a\na2 a\n") == "a a1 a2\n"
    assert run_script("utils/filter_scp.pl", "-", table, input="b\n") == "b 2\n"


def test_run_pl_substitutes_job_and_reports_failures(tmp_path):
    command = ("echo", "part JOB", "|", "tr", "p", "P", ">", "out.JOB")
    run_script("utils/run.pl", "--mem", "2G", "--max-jobs-run", 2, "JOB=1:3", "my log/JOB.log", *command, cwd=tmp_path)
    assert [path.read_text() for path in sorted(tmp_path.glob("out.*"))] == ["Part 1\n", "Part 2\n", "Part 3\n"]
    output = run_script("utils/run.pl", "JOB=1:3", "log/JOB.log", "test", "JOB", "!=", 2, cwd=tmp_path, status=1)
    assert output == "run.pl: a job failed with status 1; see log/2.log\n"
    assert "must contain JOB" in run_script("utils/run.pl", "JOB=1:2", "log", "true", cwd=tmp_path, status=1)
