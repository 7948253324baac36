import numpy as np
import pytest
import soundfile
from scipy import signal

from bwe.audio.bandwidth import find_line_cutoff, is_narrowband_corpus
from bwe.audio.channels import narrowband
from bwe.audio.files import read_audio
from bwe.audio.resampling import resample_audio
from bwe.audio.speech import WidebandSpeech
from bwe.data.audio_source import AudioSource
from bwe.errors import InputError
from tests.support.codecs import encode_audio
from tests.support.commands import write_noise
from tests.support.real_speech import list_recordings

NOISE = np.random.default_rng(0).normal(0, 0.05, 32000).astype(np.float32)


def create_sources(paths):
    return {str(path): AudioSource(str(path)) for path in paths}


def write_call(path, wideband, sample_rate=16000, codec="pcm_s16le", gain=1):
    samples = resample_audio(gain * narrowband(wideband, 16000, "g711u"), 8000, sample_rate)
    return encode_audio(path, samples, sample_rate, codec, bit_rate=24000)


@pytest.mark.parametrize(
    ("suffix", "codec", "sample_rate", "gain"),
    [
        ("wav", "pcm_s16le", 8000, 1),
        ("wav", "pcm_s16le", 11025, 1),
        ("wav", "pcm_s16le", 16000, 0.03),
        ("opus", "libopus", 48000, 1),
        ("m4a", "aac", 22050, 1),
    ],
)
def test_stored_calls_are_narrowband(shared_directory, tmp_path, suffix, codec, sample_rate, gain):
    paths = [
        write_call(tmp_path / f"{path.stem}.{suffix}", read_audio(path)[0], sample_rate, codec, gain)
        for path in list_recordings(shared_directory, 3)
    ]
    assert is_narrowband_corpus(create_sources(paths))


@pytest.mark.parametrize("speaker", ["*", "0739", "0594"], ids=["all", "muffled", "notched"])
def test_real_wideband_speech_is_neither_rejected_nor_narrowband(shared_directory, speaker):
    paths = list_recordings(shared_directory, 20, speaker)
    sources = create_sources(paths)
    assert not is_narrowband_corpus(sources)
    assert len(WidebandSpeech(list(sources.values()))) == 20
    assert not any(find_line_cutoff(narrowband(read_audio(path)[0])) for path in paths)


def test_silent_and_unreadable_recordings_do_not_vote(tmp_path):
    soundfile.write(tmp_path / "silent.wav", np.zeros(8000), 16000)
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 16000)
    paths = [tmp_path / name for name in ("silent.wav", "empty.wav", "missing.wav")]
    assert is_narrowband_corpus(create_sources([*paths, write_call(tmp_path / "call.wav", NOISE)]))
    assert not is_narrowband_corpus(create_sources([*paths, write_noise(tmp_path / "wide.wav")]))


def test_audio_channel_selects_the_judged_channel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([NOISE, resample_audio(narrowband(NOISE), 8000, 16000)], 1), 16000)
    sources = create_sources([tmp_path / "a.wav"])
    assert [is_narrowband_corpus(sources, index) for index in (0, 1)] == [False, True]


def test_training_on_stored_calls_is_refused(tmp_path, run_command):
    (tmp_path / "calls").mkdir()
    for name in "ab":
        write_call(tmp_path / f"calls/{name}.wav", NOISE)
    assert "has no high band" in run_command("train-extender", tmp_path / "model", tmp_path / "calls", status=1)


def test_call_among_wideband_speech_is_skipped(tmp_path, caplog):
    paths = [write_noise(tmp_path / "a.wav"), write_call(tmp_path / "call.wav", NOISE)]
    assert len(WidebandSpeech(list(create_sources(paths).values()))) == 1
    assert "call.wav: the training audio has no high band" in caplog.text


def test_calls_with_noise_in_high_band_are_refused_as_set(tmp_path):
    samples = read_audio(write_call(tmp_path / "a.wav", NOISE))[0]
    soundfile.write(tmp_path / "a.wav", samples + 0.03 * NOISE[::-1], 16000)
    with pytest.raises(InputError, match=r"^the training audio has no high band"):
        WidebandSpeech([AudioSource(str(tmp_path / "a.wav"))])


@pytest.mark.parametrize("cutoff_hz", [2600, 3000, 3150])
@pytest.mark.parametrize("channel", ["decimate", "g711a"])
def test_line_cutoff_is_measured(cutoff_hz, channel):
    line = narrowband(signal.lfilter(signal.firwin(201, cutoff_hz, fs=8000), 1, NOISE), 8000, channel)
    assert find_line_cutoff(line) == pytest.approx(cutoff_hz, abs=50)


@pytest.mark.parametrize("samples", [NOISE, narrowband(NOISE, 16000, "telephone"), NOISE[:100], 0 * NOISE])
def test_full_band_short_and_silent_input_has_no_line_cutoff(samples):
    assert find_line_cutoff(samples) is None
