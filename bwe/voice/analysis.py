"""PSTS analysis: pitch marks, LP filters and the LP residual. It is independent of the requested change."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bwe.dsp.compiled_filters import apply_deemphasis
from bwe.features.pitch import rapt
from bwe.voice.closures import detect_closures
from bwe.voice.levels import compute_mark_powers
from bwe.voice.linear_prediction import LpFilters, compute_lp_residual, compute_preemphasis_coefficient
from bwe.voice.quotients import estimate_phases

# The hop of the pitch track, and the spacing of the pitch marks in unvoiced speech.
HOP_SECONDS = 0.005
# An utterance with less voiced speech than this is treated as unvoiced.
MIN_VOICED_SECONDS = 0.05


@dataclass(frozen=True, eq=False)
class PitchCycles:
    """An utterance segmented at its pitch marks. Cycle i runs from marks[i] to marks[i + 1] (equations 1 and 2)."""

    sample_rate: int
    median_pitch_hz: float
    marks: np.ndarray  # (cycle_count + 1,) sample indices, from 0 to sample_count
    period_samples: np.ndarray  # (cycle_count,) from the pitch track; 0 for an unvoiced cycle
    powers: np.ndarray  # (cycle_count,) mean square of the speech around each cycle's first mark
    filters: LpFilters  # one per cycle, centred on its first mark
    residual: np.ndarray  # (sample_count,)
    polarity: int  # 1 if the glottal flow derivative has negative peaks at the closures, else -1

    @cached_property
    def is_voiced(self) -> np.ndarray:
        return self.period_samples > 0

    @cached_property
    def phases(self) -> np.ndarray:
        """The durations of the glottal phases as fractions of each cycle, (cycle_count, 4)."""
        flow_derivative = apply_deemphasis(self.residual, compute_preemphasis_coefficient(self.sample_rate))
        return estimate_phases(self.polarity * flow_derivative, self.marks, self.is_voiced)


def analyse_cycles(samples: np.ndarray, sample_rate: int) -> PitchCycles | None:
    """Segment mono float32 `samples` into cycles, or return None if less than MIN_VOICED_SECONDS is voiced."""
    pitch_track_hz = rapt(samples, sample_rate, HOP_SECONDS)
    voiced_frames = np.flatnonzero(pitch_track_hz)
    if len(voiced_frames) == 0:
        return None
    hop_samples = round(HOP_SECONDS * sample_rate)
    closures_by_segment, polarity = detect_closures(samples, sample_rate, pitch_track_hz, hop_samples)
    voiced_sample_count = sum(closures[-1] - closures[0] for closures in closures_by_segment)
    if voiced_sample_count < MIN_VOICED_SECONDS * sample_rate:
        return None

    marks = _compute_analysis_marks(closures_by_segment, len(samples), hop_samples)
    cycle_starts = marks[:-1]
    cycle_centres = (cycle_starts + marks[1:]) / 2
    is_voiced = np.isin(cycle_starts, np.concatenate([closures[:-1] for closures in closures_by_segment]))
    voiced_pitches_hz = pitch_track_hz[voiced_frames]
    period_samples = is_voiced * np.interp(cycle_centres, voiced_frames * hop_samples, sample_rate / voiced_pitches_hz)
    median_pitch_hz = compute_median_pitch(voiced_pitches_hz)
    powers = compute_mark_powers(samples, cycle_starts)
    filters, residual = compute_lp_residual(samples, sample_rate, cycle_starts, median_pitch_hz)
    return PitchCycles(sample_rate, median_pitch_hz, marks, period_samples, powers, filters, residual, polarity)


def compute_median_pitch(pitches_hz: np.ndarray) -> float:
    """Exclude values an octave or more below the raw median: creak, low-frequency noise or tracking errors."""
    return float(np.median(pitches_hz[pitches_hz > np.median(pitches_hz) / 2]))


def _compute_analysis_marks(closures_by_segment: list[np.ndarray], sample_count: int, hop_samples: int) -> np.ndarray:
    """Return, sorted, the closures, 0, `sample_count`, and a mark every `hop_samples` in the unvoiced segments."""
    unvoiced_starts = [0, *(closures[-1] for closures in closures_by_segment)]
    unvoiced_stops = [*(closures[0] for closures in closures_by_segment), sample_count]
    unvoiced_marks = [
        np.append(np.arange(start, stop - hop_samples // 2, hop_samples), [start, stop])
        for start, stop in zip(unvoiced_starts, unvoiced_stops)
    ]
    return np.unique(np.concatenate(closures_by_segment + unvoiced_marks))
