"""Reference signals and independent measurements for the tests and the benchmark of voice modification."""

import itertools
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pytest
from scipy import signal

from bwe.audio.files import read_audio
from bwe.audio.resampling import WIDEBAND_RATE, resample_audio
from bwe.synthetic.phones import PHONE_TARGETS
from bwe.synthetic.synthesiser import (
    FIXED_FORMANTS_HZ,
    MAX_RESONANCE_HZ,
    generate_glottal_pulses,
    synthesise_utterance,
)
from bwe.synthetic.voices import draw_voice
from bwe.voice.measure import measure
from bwe.voice.psts import analyse, modify_speech

PRONUNCIATIONS = [word.split() for word in ("S AE T", "M AO S", "L IY V", "W AH N", "Z UW")]
QUOTIENT_NAMES = ("oq", "rq", "sq")
# A longer interval between reference closures is a gap between voiced segments.
MAX_PERIOD_SECONDS = 0.02
# The centre of Praat's pitch search range for a child.
CHILD_PITCH_HZ = 250
VOWEL_CYCLE_COUNT = 60


def synthesise_test_sentence(pitch_hz, seed=0, **voice_parameters):
    """Return a synthetic sentence at 30 dB SNR, with its closures: a child's voice above 220 Hz, else an adult's."""
    rng = np.random.default_rng(seed)
    age_years = 7 if pitch_hz > 220 else 30
    gender = "f" if pitch_hz > 160 else "m"
    voice = replace(draw_voice(age_years, gender, rng), pitch_hz=pitch_hz, **voice_parameters)
    return synthesise_utterance(PRONUNCIATIONS, voice, rng, snr_db=30)


def read_egg_references(shared_directory):
    """Return (samples at 16 kHz, closures in seconds) for each utterance with electroglottograph (EGG) marks."""
    audio_paths = sorted((shared_directory / "reference/gci").glob("*.wav"))
    return [
        (resample_audio(*read_audio(path), WIDEBAND_RATE), np.loadtxt(path.with_suffix(".pm"), usecols=0))
        for path in audio_paths
    ]


def measure_closure_errors(references, sample_rate):
    """Return the timing error in seconds for each reference cycle; NaN unless it has exactly one detected closure."""
    errors = []
    for samples, reference_seconds in references:
        cycles = analyse(resample_audio(samples, WIDEBAND_RATE, sample_rate), sample_rate).cycles
        detected_samples = np.union1d(cycles.marks[:-1][cycles.is_voiced], cycles.marks[1:][cycles.is_voiced])
        errors.append(_match_closures(detected_samples / sample_rate, reference_seconds))
    return np.concatenate(errors)


def _match_closures(detected_seconds, reference_seconds):
    """Each reference cycle extends half a period on either side of its closure."""
    preceding_intervals = np.diff(reference_seconds, prepend=-1)
    following_intervals = np.diff(reference_seconds, append=np.inf)
    cycle_starts = reference_seconds - _replace_gaps(preceding_intervals, following_intervals) / 2
    cycle_stops = reference_seconds + _replace_gaps(following_intervals, preceding_intervals) / 2
    first_indices = np.searchsorted(detected_seconds, cycle_starts)
    detection_counts = np.searchsorted(detected_seconds, cycle_stops) - first_indices
    errors = detected_seconds[np.minimum(first_indices, len(detected_seconds) - 1)] - reference_seconds
    return np.where(detection_counts == 1, errors, np.nan)


def _replace_gaps(intervals, fallback_intervals):
    return np.where(intervals < MAX_PERIOD_SECONDS, intervals, np.minimum(fallback_intervals, MAX_PERIOD_SECONDS))


def create_praat_sound(samples, sample_rate):
    """Skips the calling test if Praat is not installed."""
    parselmouth = pytest.importorskip("parselmouth", reason="needs praat-parselmouth, which has no Python 3.15 wheel")
    return parselmouth.Sound(samples.astype(float), sample_rate)


def track_praat_pitch(samples, sample_rate, expected_pitch_hz=CHILD_PITCH_HZ):
    """Return Praat's frame times and pitches (0 if unvoiced), within a factor of 2.5 of `expected_pitch_hz`."""
    track = create_praat_sound(samples, sample_rate).to_pitch(0.01, expected_pitch_hz / 2.5, expected_pitch_hz * 2.5)
    return track.xs(), track.selected_array["frequency"]


def measure_median_pitch(samples, sample_rate, expected_pitch_hz=CHILD_PITCH_HZ):
    _, pitches_hz = track_praat_pitch(samples, sample_rate, expected_pitch_hz)
    return np.median(pitches_hz[pitches_hz > 0])


def measure_prosody_errors(original, modified, sample_rate, change):
    """Return the absolute relative errors of a child's pitch, F1, F2 and F3 after `change`, according to Praat."""
    target_pitch_hz = change.pitch or measure_median_pitch(original, sample_rate)
    actual_pitch_hz = measure_median_pitch(modified, sample_rate, change.pitch or CHILD_PITCH_HZ)
    ratios = np.array([actual_pitch_hz / target_pitch_hz, *_measure_formant_ratios(original, modified, sample_rate)])
    return np.abs(ratios - 1)


