import logging
import os
import sys

import numpy as np
import pytest
import soundfile

from bwe.audio.steps import simulate_channel
from bwe.audio.transforming import transform_recordings
from bwe.data.tables import read_table
from bwe.errors import InputError, check_input
from bwe.jobs import Jobs
from tests.support.commands import run_script, write_files, write_noise, write_noise_data_dir


def read_all_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_file_directory_and_data_directory_give_identical_audio(run_command, tmp_path):
    data_directory = write_noise_data_dir(tmp_path / "data")
    run_command("narrowband", data_directory / "audio/0.wav", tmp_path / "one.wav")
    run_command("narrowband", data_directory / "audio", tmp_path / "directory")
    run_command("narrowband", data_directory, tmp_path / "narrow")
    run_command("validate-data-dir", "--no-feats", tmp_path / "narrow")
    output_paths = [tmp_path / "one.wav", tmp_path / "directory/0.wav", tmp_path / "narrow/wav/a-1.wav"]
    assert len({path.read_bytes() for path in output_paths}) == 1
    header = soundfile.info(output_paths[0])
    assert (header.samplerate, header.frames) == (8000, 4000)


def test_output_that_overlaps_input_is_rejected(run_command, tmp_path):
    data_directory = write_noise_data_dir(tmp_path / "data")
    run_command("narrowband", data_directory, tmp_path / "narrow")
    run_command("copy-data-dir", tmp_path / "narrow", tmp_path / "alias")
    (tmp_path / "link.wav").symlink_to(data_directory / "audio/0.wav")
    files_before = read_all_files(tmp_path)
    for input_path, output_path in [
        ("data/audio/0.wav", "link.wav"),
        ("data", "data/audio/.."),
        ("data/audio", "data/audio/out"),
        ("data/audio", "data"),
        ("alias", "narrow"),
    ]:
        assert "somewhere else" in run_command("narrowband", tmp_path / input_path, tmp_path / output_path, status=1)
    assert read_all_files(tmp_path) == files_before


