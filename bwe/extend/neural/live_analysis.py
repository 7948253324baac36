"""The causal counterpart of `analyse_utterance`: running statistics replace those of the utterance.

One compiled loop handles each frame separately, so the result does not depend on how the input is divided.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from bwe.audio.channel_names import TELEPHONE_BAND_HZ
from bwe.audio.resampling import NARROWBAND_RATE
from bwe.extend.components.ceiling import CONTEXT_ARITHMETIC_DB, CONTEXT_GEOMETRIC_DB, FRAME_GEOMETRIC_DB
from bwe.extend.components.frames import POWER_FLOOR
from bwe.extend.components.idle import IDLE_PERIOD_SAMPLES, MAX_IDLE_PEAK_TO_PEAK
from bwe.extend.envelope.analysis import LOW_BAND_COUNT, SILENCE_POWER
from bwe.extend.envelope.statistics import INPUT_SCALE, SUMMARY_BAND_COUNT
from bwe.extend.neural.analysis import (
    EDGE_BAND_COUNT,
    INPUT_BIN_COUNT,
    INPUT_FFT_SIZE,
    INPUT_FRAME_SAMPLES,
    INPUT_HOP_SAMPLES,
    INPUT_WINDOW,
    MIN_EDGE_LEVEL,
    FrameAnalysis,
    design_averaging_weights,
    design_input_filters,
    design_reference_weights,
)
from bwe.extend.neural.bandwidth import MAX_TELEPHONE_POWER_RATIO, PASSBAND_HZ, STOPBAND_HZ
from bwe.runtime.jit import compile_kernel

# A Butterworth high-pass removes the offset and hum from what is analysed: 45 dB at 60 Hz.
HIGHPASS_HZ = 115.0
HIGHPASS_SECTION_COUNT = 4
# The time constant of the running mean, and of the decay of the running extremes towards it.
STATISTICS_FRAMES = 50
# The decay in each frame of the peak levels that set the ceiling: 10 dB a second.
PEAK_DECAY = 0.023
LOG_PER_DB = float(np.log(10) / 10)
BANDS_PER_SUMMARY_BAND = LOW_BAND_COUNT // SUMMARY_BAND_COUNT
FEATURE_COUNT = LOW_BAND_COUNT + 3 * SUMMARY_BAND_COUNT + EDGE_BAND_COUNT

_STATE_DTYPE = np.dtype(
    [
        ("is_started", np.bool_),
        ("offset", np.float64),  # the first sample, which is subtracted so that the filter starts at rest
        ("filter_delays", np.float64, (HIGHPASS_SECTION_COUNT, 2)),
        ("filtered_frame", np.float32, INPUT_FRAME_SAMPLES),
        ("frame_count", np.int64),  # of non-silent frames, up to STATISTICS_FRAMES
        ("band_means", np.float32, LOW_BAND_COUNT),
        ("minima", np.float32, SUMMARY_BAND_COUNT),
        ("maxima", np.float32, SUMMARY_BAND_COUNT),
        ("peak_ceiling_terms", np.float64, 2),  # the logs of the geometric and of the arithmetic mean density
    ],
    align=True,
)


class _Coefficients(NamedTuple):
    highpass_sections: np.ndarray  # (HIGHPASS_SECTION_COUNT, 3): the gain, a1 and a2
    windowed_dft: np.ndarray  # (2, INPUT_BIN_COUNT, INPUT_FRAME_SAMPLES): the real and the imaginary part
    band_filters: np.ndarray  # (LOW_BAND_COUNT, INPUT_BIN_COUNT)
    # (3, LOW_BAND_COUNT): the reference level, the telephone band's mean, and the stop band less the pass band
    band_weights: np.ndarray


class LiveAnalyser:
    def __init__(self, hop_samples: int = INPUT_HOP_SAMPLES) -> None:
        self._hop_samples = hop_samples
        self._state = np.zeros(1, _STATE_DTYPE)

    def analyse_frames(self, samples: np.ndarray) -> tuple[FrameAnalysis, np.ndarray]:
        """Analyse each complete frame of the float32 `samples`, which start one hop after the previous frame did.

        Also returns a mask, (frames,), of the frames at which the running spectrum ends with the telephone band.
        """
        *arrays, is_telephone_band = _analyse_frames(samples, self._hop_samples, self._state, *_design_coefficients())
        return FrameAnalysis(*arrays), is_telephone_band


@cache
def _design_coefficients() -> _Coefficients:
    # The bilinear transform of s² / (s² + damping * s + 1).
    dampings = 2 * np.sin(np.pi * (np.arange(HIGHPASS_SECTION_COUNT) + 0.5) / (2 * HIGHPASS_SECTION_COUNT))
    cutoff = np.tan(np.pi * HIGHPASS_HZ / NARROWBAND_RATE)
    gains = 1 / (1 + dampings * cutoff + cutoff**2)
    sections = np.column_stack([gains, 2 * (cutoff**2 - 1) * gains, (1 - dampings * cutoff + cutoff**2) * gains])
    dft = np.fft.rfft(np.diag(INPUT_WINDOW), INPUT_FFT_SIZE).T
    band_weights = [
        design_reference_weights(),
        design_averaging_weights(*TELEPHONE_BAND_HZ),
        design_averaging_weights(*STOPBAND_HZ) - design_averaging_weights(*PASSBAND_HZ),
    ]
    return _Coefficients(
        sections, np.array([dft.real, dft.imag]), design_input_filters().T.copy(), np.array(band_weights)
    )


@compile_kernel
def _analyse_frames(
    samples: np.ndarray,
    hop_samples: int,
    states: np.ndarray,
    highpass_sections: np.ndarray,
    windowed_dft: np.ndarray,
    band_filters: np.ndarray,
    band_weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    state = states[0]
    frame_count = (len(samples) - INPUT_FRAME_SAMPLES) // hop_samples + 1
    features = np.zeros((frame_count, FEATURE_COUNT), np.float32)
    reference_levels = np.zeros(frame_count, np.float32)
    ceilings = np.zeros(frame_count, np.float32)
    is_nonsilent = np.zeros(frame_count, np.bool_)
    is_telephone_band = np.zeros(frame_count, np.bool_)
    densities = np.empty(INPUT_BIN_COUNT, np.float32)
    bands = np.empty(LOW_BAND_COUNT, np.float32)
    for index in range(frame_count):
        frame = samples[index * hop_samples : index * hop_samples + INPUT_FRAME_SAMPLES]
        _filter_hop(frame, hop_samples, state, highpass_sections)
        _compute_bands(state["filtered_frame"], windowed_dft, band_filters, densities, bands)
        if _is_idle(frame) or bands.mean() <= np.log(SILENCE_POWER):
            continue
        is_nonsilent[index] = True
        reference_levels[index] = compute_dot(bands, band_weights[0])
        ceilings[index] = _update_ceiling(state, compute_dot(bands, band_weights[1]), np.log(densities.mean()))
        _update_statistics(state, bands, features[index])
        for band_index in range(-EDGE_BAND_COUNT, 0):
            features[index, band_index] = max(bands[band_index] - reference_levels[index], MIN_EDGE_LEVEL) / INPUT_SCALE
        is_telephone_band[index] = np.exp(compute_dot(state["band_means"], band_weights[2])) < MAX_TELEPHONE_POWER_RATIO
    return features, reference_levels, ceilings, is_nonsilent, is_telephone_band


@compile_kernel
def _filter_hop(frame: np.ndarray, hop_samples: int, state: np.void, sections: np.ndarray) -> None:
    """Shift the high-pass filtered last hop of `frame` into the state's frame."""
    if not state["is_started"]:
        state["is_started"] = True
        state["offset"] = frame[0]
    filtered_frame = state["filtered_frame"]
    delays = state["filter_delays"]
    for index in range(INPUT_FRAME_SAMPLES - hop_samples):
        filtered_frame[index] = filtered_frame[index + hop_samples]
    for index in range(INPUT_FRAME_SAMPLES - hop_samples, INPUT_FRAME_SAMPLES):
        # The inaudible offset keeps the delays from decaying into subnormal numbers, which are slow.
        value = frame[index] - state["offset"] + 1e-15 * (index % 2)
        for section in range(HIGHPASS_SECTION_COUNT):
            scaled = sections[section, 0] * value
            value = scaled + delays[section, 0]
            delays[section, 0] = delays[section, 1] - 2 * scaled - sections[section, 1] * value
            delays[section, 1] = scaled - sections[section, 2] * value
        filtered_frame[index] = value


