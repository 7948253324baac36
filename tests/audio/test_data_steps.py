"""Durations, speed perturbation and splitting, and that every operation keeps a data directory's side tables."""

import random

import numpy as np
import pytest
import soundfile

from bwe.audio.files import read_audio
from bwe.data.datadir import DataDir
from bwe.data.operations import split_utterances
from bwe.data.tables import read_table
from tests.support.commands import write_files, write_noise_data_dir

SAMPLE_RATE = 16000
TONE_HZ = 1000


@pytest.fixture
def source(tmp_path):
    """Two speakers in two recordings of a tone, with a side table of each kind."""
    tone = 0.1 * np.sin(2 * np.pi * TONE_HZ * np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE)
    soundfile.write(tmp_path / "a tone.flac", tone, SAMPLE_RATE)
    directory = write_files(
        tmp_path / "source",
        wav_scp=f"r1 {tmp_path}/a tone.flac\nr2 {tmp_path}/a tone.flac\n",
        segments="a-1 r1 0 0.9\na-2 r1 0.9 1.8\nb-1 r2 0.45 -1\n",
        utt2spk="a-1 a\na-2 a\nb-1 b\n",
        text="a-1 ONE\na-2 TWO\nb-1 THREE\n",
        utt2lang="a-1 a1\na-2 a2\nb-1 b1\n",
        spk2accent="a a\nb b\n",
        reco2file_and_channel="r1 r1 A\nr2 r2 A\n",
        reco2utt="r1 a-1 a-2\nr2 b-1\n",
        README="a note\n",
    )
    (directory / "text.lc").write_text("a-1 one\na-2 two\nb-1 three\n")
    return directory


@pytest.mark.parametrize(
    ("command_line", "output_name"),
    [
        ("subset-data-dir --last source 2 out", "out"),
        ("copy-data-dir --utt-prefix x- --spk-prefix x- source out", "out"),
        ("combine-data out source", "out"),
        ("split-data source 2", "source/split2/2"),
        ("split-data --per-utt source 3", "source/split3utt/1"),
        ("split-data --per-reco source 2", "source/split2reco/1"),
        ("perturb-speed 0.9 source out", "out"),
        ("perturb-speed-3way source out", "out"),
        ("fix-data-dir source", "source"),
        ("narrowband source out", "out"),
    ],
)
def test_side_tables_follow_their_utterances(run_command, source, monkeypatch, command_line, output_name):
    monkeypatch.chdir(source.parent)
    run_command(*command_line.split())
    run_command("validate-data-dir", "--no-feats", output_name)
    data = DataDir.read(output_name, [path.name for path in source.iterdir() if path.is_file()])
    text = data.tables["text"]
    assert data.tables["text.lc"] == {utterance: words.lower() for utterance, words in text.items()}
    assert data.tables["utt2lang"] == {utterance: utterance[-3:].replace("-", "") for utterance in text}
    assert data.tables["spk2accent"] == {speaker: speaker[-1] for speaker in data.speakers}
    if "segments" in data.tables:
        recordings = data.tables["wav.scp"]
        assert data.tables["reco2file_and_channel"] == {key: f"{key[-2:]} A" for key in recordings}
        expected = {key: " ".join(name for name in text if data.get_recording(name) == key) for key in recordings}
        assert data.tables["reco2utt"] == expected


def test_fix_edits_an_extra_table_only_on_request(run_command, source):
    write_files(source, text="a-1 ONE\nb-1 THREE\n")
    run_command("fix-data-dir", source)
    assert len(read_table(source / "text.lc")) == 3
    run_command("fix-data-dir", "--utt-extra-files", "text.lc absent", source)
    assert list(read_table(source / "text.lc")) == ["a-1", "b-1"]
    assert "not a path" in run_command("fix-data-dir", "--utt-extra-files", "../text", source, status=1)


def test_durations(run_command, source):
    run_command("get-utt2dur", source)
    run_command("get-reco2dur", source)
    assert read_table(source / "utt2dur") == {"a-1": "0.9", "a-2": "0.9", "b-1": "1.55"}
    assert read_table(source / "reco2dur") == {"r1": "2", "r2": "2"}


def test_combine_gives_every_segment_an_end_time(run_command, source, tmp_path):
    unsegmented = write_noise_data_dir(tmp_path / "whole", ["c-1"])
    stored = write_files(tmp_path / "stored", utt2spk="d-1 d\n", wav_scp="d-1 absent.wav\n", utt2dur="d-1 7.25\n")
    run_command("combine-data", tmp_path / "out", source, unsegmented, stored)
    segments = read_table(tmp_path / "out/segments")
    assert [segments[key] for key in ("b-1", "c-1", "d-1")] == ["r2 0.45 2", "c-1 0 0.5", "d-1 0 7.25"]


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_speed_scales_frequency_and_times(run_command, source, tmp_path, factor):
    run_command("get-utt2dur", source)
    run_command("perturb-speed", factor, source, tmp_path / "out")
    data = DataDir.read(tmp_path / "out")
    utterance = f"sp{factor}-a-2"
    samples, sample_rate = read_audio(data.sources()[utterance])
    assert sample_rate == SAMPLE_RATE
    assert len(samples) == pytest.approx(0.9 / factor * SAMPLE_RATE, abs=1)
    assert float(data.tables["utt2dur"][utterance]) == pytest.approx(0.9 / factor)
    assert np.abs(np.fft.rfft(samples, SAMPLE_RATE)).argmax() == round(TONE_HZ * factor)
    assert data.tables["utt2uniq"][utterance] == "a-2"


def test_three_speeds_of_an_unsegmented_directory(run_command, tmp_path):
    source = write_noise_data_dir(tmp_path / "source", ["a-1"])
    run_command("perturb-speed-3way", source, tmp_path / "out")
    lengths = {key: len(read_audio(item)[0]) for key, item in DataDir.read(tmp_path / "out").sources().items()}
    assert lengths == {"a-1": 8000, "sp0.9-a-1": 8889, "sp1.1-a-1": 7273}
    assert "from 0.25 to 4" in run_command("perturb-speed", 90, source, tmp_path / "out", status=1)


@pytest.mark.parametrize("seed", range(20))
def test_split_partitions_speakers_evenly(tmp_path, seed):
    rng = random.Random(seed)
    sizes = [rng.randint(1, 9) for _ in range(rng.randint(1, 30))]
    utt2spk = {
        f"{speaker:02d}-{index}": f"{speaker:02d}" for speaker, size in enumerate(sizes) for index in range(size)
    }
    part_count = rng.randint(1, len(sizes))
    parts = split_utterances(DataDir(tmp_path, {"utt2spk": utt2spk}), part_count, "speaker")
    assert len(parts) == part_count
    assert [utterance for part in parts for utterance in part] == list(utt2spk)
    assert sum(len({utt2spk[utterance] for utterance in part}) for part in parts) == len(sizes)
    assert all(0 < len(part) <= len(utt2spk) / part_count + max(sizes) for part in parts)
