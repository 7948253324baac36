import numpy as np
import pytest
from scipy import signal

from bwe.dsp.compiled_filters import LOWPASS_ZERO_CROSSINGS, apply_deemphasis, apply_zero_phase_lowpass
from bwe.dsp.filters import apply_preemphasis

NOISE = np.random.default_rng(0).standard_normal(1001, np.float32)


def test_deemphasis_inverts_preemphasis():
    np.testing.assert_allclose(apply_deemphasis(apply_preemphasis(NOISE, 0.97), 0.97), NOISE, atol=1e-5)


@pytest.mark.parametrize("cutoff", [0.05, 0.3, 0.9])
def test_zero_phase_lowpass_matches_scipy_firwin(cutoff):
    taps = signal.firwin(2 * round(LOWPASS_ZERO_CROSSINGS / cutoff) + 1, cutoff)
    np.testing.assert_allclose(apply_zero_phase_lowpass(NOISE, cutoff), np.convolve(NOISE, taps, "same"), atol=1e-5)
