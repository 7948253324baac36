"""Modification of OQ, RQ and SQ, by time-scaling the glottal phases that `bwe.voice.quotients` defines."""

import numpy as np

from bwe.dsp.compiled_filters import apply_deemphasis
from bwe.dsp.filters import apply_preemphasis
from bwe.runtime.jit import compile_kernel
from bwe.voice.linear_prediction import compute_preemphasis_coefficient
from bwe.voice.options import VoiceChange
from bwe.voice.quotients import CLOSING, MIN_PHASE_FRACTION, OPENING, compute_quotients
from bwe.voice.time_scaling import scale_cycles

# LP attributes the source's spectral tilt to the vocal tract. A pole with this time constant restores it.
TILT_TIME_CONSTANT_SECONDS = 0.00015
# A factor on RQ cannot extend the return phase beyond this fraction of the open phase.
MAX_RETURN_FRACTION = 0.75


def compute_target_phases(phases: np.ndarray, change: VoiceChange) -> np.ndarray:
    """Apply the quotient factors of `change` to `phases`, (cycle_count, 4).

    The OQ factor scales the whole open phase, including the return phase. The RQ factor then scales the return phase
    within it, and the SQ factor moves the flow peak.
    """
    oq, rq, sq = compute_quotients(phases)
    open_duration = np.minimum(oq * change.oq, 1 - MIN_PHASE_FRACTION)
    return_fraction = rq / oq
    max_return_fraction = np.maximum(return_fraction, MAX_RETURN_FRACTION)
    return_duration = np.minimum(return_fraction * change.rq, max_return_fraction) * open_duration
    closing_duration = (open_duration - return_duration) / (1 + sq * change.sq)
    opening_duration = open_duration - return_duration - closing_duration
    return np.stack([return_duration, 1 - open_duration, opening_duration, closing_duration], axis=1)


def scale_glottal_phases(
    residual: np.ndarray, sample_rate: int, marks: np.ndarray, source_phases: np.ndarray, target_phases: np.ndarray
) -> np.ndarray:
    """Return `residual` with each cycle time-scaled from `source_phases` to `target_phases`, both (cycle_count, 4).

    `marks`, (cycle_count + 1,), do not move.
    """
    tilt_pole = float(np.exp(-1 / (TILT_TIME_CONSTANT_SECONDS * sample_rate)))
    preemphasis = compute_preemphasis_coefficient(sample_rate)
    flow_derivative = apply_deemphasis(apply_deemphasis(residual, tilt_pole), preemphasis)
    source_knots = _compute_phase_boundaries(marks, source_phases)
    target_knots = _compute_phase_boundaries(marks, target_phases)
    scaled_derivative = scale_cycles(flow_derivative, source_knots, source_knots, target_knots, len(flow_derivative))
    flow_deficits = np.add.reduceat(flow_derivative - scaled_derivative, marks[:-1])
    _restore_net_flow(scaled_derivative, flow_deficits, target_knots)
    return apply_preemphasis(apply_preemphasis(scaled_derivative, preemphasis), tilt_pole)


def _compute_phase_boundaries(marks: np.ndarray, phases: np.ndarray) -> np.ndarray:
    """Return the start of each phase and the end of the cycle, in samples, (cycle_count, 5)."""
    cycle_fractions = np.zeros((len(phases), 5))
    cycle_fractions[:, 1:4] = np.cumsum(phases[:, :3], axis=1)
    cycle_fractions[:, 4] = 1
    return marks[:-1, None] + np.diff(marks)[:, None] * cycle_fractions


@compile_kernel
def _restore_net_flow(flow_derivative: np.ndarray, flow_deficits: np.ndarray, phase_boundaries: np.ndarray) -> None:
    """Add a parabola of area flow_deficits[cycle] to each opening phase, in place.

    Time scaling changes a cycle's net flow, which would cause a DC offset in the speech.
    """
    for cycle in range(len(phase_boundaries)):
        start = int(phase_boundaries[cycle, OPENING])
        stop = int(phase_boundaries[cycle, CLOSING]) + 1
        length = min(stop, len(flow_derivative)) - start
        for i in range(length):
            flow_derivative[start + i] += (
                flow_deficits[cycle] * 6 * (i + 1) * (length - i) / (length * (length + 1) * (length + 2))
            )
