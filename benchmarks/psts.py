"""Compare the speed of PSTS with Praat, and its accuracy with independent measurements.

Usage: python -m benchmarks.psts DATA [--shared DIR] [--every N]
DATA is a 16 kHz data directory of children's speech; DIR contains reference/gci.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import parselmouth
from parselmouth.praat import call

from bwe.audio.channels import narrowband
from bwe.audio.files import read_audio
from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE, resample_audio
from bwe.data.datadir import DataDir
from bwe.features.pitch import rapt
from bwe.voice.analysis import HOP_SECONDS
from bwe.voice.options import VoiceChange
from bwe.voice.psts import analyse, synthesise
from tests.support import voice_measurements
from tests.support.voice_measurements import CHILD_PITCH_HZ, QUOTIENT_NAMES

PITCH_GRID_HZ = range(70, 251, 30)
SAMPLE_RATES = (WIDEBAND_RATE, NARROWBAND_RATE)
RELATIVE_TOLERANCES = {"duration": 0.01, "pitch": 0.03, "F1": 0.05, "F2": 0.05, "F3": 0.05}
VOWELS = ("IY", "IH", "EH", "AE", "AA", "AO", "UW")


def run_psts_grid(samples, sample_rate):
    analysis = analyse(samples, sample_rate)
    return [synthesise(analysis, VoiceChange(pitch=target_hz)) for target_hz in PITCH_GRID_HZ]


def run_praat_grid(samples, sample_rate):
    """Praat also analyses only once. The median pitch is assumed, since its value does not affect the run time."""
    manipulation = call(parselmouth.Sound(samples.astype(float), sample_rate), "To Manipulation", 0.01, 75, 600)
    pitch_tier = call(manipulation, "Extract pitch tier")
    median_hz = CHILD_PITCH_HZ
    outputs = []
    for target_hz in PITCH_GRID_HZ:
        call(pitch_tier, "Multiply frequencies", 0, len(samples) / sample_rate, target_hz / median_hz)
        call([manipulation, pitch_tier], "Replace pitch tier")
        outputs.append(call(manipulation, "Get resynthesis (overlap-add)").values)
        median_hz = target_hz
    return outputs


def measure_cpu_ms(function, *arguments):
    start_seconds = time.process_time()
    function(*arguments)
    return 1000 * (time.process_time() - start_seconds)


def report_speed(utterances_by_rate):
    for sample_rate, utterances in utterances_by_rate.items():
        run_psts_grid(utterances[0], sample_rate)  # loads the compiled kernels
        psts_ms = 0.0
        praat_ms = 0.0
        for samples in utterances:
            psts_ms += measure_cpu_ms(run_psts_grid, samples, sample_rate) / len(utterances)
            praat_ms += measure_cpu_ms(run_praat_grid, samples, sample_rate) / len(utterances)
        timings = f"PSTS {psts_ms:.1f} ms, Praat {praat_ms:.1f} ms per utterance"
        print(f"{sample_rate} Hz: {timings}, ratio {praat_ms / psts_ms:.2f}")


def report_pitch_tracking(wideband_utterances):
    praat_tracks = [voice_measurements.track_praat_pitch(samples, WIDEBAND_RATE) for samples in wideband_utterances]
    praat_hz = np.concatenate([pitches_hz for _, pitches_hz in praat_tracks])
    telephone_utterances = [narrowband(samples, WIDEBAND_RATE, "telephone") for samples in wideband_utterances]
    for channel, utterances, sample_rate in (
        ("wideband", wideband_utterances, WIDEBAND_RATE),
        ("telephone", telephone_utterances, NARROWBAND_RATE),
    ):
        rapt_tracks = []
        for samples, (frame_seconds, _) in zip(utterances, praat_tracks):
            frame_indices = np.rint(frame_seconds / HOP_SECONDS).astype(int)
            rapt_tracks.append(rapt(samples, sample_rate, HOP_SECONDS)[frame_indices])
        rapt_hz = np.concatenate(rapt_tracks)
        voicing_error_rate = np.mean((rapt_hz > 0) != (praat_hz > 0))
        is_voiced_in_both = (rapt_hz > 0) & (praat_hz > 0)
        gross_error_rate = np.mean(np.abs(rapt_hz[is_voiced_in_both] / praat_hz[is_voiced_in_both] - 1) > 0.2)
        print(f"{channel}: voicing differs in {voicing_error_rate:.1%}, pitch by over 20% in {gross_error_rate:.1%}")


def report_closure_detection(shared_directory):
    reference_sets = {"EGG": voice_measurements.read_egg_references(shared_directory)}
    for pitch_hz in (110, 250, 320, 400):
        references = [voice_measurements.synthesise_test_sentence(pitch_hz, seed) for seed in range(10)]
        reference_sets[f"synthetic {pitch_hz} Hz"] = references
    for set_name, references in reference_sets.items():
        for sample_rate in SAMPLE_RATES:
            errors_ms = 1000 * voice_measurements.measure_closure_errors(references, sample_rate)
            identification_rate = np.isfinite(errors_ms).mean()
            print(
                f"{set_name}, {sample_rate} Hz: {identification_rate:.1%} of {len(errors_ms)}, "
                f"standard deviation {np.nanstd(errors_ms):.2f} ms"
            )


def measure_modification_errors(analysis, sample_rate, change):
    """Return the absolute relative errors, in the order of RELATIVE_TOLERANCES."""
    modified = synthesise(analysis, change)
    duration_error = abs(len(modified) / len(analysis.samples) / change.duration - 1)
    return [duration_error, *voice_measurements.measure_prosody_errors(analysis.samples, modified, sample_rate, change)]


def report_prosody_errors(utterances_by_rate):
    changes = [VoiceChange(pitch=target_hz) for target_hz in (70, 130, 190, 250, 350)]
    changes += [VoiceChange(duration=0.6), VoiceChange(duration=1.5)]
    for sample_rate, utterances in utterances_by_rate.items():
        analyses = [analyse(samples, sample_rate) for samples in utterances]
        for change in changes:
            error_table = np.array(
                [measure_modification_errors(analysis, sample_rate, change) for analysis in analyses]
            )
            cells = [
                f"{name} {np.median(errors):.1%} ({np.mean(errors <= tolerance):.0%})"
                for (name, tolerance), errors in zip(RELATIVE_TOLERANCES.items(), error_table.T)
            ]
            print(f"{sample_rate} Hz, pitch {change.pitch:g}, duration {change.duration:g}: {', '.join(cells)}")


def report_quotient_estimates():
    for pitch_hz in (110, 200, 300):
        true_quotients, estimates = voice_measurements.estimate_synthetic_quotients(pitch_hz, sentence_count=40, seed=0)
        cells = [
            f"{name} {np.mean(np.abs(expected - actual)):.3f} (r {np.corrcoef(expected, actual)[0, 1]:.2f})"
            for name, expected, actual in zip(QUOTIENT_NAMES, true_quotients.T, estimates.T)
        ]
        print(f"{pitch_hz} Hz: {', '.join(cells)}")


def report_quotient_changes():
    phones = 2 * VOWELS
    quotients = np.random.default_rng(0).uniform((0.5, 0.06, 1.5), (0.72, 0.13, 2.8), (len(phones), 3))
    for pitch_hz, tract_length in ((110, 1.0), (200, 0.87), (300, 0.76)):
        period_samples = round(WIDEBAND_RATE / pitch_hz) + np.arange(len(phones)) - len(phones) // 2
        tract_filters = [voice_measurements.design_tract_filter(phone, tract_length) for phone in phones]
        cells = []
        for column, name in enumerate(QUOTIENT_NAMES):
            for factor in (0.7, 1.3):
                change = VoiceChange(**{name: factor})
                actual_factors = [
                    voice_measurements.measure_quotient_factors(*vowel_parameters, change)[column]
                    for vowel_parameters in zip(period_samples, quotients, tract_filters)
                ]
                cells.append(f"{name} x{factor} -> {np.median(actual_factors):.2f}")
        print(f"{pitch_hz} Hz: {', '.join(cells)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--every", type=int, default=1, help="use every Nth utterance")
    arguments = parser.parse_args()
    sources = list(DataDir.read(arguments.data).sources().values())[:: arguments.every]
    recordings = [read_audio(source) for source in sources]
    utterances_by_rate = {}
    for sample_rate in SAMPLE_RATES:
        utterances_by_rate[sample_rate] = [resample_audio(*recording, sample_rate) for recording in recordings]
    mean_seconds = np.mean([len(samples) / sample_rate for samples, sample_rate in recordings])
    print(f"{len(recordings)} utterances of {mean_seconds:.1f} s on average")
    print("\nCPU time for the seven-point pitch grid, including analysis")
    report_speed(utterances_by_rate)
    print("\nRAPT against Praat's pitch of the wideband speech, percentage of frames")
    report_pitch_tracking(utterances_by_rate[WIDEBAND_RATE])
    print("\nReference cycles with exactly one detected closure, and the timing error")
    report_closure_detection(arguments.shared)
    print("\nMedian error according to Praat (utterances within 1% for duration, 3% for pitch, 5% for formants)")
    report_prosody_errors(utterances_by_rate)
    print("\nMean absolute error of the quotients on synthetic sentences (correlation with the true values)")
    report_quotient_estimates()
    print("\nMedian factor achieved on synthetic vowels, measured by inverse filtering with the true vocal tract")
    report_quotient_changes()


if __name__ == "__main__":
    main()
