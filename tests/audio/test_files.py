import shlex
import struct
from pathlib import Path

import numpy as np
import pytest
import soundfile

from bwe.audio.files import read_audio, write_audio
from bwe.data.datadir import AudioSource
from bwe.errors import InputError
from bwe.features.mfcc import mfcc

PCM = np.random.default_rng(0).integers(-20000, 20000, 8000).astype(np.int16)
SAMPLES = PCM / np.float32(32768)


@pytest.fixture
def wav_path(tmp_path):
    path = tmp_path / "a &b[1].wav"
    soundfile.write(path, PCM, 16000)
    return path


def create_pipe_source(command, path):
    return AudioSource(command.format(shlex.quote(str(path))) + " |", is_pipe=True)


def set_wav_size_fields(path, riff_size, data_size):
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, 4, riff_size)
    struct.pack_into("<I", data, 40, data_size)
    path.write_bytes(data)


def test_read_audio_reads_pipe_to_end(wav_path):
    samples, sample_rate = read_audio(create_pipe_source("cat {} | cat", wav_path))
    assert sample_rate == 16000
    assert np.array_equal(samples, SAMPLES)


@pytest.mark.parametrize("command_suffix", ["", " | cat"])
def test_failing_pipe_reports_status_and_stderr(wav_path, command_suffix):
    with pytest.raises(InputError, match=r"head -c 8000.*status 1: read error"):
        read_audio(create_pipe_source("(head -c 8000 {}; echo read error >&2; exit 1)" + command_suffix, wav_path))


@pytest.mark.parametrize("end", [None, 0.505])
def test_segment_is_trimmed_to_end_of_recording(wav_path, end):
    assert np.array_equal(read_audio(AudioSource(str(wav_path), 0.25, end))[0], SAMPLES[4000:])


@pytest.mark.parametrize(("start", "end"), [(0, 1.5), (0.6, 0.7), (0.6, None)])
def test_segment_outside_recording_is_rejected(wav_path, start, end):
    with pytest.raises(InputError, match="lies outside"):
        read_audio(AudioSource(str(wav_path), start, end))


@pytest.mark.parametrize("sizes", [(0, 0), (36, 0), (0x7FFFF024, 0x7FFFF000), (0xFFFFFFFF, 0xFFFFFFFF), (16044, 16044)])
def test_wav_with_placeholder_sizes_is_read_to_end(wav_path, sizes):
    set_wav_size_fields(wav_path, *sizes)
    assert np.array_equal(read_audio(wav_path)[0], SAMPLES)
    assert np.array_equal(read_audio(create_pipe_source("cat {}", wav_path))[0], SAMPLES)


@pytest.mark.parametrize("sample_count", [0, 8000])
def test_trailing_metadata_chunk_is_not_read_as_samples(wav_path, sample_count):
    wav_path.write_bytes(wav_path.read_bytes()[: 44 + 2 * sample_count] + b"LIST\x10\0\0\0INFOINAM\4\0\0\0abc\0")
    set_wav_size_fields(wav_path, wav_path.stat().st_size - 8, 2 * sample_count)
    assert np.array_equal(read_audio(wav_path)[0], SAMPLES[:sample_count])


@pytest.mark.parametrize(
    ("file_format", "subtype"),
    [("WAV", "PCM_24"), ("WAV", "FLOAT"), ("WAVEX", "PCM_16"), ("NIST", "PCM_16"), ("FLAC", "PCM_16")],
)
@pytest.mark.parametrize("name", ["A.WAV", "a.raw", "a"])
def test_format_is_detected_from_content(tmp_path, file_format, subtype, name):
    soundfile.write(tmp_path / name, SAMPLES if subtype == "FLOAT" else PCM, 16000, subtype, format=file_format)
    assert np.array_equal(read_audio(tmp_path / name)[0], SAMPLES)


@pytest.mark.parametrize("file_format", ["WAV", "NIST", "FLAC"])
@pytest.mark.parametrize("kept_bytes", [0, 10, 30, 5000])
def test_truncated_file_error_names_file(tmp_path, file_format, kept_bytes):
    path = tmp_path / "truncated.wav"
    soundfile.write(path, PCM, 16000, format=file_format)
    path.write_bytes(path.read_bytes()[:kept_bytes])
    with pytest.raises(InputError, match=r"truncated\.wav"):
        read_audio(path)


def test_missing_file_error_names_file(tmp_path):
    with pytest.raises(InputError, match=r"missing\.wav does not exist"):
        read_audio(tmp_path / "missing.wav")


