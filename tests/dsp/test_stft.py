import numpy as np
import pytest
from scipy import fft

from bwe.dsp.stft import compute_power_spectrogram, compute_real_fft

NOISE = np.random.default_rng(0).normal(0, 0.1, 40000).astype(np.float32)


@pytest.mark.parametrize(("dtype", "expected_dtype"), [(np.float32, np.complex64), (np.float64, np.complex128)])
def test_real_fft_matches_scipy_and_keeps_precision(dtype, expected_dtype):
    frames = NOISE.reshape(-1, 400).astype(dtype)
    actual = compute_real_fft(frames, 512)
    assert actual.dtype == expected_dtype
    np.testing.assert_allclose(actual, fft.rfft(frames, 512), atol=1e-5)


def test_power_spectrogram_of_white_noise_equals_its_variance():
    window = np.hanning(320)
    spectrogram = compute_power_spectrogram(NOISE, window / np.linalg.norm(window), 80, 512)
    assert spectrogram.shape == (501, 257)
    assert spectrogram.mean() == pytest.approx(NOISE.var(), rel=0.02)
