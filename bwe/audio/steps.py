"""The command `narrowband`."""

from functools import partial
from typing import TYPE_CHECKING

from bwe.audio.channel_names import Channel
from bwe.audio.options import AudioChannel, AudioInput, AudioOutput, ChannelOption
from bwe.audio.transforming import CLIPPING_WARNING, TransformOutput, transform_recordings
from bwe.jobs import Jobs
from bwe.runtime.step_cache import StepResult
from bwe.runtime.step_functions import declare_step

if TYPE_CHECKING:
    from bwe.audio.files import AudioReader


@declare_step
def simulate_channel(
    input_path: AudioInput,
    output_path: AudioOutput,
    *,
    channel: ChannelOption = "decimate",
    audio_channel: AudioChannel = None,
    jobs: Jobs,
) -> StepResult:
    """Send speech through a simulated telephone channel, giving 8 kHz audio."""
    transform = partial(_apply_channel_transform, channel)
    return transform_recordings(input_path, output_path, lambda: transform, channel, audio_channel, jobs)


def _apply_channel_transform(channel: Channel, name: str, audio: "AudioReader") -> TransformOutput:
    from bwe.audio.channels import apply_channel
    from bwe.audio.files import log_clipping
    from bwe.audio.resampling import NARROWBAND_RATE

    samples, clipped_count = apply_channel(audio[:], audio.sample_rate, channel)
    log_clipping(name, clipped_count, len(samples))
    warnings = [CLIPPING_WARNING] if clipped_count else []
    return [samples], NARROWBAND_RATE, *warnings
