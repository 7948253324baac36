"""The shipped networks: quality for listeners, fricative levels, levels on sounds that are not speech, and streaming.

Usage: python -m benchmarks.networks SPEECH [STEP]

SPEECH has 16 kHz speech, of which every STEPth utterance is used. It needs pesq and pystoi.
"""

import sys
import time

import numpy as np
from pesq import pesq
from scipy import signal
from threadpoolctl import threadpool_limits

from bwe.audio.files import quantize_pcm16, read_audio
from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE
from bwe.data.recordings import Recordings
from bwe.evaluate.intelligibility import compute_stoi
from bwe.evaluate.quality import compute_high_band_lsd
from bwe.extend import methods
from bwe.extend.components.bands import compute_band_energy
from bwe.extend.training import simulate_received_speech, trim_to_even_length

NETWORKS = ("net", "net_asr", "net_live")
CHUNK_SAMPLES = NARROWBAND_RATE // 50
# The carriers' period. A stream that starts a multiple of it later has the same noise.
PERIOD_SAMPLES = 2 * NARROWBAND_RATE
# Frames of `compute_band_energy` in a second.
FRAME_RATE = 200


def compute_high_band_db(wideband):
    return 10 * np.log10(compute_band_energy(wideband, 4000, 7900) + 1e-12)


def compute_fricative_errors(wideband, extended):
    """In dB, for frames whose true high band exceeds their low band, and is within 20 dB of the mean low band."""
    low_db = 10 * np.log10(compute_band_energy(wideband, 100, 3900) + 1e-12)
    true_db = compute_high_band_db(wideband)
    is_fricative = true_db > np.maximum(low_db, 10 * np.log10(np.mean(10 ** (low_db / 10))) - 20)
    return (compute_high_band_db(extended) - true_db)[is_fricative]


def print_quality(utterances):
    print(f"{len(utterances)} utterances\n{'method':10}{'PESQ':>8}{'LSD':>8}{'STOI':>8}{'fricatives, dB':>16}")
    for method in ("nbi", *NETWORKS):
        extender = methods.load(method, channel="decimate")
        scores, fricative_errors = [], []
        for wideband in utterances:
            extended = quantize_pcm16(extender.extend(simulate_received_speech(wideband, "decimate")))
            lsd = np.nanmean(compute_high_band_lsd(wideband, extended))
            stoi = compute_stoi(wideband, extended, WIDEBAND_RATE)
            scores.append((pesq(WIDEBAND_RATE, wideband, extended, "wb"), lsd, stoi))
            fricative_errors.extend(compute_fricative_errors(wideband, extended))
        mean_pesq, lsd, stoi = np.mean(scores, axis=0)
        print(f"{method:10}{mean_pesq:8.2f}{lsd:8.2f}{stoi:8.3f}{np.mean(fricative_errors):16.1f}", flush=True)


def generate_sounds():
    """Three seconds of each at 8 kHz, by other generators than those of training."""
    times = np.arange(3 * NARROWBAND_RATE) / NARROWBAND_RATE
    noise = np.random.default_rng(0).standard_normal(len(times))
    # Karplus-Strong strings, plucked four times a second.
    plucks = [
        signal.lfilter([1], np.r_[1, np.zeros(period - 1), -0.497, -0.497], noise[:2000] * (np.arange(2000) < period))
        for period in (30, 27, 24, 20, 18, 15) * 2
    ]
    return {
        "tone": np.sin(2 * np.pi * 1000 * times),
        "dtmf": (np.sin(2 * np.pi * 770 * times) + np.sin(2 * np.pi * 1336 * times)) * (times % 0.2 < 0.1),
        "strings": np.concatenate(plucks),
        "organ": sum(signal.sawtooth(2 * np.pi * pitch_hz * times) for pitch_hz in (220, 277, 330)),
        "drum": noise * np.exp(-(times % 0.5) / 0.05),
        "white": noise,
        "brown": signal.lfilter([1], [1, -0.95], noise),
    }


def print_sound_levels():
    sounds = {name: quantize_pcm16(0.3 * sound / np.abs(sound).max()) for name, sound in generate_sounds().items()}
    print("output level less input level, dB\n" + " " * 10 + "".join(f"{name:>9}" for name in sounds))
    for method in ("nbi", *NETWORKS):
        extender = methods.load(method)
        ratios = [np.mean(extender.extend(sound) ** 2) / np.mean(sound**2) for sound in sounds.values()]
        print(f"{method:10}" + "".join(f"{10 * np.log10(ratio):9.2f}" for ratio in ratios))


def print_streaming(call):
    extender = methods.load("net_live")
    expected = extender.extend(call)
    stream = extender.create_stream()
    start_seconds = time.process_time()
    outputs = [
        stream.process_chunk(call[start : start + CHUNK_SAMPLES]) for start in range(0, len(call), CHUNK_SAMPLES)
    ]
    speed = len(call) / NARROWBAND_RATE / (time.process_time() - start_seconds)
    is_equal = np.array_equal(np.concatenate([*outputs, stream.flush_output()]), expected)
    print(f"net_live, 20 ms chunks: {speed:.0f}x real time by CPU time; same samples as the whole file: {is_equal}")
    print(f"delay: under {1000 * stream.latency_samples / NARROWBAND_RATE:g} ms")

    differences = []
    for start in range(PERIOD_SAMPLES, len(call) - PERIOD_SAMPLES, PERIOD_SAMPLES):
        joined_db = compute_high_band_db(extender.extend(call[start : start + PERIOD_SAMPLES]))
        continuous_db = compute_high_band_db(expected[2 * start : 2 * (start + PERIOD_SAMPLES)])
        differences.append(np.abs(joined_db - continuous_db)[: 3 * FRAME_RATE // 2])
    quarter_means = np.mean(differences, axis=0).reshape(-1, FRAME_RATE // 4).mean(axis=1)
    print(f"level difference after joining a call, in each 250 ms: {np.array2string(quarter_means, precision=1)} dB")


def main(speech_directory, step="1"):
    sources = list(Recordings.from_path(speech_directory).sources.values())[:: int(step)]
    utterances = [trim_to_even_length(read_audio(source)[0]) for source in sources]
    with threadpool_limits(1):
        print_sound_levels()
        print_streaming(simulate_received_speech(np.concatenate(utterances[:30]), "decimate"))
        print_quality(utterances)


if __name__ == "__main__":
    main(*sys.argv[1:])
