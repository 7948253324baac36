from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from bwe.audio.files import read_audio
from bwe.audio.resampling import resample_audio
from bwe.errors import InputError
from bwe.voice.measure import measure
from bwe.voice.options import VoiceChange
from bwe.voice.psts import analyse, modify_speech, synthesise
from bwe.voice.synthesis import resynthesise_speech
from tests.support.voice_measurements import (
    design_tract_filter,
    measure_median_pitch,
    measure_prosody_errors,
    synthesise_test_sentence,
    synthesise_vowel,
)

CHILD_SAMPLES = synthesise_test_sentence(300).samples
FACTORS = st.floats(0.25, 4)
VOICE_CHANGES = st.builds(VoiceChange, st.just(0) | st.floats(50, 600), FACTORS, FACTORS, FACTORS, FACTORS)


def read_pairs(path):
    return dict(line.split() for line in path.read_text().splitlines())


def compute_band_powers(samples):
    """Return the power of 16 kHz `samples` in each 1 kHz band up to 6 kHz."""
    _, power_spectrum = signal.welch(samples, nperseg=256)
    return power_spectrum[:96].reshape(6, -1).sum(axis=1)


@pytest.fixture(scope="module")
def child_utterances(shared_directory):
    """One utterance from each of nine children in speechocean762's training set."""
    corpus_directory = shared_directory / "corpora/speechocean762"
    ages = read_pairs(corpus_directory / "train/spk2age")
    speakers = read_pairs(corpus_directory / "train/utt2spk")
    audio_paths = read_pairs(corpus_directory / "train/wav.scp")
    path_by_child = {
        speaker: audio_paths[utterance] for utterance, speaker in speakers.items() if int(ages[speaker]) < 12
    }
    return [read_audio(corpus_directory / path_by_child[speaker])[0] for speaker in sorted(path_by_child)[:9]]


@pytest.mark.parametrize("sample_rate", [8000, 16000])
@pytest.mark.parametrize(
    "change", [VoiceChange(pitch=100), VoiceChange(pitch=190, duration=0.7), VoiceChange(duration=1.4)], ids=str
)
def test_modified_child_speech_has_target_pitch_and_original_formants(child_utterances, sample_rate, change):
    errors = []
    for samples in child_utterances:
        original = resample_audio(samples, 16000, sample_rate)
        modified = modify_speech(original, sample_rate, change)
        assert len(modified) == round(len(original) * change.duration)
        errors.append(measure_prosody_errors(original, modified, sample_rate, change))
    # Praat's formant estimates are biased towards the harmonics of a high-pitched voice, so only the median is bounded.
    assert (np.median(errors, axis=0) < (0.03, 0.05, 0.05, 0.05)).all()


@pytest.mark.parametrize(("original_hz", "target_hz"), [(110, 300), (300, 70), (400, 250)])
def test_pitch_change_reaches_target_and_preserves_level(original_hz, target_hz):
    original = synthesise_test_sentence(original_hz).samples / 4
    modified = modify_speech(original, 16000, VoiceChange(pitch=target_hz))
    assert measure_median_pitch(modified, 16000, target_hz) == pytest.approx(target_hz, rel=0.03)
    assert modified.std() == pytest.approx(original.std(), rel=0.15)


def test_pitch_lowering_preserves_band_powers():
    vowel = synthesise_vowel(60, (0.6, 0.05, 2), design_tract_filter("AE", 0.8))
    lowered = modify_speech(vowel, 16000, VoiceChange(pitch=80))
    band_gains_db = 10 * np.log10(compute_band_powers(lowered) / compute_band_powers(vowel))
    assert np.abs(band_gains_db).max() < 8


def test_lengthened_noise_is_not_periodic_at_mark_interval():
    noise = np.random.default_rng(0).normal(0, 0.03, 8000).astype(np.float32)
    lengthened = modify_speech(np.concatenate([CHILD_SAMPLES, noise]), 16000, VoiceChange(duration=2))[-15000:]
    assert abs(np.corrcoef(lengthened[80:], lengthened[:-80])[0, 1]) < 0.1
    assert lengthened.std() == pytest.approx(0.03, rel=0.1)


