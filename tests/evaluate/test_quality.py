import numpy as np
import pytest
from scipy import linalg, signal

from bwe.audio.files import read_audio
from bwe.errors import InputError
from bwe.evaluate import quality

WHITE_NOISE = np.random.default_rng(0).normal(0, 0.05, 16000)


def test_measure_matches_composite_tool_reference_values(shared_directory):
    clean, sample_rate = read_audio(shared_directory / "reference/composite/sp09.wav")
    enhanced, _ = read_audio(shared_directory / "reference/composite/enhanced_logmmse.wav")
    values = quality.measure(clean, enhanced, sample_rate)
    assert values["llr"] == pytest.approx(0.681368, abs=1e-6)
    assert values["segsnr"] == pytest.approx(3.991727, abs=1e-6)
    if quality.has_pesq():
        assert values["pesq"] == pytest.approx(1.8627, abs=1e-4)


def test_gain_of_two_gives_6_db_lsd_and_zero_llr():
    values = quality.measure(WHITE_NOISE, 2 * WHITE_NOISE, 16000, with_pesq=False)
    expected = {"lsd": 6.0206, "lsd_unvoiced": 6.0206, "lsd_full": 0.60206, "llr": 0, "segsnr": 0}
    assert {name: values[name] for name in expected} == pytest.approx(expected, abs=1e-3)


def compute_scipy_envelope_db(frame):
    windowed = frame * np.hanning(320)
    autocorrelation = np.correlate(windowed, windowed, "full")[319:340]
    predictor = linalg.solve_toeplitz(autocorrelation[:-1], autocorrelation[1:])
    gain = np.sqrt(autocorrelation[0] - predictor @ autocorrelation[1:])
    _, response = signal.freqz(gain, [1, *-predictor], np.arange(3400, 8001, 10), fs=16000)
    return 20 * np.log10(abs(response))


def test_high_band_lsd_matches_scipy_lpc_envelopes():
    reference = WHITE_NOISE[:320]
    test = signal.lfilter([1, 0.9], [1], WHITE_NOISE[320:640])
    differences_db = compute_scipy_envelope_db(reference) - compute_scipy_envelope_db(test)
    expected = np.sqrt(np.mean(differences_db**2))
    assert quality.compute_high_band_lsd(reference, test) == pytest.approx([expected], abs=1e-3)


def test_distortion_of_voiced_frames_affects_only_voiced_lsd():
    vowel = signal.lfilter([1], [1, -1.6, 0.9], np.arange(16000) % 80 == 0) / 20 + WHITE_NOISE / 100
    values = quality.measure(
        np.hstack([vowel, WHITE_NOISE]), np.hstack([2 * vowel, WHITE_NOISE]), 16000, with_pesq=False
    )
    assert values["lsd_voiced"] > 5.8
    assert values["lsd_unvoiced"] < 0.3


def test_measure_rejects_unsupported_sample_rate_and_overlong_signal():
    with pytest.raises(InputError, match="resample"):
        quality.measure(WHITE_NOISE, WHITE_NOISE, 11025)
    with pytest.raises(InputError, match="longer than 600 s"):
        quality.measure(*[np.ones(601 * 8000)] * 2, 8000)


def test_voicing_is_read_at_frame_centres(monkeypatch):
    # Only the pitch frame at 10 ms is voiced. It is the centre of the first LSD frame, and of no 30 ms frame.
    pitch_hz = np.zeros(201)
    pitch_hz[2] = 100
    monkeypatch.setattr(quality, "rapt", lambda *arguments: pitch_hz)
    test = WHITE_NOISE[::-1]
    values = quality.measure(WHITE_NOISE, test, 16000, with_pesq=False)
    assert values["lsd_voiced"] == pytest.approx(quality.compute_high_band_lsd(WHITE_NOISE, test)[0], abs=1e-3)
    assert np.isnan(values["segsnr_voiced"])
