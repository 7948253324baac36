"""Synthesis of the high band: a fixed noise excitation, shaped by a spectral envelope."""

from functools import cache

import numpy as np

from bwe.dsp.filters import compute_running_mean
from bwe.dsp.framing import overlap_add, split_centred_frames
from bwe.dsp.stft import compute_real_fft
from bwe.extend.components.frames import FFT_SIZE, FRAME_SAMPLES, HANN_WINDOW, compute_spectrogram
from bwe.extend.envelope.analysis import HOP_SAMPLES, FilterBanks

# Two seconds.
EXCITATION_PERIOD_FRAMES = 200
WHITENING_ITERATIONS = 10
WHITENING_HOP_SAMPLES = HOP_SAMPLES // 2
# About 400 Hz.
WHITENING_BINS = 13
# Zero padding on each side of a frame, for the impulse response of the shaping filter.
FRAME_PADDING_SAMPLES = 80


def shape_noise(envelope: np.ndarray, filter_banks: FilterBanks, sample_count: int) -> np.ndarray:
    """Return 16 kHz noise, (sample_count,), whose log power density is `envelope`, (frames, HIGH_BAND_COUNT)."""
    amplitudes = np.exp(envelope.astype(np.float32) @ filter_banks.high_interpolation.T / 2)
    excitation = _compute_excitation().take(np.arange(len(envelope)), axis=0, mode="wrap")
    return _invert_stft(excitation * amplitudes, HOP_SAMPLES, sample_count)


@cache
def _compute_excitation() -> np.ndarray:
    """Return the STFT of `create_whitened_noise`, (EXCITATION_PERIOD_FRAMES, bins)."""
    wrapped = np.pad(create_whitened_noise(), FRAME_SAMPLES, "wrap")
    first_frame = FRAME_SAMPLES // HOP_SAMPLES
    return _compute_stft(wrapped, HOP_SAMPLES)[first_frame : first_frame + EXCITATION_PERIOD_FRAMES]


def create_whitened_noise() -> np.ndarray:
    """Return one period of unit-variance noise at 16 kHz, (EXCITATION_PERIOD_FRAMES * HOP_SAMPLES,).

    The noise is whitened locally in time and frequency, so that its random fluctuation adds little to the envelope.
    """
    noise = np.random.default_rng(0).standard_normal(EXCITATION_PERIOD_FRAMES * HOP_SAMPLES, np.float32)
    for _ in range(WHITENING_ITERATIONS):
        wrapped = np.pad(noise, FRAME_SAMPLES, "wrap")
        local_power = compute_running_mean(compute_spectrogram(wrapped, WHITENING_HOP_SAMPLES), WHITENING_BINS)
        whitened_stft = _compute_stft(wrapped, WHITENING_HOP_SAMPLES) / np.sqrt(local_power)
        noise = _invert_stft(whitened_stft, WHITENING_HOP_SAMPLES, len(wrapped))[FRAME_SAMPLES:-FRAME_SAMPLES]
    return noise / noise.std()


def _compute_stft(samples: np.ndarray, hop_samples: int) -> np.ndarray:
    frames = split_centred_frames(samples, FRAME_SAMPLES, hop_samples) * HANN_WINDOW
    # The FFT pads the other side.
    return compute_real_fft(np.pad(frames, ((0, 0), (FRAME_PADDING_SAMPLES, 0))), FFT_SIZE)


def _invert_stft(spectra: np.ndarray, hop_samples: int, sample_count: int) -> np.ndarray:
    frames = np.fft.irfft(spectra)[:, : FRAME_SAMPLES + 2 * FRAME_PADDING_SAMPLES]
    return overlap_add(frames, hop_samples, sample_count) * (hop_samples / HANN_WINDOW.sum())
