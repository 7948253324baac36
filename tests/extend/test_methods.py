"""The contract of every built-in extender, on small models trained on the demo's synthetic speech."""

import importlib.util
import subprocess
import sys
import tracemalloc
from functools import cache, partial

import numpy as np
import pytest
import soundfile
from scipy import signal

from bwe.audio.channels import narrowband
from bwe.audio.files import quantize_pcm16, read_audio, to_pcm16
from bwe.audio.speech import WidebandSpeech
from bwe.data.datadir import DataDir
from bwe.errors import InputError
from bwe.evaluate.quality import compute_high_band_lsd
from bwe.extend import methods
from bwe.extend.components.blocks import BLOCK_SAMPLES
from bwe.extend.options import METHODS, is_trainer_installed
from bwe.jobs import Jobs
from bwe.runtime.options import get_option_types, merge_configs
from tests.support.commands import ROOT, write_noise

INSTALLED_METHODS = [
    name
    for name, method in METHODS.items()
    if not method.required_module or importlib.util.find_spec(method.required_module)
]
WHITE_NOISE = np.random.default_rng(0).normal(0, 0.05, 8001).astype(np.float32)


def read_speech(work_directory, set_name):
    return WidebandSpeech(list(DataDir.read(work_directory / "data" / set_name).sources().values()))


@pytest.fixture(scope="module")
def get_extender(demo_work_directory):
    @cache
    def train_extender(method, channel="decimate", job_count=2):
        if METHODS[method].is_network:  # test_net.py covers their training
            return methods.load(method, channel=channel)
        config_path = ROOT / f"conf/demo/{METHODS[method].model}.conf"
        config_paths = [config_path] if config_path.exists() else []
        options_class = METHODS[method].options_class
        options = options_class(**merge_configs(config_paths, get_option_types(options_class)))
        speech = read_speech(demo_work_directory, "train_child")
        return methods.train(method, speech, channel, options, Jobs(job_count))

    return train_extender


def simulate_channel(wideband, channel="decimate"):
    return quantize_pcm16(narrowband(wideband, channel=channel))


def measure_band_power(samples, low_hz, high_hz):
    frequencies_hz, power = signal.welch(samples, 16000, nperseg=1024)
    return power[(frequencies_hz >= low_hz) & (frequencies_hz < high_hz)].mean()


def compute_mean_lsd(extend_samples, utterances):
    distortions = []
    for wideband in utterances:
        extended = quantize_pcm16(extend_samples(simulate_channel(wideband)))
        distortions.append(np.nanmean(compute_high_band_lsd(wideband, extended[: len(wideband)])))
    return np.mean(distortions)


@pytest.mark.parametrize("method", INSTALLED_METHODS)
def test_output_has_twice_the_samples_and_the_same_low_band(get_extender, method):
    extended = get_extender(method).extend(WHITE_NOISE)
    upsampled = methods.extend(WHITE_NOISE, "nbi")
    assert len(extended) == 2 * len(WHITE_NOISE)
    assert measure_band_power(extended - upsampled, 0, 3600) < 1e-5 * measure_band_power(upsampled, 0, 3600)


@pytest.mark.parametrize("method", INSTALLED_METHODS[1:])
def test_high_band_lsd_is_below_that_of_interpolation(get_extender, demo_work_directory, method):
    dev_speech = list(read_speech(demo_work_directory, "dev_child")[:4])
    baseline_lsd = compute_mean_lsd(get_extender("nbi").extend, dev_speech)
    assert compute_mean_lsd(get_extender(method).extend, dev_speech) < 0.7 * baseline_lsd


@pytest.mark.parametrize("method", INSTALLED_METHODS)
def test_silent_clipped_and_short_inputs_give_finite_output(get_extender, method):
    short_inputs = (WHITE_NOISE[:0], WHITE_NOISE[:1], WHITE_NOISE[:80])
    silence = np.zeros_like(WHITE_NOISE)
    noise_with_gap = np.hstack([WHITE_NOISE, silence[:8000], WHITE_NOISE])
    for samples in (*short_inputs, silence, np.sign(WHITE_NOISE), silence + 0.5, noise_with_gap):
        extended = get_extender(method).extend(samples)
        assert len(extended) == 2 * len(samples)
        assert np.abs(extended).max(initial=0) < 100
    assert np.abs(extended[20000:28000]).max() < 2**-16


@pytest.mark.parametrize("method", [name for name in INSTALLED_METHODS if METHODS[name].model])
def test_output_is_independent_of_saving_and_job_count(get_extender, method, tmp_path):
    get_extender(method, job_count=1).save(tmp_path)
    expected = get_extender(method).extend(WHITE_NOISE)
    np.testing.assert_array_equal(methods.load(method, tmp_path).extend(WHITE_NOISE), expected)


