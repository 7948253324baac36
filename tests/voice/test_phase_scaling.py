import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from bwe.synthetic.synthesiser import generate_glottal_pulses
from bwe.voice.linear_prediction import compute_preemphasis_coefficient
from bwe.voice.options import VoiceChange
from bwe.voice.phase_scaling import TILT_TIME_CONSTANT_SECONDS, compute_target_phases, scale_glottal_phases
from bwe.voice.quotients import compute_quotients
from tests.support.voice_measurements import QUOTIENT_NAMES, design_tract_filter, measure_quotient_factors

FACTORS = st.floats(0.25, 4)


@pytest.mark.parametrize("factor", [0.7, 1.3])
@pytest.mark.parametrize(("quotient_name", "tolerance"), [("oq", 0.1), ("rq", 0.25), ("sq", 0.1)])
def test_change_scales_true_quotient_by_factor(quotient_name, tolerance, factor):
    change = VoiceChange(**{quotient_name: factor})
    factors = measure_quotient_factors(90, (0.62, 0.1, 2), design_tract_filter("AE", 0.87), change)
    actual_factors = dict(zip(QUOTIENT_NAMES, factors))
    assert actual_factors[quotient_name] == pytest.approx(factor, abs=tolerance)
    if quotient_name != "oq":
        assert actual_factors["oq"] == pytest.approx(1, abs=0.06)


def test_target_phases_have_scaled_quotients():
    phases = np.array([[0.1, 0.4, 0.3, 0.2]])
    target_phases = compute_target_phases(phases, VoiceChange(oq=0.5, rq=2, sq=3))
    # The open phase includes the return phase, so the OQ factor also multiplies RQ.
    np.testing.assert_allclose(np.ravel(compute_quotients(target_phases)), [0.3, 0.1, 4.5])


@given(st.lists(st.floats(0.01, 1), min_size=4, max_size=4), FACTORS, FACTORS, FACTORS)
def test_target_phases_are_positive_and_sum_to_one(durations, oq, rq, sq):
    target_phases = compute_target_phases(np.array([durations]) / sum(durations), VoiceChange(oq=oq, rq=rq, sq=sq))
    assert (target_phases > 0).all()
    assert target_phases.sum() == pytest.approx(1)


def test_phase_scaling_preserves_net_flow_of_each_cycle():
    marks = 100 * np.arange(6)
    phases = np.tile([0.1, 0.4, 0.35, 0.15], (5, 1))
    flow_derivative = generate_glottal_pulses(marks, 500, oq=0.6, rq=0.1, sq=0.35 / 0.15)
    tilt_pole = np.exp(-1 / (TILT_TIME_CONSTANT_SECONDS * 16000))
    inverse_filter = np.poly([tilt_pole, compute_preemphasis_coefficient(16000)])
    residual = signal.lfilter(inverse_filter, [1], flow_derivative).astype(np.float32)
    scaled_residual = scale_glottal_phases(
        residual, 16000, marks, phases, compute_target_phases(phases, VoiceChange(sq=0.4))
    )
    difference = signal.lfilter([1], inverse_filter, scaled_residual) - flow_derivative
    assert np.abs(difference).max() > 0.1
    np.testing.assert_allclose(difference.reshape(5, 100).sum(axis=1), 0, atol=0.01)