@pytest.mark.parametrize("sample_rate", [8000, 16000, 44100])
def test_identity_change_reconstructs_input(sample_rate):
    samples = resample_audio(CHILD_SAMPLES, 16000, sample_rate)
    assert np.array_equal(modify_speech(samples, sample_rate, VoiceChange()), samples)
    # A negligible change avoids the shortcut, and runs the whole analysis and synthesis.
    np.testing.assert_allclose(modify_speech(samples, sample_rate, VoiceChange(oq=1 + 1e-9)), samples, atol=2e-3)


@pytest.mark.parametrize(
    "samples",
    [
        synthesise_test_sentence(300, breathiness=1).samples,
        np.zeros(8000),
        np.zeros(0),
        np.ones(1),
        CHILD_SAMPLES[6000:6480],
    ],
    ids=["whispered", "silent", "empty", "one sample", "30 ms"],
)
def test_unvoiced_input_is_unchanged_and_measures_are_nan(samples):
    analysis = analyse(samples, 16000)
    assert not analysis.voiced
    assert np.array_equal(synthesise(analysis, VoiceChange(pitch=100, duration=0.5)), samples)
    pitch_hz, duration_seconds, *quotients = measure(samples, 16000)
    assert duration_seconds == len(samples) / 16000
    assert np.isnan([pitch_hz, *quotients]).all()


@given(VOICE_CHANGES, st.integers(0, 20000), st.integers(0, 9000), st.sampled_from([8000, 11025, 16000]))
def test_output_has_valid_dtype_range_and_length(change, start, sample_count, sample_rate):
    analysis = analyse(CHILD_SAMPLES[start : start + sample_count], sample_rate)
    modified = synthesise(analysis, change)
    assert modified.dtype == np.float32
    assert np.abs(modified).max(initial=0) <= 1
    duration_factor = change.duration if analysis.voiced else 1
    assert len(modified) == round(len(analysis.samples) * duration_factor)


def test_digital_silence_around_speech_is_preserved():
    modified = modify_speech(np.pad(CHILD_SAMPLES, 8000), 16000, VoiceChange(pitch=150, oq=0.8))
    assert np.isfinite(modified).all()
    assert np.abs(modified[:6000]).max() < 1e-9
    assert np.abs(modified[-6000:]).max() < 1e-9


def test_synthesise_is_thread_safe_with_shared_analysis():
    changes = [VoiceChange(pitch=pitch_hz, oq=0.8) for pitch_hz in range(70, 251, 30)]
    analysis = analyse(CHILD_SAMPLES, 16000)
    with ThreadPoolExecutor(4) as pool:
        outputs = list(pool.map(partial(synthesise, analysis), changes))
    for output, change in zip(outputs, changes):
        assert np.array_equal(output, modify_speech(CHILD_SAMPLES, 16000, change))


@pytest.mark.parametrize(
    ("option", "value"), [("pitch", 0.7), ("pitch", -100), ("duration", 0), ("oq", 9), ("sq", np.nan)]
)
def test_out_of_range_change_error_names_option(option, value):
    with pytest.raises(InputError, match=f"--{option}"):
        VoiceChange(**{option: value})


@pytest.mark.parametrize(
    ("samples", "sample_rate"),
    [(CHILD_SAMPLES, 4000), (np.zeros((99, 2)), 8000), (np.full(9, np.nan), 8000)],
    ids=["low sample rate", "stereo", "NaN"],
)
def test_analyse_rejects_invalid_audio(samples, sample_rate):
    with pytest.raises(InputError):
        analyse(samples, sample_rate)


def test_pitch_raising_does_not_alias():
    cycles = analyse(synthesise_vowel(100, (0.6, 0.05, 2), design_tract_filter("AE")), 16000).cycles
    change = VoiceChange(pitch=2 * cycles.median_pitch_hz)
    # Halving the periods would move this tone to 13.44 kHz, which aliases to 2.56 kHz.
    tone = np.sin(2 * np.pi * 6720 * np.arange(len(cycles.residual)) / 16000).astype(np.float32)
    expected = resynthesise_speech(cycles, cycles.residual, change)[1000:-1000]
    actual = resynthesise_speech(cycles, cycles.residual + cycles.residual.std() * tone, change)[1000:-1000]
    assert np.std(actual - expected) < 0.02 * np.std(expected)
