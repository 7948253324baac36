"""The audio transform of `bwe extend`: it prepares a recording for any extender."""

from bwe.audio.bandwidth import MAX_NARROWBAND_LEVEL_DB, find_line_cutoff, measure_high_band_level
from bwe.audio.channel_names import TELEPHONE_BAND_HZ
from bwe.audio.files import AudioReader
from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE
from bwe.audio.samples import SampleSource
from bwe.audio.transforming import TransformOutput
from bwe.errors import InputError, check_input
from bwe.extend.base import Extender
from bwe.extend.components.sources import GapFilledSource, ResampledSource

LOW_CUTOFF_WARNING = "with a band that ends below 3.3 kHz, filled from there"


def apply_extender(extender: Extender, utterance: str, audio: AudioReader) -> TransformOutput:
    """Extend telephone speech that is stored at 8 kHz or more."""
    narrowband = _convert_to_narrowband(utterance, audio)
    if extender.detects_channel and (cutoff_hz := find_line_cutoff(narrowband)):
        filled = GapFilledSource(narrowband, cutoff_hz, TELEPHONE_BAND_HZ[1])
        return extender.extend_recording(filled, utterance), WIDEBAND_RATE, LOW_CUTOFF_WARNING
    return extender.extend_recording(narrowband, utterance), WIDEBAND_RATE


def _convert_to_narrowband(utterance: str, audio: AudioReader) -> SampleSource:
    sample_rate = audio.sample_rate
    if sample_rate == NARROWBAND_RATE:
        return audio
    check_input(sample_rate > NARROWBAND_RATE, f"{utterance} is at {sample_rate} Hz; resample it to {NARROWBAND_RATE}")
    if measure_high_band_level(audio, sample_rate) >= MAX_NARROWBAND_LEVEL_DB:
        raise InputError(
            f"{utterance} is at {sample_rate} Hz, and already has a band above 4 kHz; "
            "to replace that band, run bwe narrowband on it first"
        )
    return ResampledSource(audio, sample_rate)
