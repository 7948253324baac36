"""The step that extends speech with its own wideband envelope."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bwe.audio.channel_names import Channel
from bwe.audio.transforming import TransformOutput, transform_recordings
from bwe.data.recordings import Recordings
from bwe.jobs import Jobs
from bwe.runtime.step_cache import StepResult

if TYPE_CHECKING:
    from bwe.audio.files import AudioReader


def apply_true_envelope(
    narrowband_directory: Path, original_directory: Path, output_directory: Path, *, channel: Channel, jobs: Jobs
) -> StepResult:
    """`narrowband_directory` is the data directory `original_directory` after `channel`."""
    originals = Recordings.from_path(original_directory)
    transform = partial(_extend_utterance, originals, channel)
    inputs = [originals.compute_fingerprint()]
    return transform_recordings(narrowband_directory, output_directory, lambda: transform, channel, None, jobs, inputs)


def _extend_utterance(originals: Recordings, channel: Channel, utterance: str, audio: "AudioReader") -> TransformOutput:
    from bwe.audio.resampling import WIDEBAND_RATE
    from bwe.audio.speech import read_wideband
    from bwe.extend.baselines.oracle import TrueEnvelope

    extender = TrueEnvelope(read_wideband(originals.sources[utterance]), channel)
    return [extender.extend(audio[:])], WIDEBAND_RATE
