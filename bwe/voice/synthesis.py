"""PSTS synthesis: pitch and duration modification of the LP residual, followed by all-pole filtering."""

from typing import NamedTuple

import numpy as np

from bwe.dsp.compiled_filters import apply_zero_phase_lowpass
from bwe.runtime.jit import compile_kernel
from bwe.voice.analysis import PitchCycles
from bwe.voice.levels import match_levels
from bwe.voice.linear_prediction import synthesise_from_excitation
from bwe.voice.options import VoiceChange
from bwe.voice.time_scaling import scale_cycles

# The pitch of each synthesis cycle is clipped to this range.
MIN_CYCLE_PITCH_HZ = 30.0
MAX_CYCLE_PITCH_HZ = 1200.0
# High-frequency regeneration starts at this multiple of the original pitch: above it, time scaling would shift the
# spectral envelope that remains in the residual to the wrong frequencies.
CROSSOVER_PITCH_RATIO = 2.5
# The upper limit of the crossover, as a fraction of the bandwidth of the time-scaled residual.
MAX_CROSSOVER_FRACTION = 0.75
# Regeneration assumes that the glottis is closed at this fraction of the cycle.
CLOSED_PHASE_POSITION = 0.3


class SynthesisPlan(NamedTuple):
    """Synthesis cycle j runs from marks[j] to marks[j + 1], and starts as analysis cycle source_cycles[j]."""

    marks: np.ndarray  # (synthesis_cycle_count + 1,) fractional sample times
    source_cycles: np.ndarray  # (synthesis_cycle_count,)
    sample_count: int


def resynthesise_speech(cycles: PitchCycles, residual: np.ndarray, change: VoiceChange) -> np.ndarray:
    """Return float32 speech with the pitch and duration of `change`, from a `residual` aligned with `cycles.marks`."""
    period_factor = cycles.median_pitch_hz / change.pitch if change.pitch else 1.0
    plan = _plan_synthesis(cycles, period_factor, change.duration)
    excitation = _build_voiced_excitation(cycles, residual, plan, period_factor)
    _add_unvoiced_excitation(excitation, residual, cycles.marks, cycles.is_voiced, plan.marks, plan.source_cycles)
    cycle_starts = plan.marks[:-1]
    speech = synthesise_from_excitation(excitation, cycle_starts, cycles.filters, plan.source_cycles)
    match_levels(speech, cycle_starts, cycles.powers[plan.source_cycles], cycles.is_voiced[plan.source_cycles])
    return speech


def _plan_synthesis(cycles: PitchCycles, period_factor: float, duration_factor: float) -> SynthesisPlan:
    period_samples = np.diff(cycles.marks).astype(float)
    if period_factor != 1:
        # Scale the tracked periods: scaling the intervals between marks would amplify the marks' errors.
        scaled_periods = np.clip(
            period_factor * cycles.period_samples,
            cycles.sample_rate / MAX_CYCLE_PITCH_HZ,
            cycles.sample_rate / MIN_CYCLE_PITCH_HZ,
        )
        period_samples = np.where(cycles.is_voiced, scaled_periods, period_samples)
    sample_count = round(cycles.marks[-1] * duration_factor)
    scaled_marks = cycles.marks * float(duration_factor)
    marks, source_cycles = _compute_synthesis_marks(scaled_marks, period_samples, cycles.is_voiced, sample_count)
    return SynthesisPlan(marks, source_cycles, sample_count)


