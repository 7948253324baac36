"""The extenders' analysis frames: 20 ms at 16 kHz, centred on multiples of the hop, with zero padding at the ends."""

import numpy as np

from bwe.audio.resampling import WIDEBAND_RATE
from bwe.audio.samples import QUANTIZATION_NOISE_POWER
from bwe.dsp.stft import compute_power_spectrogram

FRAME_SAMPLES = 320
FFT_SIZE = 512
NYQUIST_HZ = WIDEBAND_RATE / 2
BIN_FREQUENCIES_HZ = np.fft.rfftfreq(FFT_SIZE, 1 / WIDEBAND_RATE)
# Added to a power density before its logarithm is taken.
POWER_FLOOR = QUANTIZATION_NOISE_POWER / 10

SINE_WINDOW = np.sin(np.pi * (np.arange(FRAME_SAMPLES) + 0.5) / FRAME_SAMPLES).astype(np.float32)
HANN_WINDOW = SINE_WINDOW * SINE_WINDOW
WINDOWS = {"hann": HANN_WINDOW, "sine": SINE_WINDOW, "rectangular": np.ones(FRAME_SAMPLES, np.float32)}
_UNIT_NORM_WINDOW = HANN_WINDOW / np.linalg.norm(HANN_WINDOW)


def compute_spectrogram(samples: np.ndarray, hop_samples: int) -> np.ndarray:
    """Return power densities, (len(samples) // hop_samples + 1, bins). White noise gives its variance in every bin."""
    return compute_power_spectrogram(samples, _UNIT_NORM_WINDOW, hop_samples, FFT_SIZE)
