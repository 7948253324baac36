"""Detection of glottal closure instants (GCIs), by dynamic programming over peaks of the LP residual."""

from typing import NamedTuple

import numpy as np

from bwe.dsp.compiled_filters import apply_deemphasis
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, load_vector, reduce_max, select_max
from bwe.voice.linear_prediction import compute_lp_residual, compute_preemphasis_coefficient

# There are no pitch marks yet, so the LP filter is updated at this interval, in voiced frames of the pitch track.
FILTER_UPDATE_FRAMES = 2
# At a closure the glottal flow derivative has a negative peak, and then rises within RISE_SECONDS.
RISE_SECONDS = 0.00025
# The weight of the rise in the closure strength; the peak has a weight of 1.
RISE_WEIGHT = 0.5
# The strength's normalisation is updated at this interval.
NORMALISATION_BLOCK_SAMPLES = 8
# A closure interval may differ from the tracked period by this fraction, at a cost of DEVIATION_WEIGHT * fraction².
MAX_PERIOD_DEVIATION = 0.25
DEVIATION_WEIGHT = 100.0
MIN_CLOSURES_PER_SEGMENT = 3
# A pitch tracker can mistake the narrow formants of a whisper for pitch, but a whisper's residual is aperiodic.
# Periodicity is measured after a one-pole low-pass filter with this cutoff.
PERIODICITY_CUTOFF_HZ = 1000.0
# The sign correlation must reach this fraction of the voiced duration, plus a margin for chance agreement.
MIN_PERIODICITY = 0.14
PERIODICITY_MARGIN_SECONDS = 0.015
_UNREACHABLE_SCORE = -1e30
_LANE_OFFSETS = np.arange(LANES, dtype=np.float32)[None]


class _VoicedSegment(NamedTuple):
    start_sample: int
    strengths: np.ndarray  # the closure strength of each sample, for a polarity of 1
    period_samples: np.ndarray  # the tracked period at each sample


