"""Measurement of the five voice parameters that PSTS can modify."""

from typing import NamedTuple

import numpy as np

from bwe.voice.psts import analyse
from bwe.voice.quotients import compute_quotients


class VoiceMeasures(NamedTuple):
    """The pitch and the quotients are medians over the voiced speech, or NaN if there is none."""

    pitch: float  # Hz
    duration: float  # of the whole utterance, in seconds
    oq: float  # open quotient
    rq: float  # return quotient
    sq: float  # speed quotient


def measure(samples: np.ndarray, sample_rate: int) -> VoiceMeasures:
    """Measure the pitch, duration and glottal quotients of mono `samples`."""
    cycles = analyse(samples, sample_rate).cycles
    duration_seconds = len(samples) / sample_rate
    if cycles is None:
        return VoiceMeasures(np.nan, duration_seconds, np.nan, np.nan, np.nan)
    oq, rq, sq = np.median(compute_quotients(cycles.phases[cycles.is_voiced]), axis=1).tolist()
    return VoiceMeasures(cycles.median_pitch_hz, duration_seconds, oq, rq, sq)
