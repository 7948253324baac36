"""Pitch-synchronous modulation of the noise: in voiced speech, the high band's energy follows the glottal pulses."""

import numpy as np

from bwe.extend.components.bands import apply_highpass
from bwe.extend.components.frames import POWER_FLOOR

# The lengths at 16 kHz of two Hann windows: 2 ms, which resolves a child's pitch period, and 20 ms, a frame.
PULSE_WINDOW_SAMPLES = 33
FRAME_WINDOW_SAMPLES = 321


def modulate_noise(noise: np.ndarray, upsampled: np.ndarray, depth: float, edge_hz: float) -> np.ndarray:
    """Give `noise` the fine temporal envelope of the top of the input band, keeping the energy of each frame.

    A share `depth` of the noise's power is modulated. The side bands that this creates below `edge_hz` are removed.
    """
    # The second difference weights the highest formants, which decay fastest after a pulse.
    power = np.square(np.diff(upsampled, 2, prepend=upsampled[0], append=upsampled[-1])) + np.float32(POWER_FLOOR)
    power_ratios = _smooth_power(power, PULSE_WINDOW_SAMPLES) / _smooth_power(power, FRAME_WINDOW_SAMPLES)
    return apply_highpass(noise * np.sqrt(1 + depth * (power_ratios - 1)), edge_hz)


def _smooth_power(power: np.ndarray, window_samples: int) -> np.ndarray:
    window = np.hanning(window_samples).astype(np.float32)
    return np.convolve(np.pad(power, window_samples // 2, "edge"), window / window.sum(), "valid")
