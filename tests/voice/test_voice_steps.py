import soundfile

from bwe.jobs import Jobs
from bwe.voice.options import VoiceChange
from bwe.voice.steps import modify_each_recording, modify_voice
from tests.support.voice_measurements import synthesise_test_sentence


def write_recordings(directory, *recording_ids):
    """Write the same utterance under each id, and return its sample count."""
    samples = synthesise_test_sentence(250).samples
    directory.mkdir()
    for recording_id in recording_ids:
        soundfile.write(directory / f"{recording_id}.wav", samples, 16000)
    return len(samples)


def test_modify_voice_returns_step_result_and_caches(tmp_path):
    write_recordings(tmp_path / "input", "a")
    paths = (str(tmp_path / "input"), str(tmp_path / "output"))
    result = modify_voice(*paths, change=VoiceChange(duration=2))
    assert result.output_directory == tmp_path / "output"
    assert not result.is_cached
    assert modify_voice(*paths, change=VoiceChange(duration=2)).is_cached
    assert not modify_voice(*paths, change=VoiceChange(duration=3)).is_cached


def test_per_recording_change_overrides_default(tmp_path):
    sample_count = write_recordings(tmp_path / "input", "a", "b")
    changes = {"a": VoiceChange(duration=2)}
    modify_each_recording(tmp_path / "input", tmp_path / "output", changes, VoiceChange(duration=3), None, Jobs(1))
    assert soundfile.info(tmp_path / "output/a.wav").frames == 2 * sample_count
    assert soundfile.info(tmp_path / "output/b.wav").frames == 3 * sample_count


def test_summary_counts_unvoiced_recordings(tmp_path):
    write_recordings(tmp_path / "input", "speech")
    soundfile.write(tmp_path / "input/silence.wav", [0.0] * 8000, 16000)
    result = modify_voice(tmp_path / "input", tmp_path / "output", change=VoiceChange(pitch=150))
    assert "2 files, 1 left unchanged (no voiced speech)" in result.summary