@compile_kernel
def _compute_bands(
    frame: np.ndarray, windowed_dft: np.ndarray, band_filters: np.ndarray, densities: np.ndarray, bands: np.ndarray
) -> None:
    """Fill `densities` with the power spectrum of `frame`, and `bands` with its log band energies."""
    for index in range(INPUT_BIN_COUNT):
        real = compute_dot(frame, windowed_dft[0, index])
        imaginary = compute_dot(frame, windowed_dft[1, index])
        densities[index] = real * real + imaginary * imaginary + POWER_FLOOR
    for index in range(LOW_BAND_COUNT):
        bands[index] = np.log(compute_dot(densities, band_filters[index]))


@compile_kernel
def _is_idle(frame: np.ndarray) -> bool:
    """Whether `frame` is constant, or a codec's idle pattern."""
    for index in range(IDLE_PERIOD_SAMPLES, len(frame)):
        if frame[index] != frame[index - IDLE_PERIOD_SAMPLES]:
            return False
    return frame.max() - frame.min() <= MAX_IDLE_PEAK_TO_PEAK


@compile_kernel
def _update_ceiling(state: np.void, geometric_level: float, arithmetic_level: float) -> float:
    """Return the log of the limits of `compute_ceiling`, with decaying peaks in place of the context's maxima."""
    peaks = state["peak_ceiling_terms"]
    if state["frame_count"] == 0:
        peaks[:] = -np.inf
    peaks[0] = max(peaks[0] - PEAK_DECAY, geometric_level)
    peaks[1] = max(peaks[1] - PEAK_DECAY, arithmetic_level)
    return min(
        geometric_level + LOG_PER_DB * FRAME_GEOMETRIC_DB,
        peaks[0] + LOG_PER_DB * CONTEXT_GEOMETRIC_DB,
        peaks[1] + LOG_PER_DB * CONTEXT_ARITHMETIC_DB,
    )


