import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, signal

from bwe.dsp.lpc import compute_autocorrelation, solve_levinson


@given(st.integers(0, 1000), st.integers(1, 20))
def test_levinson_solves_normal_equations(seed, order):
    frame = np.random.default_rng(seed).normal(size=100).cumsum()
    autocorrelation = compute_autocorrelation(frame[None], order)
    np.testing.assert_allclose(autocorrelation[0], np.correlate(frame, frame, "full")[99 : 100 + order])
    (inverse_filter,), (error_energy,) = solve_levinson(autocorrelation)
    np.testing.assert_allclose(
        inverse_filter, [1, *linalg.solve_toeplitz(autocorrelation[0, :-1], -autocorrelation[0, 1:])], atol=1e-8
    )
    np.testing.assert_allclose(error_energy, np.sum(np.convolve(frame, inverse_filter) ** 2))


def test_levinson_recovers_all_pole_filter():
    expected_filter = [1, -1.2, 0.8]
    frame = signal.lfilter([1], expected_filter, np.random.default_rng(0).normal(size=20000))
    np.testing.assert_allclose(
        solve_levinson(compute_autocorrelation(frame[None], 2))[0][0], expected_filter, atol=0.02
    )


def test_degenerate_frames_give_stable_filters():
    tone = np.sin(0.3 * np.arange(400)) * np.hanning(400) ** 4
    filters, error_energies = solve_levinson(compute_autocorrelation(np.stack([np.zeros(400), tone]), 16))
    assert filters[0].tolist() == [1] + [0] * 16
    assert error_energies[0] == 0 < error_energies[1]
    assert np.abs(np.roots(filters[1])).max() < 1


def test_lags_beyond_frame_length_are_zero():
    assert compute_autocorrelation(np.array([[1.0, 2.0]]), 3).tolist() == [[5, 2, 0, 0]]


def test_empty_input_gives_no_filters():
    assert solve_levinson(compute_autocorrelation(np.zeros((0, 8)), 3))[0].shape == (0, 4)
