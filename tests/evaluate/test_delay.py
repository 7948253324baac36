import numpy as np
import pytest
import soundfile

from bwe.audio.channels import narrowband
from bwe.audio.files import read_audio
from bwe.audio.resampling import interpolate_narrowband
from bwe.dsp.delay import measure_delay
from bwe.evaluate.measure_files import read_quality_measures
from tests.support.codecs import skip_without_codec
from tests.support.real_speech import list_recordings

NOISE = np.random.default_rng(0).normal(0, 0.05, 8000).astype(np.float32)


def shift_samples(samples, delay_samples):
    return np.pad(samples, (delay_samples, 0)) if delay_samples > 0 else samples[-delay_samples:]


@pytest.mark.parametrize(
    ("sample_rate", "delay_ms", "message"), [(16000, 20, "20 ms late"), (16000, -5, "5 ms early"), (8000, 300, "late")]
)
def test_delay_is_reported_and_removed(tmp_path, run_command, sample_rate, delay_ms, message):
    paths = (tmp_path / "reference.wav", tmp_path / "test.wav")
    soundfile.write(paths[0], NOISE, sample_rate)
    soundfile.write(paths[1], shift_samples(NOISE, delay_ms * sample_rate // 1000), sample_rate)
    output = run_command("quality", *paths)
    assert message in output
    assert f"delay_ms\t{delay_ms}\n" in output
    assert "segsnr\t35.000" in output
    run_command("quality", "--save", tmp_path / "quality.tsv", *paths)
    assert read_quality_measures(tmp_path / "quality.tsv").values["reference"]["delay_ms"] == delay_ms


def test_unrelated_signals_have_no_delay_and_inverted_ones_do():
    assert measure_delay(NOISE[::-1], NOISE) == 0
    assert measure_delay(-shift_samples(NOISE, 77), NOISE) == 77


@pytest.mark.parametrize(("channel", "tolerance_samples"), [("telephone", 0), ("gsm", 0), ("amr4.75", 2)])
def test_delay_of_real_speech_is_measured_through_channel(shared_directory, channel, tolerance_samples):
    skip_without_codec(channel)
    for path, delay_samples in zip(list_recordings(shared_directory, 4), (0, 321, -100, 4000)):
        speech = read_audio(path)[0]
        received = shift_samples(interpolate_narrowband(narrowband(speech, 16000, channel)), delay_samples)
        assert abs(measure_delay(received, speech) - delay_samples) <= tolerance_samples
