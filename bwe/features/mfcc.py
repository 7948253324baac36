"""MFCCs as HTK computes them, with its VTLN warp. C0 is the first coefficient, as in Kaldi."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bwe.audio.files import PCM16_FULL_SCALE
from bwe.audio.samples import require_samples
from bwe.dsp.filters import apply_preemphasis
from bwe.dsp.framing import frames_of
from bwe.dsp.stft import compute_real_fft
from bwe.errors import check_input
from bwe.features.filterbank import build_mel_filterbank, get_filterbank_edges
from bwe.features.options import MfccOptions

# Frames per FFT call: few enough to fit in the CPU cache.
BLOCK_FRAMES = 256
# The floor applied before each logarithm, for samples at 16-bit scale.
ENERGY_FLOOR = 1


def mfcc(samples: np.ndarray, sample_rate: int, options: MfccOptions | None = None, warp: float = 1.0) -> np.ndarray:
    """Return cepstra, (frames, num_ceps) float32. Audio that is shorter than one frame gives no rows."""
    return compute_warped_mfccs(samples, sample_rate, options or MfccOptions(), [warp])[0]


def compute_warped_mfccs(
    samples: np.ndarray, sample_rate: int, options: MfccOptions, warps: Sequence[float]
) -> np.ndarray:
    """Return the cepstra for each VTLN warp, (warps, frames, num_ceps) float32. The spectra are computed once."""
    samples = require_samples(samples)
    check_input(
        options.sample_frequency in (0, sample_rate),
        f"the audio is at {sample_rate} Hz but the feature settings are for {options.sample_frequency} Hz",
    )
    frame_samples = round(options.frame_length * sample_rate / 1000)
    hop_samples = round(options.frame_shift * sample_rate / 1000)
    fft_size = 1 << (frame_samples - 1).bit_length()
    if len(samples) < frame_samples:
        return np.zeros((len(warps), 0, options.num_ceps), np.float32)
    scaled_samples = samples * PCM16_FULL_SCALE
    if options.front_end == "python_speech_features":
        check_input(all(warp == 1 for warp in warps), "python_speech_features has no warp; use --front-end=htk")
        return np.stack([_run_python_speech_features(scaled_samples, sample_rate, fft_size, options)] * len(warps))

    filters = np.hstack([build_mel_filterbank(sample_rate, fft_size, options, warp) for warp in warps])
    energies = compute_filterbank_energies(scaled_samples, frame_samples, hop_samples, fft_size, filters, options)
    log_energies = np.log(np.maximum(energies, ENERGY_FLOOR))
    log_energies_by_warp = log_energies.reshape(len(energies), len(warps), -1).swapaxes(0, 1)
    cepstra = log_energies_by_warp @ build_dct_matrix(options)
    if options.use_energy:
        frames = frames_of(scaled_samples, frame_samples, hop_samples)
        cepstra[..., 0] = np.log(np.maximum(np.einsum("ij,ij->i", frames, frames), ENERGY_FLOOR))
    return cepstra


def compute_filterbank_energies(
    samples: np.ndarray, frame_samples: int, hop_samples: int, fft_size: int, filters: np.ndarray, options: MfccOptions
) -> np.ndarray:
    """Apply `filters`, (bins, filters), to the spectra of pre-emphasised Hamming frames. Return (frames, filters)."""
    preemphasis = np.float32(options.preemphasis_coefficient)
    frames = frames_of(apply_preemphasis(samples, preemphasis), frame_samples, hop_samples)
    first_samples = samples[::hop_samples][: len(frames)]
    window = np.hamming(frame_samples).astype(np.float32)
    energies = np.empty((len(frames), filters.shape[1]), np.float32)
    buffer = np.zeros((BLOCK_FRAMES, fft_size), np.float32)
    for start in range(0, len(frames), BLOCK_FRAMES):
        rows = slice(start, start + BLOCK_FRAMES)
        block = buffer[: len(frames[rows])]
        np.multiply(frames[rows], window, out=block[:, :frame_samples])
        # HTK pre-emphasises each frame separately, with the first sample as its own predecessor.
        block[:, 0] = first_samples[rows] * (1 - preemphasis) * window[0]
        spectra = np.abs(compute_real_fft(block, fft_size))
        if options.use_power:
            spectra *= spectra
        energies[rows] = spectra @ filters
    return energies


@lru_cache(16)
def build_dct_matrix(options: MfccOptions) -> np.ndarray:
    """Return HTK's DCT multiplied by the lifter, (num_mel_bins, num_ceps) float32."""
    filter_count = options.num_mel_bins
    quefrencies = np.arange(options.num_ceps)
    angles = np.pi * np.outer(np.arange(filter_count) + 0.5, quefrencies) / filter_count
    matrix = np.sqrt(2 / filter_count) * np.cos(angles)
    if lifter := options.cepstral_lifter:
        matrix *= 1 + lifter / 2 * np.sin(np.pi * quefrencies / lifter)
    return matrix.astype(np.float32)


def _run_python_speech_features(
    samples: np.ndarray, sample_rate: int, fft_size: int, options: MfccOptions
) -> np.ndarray:
    import python_speech_features

    low_hz, high_hz = get_filterbank_edges(sample_rate, options)
    return python_speech_features.mfcc(
        samples,
        sample_rate,
        winlen=options.frame_length / 1000,
        winstep=options.frame_shift / 1000,
        numcep=options.num_ceps,
        nfilt=options.num_mel_bins,
        nfft=fft_size,
        lowfreq=low_hz,
        highfreq=high_hz,
        preemph=options.preemphasis_coefficient,
        ceplifter=options.cepstral_lifter,
        appendEnergy=options.use_energy,
        winfunc=np.hamming,
    ).astype(np.float32)
