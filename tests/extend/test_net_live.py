"""The shipped `net_live` as a stream, from Python and between pipes."""

import os
import select
import subprocess
import tracemalloc
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bwe.audio.files import quantize_pcm16, read_audio, to_pcm16
from bwe.errors import InputError
from bwe.extend import methods
from bwe.extend.components.bands import compute_band_energy
from bwe.extend.training import simulate_received_speech
from tests.support.commands import ENV

NOISE = quantize_pcm16(np.random.default_rng(0).normal(0, 0.05, 2000))
# With digital silence, and a change of level.
SAMPLES = np.hstack([NOISE, np.zeros(500, np.float32), quantize_pcm16(NOISE[:1501] / 10)])
STREAM_COMMAND = ["bwe", "extend", "--method", "net_live", "--stream", "-", "-"]
TIMEOUT_SECONDS = 120


@cache
def load_extender():
    return methods.load("net_live")


@settings(max_examples=25)
@given(st.integers(0, len(SAMPLES)), st.lists(st.integers(0, 400), max_size=30))
def test_any_chunking_gives_the_samples_of_the_whole_file(sample_count, chunk_lengths):
    samples = SAMPLES[:sample_count]
    stream = load_extender().create_stream()
    outputs = [stream.process_chunk(chunk) for chunk in np.split(samples, np.cumsum(chunk_lengths, dtype=int))]
    extended = np.concatenate([*outputs, stream.flush_output()])
    assert len(extended) == 2 * sample_count
    np.testing.assert_array_equal(extended, load_extender().extend(samples))


def test_output_lags_by_less_than_the_latency_of_20_ms():
    stream = load_extender().create_stream()
    output_counts = np.cumsum([len(stream.process_chunk(sample)) for sample in NOISE[:500, None]])
    assert (np.arange(1, 501) - output_counts / 2).max() == stream.latency_samples - 1
    assert stream.latency_samples <= 0.02 * 8000


def test_flush_starts_a_new_call():
    stream = load_extender().create_stream()
    first, second = (np.append(stream.process_chunk(SAMPLES), stream.flush_output()) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert len(stream.flush_output()) == 0


def test_invalid_chunk_leaves_the_stream_usable():
    stream = load_extender().create_stream()
    first = stream.process_chunk(SAMPLES[:300])
    with pytest.raises(InputError, match="divide 16-bit"):
        stream.process_chunk(to_pcm16(NOISE))
    extended = np.concatenate([first, stream.process_chunk(SAMPLES[300:]), stream.flush_output()])
    np.testing.assert_array_equal(extended, load_extender().extend(SAMPLES))


def test_memory_does_not_grow_with_the_call():
    stream = load_extender().create_stream()
    stream.process_chunk(NOISE)
    tracemalloc.start()
    for _ in range(100):
        stream.process_chunk(NOISE)
    retained_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert retained_bytes < 100 * NOISE.nbytes / 8


def test_levels_settle_within_a_second_of_joining_a_call(shared_directory):
    paths = sorted(shared_directory.glob("corpora/an4/**/*.flac"))[:4]
    received = simulate_received_speech(np.concatenate([read_audio(path)[0] for path in paths]), "decimate")
    # The carriers have a period of 2 s.
    continuous = load_extender().extend(received)[64000:]
    joined = load_extender().extend(received[32000:])
    continuous_db, joined_db = (
        10 * np.log10(compute_band_energy(x, 4200, 7800)[200:400]) for x in (continuous, joined)
    )
    assert np.abs(joined_db - continuous_db).mean() < 1.5


def test_command_writes_before_its_input_ends():
    pcm_bytes = to_pcm16(SAMPLES).astype("<i2").tobytes()
    with subprocess.Popen(STREAM_COMMAND, env=ENV, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(pcm_bytes[:321])  # 20 ms, and half a sample
        is_readable = bool(select.select([process.stdout], [], [], TIMEOUT_SECONDS)[0])
        first_bytes = os.read(process.stdout.fileno(), 1000) if is_readable else b""
        other_bytes, _ = process.communicate(pcm_bytes[321:], TIMEOUT_SECONDS)
    assert (process.returncode, len(first_bytes)) == (0, 320)
    expected = to_pcm16(load_extender().extend(SAMPLES))
    # The process that compiles the kernels rounds differently from one that loads them from the cache.
    np.testing.assert_allclose(np.frombuffer(first_bytes + other_bytes, "<i2"), expected, atol=1, rtol=0)


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("--stream - -", "add --method net_live"),
        ("--method net_live --stream a.wav -", "specify - -"),
        ("--method net_live --stream --audio-channel 1 - -", "omit --audio-channel"),
    ],
)
def test_command_names_the_remedy_for_wrong_arguments(arguments, expected_message, run_command):
    assert expected_message in run_command("extend", *arguments.split(), status=1)