def _measure_formant_ratios(original, modified, sample_rate):
    """Return modified / original for F1 to F3, as the median over the voiced frames."""
    frame_seconds, pitches_hz = track_praat_pitch(original, sample_rate)
    voiced_seconds = frame_seconds[pitches_hz > 0]
    original_hz = _track_formants(original, sample_rate, voiced_seconds)
    modified_hz = _track_formants(modified, sample_rate, voiced_seconds * len(modified) / len(original))
    return np.nanmedian(modified_hz / original_hz, axis=1)


def _track_formants(samples, sample_rate, times_seconds):
    """Return a child's F1 to F3 in Hz, (3, len(times_seconds))."""
    formant_count, max_formant_hz = (5, 8000) if sample_rate >= WIDEBAND_RATE else (3, 4000)
    formants = create_praat_sound(samples, sample_rate).to_formant_burg(0.01, formant_count, max_formant_hz)
    return np.array([[formants.get_value_at_time(number, time) for time in times_seconds] for number in (1, 2, 3)])


def estimate_synthetic_quotients(pitch_hz, sentence_count, seed):
    """Return the true and the estimated OQ, RQ and SQ of random synthetic sentences, each (sentence_count, 3)."""
    true_quotients = np.random.default_rng(seed).uniform((0.45, 0.04, 1.3), (0.85, 0.16, 3.2), (sentence_count, 3))
    estimates = []
    for sentence_index, (oq, rq, sq) in enumerate(true_quotients):
        utterance = synthesise_test_sentence(pitch_hz, sentence_index, oq=oq, rq=rq, sq=sq)
        measures = measure(utterance.samples, WIDEBAND_RATE)
        estimates.append([measures.oq, measures.rq, measures.sq])
    return true_quotients, np.array(estimates)


def design_tract_filter(phone, tract_length=1.0):
    """Return the denominator of a vowel's all-pole filter at 16 kHz. `tract_length` is relative to an adult male's."""
    target = PHONE_TARGETS[phone][0]
    formants_hz = np.array([target.f1_hz, target.f2_hz, target.f3_hz, *FIXED_FORMANTS_HZ]) / tract_length
    formants_hz = formants_hz[formants_hz < MAX_RESONANCE_HZ]
    poles = np.exp(np.pi * (2j * formants_hz - 60 - 0.06 * formants_hz) / WIDEBAND_RATE)
    return np.poly([*poles, *poles.conj()]).real


def synthesise_vowel(period_samples, quotients, tract_filter):
    """Filter VOWEL_CYCLE_COUNT identical glottal pulses, of `quotients` (OQ, RQ, SQ), with 1 / `tract_filter`."""
    closures = period_samples * np.arange(VOWEL_CYCLE_COUNT + 1)
    pulses = generate_glottal_pulses(closures, VOWEL_CYCLE_COUNT * period_samples, *quotients)
    speech = signal.lfilter([1], tract_filter, pulses)
    return (0.5 * speech / np.abs(speech).max()).astype(np.float32)


def measure_quotient_factors(period_samples, quotients, tract_filter, change):
    """Return the factors by which `change` multiplies the true OQ, RQ and SQ of a synthetic vowel."""
    original = synthesise_vowel(period_samples, quotients, tract_filter)
    modified = modify_speech(original, WIDEBAND_RATE, change)
    original_quotients = _fit_quotients(original, period_samples, tract_filter)
    return _fit_quotients(modified, period_samples, tract_filter) / original_quotients


def _fit_quotients(vowel, period_samples, tract_filter):
    """Inverse-filter `vowel` with `tract_filter`, and return the quotients of the best-correlated glottal pulse."""
    source_cycles = signal.lfilter(tract_filter, [1], vowel).reshape(-1, period_samples)
    mean_cycle = source_cycles[10:-10].mean(axis=0)
    quotient_grid, pulses = _build_pulse_table(period_samples)
    correlations = np.max([pulses @ np.roll(mean_cycle, shift) for shift in (-1, 0, 1)], axis=0)
    return quotient_grid[np.argmax(correlations)]


@lru_cache(16)
def _build_pulse_table(period_samples):
    """Return a grid of (OQ, RQ, SQ), and the unit-norm pulse of each, (grid_size, period_samples)."""
    axes = (np.arange(0.25, 1, 0.02), np.geomspace(0.02, 0.24, 36), np.geomspace(0.6, 6, 30))
    quotient_grid = np.array(list(itertools.product(*axes)))
    pulses = generate_glottal_pulses(np.array([0, period_samples]), period_samples, *quotient_grid.T[..., None])
    return quotient_grid, pulses / np.linalg.norm(pulses, axis=1, keepdims=True)
