"""The delay between two versions of a signal."""

import numpy as np

# Below this normalised cross-correlation the waveform was resynthesised, so its delay cannot be measured.
MIN_CORRELATION = 0.5


def measure_delay(samples: np.ndarray, reference: np.ndarray) -> int:
    """Return the number of samples by which `samples` is later than `reference`, whatever its polarity.

    That is the lag of the cross-correlation's peak, or 0 if the peak is below MIN_CORRELATION.
    """
    fft_size = 1 << (len(samples) + len(reference) + 1).bit_length()
    cross_spectrum = np.fft.rfft(samples, fft_size) * np.fft.rfft(reference, fft_size).conj()
    peak = np.abs(np.fft.irfft(cross_spectrum)).max()
    if peak <= MIN_CORRELATION * np.linalg.norm(samples) * np.linalg.norm(reference):
        return 0
    # Weight by frequency: a high-pass filter shifts the phase of the strong low harmonics, which would move the peak.
    correlation = np.abs(np.fft.irfft(cross_spectrum * np.arange(len(cross_spectrum), dtype=np.float32)))
    # Negative lags wrap around to the end.
    return (int(correlation.argmax()) + len(reference)) % fft_size - len(reference)
