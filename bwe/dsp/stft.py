"""Short-time Fourier analysis."""

import numpy as np

from bwe.dsp.framing import split_centred_frames


def compute_real_fft(frames: np.ndarray, fft_size: int) -> np.ndarray:
    """Return the spectra of `frames` zero-padded to `fft_size`, (frames, fft_size // 2 + 1), in the input's precision.

    For a power of two it equals scipy.fft.rfft, without the cost of importing SciPy (benchmarks/scipy_twins.py).
    """
    # NumPy's own zero padding is slower than this.
    if frames.shape[-1] < fft_size:
        padding = np.zeros((len(frames), fft_size - frames.shape[-1]), frames.dtype)
        frames = np.concatenate([frames, padding], axis=1)
    # Without a normalisation factor, NumPy computes a float32 transform in float64.
    spectra = np.fft.rfft(frames, norm="forward")
    spectra *= fft_size
    return spectra


def compute_power_spectra(frames: np.ndarray, fft_size: int) -> np.ndarray:
    """Return |FFT|² of each windowed frame, (frames, fft_size // 2 + 1)."""
    return np.square(np.abs(compute_real_fft(frames, fft_size)))


def compute_power_spectrogram(samples: np.ndarray, window: np.ndarray, hop_samples: int, fft_size: int) -> np.ndarray:
    """Return the power spectra of centred frames, (frames, fft_size // 2 + 1).

    With a `window` of unit norm, white noise gives its variance in every bin.
    """
    return compute_power_spectra(split_centred_frames(samples, len(window), hop_samples) * window, fft_size)
