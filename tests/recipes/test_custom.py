"""The custom recipe, from a directory of synthetic speech to the WER table."""

import numpy as np
import pytest
import soundfile

from bwe.audio.files import read_audio
from bwe.audio.resampling import resample_audio
from bwe.data.datadir import DataDir
from bwe.runtime.tsv import read_tsv
from tests.support.commands import ROOT, run_script, write_files, write_noise_data_dir

RECIPE = "recipes/custom/run.sh"


def test_stereo_corpus_reaches_the_table_with_an_unreadable_file_as_missing(run_command, demo_work_directory, tmp_path):
    adults = DataDir.read(demo_work_directory / "data/test_adult")
    audio_directory = tmp_path / "my audio"
    work_directory = tmp_path / "my work"
    for name, source in adults.sources().items():
        sentence = adults.get_table("text")[name].capitalize() + "."
        speaker_directory = write_files(audio_directory / adults.get_speaker(name), **{f"{name}.lab": sentence})
        samples = resample_audio(*read_audio(source), 44100)
        soundfile.write(speaker_directory / f"{name}.flac", np.stack([samples, 0 * samples], 1), 44100)
    (speaker_directory / f"{name}.flac").write_text("not audio")
    run_command("import", audio_directory, tmp_path / "my test")
    run_command("subset-data-dir", "--per-spk", demo_work_directory / "data/train_adult", 3, tmp_path / "train")
    run_command("subset-data-dir", demo_work_directory / "data/dev_child", 6, tmp_path / "dev")
    run_command("narrowband", "--channel", "g711u", demo_work_directory / "data/test_child", tmp_path / "a=b")
    config_directory = write_files(tmp_path / "my conf", **{"fold.conf": "--level=-40\n"})
    output = run_script(
        RECIPE,
        *(
            "--train",
            tmp_path / "train",
            "--dev",
            tmp_path / "dev",
            "--test",
            tmp_path / "my test",
            "--work",
            work_directory,
        ),
        *("--test", f"calls={tmp_path / 'a=b'}", "--models", "tri1"),
        *("--lexicon", demo_work_directory / "data/local/lexicon.txt"),
        *("--lm", demo_work_directory / "data/local/lm.arpa", "--audio-channel", 0),
        *("--methods", "fold", "--adapt", "false", "--leaves", 100, "--gaussians", 400, "--conf", config_directory),
    )
    file_name = f"wav/{adults.utterances[0]}.wav"
    extend_arguments = ("extend", "--method", "fold", "--channel", "telephone", "--level", -40)
    run_command(*extend_arguments, work_directory / "data/test_nb" / file_name, tmp_path / "expected.wav")
    assert (work_directory / "data/test_fold" / file_name).read_bytes() == (tmp_path / "expected.wav").read_bytes()
    assert f"skipped {name}" in output and "0.0% of test" in output
    rows = read_tsv(work_directory / "results/wer.tsv")
    call_rows = [(row["condition"], row["gap_closed"], bool(row["p"])) for row in rows if row["set"] == "calls"]
    assert call_rows == [("nb", "", True), ("nbi", "", False), ("fold", "", True)]
    call_name = f"wav/{DataDir.read(tmp_path / 'a=b').utterances[0]}.wav"
    recorded_samples, _ = read_audio(tmp_path / "a=b" / call_name)
    decoded_source = next(iter(DataDir.read(work_directory / "data/calls_nb").sources().values()))
    np.testing.assert_array_equal(read_audio(decoded_source)[0], recorded_samples)
    assert {row["set"] for row in read_tsv(work_directory / "results/quality.tsv")} == {"test"}
    table = {row["condition"]: row for row in rows if row["set"] != "calls"}
    word_count = str(sum(map(len, adults.transcripts().values())))
    assert list(table) == ["wb", "nb", "nbi", "fold"]
    assert {(row["set"], row["words"], row["missing"]) for row in table.values()} == {("test", word_count, "1")}
    assert float(table["wb"]["wer"]) < min(float(table["nbi"]["wer"]), 30)
    assert (work_directory / "data/local/lm.arpa").read_text() == (
        demo_work_directory / "data/local/lm.arpa"
    ).read_text()


@pytest.fixture
def run_preparation(run_command, tmp_path):
    *sets, test_set = [write_noise_data_dir(tmp_path / name) for name in ("train", "dev", "test")]
    lexicon = write_files(tmp_path, lexicon="one W AH N\n") / "lexicon"

    def run_and_check(work_directory=tmp_path / "work", status=0):
        return run_command(
            "run", ROOT / "local/custom/prepare.py", *sets, lexicon, work_directory, test_set, status=status
        )

    return run_and_check


def test_unknown_words_and_shared_recordings_are_reported(run_preparation, tmp_path):
    write_files(tmp_path / "test", wav_scp=(tmp_path / "train/wav.scp").read_text())
    assert f"also in {tmp_path / 'train'}, which flatters the WER: 3" in run_preparation()
    assert (tmp_path / "work/data/local/oov.txt").read_text() == "train TWO 3\ndev TWO 3\ntest TWO 3\n"
    assert run_preparation().count("up to date") == 4


def test_overlap_note_compares_resolved_paths(run_preparation, tmp_path):
    original, note_path = (tmp_path / "test/wav.scp").read_text(), tmp_path / "work/data/local/overlap.txt"
    write_files(tmp_path / "test", wav_scp=original.replace("/test/audio/0", "/test/../dev/audio/0"))
    run_preparation()
    assert note_path.read_text() == "NOT HELD OUT: 1 of 3 test utterances are also in the dev set.\n"
    write_files(tmp_path / "test", wav_scp=original)
    run_preparation()
    assert not note_path.read_text()


def test_invalid_data_is_refused(run_preparation, tmp_path):
    (tmp_path / "data").symlink_to(tmp_path)
    assert "change --work" in run_preparation(tmp_path, status=1)
    assert "work somewhere else" in run_preparation(tmp_path / "dev/work", status=1)
    write_noise_data_dir(tmp_path / "dev", rate=8000)
    assert "is telephone speech, which only --test may be" in run_preparation(status=1)
    write_files(tmp_path / "test", text="id words\n" + (tmp_path / "test/text").read_text())
    assert "text lists id, which utt2spk lacks" in run_preparation(status=1)
