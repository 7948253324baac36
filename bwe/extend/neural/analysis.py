"""The networks' inputs: log band energies of 20 ms frames of the 8 kHz input, normalised by its statistics."""

from functools import cache
from typing import NamedTuple

import numpy as np

from bwe.audio.channel_names import DECIMATE_EDGE_HZ, TELEPHONE_BAND_HZ
from bwe.dsp.stft import compute_power_spectrogram
from bwe.extend.components.ceiling import compute_ceiling
from bwe.extend.components.frames import BIN_FREQUENCIES_HZ, FFT_SIZE, FRAME_SAMPLES, POWER_FLOOR
from bwe.extend.envelope.analysis import (
    HOP_SAMPLES,
    REFERENCE_BANDWIDTH_HZ,
    design_filter_banks,
    detect_nonsilent_frames,
)
from bwe.extend.envelope.statistics import INPUT_SCALE, compute_input_features, compute_statistics

# At 8 kHz. The bins have the frequencies of the lower half of BIN_FREQUENCIES_HZ.
INPUT_HOP_SAMPLES = HOP_SAMPLES // 2
INPUT_FRAME_SAMPLES = FRAME_SAMPLES // 2
INPUT_FFT_SIZE = FFT_SIZE // 2
INPUT_BIN_COUNT = INPUT_FFT_SIZE // 2 + 1
_HANN_WINDOW = np.sin(np.pi * (np.arange(INPUT_FRAME_SAMPLES) + 0.5) / INPUT_FRAME_SAMPLES) ** 2
# Scaled to give the power density that the input has after interpolation to 16 kHz.
INPUT_WINDOW = (np.sqrt(2) * _HANN_WINDOW / np.linalg.norm(_HANN_WINDOW)).astype(np.float32)
# The top bands are also inputs relative to the frame's reference level, as the outputs are, down to -26 dB.
EDGE_BAND_COUNT = 14
MIN_EDGE_LEVEL = -6.0


class FrameAnalysis(NamedTuple):
    """Frame i is centred on sample i * hop. Levels are natural logs of power density."""

    features: np.ndarray  # (frames, features): the network's input
    reference_levels: np.ndarray  # (frames,): the network's outputs are relative to these
    ceilings: np.ndarray  # (frames,): the limit on the high band's mean level
    is_nonsilent: np.ndarray  # (frames,): False for digital silence


@cache
def design_input_filters() -> np.ndarray:
    """Return triangular filters up to 4 kHz, (INPUT_BIN_COUNT, LOW_BAND_COUNT). They are the same for every channel."""
    return design_filter_banks(DECIMATE_EDGE_HZ).low_filters[:INPUT_BIN_COUNT]


def design_averaging_weights(low_hz: float, high_hz: float) -> np.ndarray:
    """Return the weights, (LOW_BAND_COUNT,), that average the bands whose centres lie between the two frequencies."""
    centres_hz = BIN_FREQUENCIES_HZ[:INPUT_BIN_COUNT] @ design_input_filters()
    is_included = (low_hz < centres_hz) & (centres_hz < high_hz)
    return (is_included / is_included.sum()).astype(np.float32)


@cache
def design_reference_weights() -> np.ndarray:
    """Return the weights that average the top bands that every channel passes."""
    return design_averaging_weights(TELEPHONE_BAND_HZ[1] - REFERENCE_BANDWIDTH_HZ, TELEPHONE_BAND_HZ[1])


def compute_input_spectrogram(narrowband: np.ndarray, hop_samples: int) -> np.ndarray:
    """Return power densities, (len(narrowband) // hop_samples + 1, INPUT_BIN_COUNT)."""
    return compute_power_spectrogram(narrowband, INPUT_WINDOW, hop_samples, INPUT_FFT_SIZE)


def analyse_utterance(narrowband: np.ndarray, hop_samples: int = INPUT_HOP_SAMPLES) -> FrameAnalysis:
    """Analyse 8 kHz speech without rumble, using the statistics of all of it."""
    spectrogram = compute_input_spectrogram(narrowband, hop_samples)
    bands = np.log(spectrogram @ design_input_filters() + np.float32(POWER_FLOOR))
    reference_levels = bands @ design_reference_weights()
    edge_levels = np.maximum(bands[:, -EDGE_BAND_COUNT:] - reference_levels[:, None], MIN_EDGE_LEVEL)
    return FrameAnalysis(
        features=np.hstack([compute_input_features(bands, compute_statistics(bands)), edge_levels / INPUT_SCALE]),
        reference_levels=reference_levels,
        ceilings=np.log(compute_ceiling(spectrogram, HOP_SAMPLES)),
        is_nonsilent=detect_nonsilent_frames(bands),
    )