def test_utterance_ids_and_paths_are_not_interpreted(run_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    utterances = ["../../escaped", "..", f"{tmp_path}/absolute", "$(>ran)"]
    audio_path = write_noise(tmp_path / "a; >ran `>ran`.wav")
    data_directory = write_files(
        tmp_path / "data",
        wav_scp="".join(f"{name} {audio_path}\n" for name in utterances),
        utt2spk="".join(f"{name} ../s\n" for name in utterances),
    )
    files_before = read_all_files(tmp_path)
    output_directory = tmp_path / "deep/out"
    for command in (
        ["narrowband", data_directory, output_directory],
        ["make-mfcc", output_directory],
        ["compute-cmvn-stats", output_directory],
    ):
        run_command(*command)
    assert all(path.is_relative_to(output_directory) for path in read_all_files(tmp_path).keys() - files_before.keys())
    assert len(list((output_directory / "wav").iterdir())) == len(read_table(output_directory / "feats.scp")) == 4


def test_replaced_audio_with_same_name_and_mtime_invalidates_cache(run_command, tmp_path):
    data_directory = write_noise_data_dir(tmp_path / "data")
    output_directory = tmp_path / "out"
    run_command("narrowband", data_directory, output_directory)
    run_command("make-mfcc", output_directory)
    assert "up to date" in run_command("narrowband", data_directory, output_directory)
    previous_bytes = (output_directory / "wav/a-1.wav").read_bytes()
    status = (data_directory / "audio/0.wav").stat()
    os.utime(write_noise(data_directory / "audio/0.wav", seed=9), ns=(status.st_atime_ns, status.st_mtime_ns))
    run_command("narrowband", data_directory, output_directory)
    assert (output_directory / "wav/a-1.wav").read_bytes() != previous_bytes
    assert not (output_directory / "feats.scp").exists()


def test_unreadable_utterance_is_listed_and_keeps_transcript(run_command, tmp_path):
    data_directory = write_noise_data_dir(tmp_path / "data")
    output_directory = tmp_path / "out"
    (data_directory / "audio/1.wav").write_text("not audio")
    assert "2 files, 1 skipped (a-2)" in run_command("narrowband", data_directory, output_directory)
    table_keys = [list(read_table(output_directory / name)) for name in ("wav.failed", "wav.scp", "text")]
    assert table_keys == [["a-2"], ["a-1", "b-1"], ["a-1", "a-2", "b-1"]]
    for _ in range(2):
        assert "1.wav is damaged" in run_command(
            "narrowband", data_directory / "audio", tmp_path / "directory", status=1
        )
    assert (tmp_path / "directory/2.wav").exists()
    (data_directory / "audio/2.wav").unlink()
    assert "2 of 3 utterances cannot be used" in run_command("narrowband", data_directory, output_directory, status=1)
    write_noise_data_dir(data_directory)
    run_command("narrowband", data_directory, output_directory)
    assert not (output_directory / "wav.failed").exists()


def test_summary_counts_warnings(run_command, tmp_path):
    input_directory = write_files(tmp_path / "in")
    soundfile.write(input_directory / "silent.wav", np.zeros(8000), 16000)
    assert "1 files, 1 left unchanged" in run_command("modify", "--pitch", 200, input_directory, tmp_path / "a")
    soundfile.write(input_directory / "loud.wav", np.full(8000, 1.2), 16000, "FLOAT")
    assert "2 files, 1 with clipped samples" in run_command("narrowband", input_directory, tmp_path / "b")


@pytest.mark.parametrize("command", [["narrowband"], ["extend", "--method", "fold"], ["modify", "--duration", 1.2]])
@pytest.mark.parametrize("sample_count", [0, 1, 81])
def test_very_short_files_keep_duration(run_command, tmp_path, command, sample_count):
    input_path = write_noise(tmp_path / "in.wav", sample_count / 8000, 8000)
    run_command(*command, input_path, tmp_path / "out.wav")
    assert soundfile.info(tmp_path / "out.wav").duration == pytest.approx(sample_count / 8000, rel=0.25)


def test_simulate_channel_accepts_str_paths_and_returns_step_result(tmp_path):
    arguments = (str(write_noise_data_dir(tmp_path / "data")), str(tmp_path / "output"))
    result = simulate_channel(*arguments)
    assert result.output_directory == tmp_path / "output"
    assert not result.is_cached
    assert simulate_channel(*arguments).is_cached


def test_failure_after_first_block_leaves_no_partial_output(tmp_path):
    def generate_blocks(name, audio):
        yield audio[:100]
        check_input(name != "a-2", "the second block failed")
        yield audio[100:]

    def copy_audio(name, audio):
        return generate_blocks(name, audio), audio.sample_rate

    data_directory = write_noise_data_dir(tmp_path / "data")
    transform_recordings(data_directory, tmp_path / "output", lambda: copy_audio, None, None, Jobs(1))
    assert sorted(path.name for path in (tmp_path / "output/wav").iterdir()) == ["a-1.wav", "b-1.wav"]
    assert read_table(tmp_path / "output/wav.failed") == {"a-2": "the second block failed"}


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
def test_unreadable_file_with_latin1_name_is_reported(tmp_path, caplog):
    # pytest-xdist cannot send a captured log that has the name.
    caplog.set_level(logging.CRITICAL, "bwe")
    write_noise(tmp_path / "in/a.wav")
    (tmp_path / "in" / os.fsdecode(b"caf\xe9.wav")).write_bytes(b"not audio")
    with pytest.raises(InputError, match="is damaged"):
        simulate_channel(tmp_path / "in", tmp_path / "out", jobs=Jobs(1))
    assert (tmp_path / "out/wav.failed").read_text().startswith("caf\\udce9 ")


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
def test_table_that_would_name_latin1_directory_is_refused(tmp_path):
    directory = write_noise_data_dir(tmp_path / "data")
    archive_directory = tmp_path / os.fsdecode(b"caf\xe9")
    assert "is not UTF-8" in run_script("steps/make_mfcc.sh", directory, tmp_path / "log", archive_directory, status=1)
