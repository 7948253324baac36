import shutil
import subprocess
from typing import get_args

import numpy as np
import pytest
import soundfile
from scipy import signal

from bwe.audio.channel_names import AmrChannel, Channel
from bwe.audio.channels import narrowband
from bwe.audio.files import to_pcm16
from bwe.audio.resampling import interpolate_narrowband
from tests.support.codecs import skip_without_codec


def measure_telephone_gain_db(frequency_hz):
    tone = 0.1 * np.sin(2 * np.pi * frequency_hz * np.arange(16000) / 16000)
    output = narrowband(tone, 16000, "telephone")
    return 20 * np.log10(output[2000:-2000].std() / tone.std())


def synthesise_vowel():
    """Return 32002 samples at 16 kHz: a jittered pulse train through three formants."""
    periods = np.random.default_rng(0).integers(95, 106, 300)
    pulses = np.zeros(32002)
    pulses[np.cumsum(periods)] = 1
    poles = 0.95 * np.exp(2j * np.pi * np.array([700, -700, 1500, -1500, 2600, -2600]) / 16000)
    vowel = signal.lfilter([1], np.poly(poles), pulses)
    return vowel * 0.3 / abs(vowel).max()


def test_decimation_and_interpolation_preserve_impulse_index():
    impulse = np.eye(1, 2001, 1001)[0]
    restored = interpolate_narrowband(narrowband(impulse))
    assert restored.argmax() == 1001
    assert len(restored) == 2002


def test_interpolation_attenuates_image_by_120_db():
    interpolated = interpolate_narrowband(np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000))[4000:12000]
    spectrum = np.abs(np.fft.rfft(interpolated))
    assert spectrum[3500] < 1e-6 * spectrum[500]


@pytest.mark.parametrize("frequency_hz", [300, 1000, 3400])
def test_telephone_pass_band_has_unit_gain(frequency_hz):
    assert abs(measure_telephone_gain_db(frequency_hz)) < 0.1


@pytest.mark.parametrize("frequency_hz", [100, 3700])
def test_telephone_stop_band_is_attenuated(frequency_hz):
    assert measure_telephone_gain_db(frequency_hz) < -55


@pytest.mark.parametrize("channel", [name for name in get_args(Channel) if name not in ("decimate", "telephone")])
def test_codec_preserves_length_and_alignment_and_adds_distortion(channel):
    skip_without_codec(channel)
    vowel = synthesise_vowel()
    clean = narrowband(vowel, 16000, "telephone")
    coded = narrowband(vowel, 16000, channel)
    assert len(coded) == 16001
    assert np.correlate(coded, clean[60:-60]).argmax() == 60
    snr_db = 20 * np.log10(clean.std() / (clean - coded).std())
    min_snr_db, max_snr_db = (30, 45) if channel.startswith("g711") else (1, 30)
    assert min_snr_db < snr_db < max_snr_db
    assert [len(narrowband(vowel[:sample_count], 16000, channel)) for sample_count in (0, 160)] == [0, 80]


def test_telephone_filter_matches_scipy_firwin():
    tap_count, beta = signal.kaiserord(60, 150 / 4000)
    taps = signal.firwin(tap_count, (225, 3475), window=("kaiser", beta), pass_zero=False, fs=8000)
    np.testing.assert_allclose(narrowband(np.eye(tap_count)[tap_count // 2], 8000, "telephone"), taps, atol=1e-7)


@pytest.mark.parametrize("channel", ["g711a", "gsm"])
def test_clipping_at_codec_input_is_counted(channel, tmp_path, run_command, caplog):
    loud = np.random.default_rng(1).normal(0, 0.8, 16000).astype(np.float32)
    expected = f"{np.count_nonzero(abs(narrowband(loud, 16000, 'telephone')) > 1)} of 8000 samples clipped"
    narrowband(loud, 16000, channel)
    assert expected in caplog.text
    (tmp_path / "in").mkdir()
    soundfile.write(tmp_path / "in/loud.wav", loud, 16000, "FLOAT")
    soundfile.write(tmp_path / "in/quiet.wav", loud / 10, 16000, "FLOAT")
    output = run_command("narrowband", "--nj", 1, "--channel", channel, tmp_path / "in", tmp_path / "out")
    assert expected in output
    assert "2 files, 1 with clipped samples" in output


@pytest.mark.parametrize("channel", get_args(AmrChannel))
def test_amr_codes_background_noise_and_preserves_digital_silence(channel):
    skip_without_codec(channel)
    noise = np.pad(0.003 * np.random.default_rng(0).standard_normal(96000), 16000)
    clean = narrowband(noise, 16000, "telephone")
    coded = narrowband(noise, 16000, channel)
    # Comfort noise would be uncorrelated with the input.
    assert np.corrcoef(clean[40000:56000], coded[40000:56000])[0, 1] > 0.2
    assert not coded[:7000].any()
    assert not coded[-5000:].any()


def test_amr_matches_sox_on_continuous_speech():
    skip_without_codec("amr")
    if not shutil.which("sox"):
        pytest.skip("needs sox")
    # sox's discontinuous transmission does not start within the first 7 frames.
    vowel = synthesise_vowel()[: 7 * 320]
    stream = "-t s16 -r 8000 -c 1 -"
    command = f"sox -D {stream} -t amr-nb -C 4 - | sox -D -t amr-nb - {stream}"
    pcm = to_pcm16(narrowband(vowel, 16000, "telephone"))
    output = subprocess.run(command, shell=True, input=pcm.tobytes(), capture_output=True, check=False).stdout
    if not output:
        pytest.skip("needs sox with AMR-NB")
    assert np.array_equal(to_pcm16(narrowband(vowel, 16000, "amr7.4"))[:-40], np.frombuffer(output, np.int16)[40:])
