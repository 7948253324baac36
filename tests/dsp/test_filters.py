import numpy as np
import pytest
from scipy import ndimage, signal

from bwe.dsp.filters import (
    apply_preemphasis,
    compute_chebyshev_bandpass_response,
    compute_chebyshev_highpass_response,
    compute_running_mean,
    design_kaiser_bandpass,
    design_polyphase_lowpass,
)

NOISE = np.random.default_rng(0).normal(0, 0.1, 120).astype(np.float32)
FREQUENCIES_HZ = np.fft.rfftfreq(2048, 1 / 16000)


def compute_scipy_response(order, edges_hz, filter_type):
    sections = signal.cheby2(order, 50, edges_hz, filter_type, output="sos", fs=16000)
    return abs(signal.freqz_sos(sections, FREQUENCIES_HZ, fs=16000)[1]) ** 2


def test_preemphasis_matches_scipy_lfilter_and_keeps_dtype():
    actual = apply_preemphasis(NOISE, 0.97)
    assert actual.dtype == np.float32
    np.testing.assert_allclose(actual, signal.lfilter([1, -0.97], [1], NOISE), atol=1e-7)


@pytest.mark.parametrize("window_length", [1, 3, 13])
@pytest.mark.parametrize("shape", [(2,), (50,), (4, 30)])
def test_running_mean_matches_scipy_uniform_filter(window_length, shape):
    values = np.resize(NOISE, shape)
    expected = ndimage.uniform_filter1d(values, window_length)
    np.testing.assert_allclose(compute_running_mean(values, window_length), expected, atol=1e-7)


def test_kaiser_bandpass_matches_scipy_firwin():
    expected = signal.firwin(41, (1000, 2000), window=("kaiser", 3.0), pass_zero=False, fs=16000)
    np.testing.assert_allclose(design_kaiser_bandpass(1000, 2000, 16000, 41, beta=3.0), expected, atol=1e-7)


def test_polyphase_lowpass_is_symmetric_and_meets_its_specification():
    phases = design_polyphase_lowpass(85, 8000, phase_count=20, taps_per_phase=32)
    np.testing.assert_allclose(phases.sum(axis=0), 1, atol=1e-6)
    taps = phases.ravel() / 20
    assert taps[0] == 0
    np.testing.assert_allclose(taps[1:], taps[:0:-1], atol=1e-8)
    gains = abs(signal.freqz(taps, worN=[50, 85, 120], fs=8000)[1])
    np.testing.assert_allclose(gains, [1, 0.5, 0], atol=2e-3)


def test_chebyshev_highpass_response_matches_scipy():
    actual = compute_chebyshev_highpass_response(FREQUENCIES_HZ, 3400, 16000, 40, 50)
    np.testing.assert_allclose(actual, compute_scipy_response(40, 3400, "highpass"), atol=1e-9)


@pytest.mark.parametrize(
    ("low_hz", "high_hz", "scipy_design"),
    [(0, 4000, (40, 4000, "lowpass")), (3000, 3400, (20, (3000, 3400), "bandpass"))],
)
def test_chebyshev_bandpass_response_matches_scipy(low_hz, high_hz, scipy_design):
    actual = compute_chebyshev_bandpass_response(FREQUENCIES_HZ, low_hz, high_hz, 16000, 40, 50)
    np.testing.assert_allclose(actual, compute_scipy_response(*scipy_design), atol=1e-9)
