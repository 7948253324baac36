"""`bwe extend` on calls as they are stored: in stereo, above 8 kHz, or from a line with a low cut-off."""

import numpy as np
import pytest
import soundfile
from scipy import signal

from bwe.audio.channels import narrowband
from bwe.audio.files import quantize_pcm16, read_audio
from bwe.audio.resampling import resample_audio
from bwe.extend import methods
from bwe.extend.components.sources import GapFilledSource, ResampledSource
from tests.support.commands import write_files, write_noise
from tests.support.real_speech import list_recordings

NOISE = np.random.default_rng(0).normal(0, 0.05, 32000).astype(np.float32)
CALL = quantize_pcm16(narrowband(NOISE, 16000, "telephone"))


@pytest.fixture
def extend_file(tmp_path, run_command):
    def write_and_extend(samples, sample_rate, *options):
        soundfile.write(tmp_path / "in.wav", samples, sample_rate, "FLOAT")
        run_command("extend", *options, tmp_path / "in.wav", tmp_path / "out.wav")
        return soundfile.read(tmp_path / "out.wav", dtype="float32")[0]

    return write_and_extend


def measure_band_db(samples, low_hz, high_hz):
    frequencies_hz, densities = signal.welch(samples, 16000, nperseg=512)
    return 10 * np.log10(densities[(low_hz <= frequencies_hz) & (frequencies_hz < high_hz)].mean())


def apply_line(samples, cutoff_hz):
    return np.float32(signal.filtfilt(signal.firwin(151, cutoff_hz + 60, fs=8000), 1, samples))


@pytest.mark.parametrize(("method", "repeat_count"), [("net", 1), ("fold", 25)])
def test_each_side_of_stereo_call_is_extended_as_alone(extend_file, method, repeat_count):
    sides = [np.tile(CALL, repeat_count), np.tile(CALL[::-1] / 4, repeat_count)]
    extended = extend_file(np.stack(sides, axis=1), 8000, "--method", method)
    for index, side in enumerate(sides):
        assert np.array_equal(extended[:, index], extend_file(side, 8000, "--method", method))


def test_stereo_utterance_of_data_directory_needs_audio_channel(tmp_path, run_command):
    path = write_noise(tmp_path / "a.wav", rate=8000, channels=2)
    data = write_files(tmp_path / "data", wav_scp=f"u {path}\n", utt2spk="u s\n")
    assert "--audio-channel" in run_command("extend", "--method", "nbi", data, tmp_path / "out", status=1)


@pytest.mark.parametrize("sample_rate", [11025, 16000, 44100])
def test_call_at_higher_rate_is_extended_as_at_8_khz(extend_file, sample_rate):
    expected = extend_file(CALL, 8000)
    actual = extend_file(resample_audio(CALL, 8000, sample_rate), sample_rate)
    assert np.std(actual - expected) < 0.03 * np.std(expected)


@pytest.mark.parametrize("sample_rate", [11025, 16000, 44100, 44101])
def test_slices_of_views_match_whole_signal(sample_rate):
    stored = resample_audio(CALL, 8000, sample_rate)
    np.testing.assert_allclose(ResampledSource(stored, sample_rate)[:], resample_audio(stored, sample_rate, 8000))
    view = GapFilledSource(ResampledSource(stored, sample_rate), 3000, 3400)
    np.testing.assert_allclose(view[9001:12345], view[:][9001:12345], atol=1e-5)


@pytest.mark.parametrize("cutoff_hz", [2700, 3000])
def test_line_with_low_cutoff_has_no_gap_and_the_usual_high_band(shared_directory, extend_file, cutoff_hz):
    wideband = np.concatenate([read_audio(path)[0] for path in list_recordings(shared_directory, 4)])
    call = narrowband(wideband, 16000, "telephone")
    expected = extend_file(call, 8000)
    actual = extend_file(apply_line(call, cutoff_hz), 8000)
    for low_hz in range(2400, 4000, 200):
        band_hz = (low_hz, low_hz + 200)
        assert measure_band_db(actual, *band_hz) == pytest.approx(measure_band_db(expected, *band_hz), abs=10)
    assert measure_band_db(actual, 4000, 8000) == pytest.approx(measure_band_db(expected, 4000, 8000), abs=5)


def test_named_channel_disables_gap_filling(extend_file):
    line = apply_line(CALL, 3000)
    expected = quantize_pcm16(methods.load("net", channel="telephone").extend(line))
    assert np.array_equal(extend_file(line, 8000, "--channel", "telephone"), expected)
    assert measure_band_db(extend_file(line, 8000), 3200, 3400) > measure_band_db(expected, 3200, 3400) + 30


@pytest.mark.parametrize("utterance", ["José-1", "50%", "запись_" * 20], ids=["accent", "percent", "long"])
def test_directory_extender_finds_files_that_bwe_named(tmp_path, run_command, utterance):
    paths = [write_noise(tmp_path / f"{seed}.wav", seed=seed) for seed in (1, 2)]
    wav_scp = "".join(f"{utterance}{path.stem} {path}\n" for path in paths)
    data = write_files(tmp_path / "data", wav_scp=wav_scp, utt2spk=f"{utterance}1 s\n{utterance}2 s\n")
    run_command("narrowband", data, tmp_path / "nb")
    run_command("extend", "--method", "nbi", tmp_path / "nb/wav", tmp_path / "stored")
    run_command("extend", "--method", f"dir:{tmp_path}/stored", tmp_path / "nb", tmp_path / "out")
    actual = {path.name: path.read_bytes() for path in (tmp_path / "out/wav").glob("*.wav")}
    assert len(actual) == 2
    assert actual == {path.name: path.read_bytes() for path in (tmp_path / "stored").glob("*.wav")}
