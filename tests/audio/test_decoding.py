"""Compressed formats, Kaldi archives, and wav.scp entries that name a channel."""

import logging
import os
import subprocess

import av
import av.filter
import kaldiio
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from bwe.audio.files import read_audio
from bwe.audio.resampling import resample_audio
from bwe.data.audio_paths import format_channel_location
from bwe.data.audio_source import AudioSource
from bwe.data.datadir import DataDir
from bwe.errors import InputError
from tests.support.codecs import encode_audio
from tests.support.commands import write_files

SECONDS = 3
PCM = np.random.default_rng(0).integers(-9000, 9000, 4000).astype(np.int16)


def create_sweep(sample_rate, start_hz=300):
    times = np.arange(SECONDS * sample_rate) / sample_rate
    return np.float32(0.3 * np.sin(2 * np.pi * (start_hz + 100 * times) * times))


def create_stereo_sweep(sample_rate):
    return np.stack([create_sweep(sample_rate), create_sweep(sample_rate, 1200)], axis=1)


@pytest.mark.parametrize(
    ("name", "codec", "sample_rate"),
    [
        ("a.m4a", "aac", 44100),
        ("a.m4a", "alac", 8000),
        ("a.opus", "libopus", 48000),
        ("a.opus", "libopus", 8000),
        ("a.webm", "libopus", 48000),
        ("a.mp3", "libmp3lame", 44100),
    ],
)
def test_segment_of_second_channel_is_aligned_with_original(tmp_path, name, codec, sample_rate):
    path = encode_audio(tmp_path / name, create_stereo_sweep(sample_rate), sample_rate, codec, bit_rate=64000)
    samples, actual_rate = read_audio(AudioSource.parse_entry(format_channel_location(path, 1), 1.5, 2.5))
    assert len(samples) == actual_rate
    expected = create_sweep(8000, 1200)[12000:20000]
    assert np.corrcoef(resample_audio(samples, actual_rate, 8000), expected)[0, 1] > 0.9


def test_variable_bit_rate_mp3_without_length_header_is_read_to_end(tmp_path):
    # The length would be estimated from the first frame, which is the largest.
    samples = np.append(np.resize(PCM / 32768, 4000), 0.01 * create_sweep(16000))
    soundfile.write(tmp_path / "a.mp3", samples, 16000, bitrate_mode="VARIABLE", compression_level=0.2)
    data = (tmp_path / "a.mp3").read_bytes()
    (tmp_path / "a.mp3").write_bytes(data[data.index(data[:2], data.index(b"Xing")) :])
    assert len(samples) <= len(read_audio(tmp_path / "a.mp3")[0]) <= len(samples) + 2000


@pytest.mark.parametrize("subtype", ["GSM610", "IMA_ADPCM", "MS_ADPCM", "G721_32"])
def test_segment_of_compressed_wav_matches_libsndfile(tmp_path, subtype):
    soundfile.write(tmp_path / "a.wav", create_sweep(8000), 8000, subtype)
    expected = soundfile.read(tmp_path / "a.wav", frames=16000)[0][8000:]
    np.testing.assert_allclose(read_audio(AudioSource(str(tmp_path / "a.wav"), 1, 2))[0], expected, atol=1e-3)


def test_flac_without_length_is_read_to_end(tmp_path):
    soundfile.write(tmp_path / "a.flac", PCM, 16000)
    data = (tmp_path / "a.flac").read_bytes()
    (tmp_path / "a.flac").write_bytes(data[:22] + bytes(4) + data[26:])
    assert np.array_equal(read_audio(tmp_path / "a.flac")[0] * 32768, PCM)


def test_tag_that_is_not_utf8_is_ignored(tmp_path):
    path = encode_audio(tmp_path / "a.m4a", create_sweep(8000), 8000, "aac", metadata={"title": "cafe"})
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert len(read_audio(path)[0]) >= SECONDS * 8000


def test_truncated_m4a_is_rejected(tmp_path):
    path = encode_audio(tmp_path / "a.m4a", create_sweep(16000), 16000, "aac", options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"a\.m4a is truncated"):
        read_audio(path)


def test_damaged_packets_become_silence_and_are_logged(tmp_path, caplog):
    path = encode_audio(tmp_path / "a.m4a", create_sweep(16000), 16000, "aac")
    expected = read_audio(path)[0]
    data = path.read_bytes()
    (tmp_path / "b.m4a").write_bytes(data[:4000] + b"\x11" * 2000 + data[6000:])
    with caplog.at_level(logging.WARNING):
        actual = read_audio(tmp_path / "b.m4a")[0]
    assert "is read as silence" in caplog.text
    np.testing.assert_allclose(actual[-8000:], expected[-8000:], atol=0.02)
    assert len(actual) == len(expected)


