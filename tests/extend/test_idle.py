"""Digital silence that passed through a codec is still digital silence after extension."""

import importlib.util

import numpy as np
import pytest

from bwe.audio.files import quantize_pcm16
from bwe.extend import base, methods
from bwe.extend.components.idle import detect_idle_pattern
from bwe.extend.options import METHODS
from bwe.extend.training import simulate_received_speech
from bwe.features.mfcc import mfcc
from bwe.features.silence import detect_digital_silence
from tests.support.codecs import skip_without_codec
from tests.support.commands import ROOT

NOISE = np.random.default_rng(0).standard_normal(8000).astype(np.float32)
# One second of zeros on each side of the noise, at 16 kHz.
PADDED_NOISE = np.pad(0.05 * NOISE, 16000)
GSM_IDLE_PERIOD = np.float32([16] * 39 + [8]) / 32768


def load_extender(method, channel):
    entry = METHODS[method]
    if entry.required_module and not importlib.util.find_spec(entry.required_module):
        pytest.skip(f"{method} needs {entry.required_module}")
    if entry.model is None or entry.is_network:
        return methods.load(method, channel=channel)
    stored = methods.load(method, ROOT / "tests/stored/1" / entry.model)
    return type(stored)(stored.options, channel).with_arrays(stored.arrays)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("channel", ["gsm", "g711a", "amr"])
def test_zero_padding_is_digital_silence_after_codec_and_extender(channel, method):
    skip_without_codec(channel)
    extended = load_extender(method, channel).extend(simulate_received_speech(PADDED_NOISE, channel))
    is_silent = detect_digital_silence(mfcc(quantize_pcm16(extended), 16000))
    # The margins exclude the codec's start-up and decay.
    assert is_silent[30:90].all()
    assert is_silent[-70:-10].all()
    assert not is_silent[100:150].any()


def test_idle_mask_covers_exactly_the_periodic_run():
    samples = np.hstack([0.05 * NOISE[:500], np.tile(GSM_IDLE_PERIOD, 5), 0.05 * NOISE[:500]])
    assert np.flatnonzero(detect_idle_pattern(samples)).tolist() == list(range(500, 700))


@pytest.mark.parametrize(
    "samples",
    [
        pytest.param(quantize_pcm16(0.5 / 32768 * NOISE), id="quiet_noise"),
        pytest.param(simulate_received_speech(4 / 32768 * NOISE, "g711a"), id="quiet_alaw_noise"),
        pytest.param(np.tile(0.001 * NOISE[:40], 50), id="periodic_sound"),
        pytest.param(np.full(1000, 8 / 32768), id="constant"),
        pytest.param(np.tile(GSM_IDLE_PERIOD, 4), id="short_run"),
        pytest.param(GSM_IDLE_PERIOD[:10], id="less_than_one_period"),
    ],
)
def test_other_signals_are_not_idle(samples):
    assert not detect_idle_pattern(samples).any()


def test_decimate_channel_skips_idle_detection(monkeypatch):
    monkeypatch.setattr(base, "detect_idle_pattern", lambda _: pytest.fail("called for the decimate channel"))
    load_extender("fold", "decimate").extend(np.tile(GSM_IDLE_PERIOD, 50))
