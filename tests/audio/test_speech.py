import pytest

from bwe.audio.speech import WidebandSpeech
from bwe.data.datadir import AudioSource
from bwe.errors import InputError
from tests.support.commands import write_noise


def test_unreadable_recording_is_logged_and_skipped(tmp_path, caplog):
    paths = [write_noise(tmp_path / "a.wav", 1), tmp_path / "missing.wav", write_noise(tmp_path / "b.wav", 2, 48000)]
    speech = WidebandSpeech([AudioSource(str(path)) for path in paths])
    assert "missing.wav does not exist" in caplog.text
    assert [len(samples) for samples in speech] == [16000, 32000]
    assert [len(samples) for samples in speech[1:]] == [32000]


def test_narrowband_speech_is_rejected(tmp_path):
    with pytest.raises(InputError, match=r"a\.wav is at 8000 Hz"):
        WidebandSpeech([AudioSource(str(write_noise(tmp_path / "a.wav", 0.5, 8000)))])