def test_playlist_is_not_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    soundfile.write("b.wav", PCM, 8000)
    write_files(tmp_path, **{"a.wav": "ffconcat version 1.0\nfile b.wav\n"})
    with pytest.raises(InputError, match="format is unknown"):
        read_audio("a.wav")


def test_recording_is_decoded_once_for_its_segments_until_it_changes(tmp_path, monkeypatch):
    calls = []
    path = encode_audio(tmp_path / "a.m4a", create_sweep(8000), 8000, "aac")
    open_container = av.open
    monkeypatch.setattr(
        av, "open", lambda *arguments, **options: calls.append(1) or open_container(*arguments, **options)
    )
    assert all(read_audio(AudioSource(str(path), start, start + 1))[0].any() for start in range(SECONDS))
    assert len(calls) == 1
    encode_audio(path, np.zeros(8000), 8000, "aac")
    assert not read_audio(path)[0].any()


def test_archive_entries_are_read_and_fingerprinted(tmp_path):
    write_files(tmp_path, utt2spk="a s\nb s\n")
    recordings = {"a": (8000, PCM), "b": (16000, PCM[::-1].copy())}
    kaldiio.save_ark(str(tmp_path / "wav.ark"), recordings, scp=str(tmp_path / "wav.scp"))
    data = DataDir.read(tmp_path)
    for name, source in data.sources().items():
        samples, sample_rate = read_audio(source)
        assert sample_rate == recordings[name][0]
        assert np.array_equal(samples * 32768, recordings[name][1])
    fingerprint = data.compute_fingerprint()
    os.truncate(tmp_path / "wav.ark", 12000)
    assert data.compute_fingerprint() != fingerprint
    with pytest.raises(InputError, match="is truncated"):
        read_audio(data.sources()["b"])
    for offset in (5, 10**17):
        with pytest.raises(InputError, match=f"no WAV data at offset {offset}"):
            read_audio(AudioSource.parse_entry(f"{tmp_path}/wav.ark:{offset}"))


def test_existing_file_is_not_taken_for_archive_entry(tmp_path):
    soundfile.write(tmp_path / "call 10:30", PCM, 8000, format="WAV")
    assert len(read_audio(AudioSource.parse_entry(f"{tmp_path}/call 10:30"))[0]) == len(PCM)


@given(st.text("aé '\"$|;*\\`-", min_size=1), st.integers(0, 20))
def test_channel_entry_names_same_file_for_bwe_and_shell(name, channel_index):
    entry = format_channel_location(f"/calls/{name}", channel_index)
    assert AudioSource.parse_entry(entry) == AudioSource(f"/calls/{name}", channel_index=channel_index)
    script = 'ffmpeg() { printf %s "$5"; }; ' + entry.removesuffix("|")
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout == f"/calls/{name}"


def test_filter_of_channel_entry_selects_same_channel_in_ffmpeg():
    arguments = format_channel_location("/a.wav", 1).split()
    frame = av.AudioFrame.from_ndarray(PCM[None], "s16", "stereo")
    frame.sample_rate = 8000
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(sample_rate=8000, format="s16", layout="stereo"),
        graph.add(*arguments[arguments.index("-af") + 1].split("=")),
        graph.add("abuffersink"),
    ).configure()
    graph.push(frame)
    assert np.array_equal(graph.pull().to_ndarray(), [PCM[1::2]])


def test_channel_command_that_needs_expansion_is_run_by_shell():
    assert AudioSource.parse_entry(format_channel_location("/x", 0).replace("/x", "$HOME/x")).is_pipe


def test_no_compressed_file_of_directory_is_left_out(tmp_path, run_command):
    calls = write_files(tmp_path / "calls")
    encode_audio(calls / "a.m4a", create_sweep(8000), 8000, "aac")
    encode_audio(calls / "b.opus", create_sweep(8000), 8000, "libopus")
    assert "2 files" in run_command("narrowband", calls, tmp_path / "out")
    (calls / "b.opus").rename(calls / "a.opus")
    assert "share a name" in run_command("narrowband", calls, tmp_path / "out", status=1)


@pytest.mark.parametrize("name", ["a.flac", "a.mp3", "a.m4a", "a.opus", "a.wav"])
@pytest.mark.parametrize("content", [b"", b"\xff"])
def test_file_without_a_header_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_audio(tmp_path / name)
