"""The `modify` step: voice modification of a file, a directory or a data directory."""

from pathlib import Path
from typing import TYPE_CHECKING

from bwe.audio.options import AudioChannel, AudioInput, AudioOutput
from bwe.audio.transforming import TransformOutput, transform_recordings
from bwe.jobs import Jobs
from bwe.runtime.step_cache import StepResult
from bwe.runtime.step_functions import declare_step
from bwe.voice.options import VoiceChange

if TYPE_CHECKING:
    from bwe.audio.files import AudioReader

UNVOICED_WARNING = "left unchanged (no voiced speech)"


@declare_step
def modify_voice(
    input_path: AudioInput,
    output_path: AudioOutput,
    *,
    audio_channel: AudioChannel = None,
    change: VoiceChange,
    jobs: Jobs,
) -> StepResult:
    """Change the pitch, duration or glottal quotients of speech, by pitch-synchronous time scaling."""
    return modify_each_recording(input_path, output_path, {}, change, audio_channel, jobs)


def modify_each_recording(
    input_path: Path,
    output_path: Path,
    changes_by_recording: dict[str, VoiceChange],
    default_change: VoiceChange,
    channel_index: int | None,
    jobs: Jobs,
) -> StepResult:
    """Apply to each recording its entry in `changes_by_recording`, or `default_change` if it has none."""

    def modify_recording(recording_id: str, reader: "AudioReader") -> TransformOutput:
        from bwe.voice import psts

        analysis = psts.analyse(reader[:], reader.sample_rate)
        samples = psts.synthesise(analysis, changes_by_recording.get(recording_id, default_change))
        if not analysis.voiced:
            return [samples], reader.sample_rate, UNVOICED_WARNING
        return [samples], reader.sample_rate

    settings = (changes_by_recording, default_change)
    return transform_recordings(input_path, output_path, lambda: modify_recording, settings, channel_index, jobs)
