"""Speech quality of one signal against its reference. docs/measures.md defines each measure."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE
from bwe.audio.samples import require_samples
from bwe.dsp.framing import frames_of, split_centred_frames
from bwe.dsp.lpc import compute_autocorrelation, solve_levinson
from bwe.dsp.stft import compute_power_spectra
from bwe.errors import check_input
from bwe.evaluate.quality_summary import QUALITY_MEASURES, has_pesq
from bwe.features.pitch import rapt

MIN_SECONDS = 0.04
MAX_SECONDS = 600
VOICING_HOP_SECONDS = 0.005
# The PESQ library has fixed arrays for 50 speech segments, and overruns them on longer input.
PESQ_MAX_SECONDS = 20

# High-band log-spectral distortion, at 16 kHz.
LSD_FRAME_SAMPLES = 320
LSD_HOP_SAMPLES = 160
LSD_LPC_ORDER = 20
LSD_FREQUENCIES_HZ = np.arange(3400, 8001, 10)

# Full-band log-spectral distance.
FULL_LSD_FFT_SIZE = 2048
FULL_LSD_HOP_SAMPLES = 512
FULL_LSD_POWER_FLOOR = 1e-8

# LLR and segmental SNR, with the constants of Hu and Loizou's Composite tool.
COMPOSITE_FRAME_SECONDS = 0.03
COMPOSITE_HOPS_PER_FRAME = 4
EPSILON = 2.0**-52
SNR_RANGE_DB = (-10, 35)
LLR_RETAINED_FRACTION = 0.95


class _FrameSeries(NamedTuple):
    values: np.ndarray  # (frames,); NaN for a frame that is excluded
    first_centre_seconds: float
    hop_seconds: float
    compute_average: Callable[[np.ndarray], float]


def measure(reference: np.ndarray, test: np.ndarray, sample_rate: int, with_pesq: bool = True) -> dict[str, float]:
    """Return each of QUALITY_MEASURES for two signals, (samples,), at 8 or 16 kHz; NaN where one does not apply.

    The longer signal is truncated to the length of the shorter.
    """
    reference = require_samples(reference, "the reference")
    test = require_samples(test, "the test signal")
    sample_count = min(len(reference), len(test))
    # PESQ time-aligns the signals itself and penalises an unmatched tail, so it gets up to one second more.
    pesq_reference = reference[: sample_count + sample_rate]
    pesq_test = test[: sample_count + sample_rate]
    reference = reference[:sample_count]
    test = test[:sample_count]
    _check_signals(reference, test, sample_rate)

    values = {
        "pesq": _compute_pesq(pesq_reference, pesq_test, sample_rate) if with_pesq and has_pesq() else math.nan,
        "lsd_full": _compute_mean(_compute_full_band_lsd(reference, test)),
    }
    is_voiced = rapt(reference, sample_rate, VOICING_HOP_SECONDS) > 0
    for name, series in _compute_frame_series(reference, test, sample_rate).items():
        values |= _average_by_voicing(name, series, is_voiced)
    return {name: values[name] for name in QUALITY_MEASURES}


def compute_high_band_lsd(reference: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Return the log-spectral distortion in dB of two 16 kHz signals, (frames,); NaN where either is all zeros."""
    return _compute_row_rms(_compute_high_band_envelope(reference) - _compute_high_band_envelope(test))


def _check_signals(reference: np.ndarray, test: np.ndarray, sample_rate: int) -> None:
    check_input(
        sample_rate in (NARROWBAND_RATE, WIDEBAND_RATE),
        f"quality is measured at 8 or 16 kHz, not {sample_rate} Hz; resample first",
    )
    check_input(len(reference) >= MIN_SECONDS * sample_rate, f"shorter than {1000 * MIN_SECONDS:.0f} ms")
    check_input(len(reference) <= MAX_SECONDS * sample_rate, f"longer than {MAX_SECONDS} s; cut it into utterances")
    check_input(reference.any() and test.any(), "one of the two signals is digital silence")


def _compute_frame_series(reference: np.ndarray, test: np.ndarray, sample_rate: int) -> dict[str, _FrameSeries]:
    lsd_db = compute_high_band_lsd(reference, test) if sample_rate == WIDEBAND_RATE else np.zeros(0)
    llr, snr_db = _compute_llr_and_snr(reference, test, sample_rate)
    lsd_centre_seconds = LSD_FRAME_SAMPLES / 2 / WIDEBAND_RATE
    lsd_hop_seconds = LSD_HOP_SAMPLES / WIDEBAND_RATE
    composite_centre_seconds = COMPOSITE_FRAME_SECONDS / 2
    composite_hop_seconds = COMPOSITE_FRAME_SECONDS / COMPOSITE_HOPS_PER_FRAME
    return {
        "lsd": _FrameSeries(lsd_db, lsd_centre_seconds, lsd_hop_seconds, _compute_mean),
        "llr": _FrameSeries(llr, composite_centre_seconds, composite_hop_seconds, _compute_trimmed_mean),
        "segsnr": _FrameSeries(snr_db, composite_centre_seconds, composite_hop_seconds, _compute_mean),
    }


def _average_by_voicing(name: str, series: _FrameSeries, is_voiced: np.ndarray) -> dict[str, float]:
    """Average all frames, the voiced and the unvoiced. `is_voiced` has a value every VOICING_HOP_SECONDS."""
    centres_seconds = series.first_centre_seconds + series.hop_seconds * np.arange(len(series.values))
    is_frame_voiced = is_voiced[np.rint(centres_seconds / VOICING_HOP_SECONDS).astype(int)]
    is_finite = np.isfinite(series.values)
    return {
        name: series.compute_average(series.values[is_finite]),
        f"{name}_voiced": series.compute_average(series.values[is_finite & is_frame_voiced]),
        f"{name}_unvoiced": series.compute_average(series.values[is_finite & ~is_frame_voiced]),
    }


