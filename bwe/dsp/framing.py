"""Splitting a signal into frames, and overlap-add synthesis."""

from typing import Literal

import numpy as np


def frames_of(samples: np.ndarray, frame_samples: int, hop_samples: int) -> np.ndarray:
    """Return every complete frame as a read-only view, (frames, frame_samples). Frame i starts at i * hop_samples."""
    return np.lib.stride_tricks.sliding_window_view(samples, frame_samples)[::hop_samples]


def split_centred_frames(
    samples: np.ndarray, frame_samples: int, hop_samples: int, padding: Literal["constant", "reflect"] = "constant"
) -> np.ndarray:
    """Return frames centred on the multiples of `hop_samples`, as a read-only view, (frames, frame_samples).

    The signal is extended with zeros, or by reflection. An even `frame_samples` gives
    len(samples) // hop_samples + 1 frames.
    """
    return frames_of(np.pad(samples, frame_samples // 2, padding), frame_samples, hop_samples)


def overlap_add(frames: np.ndarray, hop_samples: int, sample_count: int) -> np.ndarray:
    """Sum centred `frames`, (frames, frame_samples), and return the first `sample_count` samples as float32.

    `hop_samples` must divide frame_samples.
    """
    frame_count, frame_samples = frames.shape
    segments = frames.reshape(frame_count, -1, hop_samples)
    segments_per_frame = segments.shape[1]
    output = np.zeros((frame_count + segments_per_frame, hop_samples), np.float32)
    for segment_index in range(segments_per_frame):
        output[segment_index : segment_index + frame_count] += segments[:, segment_index]
    return output.ravel()[frame_samples // 2 :][:sample_count]