@pytest.mark.parametrize("method", ["fold", "dcdl", "net"])
def test_extension_starts_at_the_band_edge_of_the_channel(get_extender, demo_work_directory, method):
    received = simulate_channel(read_speech(demo_work_directory, "dev_child")[0], "g711u")
    extended_power = measure_band_power(get_extender(method, "g711u").extend(received), 3650, 3750)
    assert extended_power > 10 * measure_band_power(methods.extend(received, "nbi"), 3650, 3750)


def test_model_rejects_another_channel_and_another_method(get_extender, tmp_path, run_command):
    get_extender("dcdl", "g711u").save(tmp_path / "model")
    arguments = ("--model", tmp_path / "model", write_noise(tmp_path / "a.wav", 0.5, 8000), tmp_path / "b.wav")
    assert "trained for g711u" in run_command("extend", "--method", "dcdl", "--channel", "gsm", *arguments, status=1)
    assert "use --method dcdl" in run_command("extend", "--method", "scdl", *arguments, status=1)


def test_wideband_and_integer_input_errors_name_the_remedy(tmp_path, run_command):
    wideband_path = write_noise(tmp_path / "a.wav")
    assert "run bwe narrowband" in run_command("extend", wideband_path, tmp_path / "out.wav", status=1)
    with pytest.raises(InputError, match="divide 16-bit"):
        methods.extend(to_pcm16(WHITE_NOISE))


def test_long_recording_uses_constant_memory_and_has_no_level_step(tmp_path, run_command):
    peak_bytes = []
    # The first run fills the caches.
    for block_count in (3, 3, 12):
        soundfile.write(tmp_path / "long.wav", np.resize(WHITE_NOISE, block_count * BLOCK_SAMPLES), 8000)
        tracemalloc.start()
        run_command("extend", tmp_path / "long.wav", tmp_path / "out.wav")
        peak_bytes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peak_bytes[2] < 1.1 * peak_bytes[1]
    # The network's level on noise varies within a block too, so it would hide a step between blocks.
    run_command("extend", "--method", "fold", tmp_path / "long.wav", tmp_path / "out.wav")
    extended, _ = soundfile.read(tmp_path / "out.wav")
    high_band = extended - methods.extend(np.resize(WHITE_NOISE, 12 * BLOCK_SAMPLES), "nbi")
    levels = high_band[16000:-16000].reshape(-1, 800).std(axis=1)
    assert levels.max() < 2 * levels.min()


@pytest.mark.parametrize("channel", ["decimate", "telephone", "g711a"])
def test_shipped_net_detects_the_bandwidth_of_the_channel(channel):
    received = simulate_channel(WHITE_NOISE, channel)
    np.testing.assert_array_equal(methods.extend(received), methods.load("net", channel=channel).extend(received))


def test_shipped_net_accepts_empty_input():
    assert len(methods.extend(WHITE_NOISE[:0])) == 0


def test_shipped_networks_do_not_import_torch(tmp_path):
    calls = "[methods.extend(numpy.ones(99), name) for name in ('net', 'net_asr', 'net_live')]"
    code = f"import sys, numpy; from bwe.extend import methods; {calls}; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0


@pytest.mark.parametrize("pattern", ["corpora/an4/**/*.flac", "reference/gci/*.wav"])
def test_shipped_net_reduces_lsd_on_unseen_corpora(shared_directory, pattern):
    utterances = [read_audio(path)[0] for path in sorted(shared_directory.glob(pattern))[:10]]
    baseline_lsd = compute_mean_lsd(partial(methods.extend, method="nbi"), utterances)
    assert compute_mean_lsd(methods.extend, utterances) < 0.6 * baseline_lsd


def test_training_without_pytorch_names_the_extra(tmp_path, monkeypatch, run_command):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert not is_trainer_installed("net")
    assert is_trainer_installed("scdl")
    assert "'.[train]'" in run_command("train-extender", tmp_path / "model", write_noise(tmp_path / "a.wav"), status=1)


def test_stored_net_in_the_first_layout_keeps_its_channel_and_can_be_saved(tmp_path):
    stored = methods.load("net", ROOT / "tests/stored/1/net")
    stored.save(tmp_path)
    np.testing.assert_array_equal(methods.load("net", tmp_path).extend(WHITE_NOISE), stored.extend(WHITE_NOISE))
    with pytest.raises(InputError, match="trained for decimate"):
        methods.load("net", tmp_path, "gsm")


def test_dcdl_edge_loads_the_dcdl_model_with_the_edge_gain_band():
    model_directory = ROOT / "tests/stored/1/dcdl"
    dcdl_options = methods.load("dcdl", model_directory).options
    edge_options = methods.load("dcdl_edge", model_directory).options
    assert (dcdl_options.gain_low, dcdl_options.gain_high) == (0, 4000)
    assert (edge_options.gain_low, edge_options.gain_high) == (3000, 3400)
    assert edge_options.atoms == dcdl_options.atoms
    assert methods.load("dcdl_edge", model_directory, overrides={"gain_low": 2500.0}).options.gain_low == 2500
