"""A step deletes only what it wrote and is replacing. Every input is processed, or named in an error."""

import os
import shutil

import pytest
import soundfile

from bwe.data.tables import read_table
from tests.support.commands import write_files, write_noise, write_noise_data_dir


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.glob("*.wav")}


def test_second_batch_keeps_the_first_and_backs_up_a_name_collision(run_command, tmp_path):
    output_directory = tmp_path / "narrow"
    for seed, relative_path in enumerate(["monday/a.wav", "monday/b.wav", "tuesday/b.wav", "tuesday/c.wav"]):
        write_noise(tmp_path / relative_path, seed=seed)
    run_command("narrowband", tmp_path / "monday", output_directory)
    first_batch = read_directory(output_directory)
    assert ".backup/b.wav" in run_command("narrowband", tmp_path / "tuesday", output_directory)
    assert sorted(read_directory(output_directory)) == ["a.wav", "b.wav", "c.wav"]
    assert read_directory(output_directory / ".backup") == {"b.wav": first_batch["b.wav"]}


def test_result_survives_the_removal_or_corruption_of_its_input(run_command, tmp_path):
    input_paths = [write_noise(tmp_path / f"in/{name}.wav", seed=seed) for seed, name in enumerate("abc")]
    run_command("narrowband", tmp_path / "in", tmp_path / "out")
    first_run = read_directory(tmp_path / "out")
    input_paths[0].unlink()
    input_paths[1].write_text("not audio")
    assert "b.wav" in run_command("narrowband", "--channel", "gsm", tmp_path / "in", tmp_path / "out", status=1)
    second_run = read_directory(tmp_path / "out")
    assert second_run["a.wav"] == first_run["a.wav"] and second_run["c.wav"] != first_run["c.wav"]
    assert "b.wav" not in second_run
    assert read_directory(tmp_path / "out/.backup") == {"b.wav": first_run["b.wav"]}


def test_tables_written_over_a_converted_directory_keep_its_audio(run_command, tmp_path):
    data, narrow = write_noise_data_dir(tmp_path / "data"), tmp_path / "narrow"
    run_command("narrowband", data, narrow)
    audio = read_directory(narrow / "wav")
    run_command("copy-data-dir", narrow, tmp_path / "copy")
    run_command("subset-data-dir", "--last", tmp_path / "copy", 1, narrow)
    run_command("combine-data", narrow, tmp_path / "copy")
    assert read_directory(narrow / "wav") == audio
    run_command("narrowband", "--channel", "gsm", data, narrow)
    assert not list(narrow.rglob(".backup"))


@pytest.mark.parametrize("entry", ["cat {} |", "cat <'{}' |", "{}.link"])
def test_audio_read_through_a_command_or_link_is_not_overwritten(run_command, tmp_path, entry):
    run_command("narrowband", write_noise_data_dir(tmp_path / "data", ["a-1"]), tmp_path / "narrow")
    audio_path = tmp_path / "narrow/wav/a-1.wav"
    audio_path.with_name("a-1.wav.link").symlink_to(audio_path)
    alias = write_files(tmp_path / "alias", utt2spk="a-1 a\n", wav_scp=f"a-1 {entry.format(audio_path)}\n")
    assert "both input and output" in run_command("extend", "--method", "nbi", alias, tmp_path / "narrow", status=1)
    assert soundfile.info(audio_path).samplerate == 8000


def test_single_output_file_is_backed_up_unless_converted_from_the_same_input(run_command, tmp_path):
    first, second, output_path = (write_noise(tmp_path / f"{index}.wav", seed=index) for index in range(3))
    try:
        os.setxattr(first, "user.probe", b"")
    except OSError, AttributeError:
        pytest.skip("the file system has no extended attributes")
    recording = output_path.read_bytes()
    run_command("narrowband", first, output_path)
    run_command("narrowband", "--channel", "gsm", first, output_path)
    assert [path.read_bytes() for path in (tmp_path / ".backup").iterdir()] == [recording]
    first_result = output_path.read_bytes()
    run_command("narrowband", second, output_path)
    assert (tmp_path / ".backup/2.wav.1").read_bytes() == first_result


def test_write_protected_files_are_never_lost(run_command, tmp_path):
    input_path = write_noise(tmp_path / "in/a.wav")
    run_command("narrowband", input_path.parent, tmp_path / "out")
    output_path = tmp_path / "out/a.wav"
    output_path.chmod(0o444)
    protected = read_directory(tmp_path / "out")
    assert "write-protected" in run_command("modify", "--duration", 1.2, input_path, output_path, status=1)
    run_command("narrowband", "--channel", "gsm", input_path.parent, tmp_path / "out")
    assert read_directory(tmp_path / "out/.backup") == protected


