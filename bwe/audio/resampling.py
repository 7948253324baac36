"""Sample rate conversion by soxr: linear phase, with the filter's delay removed."""

import numpy as np
import soxr

NARROWBAND_RATE = 8000
WIDEBAND_RATE = 16000


def resample_audio(samples: np.ndarray, input_sample_rate: int, output_sample_rate: int) -> np.ndarray:
    """Return float32 samples at `output_sample_rate`.

    Images and aliases are attenuated by over 120 dB. Even weak ones would change the WER, because cepstral mean
    subtraction removes the level of a band.
    """
    samples = np.asarray(samples, np.float32)
    if input_sample_rate == output_sample_rate:
        return samples
    return soxr.resample(samples, input_sample_rate, output_sample_rate)


def interpolate_narrowband(narrowband_samples: np.ndarray) -> np.ndarray:
    """Upsample from 8 to 16 kHz, with no energy above 4 kHz: the `nbi` condition."""
    return resample_audio(narrowband_samples, NARROWBAND_RATE, WIDEBAND_RATE)
