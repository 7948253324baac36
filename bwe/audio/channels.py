"""Simulated telephone channels. The 8 kHz output has the duration of the input, and is time-aligned with it."""

import io
from functools import cache
from typing import get_args

import numpy as np
import soundfile

from bwe.audio import amr
from bwe.audio.channel_names import TELEPHONE_BAND_HZ, Channel, get_amr_mode
from bwe.audio.files import count_clipped_samples, from_pcm16, log_clipping, to_pcm16
from bwe.audio.resampling import NARROWBAND_RATE, WIDEBAND_RATE, resample_audio
from bwe.audio.samples import require_samples
from bwe.dsp.filters import apply_centred_fir, design_kaiser_bandpass
from bwe.errors import check_input

LIBSNDFILE_SUBTYPES = {"g711u": "ULAW", "g711a": "ALAW", "gsm": "GSM610"}
# At 5.15 kbit/s, zeros decode to a limit cycle of one step of the codec's 13 bits.
AMR_IDLE_PEAK_TO_PEAK = 8
# The telephone filter is flat over TELEPHONE_BAND, and 60 dB down at TRANSITION_HZ outside it.
TRANSITION_HZ = 150
TELEPHONE_TAP_COUNT = 195


def narrowband(samples: np.ndarray, sample_rate: int = WIDEBAND_RATE, channel: Channel = "decimate") -> np.ndarray:
    """Return the 8 kHz output of `channel`. All channels but `decimate` band-limit to 300-3400 Hz before any codec."""
    output, clipped_count = apply_channel(samples, sample_rate, channel)
    log_clipping(f"the input of the {channel} codec", clipped_count, len(output))
    return output


def apply_channel(samples: np.ndarray, sample_rate: int, channel: Channel) -> tuple[np.ndarray, int]:
    """Return the channel's 8 kHz output, and the number of samples clipped at the input of its codec."""
    check_input(channel in get_args(Channel), f"unknown channel '{channel}'; use {', '.join(get_args(Channel))}")
    check_input(
        sample_rate >= NARROWBAND_RATE,
        f"the audio is at {sample_rate} Hz; a telephone channel needs {NARROWBAND_RATE} Hz or more",
    )
    decimated = resample_audio(require_samples(samples), sample_rate, NARROWBAND_RATE)
    if channel == "decimate" or not len(decimated):
        return decimated, 0

    band_limited = apply_centred_fir(decimated, _design_telephone_filter())
    if channel == "telephone":
        return band_limited, 0

    pcm = to_pcm16(band_limited)
    if channel in LIBSNDFILE_SUBTYPES:
        decoded = _apply_libsndfile_codec(pcm, LIBSNDFILE_SUBTYPES[channel])
    else:
        decoded = _apply_amr_codec(pcm, get_amr_mode(channel))
    return from_pcm16(decoded[: len(pcm)]), count_clipped_samples(band_limited)


@cache
def _design_telephone_filter() -> np.ndarray:
    low_hz, high_hz = TELEPHONE_BAND_HZ
    margin_hz = TRANSITION_HZ / 2
    return design_kaiser_bandpass(low_hz - margin_hz, high_hz + margin_hz, NARROWBAND_RATE, TELEPHONE_TAP_COUNT)


def _apply_libsndfile_codec(pcm: np.ndarray, subtype: str) -> np.ndarray:
    encoded = io.BytesIO()
    soundfile.write(encoded, pcm, NARROWBAND_RATE, subtype, format="WAV")
    encoded.seek(0)
    return soundfile.read(encoded, frames=len(pcm), dtype="int16")[0]


def _apply_amr_codec(pcm: np.ndarray, mode: int) -> np.ndarray:
    """Encode and decode. Digital silence stays digital silence, which the recogniser detects by its constant value."""
    padded = np.pad(pcm, (0, -len(pcm) % amr.FRAME_SAMPLES))
    frames = np.frombuffer(amr.transcode_amr(padded.tobytes(), mode), np.int16).reshape(-1, amr.FRAME_SAMPLES)
    is_silent_input = ~padded.reshape(frames.shape).any(axis=1)
    frames[is_silent_input & (np.ptp(frames.astype(int), axis=1) <= AMR_IDLE_PEAK_TO_PEAK)] = 0
    return frames.ravel()
