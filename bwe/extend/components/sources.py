"""Views that present a recording to an extender as 8 kHz telephone speech. They compute each slice on demand."""

import math

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE, resample_audio
from bwe.audio.samples import SampleSource
from bwe.dsp.filters import apply_centred_fir, design_kaiser_bandpass

# Context on each side of a slice, at 8 kHz. It exceeds the impulse responses of the filters here.
CONTEXT_SAMPLES = 1000
# A transition band of 150 Hz.
GAP_TAP_COUNT = 195
# The measured cut-off lies on the line's roll-off, this far above the end of its pass band.
ROLL_OFF_HZ = 50


class ResampledSource:
    """`audio` at 8 kHz."""

    def __init__(self, audio: SampleSource, sample_rate: int) -> None:
        self._audio = audio
        self._sample_rate = sample_rate

    def __len__(self) -> int:
        return len(self._audio) * NARROWBAND_RATE // self._sample_rate

    def __getitem__(self, span: slice, /) -> np.ndarray:
        start, stop, _ = span.indices(len(self))
        # Start where the two sample grids coincide.
        period_samples = NARROWBAND_RATE // math.gcd(NARROWBAND_RATE, self._sample_rate)
        context_start = max(start - CONTEXT_SAMPLES, 0) // period_samples * period_samples
        input_start = context_start * self._sample_rate // NARROWBAND_RATE
        input_stop = (stop + CONTEXT_SAMPLES) * self._sample_rate // NARROWBAND_RATE
        resampled = resample_audio(self._audio[input_start:input_stop], self._sample_rate, NARROWBAND_RATE)
        return resampled[start - context_start : stop - context_start]


class GapFilledSource:
    """8 kHz `audio` that ends at `cutoff_hz`, plus a copy of its top band, translated to end at `band_edge_hz`."""

    def __init__(self, audio: SampleSource, cutoff_hz: float, band_edge_hz: float) -> None:
        self._audio = audio
        gap_start_hz = cutoff_hz - ROLL_OFF_HZ
        gap_stop_hz = band_edge_hz + ROLL_OFF_HZ
        self._shift_hz = gap_stop_hz - gap_start_hz
        self._taps = design_kaiser_bandpass(gap_start_hz - self._shift_hz, gap_start_hz, NARROWBAND_RATE, GAP_TAP_COUNT)
        self._gap_taps = design_kaiser_bandpass(gap_start_hz, gap_stop_hz, NARROWBAND_RATE, GAP_TAP_COUNT)

    def __len__(self) -> int:
        return len(self._audio)

    def __getitem__(self, span: slice, /) -> np.ndarray:
        start, stop, _ = span.indices(len(self))
        context_start = max(start - CONTEXT_SAMPLES, 0)
        samples = self._audio[context_start : stop + CONTEXT_SAMPLES]
        # The phase depends on the position in the recording, so overlapping slices agree.
        carrier = np.cos(2 * np.pi * self._shift_hz / NARROWBAND_RATE * (context_start + np.arange(len(samples))))
        # Each of the two sidebands has half the amplitude. The second filter keeps the upper one.
        modulated = 2 * carrier.astype(np.float32) * apply_centred_fir(samples, self._taps)
        filled = samples + apply_centred_fir(modulated, self._gap_taps)
        return filled[start - context_start : stop - context_start]
