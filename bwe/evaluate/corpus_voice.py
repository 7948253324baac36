"""Pitch, duration and glottal quotients of many recordings."""

import math
from collections.abc import Mapping

from bwe.audio.files import read_audio
from bwe.data.datadir import AudioSource
from bwe.evaluate.measure_files import Measures
from bwe.jobs import Jobs
from bwe.runtime.utterances import map_utterances
from bwe.voice.measure import VoiceMeasures, measure


def measure_recordings(
    sources: Mapping[str, AudioSource], audio_channel: int | None, jobs: Jobs, set_name: object
) -> tuple[dict[str, Measures], int]:
    """Return the measures of every recording, and the number that failed. A failed one has NaN for each measure."""

    def measure_recording(name: str, source: AudioSource) -> Measures:
        return measure(*read_audio(source, audio_channel))._asdict()

    results = map_utterances(measure_recording, sources, jobs, set_name)
    failed_measures = dict.fromkeys(VoiceMeasures._fields, math.nan)
    return {name: results.values.get(name, failed_measures) for name in sources}, len(results.errors)


def count_unvoiced(measures_by_name: Mapping[str, Measures]) -> int:
    """Count the recordings that were measured and contain no voiced speech."""
    return sum(
        math.isnan(measures["pitch"]) and not math.isnan(measures["duration"]) for measures in measures_by_name.values()
    )