def test_linked_directories_are_followed_once(run_command, tmp_path):
    write_noise(tmp_path / "in/zoe/1.wav")
    write_noise(tmp_path / "disk/max/deep/2.wav")
    for link, target in (("in/max", "disk/max"), ("in/alias", "in/zoe"), ("disk/max/loop", "in")):
        (tmp_path / link).symlink_to(tmp_path / target)
    printed = run_command("narrowband", tmp_path / "in", tmp_path / "out")
    written = sorted(str(path.relative_to(tmp_path / "out")) for path in (tmp_path / "out").rglob("*.wav"))
    assert written == ["max/deep/2.wav", "zoe/1.wav"]
    assert "in/alias" in printed


def test_broken_links_and_unsupported_formats_are_named(run_command, tmp_path):
    write_noise(tmp_path / "in/good.wav")
    write_files(tmp_path / "in", **{"memo.wma": "not decodable", "good.m4a": "the original of good.wav"})
    (tmp_path / "in/moved.wav").symlink_to(tmp_path / "nowhere.wav")
    message = run_command("narrowband", tmp_path / "in", tmp_path / "out", status=1)
    assert "memo.wma" in message and "moved.wav" in message and "good.m4a" not in message


def test_unreadable_directory_is_named(run_command, tmp_path, monkeypatch):
    write_noise(tmp_path / "in/private/1.wav")
    scan_directory = os.scandir

    def deny_private(path):  # permissions do not stop root
        if str(path).endswith("private"):
            raise PermissionError
        return scan_directory(path)

    monkeypatch.setattr(os, "scandir", deny_private)
    assert "private may not be read" in run_command("import", tmp_path / "in", tmp_path / "data", status=1)


@pytest.fixture
def calls(tmp_path):
    return write_files(
        tmp_path / "calls",
        utt2spk="a-1 a\nb-1 b\nc-1 c\n",
        wav_scp="a x.wav\nb x.wav\nc y.wav\n",
        segments="a-1 a 0 1\nb-1 b 0 1\nc-1 c 0 1\n",
        utt2lang="a-1 cy\nb-1 en\nc-1 fr\n",
        spk2accent="b north east\n",
        reco2file_and_channel="a x A\nb x B\nc y A\n",
        stm=";; header\nx A a 0 1 ONE\nx B b 0 1 TWO\ny A c 0 1 THREE\n",
        glm="OK => OKAY\n",
        notes_txt="mine",
    )


def test_side_files_survive_subset_combine_and_copy(run_command, calls, tmp_path):
    assert "notes.txt" in run_command("subset-data-dir", "--first", calls, 1, tmp_path / "head")
    assert (tmp_path / "head/stm").read_text() == ";; header\nx A a 0 1 ONE\n"
    assert read_table(tmp_path / "head/reco2file_and_channel") == {"a": "x A"}
    run_command("subset-data-dir", "--last", calls, 2, tmp_path / "tail")
    run_command("combine-data", tmp_path / "whole", tmp_path / "tail", tmp_path / "head")
    for name in ("utt2lang", "spk2accent", "reco2file_and_channel", "stm", "glm"):
        assert (tmp_path / "whole" / name).read_text() == (calls / name).read_text()
    run_command("copy-data-dir", "--utt-prefix", "u", "--spk-prefix", "s", calls, tmp_path / "copy")
    assert read_table(tmp_path / "copy/spk2accent") == {"sb": "north east"}
    assert list(read_table(tmp_path / "copy/utt2lang")) == ["ua-1", "ub-1", "uc-1"]


def test_copy_renames_stm_ids_that_are_utterance_ids(run_command, tmp_path):
    data = write_files(tmp_path / "data", utt2spk="a s\n", stm=";; a comment\na 1 s 0 1 a\n")
    run_command("copy-data-dir", "--utt-prefix", "x-", data, tmp_path / "copy")
    assert (tmp_path / "copy/stm").read_text() == ";; a comment\nx-a 1 s 0 1 a\n"


def test_fix_filters_side_tables_and_drops_no_utterance_for_them(run_command, calls):
    run_command("fix-data-dir", write_files(calls, text="a-1 ONE\nc-1 THREE\n"))
    assert read_table(calls / "utt2lang") == {"a-1": "cy", "c-1": "fr"}


def test_converted_directory_keeps_labels_but_not_lengths(run_command, tmp_path):
    data = write_files(
        write_noise_data_dir(tmp_path / "data", ["a-1"]), utt2lang="a-1 cy\n", utt2num_samples="a-1 8000\n"
    )
    run_command("narrowband", data, tmp_path / "narrow")
    assert read_table(tmp_path / "narrow/utt2lang") == {"a-1": "cy"}
    assert not (tmp_path / "narrow/utt2num_samples").exists()


def test_two_sets_share_log_and_archive_directories(run_command, tmp_path):
    first = write_noise_data_dir(tmp_path / "first")
    second = shutil.copytree(first, tmp_path / "second")
    commands = [("make-mfcc", data, tmp_path / "log", tmp_path / "mfcc") for data in (first, second)]
    assert [("up to date" in run_command(*command)) for command in commands * 2] == [False, False, True, True]
    run_command(*commands[0], "--num-ceps", 10)
    run_command("compute-cmvn-stats", second)
    assert not list(tmp_path.rglob(".backup"))