def _compute_llr_and_snr(reference: np.ndarray, test: np.ndarray, sample_rate: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the log-likelihood ratio, (frames,), and the SNR in dB, (frames,)."""
    lpc_order = 16 if sample_rate == WIDEBAND_RATE else 10
    reference_frames = _split_composite_frames(reference, sample_rate)
    test_frames = _split_composite_frames(test, sample_rate)
    reference_autocorrelation = compute_autocorrelation(reference_frames, lpc_order)
    test_autocorrelation = compute_autocorrelation(test_frames, lpc_order)
    with np.errstate(invalid="ignore", divide="ignore"):  # digital silence gives NaN, which excludes the frame
        test_error = _compute_prediction_error(test_autocorrelation, reference_autocorrelation)
        reference_error = _compute_prediction_error(reference_autocorrelation, reference_autocorrelation)
        llr = np.log(test_error / reference_error)

    signal_energy = reference_autocorrelation[:, 0]
    noise_energy = ((reference_frames - test_frames) ** 2).sum(axis=1)
    snr_db = 10 * np.log10(signal_energy / (noise_energy + EPSILON) + EPSILON)
    return llr, np.clip(snr_db, *SNR_RANGE_DB)


def _split_composite_frames(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return Hann-windowed frames, (frames, frame_samples). The Composite tool omits the last complete frame."""
    frame_samples = round(COMPOSITE_FRAME_SECONDS * sample_rate)
    frames = frames_of(samples.astype(float) + EPSILON, frame_samples, frame_samples // COMPOSITE_HOPS_PER_FRAME)
    return frames[:-1] * np.hanning(frame_samples + 2)[1:-1]


def _compute_prediction_error(model_autocorrelation: np.ndarray, signal_autocorrelation: np.ndarray) -> np.ndarray:
    """Return a R aᵀ, (frames,), from two autocorrelations, (frames, order + 1).

    a is the inverse filter of `model_autocorrelation`, and R the Toeplitz matrix of `signal_autocorrelation`.
    """
    inverse_filters, _ = solve_levinson(model_autocorrelation)
    filter_autocorrelation = compute_autocorrelation(inverse_filters, inverse_filters.shape[1] - 1)
    products = filter_autocorrelation * signal_autocorrelation
    return 2 * products.sum(axis=1) - products[:, 0]


def _compute_pesq(reference: np.ndarray, test: np.ndarray, sample_rate: int) -> float:
    """Return MOS-LQO by P.862.2 at 16 kHz and P.862.1 at 8 kHz, averaged over chunks of at most PESQ_MAX_SECONDS."""
    from pesq import PesqError, pesq

    mode = "wb" if sample_rate == WIDEBAND_RATE else "nb"
    chunk_count = math.ceil(len(test) / sample_rate / PESQ_MAX_SECONDS)
    scores = []
    for reference_chunk, test_chunk in zip(np.array_split(reference, chunk_count), np.array_split(test, chunk_count)):
        if reference_chunk.any() and test_chunk.any():
            scores.append(pesq(sample_rate, reference_chunk, test_chunk, mode, PesqError.RETURN_VALUES))
    # A negative score is an error code: the chunk is too short, or has no speech.
    return _compute_mean(np.array([score for score in scores if score > 0]))


def _compute_high_band_envelope(samples: np.ndarray) -> np.ndarray:
    """Return the LPC envelope with its gain in dB, (frames, len(LSD_FREQUENCIES_HZ)); NaN for a frame of zeros."""
    frames = frames_of(samples.astype(float), LSD_FRAME_SAMPLES, LSD_HOP_SAMPLES) * np.hanning(LSD_FRAME_SAMPLES)
    autocorrelation = compute_autocorrelation(frames, LSD_LPC_ORDER)
    inverse_filters, error_energies = solve_levinson(autocorrelation)
    gains = np.where(autocorrelation[:, 0] > 0, error_energies, np.nan)
    angles = np.outer(np.arange(LSD_LPC_ORDER + 1), 2 * np.pi * LSD_FREQUENCIES_HZ / WIDEBAND_RATE)
    inverse_power_response = (inverse_filters @ np.cos(angles)) ** 2 + (inverse_filters @ np.sin(angles)) ** 2
    return 10 * np.log10((gains[:, None] / inverse_power_response).astype(np.float32))


def _compute_full_band_lsd(reference: np.ndarray, test: np.ndarray) -> np.ndarray:
    """Return the RMS difference of log10 power over all bins, (frames,)."""
    return _compute_row_rms(_compute_log_power_spectrogram(reference) - _compute_log_power_spectrogram(test))


def _compute_log_power_spectrogram(samples: np.ndarray) -> np.ndarray:
    frames = split_centred_frames(samples.astype(float), FULL_LSD_FFT_SIZE, FULL_LSD_HOP_SAMPLES, "reflect")
    periodic_window = np.hanning(FULL_LSD_FFT_SIZE + 1)[:-1]
    power = compute_power_spectra(frames * periodic_window, FULL_LSD_FFT_SIZE)
    return np.log10(np.maximum(power, FULL_LSD_POWER_FLOOR))


def _compute_row_rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt((values**2).mean(axis=1))


def _compute_mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan


def _compute_trimmed_mean(values: np.ndarray) -> float:
    """Return the mean of the lowest LLR_RETAINED_FRACTION of `values`."""
    retained_count = math.floor(LLR_RETAINED_FRACTION * len(values) + 0.5)
    return _compute_mean(np.sort(values)[:retained_count])
