"""Each extender's speed on one core, the memory of `bwe extend`, and the shipped net's LSD on other corpora.

Usage: python -m benchmarks.extenders WORK [DIRECTORY ...]

WORK is a completed work directory of the speechocean762 recipe. Each DIRECTORY contains 16 kHz speech.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks.timing import time_command
from bwe.audio.files import quantize_pcm16, read_audio
from bwe.audio.resampling import NARROWBAND_RATE
from bwe.data.recordings import Recordings
from bwe.evaluate.quality import compute_high_band_lsd
from bwe.extend import methods
from bwe.extend.options import METHODS
from bwe.extend.training import simulate_received_speech


def read_utterances(directory):
    return [read_audio(source)[0] for source in Recordings.from_path(directory).sources.values()]


def print_speeds(work_directory, narrowband_utterances):
    audio_seconds = sum(map(len, narrowband_utterances)) / NARROWBAND_RATE
    extenders = {}
    for name, method in METHODS.items():
        model_directory = (
            work_directory / "exp/extend" / method.model if method.model and not method.is_network else None
        )
        extenders[name] = methods.load(name, model_directory)
    print(f"{'method':12}{'real-time factor':>18}{'times real time':>18}")
    for name, extender in extenders.items():
        with threadpool_limits(1):
            extender.extend(narrowband_utterances[0])  # warm-up
            start_time = time.perf_counter()
            for samples in narrowband_utterances:
                extender.extend(samples)
            real_time_factor = (time.perf_counter() - start_time) / audio_seconds
        print(f"{name:12}{real_time_factor:18.4f}{1 / real_time_factor:18.0f}", flush=True)


def print_memory_use(work_directory, narrowband_utterances):
    model_options = {"net": [], "scdl": ["--model", work_directory / "exp/extend/scdl"]}
    with tempfile.TemporaryDirectory() as temporary_directory:
        input_path = Path(temporary_directory, "in.wav")
        output_path = Path(temporary_directory, "out.wav")
        for minutes in (2, 60):
            samples = np.resize(np.concatenate(narrowband_utterances), minutes * 60 * NARROWBAND_RATE)
            soundfile.write(input_path, samples, NARROWBAND_RATE)
            for method, options in model_options.items():
                seconds, peak_mb = time_command("bwe", "extend", "--method", method, *options, input_path, output_path)
                print(f"bwe extend, {method}, {minutes} min: {seconds:.1f} s, {peak_mb:.0f} MB", flush=True)


def compute_mean_lsd(extender, utterances, channel):
    distortions = []
    for wideband in utterances:
        extended = quantize_pcm16(extender.extend(simulate_received_speech(wideband, channel)))[: len(wideband)]
        distortions.append(np.nanmean(compute_high_band_lsd(wideband[: len(extended)], extended)))
    return np.mean(distortions)


def print_distortions(speech_directory):
    utterances = read_utterances(speech_directory)
    for channel in ("decimate", "g711u"):
        nbi_lsd = compute_mean_lsd(methods.load("nbi"), utterances, channel)
        net_lsd = compute_mean_lsd(methods.load("net"), utterances, channel)
        comparison = f"LSD {nbi_lsd:.2f} to {net_lsd:.2f} dB ({net_lsd / nbi_lsd - 1:.0%})"
        print(f"{speech_directory}, {len(utterances)} files, {channel}: {comparison}")


def main(work_directory, *speech_directories):
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    narrowband_utterances = read_utterances(work_directory / "data/test_child_nb")[::10]
    print_speeds(work_directory, narrowband_utterances)
    print_memory_use(work_directory, narrowband_utterances)
    for speech_directory in speech_directories:
        print_distortions(speech_directory)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
