"""The band filters, compared with SciPy's."""

import numpy as np
import pytest
from scipy import fft, ndimage, signal

from bwe.dsp.filters import compute_running_mean
from bwe.dsp.stft import compute_real_fft
from bwe.extend.components.bands import apply_highpass, compute_band_energy
from bwe.extend.components.frames import BIN_FREQUENCIES_HZ, compute_spectrogram

NOISE = np.random.default_rng(0).normal(0, 0.1, 40000).astype(np.float32)


@pytest.mark.parametrize("edge_hz", [3400, 3750])
@pytest.mark.parametrize("sample_count", [1, 500, 12288, 40000])
def test_highpass_matches_forward_backward_chebyshev(edge_hz, sample_count):
    sections = signal.cheby2(40, 50, edge_hz, "highpass", output="sos", fs=16000)
    expected = signal.sosfiltfilt(sections, np.pad(NOISE[:sample_count], (1, 9000)), padtype=None)[1:-9000]
    np.testing.assert_allclose(apply_highpass(NOISE[:sample_count], edge_hz), expected, atol=1e-6)


@pytest.mark.parametrize("design", [(40, 50, 4000, "lowpass"), (20, 50, (3000, 3400), "bandpass")])
def test_band_energy_is_weighted_by_the_chebyshev_response(design):
    _, response = signal.sosfreqz(signal.cheby2(*design, output="sos", fs=16000), BIN_FREQUENCIES_HZ, fs=16000)
    weights = abs(response) ** 4
    low_hz, high_hz = np.append(0, design[2])[-2:]
    expected = compute_spectrogram(NOISE, 80) @ weights / weights.sum()
    np.testing.assert_allclose(compute_band_energy(NOISE, low_hz, high_hz), expected, rtol=1e-5)


@pytest.mark.parametrize("span", [1, 3, 13])
@pytest.mark.parametrize("shape", [(2,), (50,), (4, 30)])
def test_running_mean_matches_uniform_filter(span, shape):
    values = np.resize(NOISE, shape)
    np.testing.assert_allclose(compute_running_mean(values, span), ndimage.uniform_filter1d(values, span), atol=1e-7)


def test_real_fft_keeps_single_precision():
    frames = NOISE.reshape(-1, 400)
    assert compute_real_fft(frames, 512).dtype == np.complex64
    np.testing.assert_allclose(compute_real_fft(frames, 512), fft.rfft(frames, 512), atol=1e-5)