@compile_kernel
def _compute_synthesis_marks(
    scaled_marks: np.ndarray, period_samples: np.ndarray, is_voiced: np.ndarray, sample_count: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `marks` and `source_cycles` of a `SynthesisPlan` that covers `sample_count` samples.

    `scaled_marks` are the analysis marks on the output time axis. Each synthesis mark maps to the nearest of them, and
    is rounded up to a whole sample if that cycle is unvoiced.
    """
    marks = np.zeros(sample_count + 1)
    source_cycles = np.zeros(sample_count + 1, np.int64)
    cycle_count = 0
    source_cycle = 0
    while marks[cycle_count] < sample_count:
        next_mark = marks[cycle_count] + period_samples[source_cycle]
        while (
            source_cycle + 1 < len(period_samples)
            and scaled_marks[source_cycle] + scaled_marks[source_cycle + 1] < 2 * next_mark
        ):
            source_cycle += 1
        cycle_count += 1
        marks[cycle_count] = next_mark if is_voiced[source_cycle] else np.ceil(next_mark)
        source_cycles[cycle_count] = source_cycle
    return marks[: cycle_count + 1], source_cycles[:cycle_count]


def _build_voiced_excitation(
    cycles: PitchCycles, residual: np.ndarray, plan: SynthesisPlan, period_factor: float
) -> np.ndarray:
    """Return the excitation of the voiced synthesis cycles, (plan.sample_count,), with zeros elsewhere."""
    voiced_indices = np.flatnonzero(cycles.is_voiced[plan.source_cycles])
    left_cycles = plan.source_cycles[voiced_indices]
    # Each cycle fades into the predecessor of the next source cycle, so that every junction occurs in the recording.
    right_cycles = np.append(plan.source_cycles[1:] - 1, plan.source_cycles[-1])[voiced_indices]
    right_cycles = np.where(cycles.is_voiced[right_cycles], right_cycles, left_cycles)
    left_knots = _gather_cycle_boundaries(cycles.marks, left_cycles)
    right_knots = _gather_cycle_boundaries(cycles.marks, right_cycles)
    target_knots = _gather_cycle_boundaries(plan.marks, voiced_indices)

    # Shortening the cycles needs an anti-aliasing filter.
    bandlimited_residual = apply_zero_phase_lowpass(residual, period_factor) if period_factor < 1 else residual
    scaled_excitation = scale_cycles(bandlimited_residual, left_knots, right_knots, target_knots, plan.sample_count)
    scaled_excitation /= period_factor  # preserves the area of each pulse, and hence the spectral level
    if period_factor <= 1:
        return scaled_excitation

    # Lengthening the cycles empties the top of the band. Above the crossover, use zero-padded cycles instead:
    # lowpass(scaled) + highpass(padded) = padded + lowpass(scaled - padded).
    excitation = _zero_pad_cycles(residual, left_knots, right_knots, target_knots, plan.sample_count)
    nyquist_hz = cycles.sample_rate / 2
    crossover = min(CROSSOVER_PITCH_RATIO * cycles.median_pitch_hz / nyquist_hz, MAX_CROSSOVER_FRACTION / period_factor)
    scaled_excitation -= excitation
    excitation += apply_zero_phase_lowpass(scaled_excitation, crossover)
    return excitation


def _gather_cycle_boundaries(marks: np.ndarray, cycle_indices: np.ndarray) -> np.ndarray:
    """Return the start and end of each cycle, in samples, (len(cycle_indices), 2) float64."""
    return marks[cycle_indices[:, None] + (0, 1)].astype(float, copy=False)


@compile_kernel
def _zero_pad_cycles(
    residual: np.ndarray, left_knots: np.ndarray, right_knots: np.ndarray, target_knots: np.ndarray, sample_count: int
) -> np.ndarray:
    """Copy the head of each left cycle and the tail of each right cycle unscaled, with zeros in the closed phase."""
    excitation = np.zeros(sample_count, np.float32)
    for cycle in range(len(target_knots)):
        start = int(target_knots[cycle, 0] + 0.5)
        stop = int(target_knots[cycle, 1] + 0.5)
        left_period = left_knots[cycle, 1] - left_knots[cycle, 0]
        head_samples = min(int(CLOSED_PHASE_POSITION * left_period), stop - start)
        right_period = right_knots[cycle, 1] - right_knots[cycle, 0]
        tail_samples = min(int((1 - CLOSED_PHASE_POSITION) * right_period + 1), stop - start - head_samples)
        _add_samples(excitation[start : start + head_samples], residual[int(left_knots[cycle, 0]) :])
        _add_samples(excitation[stop - tail_samples : stop], residual[int(right_knots[cycle, 1]) - tail_samples :])
    return excitation


@compile_kernel
def _add_unvoiced_excitation(
    excitation: np.ndarray,
    residual: np.ndarray,
    analysis_marks: np.ndarray,
    is_voiced: np.ndarray,
    synthesis_marks: np.ndarray,
    source_cycles: np.ndarray,
) -> None:
    """Add the unvoiced cycles of `residual` to `excitation`, in place.

    Alternate repetitions of a cycle are time-reversed; otherwise the noise would be periodic at the mark interval.
    """
    is_reversed = False
    for cycle in range(len(source_cycles)):
        source_cycle = source_cycles[cycle]
        is_repetition = cycle > 0 and source_cycle == source_cycles[cycle - 1]
        is_reversed = is_repetition and not is_reversed
        if not is_voiced[source_cycle]:
            noise = residual[analysis_marks[source_cycle] : analysis_marks[source_cycle + 1]]
            start = int(synthesis_marks[cycle])
            _add_samples(excitation[start : start + len(noise)], noise[::-1].copy() if is_reversed else noise)


@compile_kernel
def _add_samples(destination: np.ndarray, source: np.ndarray) -> None:
    """Add the first len(destination) samples of `source` to `destination`."""
    for i in range(len(destination)):
        destination[i] += source[i]