def detect_closures(
    samples: np.ndarray, sample_rate: int, pitch_track_hz: np.ndarray, hop_samples: int
) -> tuple[list[np.ndarray], int]:
    """Return the sample indices of the closures in each voiced segment, and the recording's polarity.

    `pitch_track_hz` has a value every `hop_samples`, 0 where unvoiced. The polarity is 1 if the glottal flow derivative
    has negative peaks at the closures, else -1. The list is empty if the residual is aperiodic.
    """
    voiced_frames = np.flatnonzero(pitch_track_hz)
    filter_centres = hop_samples * voiced_frames[::FILTER_UPDATE_FRAMES]
    _, residual = compute_lp_residual(samples, sample_rate, filter_centres, pitch_track_hz[voiced_frames].mean())
    preemphasis_coefficient = compute_preemphasis_coefficient(sample_rate)
    lowpass_pole = np.exp(-2 * np.pi * PERIODICITY_CUTOFF_HZ / sample_rate)
    rise_samples = round(RISE_SECONDS * sample_rate)

    segments = []
    sign_correlation = 0.0
    voicing_transitions = np.flatnonzero(np.diff(pitch_track_hz > 0, prepend=False, append=False))
    for start_frame, stop_frame in voicing_transitions.reshape(-1, 2).tolist():
        start = max(start_frame * hop_samples - hop_samples // 2, 0)
        stop = min(stop_frame * hop_samples - hop_samples // 2, len(samples))
        period_samples = np.repeat(sample_rate / pitch_track_hz[start_frame:stop_frame], hop_samples)[: stop - start]
        flow_derivative = apply_deemphasis(residual[start:stop], preemphasis_coefficient)
        strengths = _compute_closure_strengths(flow_derivative, period_samples, rise_samples)
        segments.append(_VoicedSegment(start, strengths, period_samples))
        lowpass_residual = apply_deemphasis(residual[start:stop], lowpass_pole)
        sign_correlation += _compute_sign_correlation(lowpass_residual, period_samples)
    if sign_correlation < MIN_PERIODICITY * hop_samples * len(voiced_frames) + PERIODICITY_MARGIN_SECONDS * sample_rate:
        return [], 1

    third_moment = sum(np.dot(segment.strengths * segment.strengths, segment.strengths) for segment in segments)
    polarity = 1 if third_moment >= 0 else -1
    closures_by_segment = []
    for segment in segments:
        path = _find_best_path(polarity * segment.strengths, segment.period_samples, _LANE_OFFSETS)
        if len(path) >= MIN_CLOSURES_PER_SEGMENT:
            closures_by_segment.append(segment.start_sample + path)
    return closures_by_segment, polarity


@compile_kernel
def _compute_sign_correlation(signal: np.ndarray, period_samples: np.ndarray) -> float:
    """Return the sum over i of sign(signal[i]) * sign(signal[i - period_samples[i]])."""
    correlation = 0.0
    for i in range(len(signal)):
        lagged_index = i - int(period_samples[i] + 0.5)
        if lagged_index >= 0:
            correlation += 1.0 if (signal[i] > 0) == (signal[lagged_index] > 0) else -1.0
    return correlation


@compile_kernel
def _compute_closure_strengths(
    flow_derivative: np.ndarray, period_samples: np.ndarray, rise_samples: int
) -> np.ndarray:
    """Score each sample as a closure, normalised to zero mean and unit variance over the two surrounding periods."""
    sample_count = len(flow_derivative)
    strengths = np.zeros(sample_count, np.float32)
    suffix_sums = np.zeros(sample_count + 1)
    suffix_energies = np.zeros(sample_count + 1)
    lookahead_sum = 0.0  # of the `rise_samples` samples after i
    for i in range(sample_count - 1, -1, -1):
        strengths[i] = RISE_WEIGHT * lookahead_sum / rise_samples - flow_derivative[i]
        lookahead_sum += np.float64(flow_derivative[i]) - (
            flow_derivative[i + rise_samples] if i + rise_samples < sample_count else 0
        )
        suffix_sums[i] = suffix_sums[i + 1] + strengths[i]
        suffix_energies[i] = suffix_energies[i + 1] + np.float64(strengths[i]) ** 2
    for block_start in range(0, sample_count, NORMALISATION_BLOCK_SAMPLES):
        start = max(block_start - int(period_samples[block_start]), 0)
        stop = min(block_start + int(period_samples[block_start]), sample_count)
        mean = (suffix_sums[start] - suffix_sums[stop]) / (stop - start)
        power = (suffix_energies[start] - suffix_energies[stop]) / (stop - start)
        inverse_std = 1 / np.sqrt(max(power - mean * mean, 1e-6 * power + 1e-30))
        for i in range(block_start, min(block_start + NORMALISATION_BLOCK_SAMPLES, sample_count)):
            strengths[i] = (strengths[i] - mean) * inverse_std
    return strengths


@compile_kernel
def _find_best_path(strengths: np.ndarray, period_samples: np.ndarray, lane_offsets: np.ndarray) -> np.ndarray:
    """Return the sample indices that maximise the total strength minus the cost of deviating from the period.

    The path starts within the first period and ends within the last.
    """
    sample_count = len(strengths)
    scores = np.full((1, sample_count + LANES), _UNREACHABLE_SCORE, np.float32)
    for i in range(sample_count):
        period = period_samples[i]
        lane_maxima = broadcast_scalar(0.0 if i < period else _UNREACHABLE_SCORE)
        weight = broadcast_scalar(DEVIATION_WEIGHT / period**2)
        search_start = max(i - int(period * (1 + MAX_PERIOD_DEVIATION)), 0)
        search_stop = i - int(period * (1 - MAX_PERIOD_DEVIATION))
        for predecessor in range(search_start, search_stop, LANES):
            deviation = broadcast_scalar(i - predecessor - period) - load_vector(lane_offsets, 0, 0)
            lane_maxima = select_max(lane_maxima, load_vector(scores, 0, predecessor) - weight * deviation * deviation)
        scores[0, i] = reduce_max(lane_maxima) + strengths[i]

    # The traceback recomputes each predecessor, which is cheaper than storing a backpointer for every sample.
    path = np.zeros(sample_count, np.int64)
    path_start = sample_count
    closure = sample_count - 1
    for i in range(max(sample_count - int(period_samples[-1]), 0), sample_count):
        if scores[0, i] > scores[0, closure]:
            closure = i
    while closure >= 0:
        path_start -= 1
        path[path_start] = closure
        period = period_samples[closure]
        best_score = 0.0 if closure < period else _UNREACHABLE_SCORE
        best_predecessor = -1
        search_start = max(closure - int(period * (1 + MAX_PERIOD_DEVIATION)), 0)
        search_stop = closure - int(period * (1 - MAX_PERIOD_DEVIATION))
        for predecessor in range(search_start, search_stop):
            score = scores[0, predecessor] - DEVIATION_WEIGHT * ((closure - predecessor) / period - 1) ** 2
            if score > best_score:
                best_score = score
                best_predecessor = predecessor
        closure = best_predecessor
    return path[path_start:]
