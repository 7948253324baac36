import numpy as np
import pytest

from bwe.dsp.mel import build_interpolation_matrix, build_triangular_filters, hertz_to_mel, mel_to_hertz


def test_1000_hz_is_1000_mel():
    assert hertz_to_mel(1000) == pytest.approx(1000, abs=0.02)


def test_mel_to_hertz_inverts_hertz_to_mel():
    frequencies_hz = np.linspace(0, 8000, 9)
    np.testing.assert_allclose(mel_to_hertz(hertz_to_mel(frequencies_hz)), frequencies_hz)


def test_interpolation_matrix_is_constant_outside_knots():
    matrix = build_interpolation_matrix(np.arange(5), [1, 3])
    assert (matrix @ [10, 20]).tolist() == [10, 10, 15, 20, 20]


def test_triangular_filters_peak_at_inner_knots():
    filters = build_triangular_filters(np.arange(7), [0, 2, 3, 5])
    assert filters.T.tolist() == [[0, 0.5, 1, 0, 0, 0, 0], [0, 0, 0, 1, 0.5, 0, 0]]
