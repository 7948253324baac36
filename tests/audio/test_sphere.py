from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from bwe.audio.files import read_audio, to_pcm16
from bwe.audio.sphere import MAX_HEADER_BYTES
from bwe.data.datadir import AudioSource
from bwe.errors import InputError
from tests.support.sphere_files import encode_sphere

PCM = np.random.default_rng(0).integers(-3000, 3000, 2000).astype(np.int16)


@pytest.fixture(scope="module")
def decode_sphere(tmp_path_factory):
    """A function from the bytes of a file, and an optional start and end in seconds, to int16 samples."""
    path = tmp_path_factory.mktemp("sphere") / "c02c0201.wv1"

    def read_pcm16(data, *segment_seconds):
        path.write_bytes(data)
        return to_pcm16(read_audio(AudioSource(str(path), *segment_seconds))[0])

    return read_pcm16


@pytest.mark.parametrize("name", ["123_1pcle_shn.sph", "123_1pcbe_shn.sph"])
def test_real_shorten_files_match_sph2pipe(shared_directory, name):
    samples, sample_rate = read_audio(shared_directory / "reference/sphere" / name)
    expected, expected_sample_rate = soundfile.read(
        shared_directory / "reference/sphere/123_1pcle.wav", dtype="float32"
    )
    assert sample_rate == expected_sample_rate
    assert np.array_equal(samples, expected)


def test_ulaw_shorten_error_names_coding(shared_directory):
    with pytest.raises(InputError, match=r"ulaw,embedded-shorten-v2\.00.*sph2pipe"):
        read_audio(shared_directory / "reference/sphere/123_1ulaw_shn.sph")


@given(st.integers(0, 2000), st.sampled_from([0, 1, 2]), st.booleans(), st.sampled_from([1024, 2048]))
def test_round_trip_for_each_version_byte_order_and_header_size(
    decode_sphere, sample_count, version, big_endian, header_bytes
):
    assert np.array_equal(
        decode_sphere(encode_sphere(PCM[:sample_count], 16000, version, big_endian, header_bytes)), PCM[:sample_count]
    )


def test_shorten_is_detected_without_sample_coding_field(decode_sphere):
    data = encode_sphere(PCM, 16000, 2, sample_coding=None, sample_checksum=None, recording_date=" 9-SEP-1982")
    assert np.array_equal(decode_sphere(data, 0.05, 0.1), PCM[800:1600])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (encode_sphere(PCM, 16000, 2)[:2000], "copy it again"),
        (encode_sphere(PCM, 16000, 2, sample_count=10), "10 samples"),
        (encode_sphere(PCM, 16000, 2, sample_checksum=1), "checksum"),
        (encode_sphere(PCM, 16000, 2, sample_rate=None), "sample_rate"),
        (encode_sphere(PCM, 16000, sample_coding="pcm,embedded-wavpack-1.0"), "embedded-wavpack"),
        (encode_sphere(PCM, 16000, header_bytes=MAX_HEADER_BYTES + 1024), f"at most {MAX_HEADER_BYTES} bytes"),
        (encode_sphere(PCM, 16000).replace(b"end_head", b"        "), "no end_head"),
    ],
    ids=["truncated", "sample_count", "checksum", "sample_rate", "coding", "header_size", "terminator"],
)
def test_invalid_file_error_names_file_and_cause(decode_sphere, data, message):
    with pytest.raises(InputError, match=rf"c02c0201\.wv1.*{message}"):
        decode_sphere(data)


@given(st.integers(0, 200) | st.integers(1024, 1060) | st.integers(0, 4000), st.integers(0, 255))
def test_corrupt_byte_never_gives_wrong_samples(decode_sphere, offset, value):
    data = bytearray(encode_sphere(PCM, 16000, 2))
    data[offset] = value
    with suppress(InputError):
        assert np.array_equal(decode_sphere(data), PCM)


def test_padding_after_samples_is_ignored(decode_sphere):
    assert np.array_equal(decode_sphere(encode_sphere(PCM, 16000) + bytes(448)), PCM)


def test_fields_after_first_kilobyte_are_read(decode_sphere):
    data = encode_sphere(PCM, 16000, big_endian=True, header_bytes=3072)
    header = data[:16] + b"note -s1100 " + b"x" * 1100 + b"\n" + data[16:]
    assert np.array_equal(decode_sphere(header[:3072] + data[3072:], 0.05), PCM[800:])


@pytest.mark.parametrize("subtype", ["ULAW", "ALAW", "PCM_S8", "PCM_24", "PCM_32"])
def test_stereo_codings_match_libsndfile(tmp_path, subtype):
    soundfile.write(tmp_path / "a.sph", PCM.reshape(-1, 2), 8000, subtype, format="NIST")
    expected = soundfile.read(tmp_path / "a.sph", dtype="float32")[0][:, 1]
    assert np.array_equal(read_audio(tmp_path / "a.sph", 1)[0], expected)
