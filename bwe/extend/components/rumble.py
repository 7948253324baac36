"""Separation of DC offset, rumble and mains hum from speech. They carry no information about the high band."""

from functools import cache

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE
from bwe.dsp.filters import design_polyphase_lowpass
from bwe.dsp.framing import frames_of

# A Kaiser low-pass of 80 ms: flat within 0.1% up to 62 Hz, and 60 dB down from 108 Hz.
CUTOFF_HZ = 85.0
# The filter decimates to this rate and interpolates from it, in polyphase form.
RUMBLE_SAMPLE_RATE = 400
TAPS_PER_PHASE = 32


def split_rumble(narrowband: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the 8 kHz samples without their content below CUTOFF_HZ, and that content at 16 kHz."""
    decimation_factor = NARROWBAND_RATE // RUMBLE_SAMPLE_RATE
    taps = _design_lowpass(NARROWBAND_RATE).ravel() / decimation_factor
    # Odd reflection continues the value and the slope, so an offset causes no step at either end.
    padded = np.pad(narrowband, (len(taps) - decimation_factor, len(taps)), "reflect", reflect_type="odd")
    decimated = np.einsum("ij,j->i", frames_of(padded, len(taps), decimation_factor), taps)

    delay_lines = np.ascontiguousarray(frames_of(decimated, TAPS_PER_PHASE, 1))
    interpolation_phases = _design_lowpass(WIDEBAND_RATE)[::-1].copy()
    rumble = (delay_lines @ interpolation_phases).ravel()[: 2 * len(narrowband)]
    return narrowband - rumble[::2], rumble


@cache
def _design_lowpass(sample_rate: int) -> np.ndarray:
    """Return the polyphase taps, (TAPS_PER_PHASE, sample_rate // RUMBLE_SAMPLE_RATE)."""
    return design_polyphase_lowpass(CUTOFF_HZ, sample_rate, sample_rate // RUMBLE_SAMPLE_RATE, TAPS_PER_PHASE)
