import numpy as np
import pytest

from bwe.evaluate.intelligibility import compute_stoi


def test_stoi_ignores_gain_and_extra_samples_and_falls_with_noise():
    pytest.importorskip("pystoi")
    carrier, noise = np.random.default_rng(0).normal(0, 0.05, (2, 16000))
    syllables = carrier * (1.1 + np.sin(2 * np.pi * 4 * np.arange(16000) / 16000))
    assert compute_stoi(syllables, np.append(syllables / 2, noise), 16000) == pytest.approx(1)
    assert compute_stoi(syllables, syllables + 4 * noise, 16000) < 0.6
