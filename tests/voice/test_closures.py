import numpy as np
import pytest

from bwe.voice.psts import analyse
from tests.support.voice_measurements import measure_closure_errors, read_egg_references, synthesise_test_sentence


@pytest.mark.parametrize("sample_rate", [8000, 16000])
def test_detected_closures_match_egg_marks(shared_directory, sample_rate):
    errors = measure_closure_errors(read_egg_references(shared_directory), sample_rate)
    assert np.isfinite(errors).mean() >= 0.95


@pytest.mark.parametrize("sample_rate", [8000, 16000])
@pytest.mark.parametrize("pitch_hz", [90, 250, 320, 400])
def test_detected_closures_match_synthetic_closures(pitch_hz, sample_rate):
    errors = measure_closure_errors([synthesise_test_sentence(pitch_hz, seed) for seed in range(3)], sample_rate)
    assert np.isfinite(errors).mean() >= 0.95
    assert np.nanmedian(np.abs(errors)) < 0.0002


def test_marks_are_invariant_to_polarity():
    samples = synthesise_test_sentence(280).samples
    original = analyse(samples, 16000).cycles
    inverted = analyse(-samples, 16000).cycles
    assert (original.polarity, inverted.polarity) == (1, -1)
    assert np.array_equal(original.marks, inverted.marks)


def test_unvoiced_marks_are_5_ms_apart():
    samples = synthesise_test_sentence(280).samples
    cycles = analyse(samples, 16000).cycles
    assert cycles.marks[[0, -1]].tolist() == [0, len(samples)]
    interval_samples = np.diff(cycles.marks)[~cycles.is_voiced]
    assert np.mean(interval_samples == 80) > 0.9
    assert interval_samples.max() <= 120
