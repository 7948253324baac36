"""Extenders on tones, clicks, noise, DC offset and hum, and the selection of a shipped network."""

import importlib.util
from functools import cache

import numpy as np
import pytest
import soundfile
from scipy import signal

from bwe.audio.channels import narrowband
from bwe.audio.files import quantize_pcm16, read_audio
from bwe.extend import methods
from bwe.extend.components.bands import compute_band_energy
from bwe.extend.components.blocks import BLOCK_SAMPLES
from bwe.extend.options import METHODS
from bwe.jobs import Jobs
from tests.support.commands import ROOT

INSTALLED_METHODS = [
    name
    for name, entry in METHODS.items()
    if not entry.required_module or importlib.util.find_spec(entry.required_module)
]
TIMES_SECONDS = np.arange(4000) / 8000
NOISE = np.random.default_rng(5).standard_normal(len(TIMES_SECONDS))


@cache
def load_extender(method):
    model = METHODS[method].model
    return methods.load(method, ROOT / "tests/stored/1" / model if model and not METHODS[method].is_network else None)


def generate_tone(frequency_hz, times_seconds=TIMES_SECONDS):
    return np.cos(2 * np.pi * frequency_hz * times_seconds + 0.4)


def filter_noise(low_hz, high_hz):
    return signal.sosfilt(signal.butter(6, (low_hz, high_hz), "bandpass", fs=8000, output="sos"), NOISE)


def generate_vowel():
    """Two seconds of pulses through three resonators, with a noise floor."""
    poles = [0.95 * np.exp(2j * np.pi * frequency_hz / 8000) for frequency_hz in (600, -600, 1700, -1700, 2900, -2900)]
    vowel = signal.lfilter([1, -1], np.poly(poles).real, np.arange(16000) % 37 == 0)
    return 0.1 * vowel / abs(vowel).max() + 1e-3 * np.tile(NOISE, 4)


def measure_high_band_db(wideband):
    """Per frame, with a floor above the window's leakage from a DC offset."""
    return 10 * np.log10(compute_band_energy(wideband, 4200, 7800) + 1e-8)


# Each signal, with the largest allowed ratio of output peak to input peak.
BURSTS = {
    **{
        f"tone_{frequency_hz}": (generate_tone(frequency_hz), 2.5)
        for frequency_hz in (425, 2100, 2600, 3000, 3350, 3600)
    },
    "dtmf": (generate_tone(941) + generate_tone(1633), 1.5),
    "sweep": (signal.chirp(TIMES_SECONDS, 50, 0.5, 3990), 2.5),
    "pulse": (np.ones(200), 2),
    "white_noise": (NOISE, 3.3),
    "narrow_noise": (filter_noise(3000, 3400), 2.5),
    "high_noise": (filter_noise(2000, 3900), 2.5),
}


@pytest.mark.parametrize("method", INSTALLED_METHODS)
@pytest.mark.parametrize("burst_name", BURSTS)
def test_burst_between_silences_has_bounded_peak(method, burst_name):
    burst, max_ratio = BURSTS[burst_name]
    if method == "noise":
        max_ratio *= 2  # it spreads the band edge's density over the whole high band, by definition
    for peak in (0.003, 0.3):
        wideband = load_extender(method).extend(quantize_pcm16(np.pad(peak * burst / abs(burst).max(), 3000)))
        assert abs(wideband).max() < max_ratio * peak
        assert abs(wideband[:3000]).max() < 2**-16


@pytest.mark.parametrize("method", ["net", "net_asr", "net_live"])
@pytest.mark.parametrize("burst_name", BURSTS)
def test_networks_add_little_energy_to_a_burst(method, burst_name):
    burst, _ = BURSTS[burst_name]
    samples = quantize_pcm16(np.pad(0.3 * burst / abs(burst).max(), 3000))
    gain_db = 10 * np.log10(np.mean(load_extender(method).extend(samples) ** 2) / np.mean(samples**2))
    # Half a second of white noise resembles a fricative.
    assert gain_db < (0.6 if burst_name == "white_noise" else 0.2)


@pytest.mark.parametrize("method", INSTALLED_METHODS[1:])
def test_high_band_is_25_db_below_a_steady_tone(method):
    wideband = load_extender(method).extend(quantize_pcm16(np.pad(0.2 * generate_tone(3100), 3000)))
    assert measure_high_band_db(wideband)[90:160].max() < 10 * np.log10(0.2**2 / 2) - 25


@pytest.mark.parametrize("method", INSTALLED_METHODS[1:])
@pytest.mark.parametrize(("frequency_hz", "amplitude"), [(0, -0.6), (15, 0.1), (50, 0.03), (60, 0.03)])
def test_offset_and_hum_do_not_change_the_high_band(method, frequency_hz, amplitude):
    vowel = generate_vowel()
    clean = load_extender(method).extend(vowel)
    disturbed = load_extender(method).extend(vowel + amplitude * generate_tone(frequency_hz, np.arange(16000) / 8000))
    difference = measure_high_band_db(disturbed) - measure_high_band_db(clean)
    # The first and last frames hold the step from the measurement's zero padding.
    assert abs(difference[2:-2]).mean() < 0.5
    assert difference[2:-2].max() < 4
    assert abs(disturbed).max() < abs(amplitude) + 1.2 * abs(clean).max()


@pytest.mark.parametrize("method", INSTALLED_METHODS[1:])
def test_constant_input_gives_constant_output_to_both_ends(method):
    np.testing.assert_allclose(load_extender(method).extend(np.full(3001, 0.95)), 0.95, atol=2**-16)


def test_offset_does_not_change_the_training_examples():
    wideband = methods.extend(generate_vowel(), "fold")
    net = methods.load("net", ROOT / "tests/stored/1/net")
    clean, offset = (next(net.generate_examples([wideband + dc_offset], Jobs(1))).low_bands for dc_offset in (0, 0.25))
    np.testing.assert_allclose(offset[10:-10], clean[10:-10], atol=0.2)


@pytest.mark.parametrize(("loud_channel", "quiet_channel"), [("telephone", "decimate"), ("decimate", "telephone")])
def test_shipped_net_is_selected_once_for_a_recording(loud_channel, quiet_channel, tmp_path, run_command):
    noise = np.random.default_rng(2).standard_normal(2 * BLOCK_SAMPLES + 80000)
    received = quantize_pcm16(
        np.hstack([narrowband(0.005 * noise, channel=quiet_channel), narrowband(0.05 * noise, channel=loud_channel)])
    )
    expected = np.concatenate(list(methods.load("net", channel=loud_channel).extend_recording(received)))
    np.testing.assert_array_equal(methods.extend(received), expected)
    soundfile.write(tmp_path / "in.wav", received, 8000, "FLOAT")
    run_command("extend", tmp_path / "in.wav", tmp_path / "out.wav")
    np.testing.assert_allclose(read_audio(tmp_path / "out.wav")[0], expected, atol=2**-15)


def test_offset_does_not_change_the_selected_net():
    received = narrowband(0.001 * np.tile(NOISE, 4), channel="telephone") + 0.3
    np.testing.assert_array_equal(methods.extend(received), methods.load("net", channel="telephone").extend(received))