@compile_kernel
def _update_statistics(state: np.void, bands: np.ndarray, features: np.ndarray) -> None:
    """Fill `features` like `compute_input_features`, with the running extremes in place of the quantiles."""
    state["frame_count"] = min(state["frame_count"] + 1, STATISTICS_FRAMES)
    means, minima, maxima = state["band_means"], state["minima"], state["maxima"]
    update_rate = 1 / state["frame_count"]
    for index in range(LOW_BAND_COUNT):
        means[index] += update_rate * (bands[index] - means[index])
        features[index] = (bands[index] - means[index]) / INPUT_SCALE

    decay_rate = 1 if state["frame_count"] == 1 else 1 / STATISTICS_FRAMES
    overall_mean = means.mean()
    summary = features[LOW_BAND_COUNT:]
    for index in range(SUMMARY_BAND_COUNT):
        level = mean = 0.0
        for band_index in range(index * BANDS_PER_SUMMARY_BAND, (index + 1) * BANDS_PER_SUMMARY_BAND):
            level += bands[band_index] / BANDS_PER_SUMMARY_BAND
            mean += means[band_index] / BANDS_PER_SUMMARY_BAND
        minima[index] = min(minima[index] + decay_rate * (mean - minima[index]), level)
        maxima[index] = max(maxima[index] + decay_rate * (mean - maxima[index]), level)
        summary[index] = (mean - overall_mean) / INPUT_SCALE
        summary[SUMMARY_BAND_COUNT + index] = (minima[index] - mean) / INPUT_SCALE
        summary[2 * SUMMARY_BAND_COUNT + index] = (maxima[index] - mean) / INPUT_SCALE


@compile_kernel
def compute_dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for index in range(len(first)):
        total += first[index] * second[index]
    return total  # type: ignore[return-value]
