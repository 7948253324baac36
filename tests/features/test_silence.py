import numpy as np
import pytest

from bwe.audio.channels import narrowband
from bwe.features.mfcc import mfcc
from bwe.features.options import MfccOptions
from bwe.features.silence import detect_digital_silence, remove_digital_silence

NOISE = np.random.default_rng(0).normal(0, 0.05, 16000).astype(np.float32)
OPTIONS = [MfccOptions(), MfccOptions(use_energy=True), MfccOptions("python_speech_features")]


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("sample_rate", [8000, 16000])
@pytest.mark.parametrize("value", [0, 8 / 32768, -0.3])
def test_constant_runs_are_detected_at_any_position(options, sample_rate, value):
    parts = [np.full(3001, value), NOISE[:8000], np.full(1234, value), NOISE[8000:], np.full(47_777, value)]
    is_constant = np.repeat([True, False, True, False, True], [len(part) for part in parts])
    is_silent = detect_digital_silence(mfcc(np.concatenate(parts), sample_rate, options))
    hop_samples = sample_rate // 100
    frame_samples = sample_rate // 40
    constant_fractions = np.array(
        [is_constant[index * hop_samples :][:frame_samples].mean() for index in range(len(is_silent))]
    )
    assert is_silent[constant_fractions > 0.2].all()
    assert not is_silent[constant_fractions == 0].any()


def test_removing_zero_padding_restores_the_unpadded_cepstra():
    samples = NOISE[: 400 + 160 * 50 - 80]
    actual = remove_digital_silence(mfcc(np.pad(samples, 1600), 16000))
    expected = mfcc(samples, 16000)
    assert len(actual) - len(expected) in (0, 1)
    np.testing.assert_allclose(actual[: len(expected)], expected, atol=1e-3)


@pytest.mark.parametrize("channel", ["g711a", "gsm"])
def test_codec_idle_patterns_are_detected(channel):
    is_silent = detect_digital_silence(mfcc(narrowband(np.pad(NOISE, 8000), 16000, channel), 8000))
    assert is_silent[:40].all()
    assert is_silent[-30:].all()
    assert not is_silent[52:146].any()


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("gain", [1, 1e-3])
def test_noise_is_not_detected(options, gain):
    assert not detect_digital_silence(mfcc(gain * np.tile(NOISE, 20), 16000, options)).any()
