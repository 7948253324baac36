import numpy as np
import pytest

from bwe.errors import InputError
from bwe.synthetic.phones import PHONE_TARGETS
from bwe.synthetic.synthesiser import generate_glottal_pulses, synthesise_utterance
from bwe.synthetic.voices import Voice, draw_voice
from tests.support.voice_measurements import create_praat_sound, measure_median_pitch, synthesise_test_sentence


def synthesise_phones(phones, **voice_parameters):
    return synthesise_utterance([phones], Voice(**voice_parameters), np.random.default_rng(0)).samples


def test_output_is_determined_by_seed():
    samples = synthesise_test_sentence(250, seed=1).samples
    assert np.array_equal(samples, synthesise_test_sentence(250, seed=1).samples)
    assert not np.array_equal(samples[:999], synthesise_test_sentence(250, seed=2).samples[:999])


@pytest.mark.parametrize("pitch_hz", [100, 220, 400])
def test_praat_pitch_matches_voice_and_closure_intervals(pitch_hz):
    samples, closure_seconds = synthesise_test_sentence(pitch_hz)
    measured_hz = measure_median_pitch(samples, 16000, pitch_hz)
    assert measured_hz == pytest.approx(pitch_hz, rel=0.05)
    assert measured_hz == pytest.approx(1 / np.median(np.diff(closure_seconds)), rel=0.02)


@pytest.mark.parametrize("tract_length", [1, 0.75])
def test_formants_scale_inversely_with_tract_length(tract_length):
    samples = synthesise_phones(["AE"] * 4, tract_length=tract_length, rq=0.02, formant_jitter=0)
    sound = create_praat_sound(samples, 16000)
    formants = sound.to_formant_burg(0.01, 5, 5000 / tract_length)
    measured_hz = [formants.get_value_at_time(number, sound.duration / 2) for number in (1, 2, 3)]
    target = PHONE_TARGETS["AE"][0]
    expected_hz = np.array([target.f1_hz, target.f2_hz, target.f3_hz]) / tract_length
    np.testing.assert_allclose(measured_hz, expected_hz, rtol=0.05)


def test_duration_scales_inversely_with_speaking_rate():
    fast_samples = synthesise_phones(["AE"] * 4, speaking_rate=2)
    normal_samples = synthesise_phones(["AE"] * 4)
    assert len(fast_samples) / len(normal_samples) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    ("phone", "min_fraction", "max_fraction"), [("S", 0.9, 1), ("TH", 0.9, 1), ("SH", 0.1, 0.5), ("AA", 0, 0.01)]
)
def test_energy_fraction_above_4_khz_depends_on_phone(phone, min_fraction, max_fraction):
    power_spectrum = np.abs(np.fft.rfft(synthesise_phones([phone] * 3))) ** 2
    assert min_fraction < power_spectrum[len(power_spectrum) // 2 :].sum() / power_spectrum.sum() < max_fraction


def test_glottal_pulse_matches_quotients_and_has_zero_net_flow():
    pulse = generate_glottal_pulses(np.array([0, 1000]), 1000, oq=0.7, rq=0.1, sq=2)
    closed_phase = np.flatnonzero(np.abs(pulse[:700]) < 1e-12)
    peak_flow_index = np.argmax(pulse.cumsum())
    np.testing.assert_allclose([closed_phase[0], closed_phase[-1], peak_flow_index], [100, 400, 800], atol=1)
    assert abs(pulse.mean()) < 1e-4


def test_draw_voice_depends_on_age():
    child = draw_voice(7, "m", np.random.default_rng(0))
    adult = draw_voice(40, "m", np.random.default_rng(0))
    assert child.pitch_hz > 2 * adult.pitch_hz
    assert child.tract_length < adult.tract_length
    assert child.speaking_rate < adult.speaking_rate
    assert child.oq > adult.oq


def test_all_phones_synthesise_to_normalised_peak():
    assert np.abs(synthesise_phones(list(PHONE_TARGETS), tract_length=0.7)).max() == pytest.approx(0.5)


def test_unknown_phone_is_rejected():
    with pytest.raises(InputError, match="does not support the phones QQ"):
        synthesise_phones(["QQ"])


@pytest.mark.parametrize("snr_db", [10, 30])
def test_background_noise_has_requested_snr(snr_db):
    samples = synthesise_utterance([["AA"] * 4], Voice(), np.random.default_rng(0), snr_db).samples
    noise_power = samples[:1500].var()  # within the initial silence
    speech_power = samples.var() - noise_power
    assert 10 * np.log10(speech_power / noise_power) == pytest.approx(snr_db, abs=0.5)
