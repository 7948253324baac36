"""Detection of whether 8 kHz speech ends with the telephone band, at 3.4 kHz, or reaches 4 kHz."""

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE
from bwe.audio.samples import SampleSource
from bwe.dsp.framing import frames_of
from bwe.dsp.stft import compute_power_spectra
from bwe.extend.components.blocks import BLOCK_SAMPLES

# After a telephone channel, the stop band is over 6 dB below the pass band, including codec noise.
PASSBAND_HZ = (3250, 3400)
STOPBAND_HZ = (3560, 3700)
MAX_TELEPHONE_POWER_RATIO = 0.25
DETECTION_FRAME_SAMPLES = 512


def detect_telephone_band(audio: SampleSource) -> bool:
    """Decide once for the whole recording, which is read in blocks."""
    blocks = (audio[start : start + BLOCK_SAMPLES] for start in range(0, len(audio), BLOCK_SAMPLES))
    passband_power, stopband_power = sum(map(_measure_band_powers, blocks), np.zeros(2))
    return bool(stopband_power < MAX_TELEPHONE_POWER_RATIO * passband_power)


def _measure_band_powers(narrowband: np.ndarray) -> np.ndarray:
    """Return the mean power density in PASSBAND_HZ and in STOPBAND_HZ, summed over frames."""
    frame_samples = DETECTION_FRAME_SAMPLES
    padded = np.pad(narrowband, (0, max(frame_samples - len(narrowband), 0)), "edge")
    # The window prevents a DC offset from leaking into the bands.
    frames = frames_of(padded, frame_samples, frame_samples // 2) * np.hanning(frame_samples).astype(np.float32)
    power_spectrum = compute_power_spectra(frames, frame_samples).sum(axis=0)
    frequencies_hz = np.fft.rfftfreq(frame_samples, 1 / NARROWBAND_RATE)
    return np.array(
        [
            power_spectrum[(low_hz <= frequencies_hz) & (frequencies_hz < high_hz)].mean()
            for low_hz, high_hz in (PASSBAND_HZ, STOPBAND_HZ)
        ]
    )
