"""Removal of mains hum: stationary harmonics of 50 or 60 Hz, fitted by weighted least squares to the pauses."""

import numpy as np

from bwe.dsp.filters import compute_running_mean

MAINS_FREQUENCIES_HZ = (50, 60)
MAX_DEVIATION_HZ = 0.5
FREQUENCY_STEP_HZ = 0.005
# A whole number of cycles at both frequencies.
COMMON_PERIOD_SECONDS = 0.1
# The mains frequency is taken to be constant for this long.
BLOCK_SECONDS = 3
MIN_SECONDS = 0.5
# The FFT's length, which gives a resolution of 0.03 Hz.
PADDED_SECONDS = 32
FRAME_SECONDS = 0.02
POWER_SMOOTHING_FRAMES = 5

# Relative to the mean power of the whole signal. A frame below the first is digital silence. Hum below the second is
# harmless. A periodic signal above the third is the sound of interest, such as a sustained vowel.
SILENCE_POWER = 1e-7
MIN_HUM_POWER = 1.5e-3
MAX_HUM_POWER = 0.5
# With every frame scaled to equal power: the correlation over COMMON_PERIOD_SECONDS, and the fraction of the power that
# the fit explains. With hum, both are about the fraction of the time that is pauses.
MIN_PERIODICITY = 0.1
MIN_EXPLAINED_FRACTION = 0.15


def subtract_hum(samples: np.ndarray, sample_rate: int) -> bool:
    """Subtract hum in place from `samples`, which have no DC offset. Return False if there is none."""
    if len(samples) < MIN_SECONDS * sample_rate or not samples.any():
        return False
    mean_power = float(np.mean(samples**2))
    has_hum = False
    for block in np.array_split(samples, max(1, round(len(samples) / sample_rate / BLOCK_SECONDS))):
        if (hum := _estimate_hum(block, sample_rate, mean_power)) is not None:
            block -= hum
            has_hum = True
    return has_hum


def _estimate_hum(block: np.ndarray, sample_rate: int, mean_power: float) -> np.ndarray | None:
    weights = _compute_weights(block, sample_rate, mean_power)
    weighted = weights * block
    pause_power = weighted @ block
    lag = round(COMMON_PERIOD_SECONDS * sample_rate)
    normalised = np.sqrt(weights) * block
    if pause_power < MIN_HUM_POWER * mean_power or normalised[lag:] @ normalised[:-lag] < MIN_PERIODICITY * pause_power:
        return None

    fft_size = PADDED_SECONDS * sample_rate
    spectrum = np.fft.rfft(weighted, fft_size)
    bins = _find_harmonic_bins(np.abs(spectrum) ** 2, sample_rate)
    hum_power = 2 * np.sum(np.abs(spectrum[bins]) ** 2)
    if max(MIN_EXPLAINED_FRACTION * pause_power, MIN_HUM_POWER * mean_power) < hum_power < MAX_HUM_POWER * mean_power:
        hum_spectrum = np.zeros_like(spectrum)
        hum_spectrum[bins] = spectrum[bins]
        return (weights > 0) * np.fft.irfft(hum_spectrum, norm="forward")[: len(block)]
    return None


def _compute_weights(block: np.ndarray, sample_rate: int, mean_power: float) -> np.ndarray:
    """Return weights, (samples,), that are inverse to the local power and sum to 1; 0 in digital silence."""
    frame_samples = round(FRAME_SECONDS * sample_rate)
    frame_powers = np.add.reduceat(block**2, np.arange(0, len(block), frame_samples)) / frame_samples
    is_sound = frame_powers > SILENCE_POWER * mean_power
    local_powers = compute_running_mean(frame_powers, POWER_SMOOTHING_FRAMES) + SILENCE_POWER * mean_power
    weights = np.repeat(is_sound / local_powers, frame_samples)[: len(block)]
    return weights / weights.sum() if is_sound.any() else weights


def _find_harmonic_bins(power_spectrum: np.ndarray, sample_rate: int) -> np.ndarray:
    """Return the bins of the harmonic series, near a mains frequency, that has the most power."""
    deviations_hz = np.arange(-MAX_DEVIATION_HZ, MAX_DEVIATION_HZ, FREQUENCY_STEP_HZ)
    fundamentals_hz = np.add.outer(MAINS_FREQUENCIES_HZ, deviations_hz).ravel()
    harmonic_numbers = np.arange(1, int(sample_rate / 2 / fundamentals_hz.max()) + 1)
    bins = np.rint(np.outer(fundamentals_hz, harmonic_numbers) * PADDED_SECONDS).astype(int)
    return bins[power_spectrum[bins].sum(axis=1).argmax()]