def test_stereo_file_requires_channel_index(wav_path):
    soundfile.write(wav_path, np.stack([0 * PCM, PCM], axis=1), 16000)
    with pytest.raises(InputError, match="--audio-channel"):
        read_audio(wav_path)
    with pytest.raises(InputError, match="no channel 2"):
        read_audio(wav_path, 2)
    assert np.array_equal(read_audio(wav_path, 1)[0], SAMPLES)


def test_float_file_above_full_scale_is_not_rescaled(wav_path):
    soundfile.write(wav_path, np.append(SAMPLES, 1.02), 16000, "FLOAT")
    samples = read_audio(wav_path)[0]
    assert samples[-1] == np.float32(1.02)
    np.testing.assert_allclose(mfcc(samples, 16000), mfcc(SAMPLES, 16000), atol=1e-4)


def test_nan_samples_are_rejected(wav_path):
    soundfile.write(wav_path, np.append(SAMPLES, np.nan), 16000, "FLOAT")
    with pytest.raises(InputError, match="NaN"):
        read_audio(wav_path)


def test_write_audio_rounds_clips_and_logs_clipped_count(wav_path, caplog):
    write_audio(wav_path, [np.array([1.0, 1.2]), np.array([-1.0, -3.0, 0.6 / 32768])], 8000)
    assert soundfile.read(wav_path, dtype="int16")[0].tolist() == [32767, 32767, -32768, -32768, 1]
    assert "2 of 5 samples clipped" in caplog.text


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("name", ["a.wav", "a.flac"])
def test_write_audio_raises_on_full_disk(tmp_path, name):
    (tmp_path / name).symlink_to("/dev/full")
    with pytest.raises(OSError, match=f"No space left.*{name}"):
        write_audio(tmp_path / name, [SAMPLES], 8000)


@pytest.mark.parametrize(
    ("name", "offset", "field_bytes", "message"),
    [
        ("a.wav", 24, b"\1\0\0\0", "rate of 1 Hz"),
        ("a.wav", 24, b"\xff\xff\xff\x7f", "rate of 2147483647 Hz"),
        ("a.flac", 22, b"\xff" * 4, "over 1073741824 samples"),
    ],
)
def test_header_outside_limits_is_rejected(tmp_path, name, offset, field_bytes, message):
    soundfile.write(tmp_path / name, PCM, 16000)
    data = (tmp_path / name).read_bytes()
    (tmp_path / name).write_bytes(data[:offset] + field_bytes + data[offset + 4 :])
    with pytest.raises(InputError, match=message):
        read_audio(tmp_path / name)


def test_wav_with_placeholder_sizes_is_read_after_odd_sized_chunk(wav_path):
    set_wav_size_fields(wav_path, 0, 0)
    data = wav_path.read_bytes()
    data_chunk_offset = data.index(b"data")
    wav_path.write_bytes(data[:data_chunk_offset] + b"JUNK\3\0\0\0abc\0" + data[data_chunk_offset:])
    assert np.array_equal(read_audio(wav_path)[0], SAMPLES)


@pytest.mark.parametrize("sizes", [(16036, 0), (4036, 4000)], ids=["riff_size_only", "stale_sizes"])
def test_unfinished_wav_is_read_to_end(wav_path, sizes):
    set_wav_size_fields(wav_path, *sizes)
    assert np.array_equal(read_audio(AudioSource(str(wav_path), 0.25))[0], SAMPLES[4000:])


@pytest.mark.parametrize("trailer", [bytes(500), b"ID3\3" + bytes(9000), b"LIST\x28\x23\0\0" + bytes(9000)], ids=len)
def test_padding_and_tags_after_data_are_not_read_as_samples(wav_path, trailer):
    wav_path.write_bytes(wav_path.read_bytes() + trailer)
    assert np.array_equal(read_audio(wav_path)[0], SAMPLES)


@pytest.mark.parametrize("prefix", ["", "trap '' PIPE; "], ids=["sigpipe", "epipe"])
def test_pipeline_may_stop_reading_early(wav_path, prefix):
    source = create_pipe_source(prefix + "LC_ALL=C cat {} /dev/zero | head -c 2044", wav_path)
    assert np.array_equal(read_audio(source)[0], SAMPLES[:1000])


def test_failure_of_last_stage_is_reported_despite_broken_pipe(wav_path):
    with pytest.raises(InputError, match="status 3"):
        read_audio(create_pipe_source("trap '' PIPE; cat {} /dev/zero | (head -c 2044; exit 3)", wav_path))


def test_write_audio_takes_one_array(wav_path):
    write_audio(str(wav_path), SAMPLES[::-1], 8000)
    assert np.array_equal(read_audio(wav_path)[0], SAMPLES[::-1])
