import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.audio.data_steps import combine_data
from bwe.data.datadir import DataDir
from bwe.data.steps import copy_data_dir, fix_data_dir, subset_data_dir, validate_data_dir
from bwe.data.tables import read_table, write_table
from bwe.errors import InputError
from tests.support.commands import run_script, write_files, write_noise_data_dir

WORDS = st.text(st.characters(categories=("L", "N", "P", "S")), min_size=1, max_size=5)


@given(st.dictionaries(WORDS, st.lists(WORDS, max_size=3).map(" ".join)), st.randoms())
def test_read_table_ignores_order_separators_line_endings_and_bom(tmp_path_factory, table, rng):
    path = tmp_path_factory.getbasetemp() / "table"
    line_ending = rng.choice(["\n", "\r\n", "\r", " \n\n"])
    entries = rng.sample([*table.items()], len(table))
    lines = [key + rng.choice([" ", "\t", "  "]) + value for key, value in entries]
    path.write_bytes((rng.choice(["", "\ufeff"]) + line_ending.join(lines)).encode())
    assert read_table(path) == table
    write_table(path, table)
    keys = [line.split(b" ")[0] for line in path.read_bytes().split(b"\n")[:-1]]
    assert keys == sorted(key.encode() for key in table)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("text", "a-1 x\na-2 x\u00a0y\n".encode(), r"text:2: invisible character U\+00A0"),
        ("text", "a-1 café\n".encode("latin-1"), "text:1: this is not UTF-8"),
        ("text", "a-1 x\n".encode("utf-16"), "text:1: this is not UTF-8"),
        ("text", b"a-1 x\na-1 y\n", "text:2: 'a-1' occurs twice"),
        ("text", b"a-1 <s> x\n", "text:1: .* reserved"),
        ("utt2spk", b"a-1 a b\n", "utt2spk:1: 'a-1' needs exactly one"),
        ("segments", b"a-1 r 2 1\n", "segments:1: .* end after"),
        ("segments", b"a-1 r 0,5 1\n", "segments:1: .* needs a number"),
        ("spk2gender", b"a x\n", "spk2gender:1: .* m or f"),
    ],
)
def test_invalid_line_error_names_file_and_line(tmp_path, name, content, message):
    (write_files(tmp_path, utt2spk="a-1 a\n") / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        DataDir.read(tmp_path)


def test_fix_keeps_complete_utterances_and_writes_a_backup(run_command, tmp_path):
    data = write_files(tmp_path, utt2spk="b-1 b\na-1 a\nc-1 c\n", text="a-1 x\nb-1\n", spk2gender="a M\nb f\nc f\n")
    assert "utils/fix_data_dir.sh" in run_command("validate-data-dir", "--no-feats", "--no-wav", data, status=1)
    assert "text lacks: c-1" in run_command("fix-data-dir", data)
    run_command("fix-data-dir", data)
    run_command("validate-data-dir", "--no-feats", "--no-wav", data)
    assert [(data / name).read_text() for name in ("spk2utt", "spk2gender")] == ["a a-1\nb b-1\n", "a m\nb f\n"]
    assert (data / ".backup/utt2spk").read_text() == "b-1 b\na-1 a\nc-1 c\n"


def test_fix_names_dropped_lines_that_utt2spk_does_not_cover(run_command, tmp_path):
    data = write_files(
        tmp_path,
        utt2spk="a-1 a\nc-1 c\n",
        text="a-1 x\nb-1 y\nb-2 z\n",
        spk2gender="a m\nb f\nc f\n",
        utt2lang="a-1 cy\nc-1 en\nd-1 fr\n",
    )
    output = run_command("fix-data-dir", data)
    assert re.findall("dropped .*", output) == [
        "dropped 1 utterances that text lacks: c-1",
        "dropped 2 lines of text that utt2spk does not cover: b-1, b-2",
        "dropped 1 lines of spk2gender that utt2spk does not cover: b",
        "dropped 1 lines of utt2lang that utt2spk does not cover: d-1",
    ]
    assert (data / "text").read_text() == "a-1 x\n"
    assert "dropped " not in run_command("fix-data-dir", data)


def test_fix_fails_if_no_utterance_would_remain(run_command, tmp_path):
    data = write_files(tmp_path, utt2spk="a-1 a\n", segments="a-1 one 0 1\n", wav_scp="other x.wav\n")
    assert "nothing was changed" in run_command("fix-data-dir", data, status=1)
    assert (data / "segments").read_text() == "a-1 one 0 1\n"


def test_validate_reports_speaker_order_mismatch(run_command, tmp_path):
    data = write_files(tmp_path, utt2spk="13_1 13\n1_2 1\n", spk2utt="1 1_2\n13 13_1\n")
    message = run_command("validate-data-dir", "--no-feats", "--no-wav", "--no-text", data, status=1)
    assert "'13_1' sorts before '1_2'" in message


@pytest.mark.parametrize(
    ("options", "count", "expected"),
    [
        ([], 2, "a-1 b-1"),
        (["--first"], 2, "a-1 a-2"),
        (["--last"], 1, "b-2"),
        (["--per-spk"], 1, "a-1 b-1"),
        (["--shortest"], 2, "a-2 b-2"),
    ],
)
def test_subset_rule_selects_expected_utterances(run_command, tmp_path, options, count, expected):
    data = write_files(
        tmp_path / "all", utt2spk="a-1 a\na-2 a\nb-1 b\nb-2 b\n", utt2dur="a-1 10\na-2 2\nb-1 9\nb-2 3\n"
    )
    run_command("subset-data-dir", *options, data, count, tmp_path / "part")
    assert list(read_table(tmp_path / "part/utt2dur")) == expected.split()


def test_subset_copy_and_combine_scripts_produce_a_valid_directory(tmp_path):
    data = write_noise_data_dir(tmp_path / "all")
    run_script(
        "utils/subset_data_dir.sh", "--spk-list", write_files(tmp_path, names="a\n") / "names", data, tmp_path / "a"
    )
    run_script("utils/copy_data_dir.sh", "--spk-prefix", "x", "--utt_prefix=x", tmp_path / "a", tmp_path / "x")
    run_script("utils/combine_data.sh", tmp_path / "both", data, tmp_path / "x")
    run_script("utils/validate_data_dir.sh", "--no-feats", tmp_path / "both")
    assert (tmp_path / "both/spk2utt").read_text() == "a a-1 a-2\nb b-1\nxa xa-1 xa-2\n"


def test_combine_adds_default_segments_and_rejects_conflicts(run_command, tmp_path):
    unsegmented = write_files(tmp_path / "whole", utt2spk="a-1 a\n", wav_scp="a-1 a.wav\n")
    segmented = write_files(tmp_path / "cut", utt2spk="b-1 b\n", wav_scp="r r.wav\n", segments="b-1 r 1 2\n")
    run_command("combine-data", tmp_path / "both", unsegmented, segmented)
    assert read_table(tmp_path / "both/segments") == {"a-1": "a-1 0 -1", "b-1": "r 1 2"}
    conflicting = write_files(tmp_path / "other", utt2spk="a-1 a\n", wav_scp="a-1 b.wav\n")
    assert "about a-1" in run_command("combine-data", tmp_path / "both", unsegmented, conflicting, status=1)
    assert "both input and output" in run_command("combine-data", unsegmented, unsegmented, segmented, status=1)
    assert (tmp_path / "both/segments").exists()


def test_steps_accept_str_paths_and_return_results(tmp_path):
    source = str(write_files(tmp_path / "all", utt2spk="a-1 a\na-2 a\nb-1 b\n"))
    assert fix_data_dir(source).summary.endswith("(3 utterances, 2 speakers)")
    head = subset_data_dir(source, 2, f"{tmp_path}/head", first=True)
    assert not head.is_cached
    assert subset_data_dir(source, 2, f"{tmp_path}/head", first=True).is_cached
    copy = copy_data_dir(str(head.output_directory), f"{tmp_path}/copy", utt_prefix="x", spk_prefix="x")
    combined = combine_data(f"{tmp_path}/combined", source, str(copy.output_directory))
    data = validate_data_dir(str(combined.output_directory), no_feats=True, no_text=True, no_wav=True)
    assert data.utterances == ["a-1", "a-2", "b-1", "xa-1", "xa-2"]
    assert DataDir.read(str(data.path)) == data


def test_subset_by_list_takes_a_destination_and_no_count(tmp_path):
    source = write_files(tmp_path / "all", utt2spk="a-1 a\na-2 a\nb-1 b\n")
    list_path = write_files(tmp_path, ids="a-2\nb\n") / "ids"
    subset_data_dir(source, tmp_path / "utterances", utt_list=list_path)
    subset_data_dir(source, destination=tmp_path / "speakers", spk_list=list_path)
    assert DataDir.read(tmp_path / "utterances").utterances == ["a-2"]
    assert DataDir.read(tmp_path / "speakers").utterances == ["b-1"]
    for arguments in [(), (1,), (1, tmp_path / "out")]:
        with pytest.raises(InputError, match="only SOURCE and DESTINATION"):
            subset_data_dir(source, *arguments, utt_list=list_path)


@pytest.mark.parametrize("count", [0, -1, "two", None])
def test_subset_rejects_invalid_count(tmp_path, count):
    with pytest.raises(InputError, match="above 0"):
        subset_data_dir(write_files(tmp_path / "all", utt2spk="a-1 a\n"), count, tmp_path / "out")


@pytest.mark.parametrize(("count", "expected_speaker_count"), [(1, 1), (2, 1), (3, 2), (6, 3)])
def test_subset_by_speakers_selects_the_fewest_whole_speakers(tmp_path, count, expected_speaker_count):
    source = write_files(tmp_path / "all", utt2spk="a-1 a\na-2 a\nb-1 b\nb-2 b\nc-1 c\nc-2 c\n")
    subset = DataDir.read(subset_data_dir(source, count, tmp_path / "subset", speakers=True).output_directory)
    assert [len(utterances) for utterances in subset.speakers.values()] == [2] * expected_speaker_count
