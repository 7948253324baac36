"""Transforms of stored cepstra: cepstral mean and variance normalisation (CMVN), context frames and deltas."""

from collections.abc import Iterator, Sequence

import numpy as np

from bwe.data.datadir import DataDir
from bwe.errors import check_input
from bwe.features.archive import read_matrices
from bwe.features.silence import remove_digital_silence

VARIANCE_FLOOR = 1e-10
DELTA_OFFSETS = np.array([-2, -1, 1, 2])
# The sum of the squares of DELTA_OFFSETS.
DELTA_NORMALISER = 10


def compute_cmvn_statistics(features: np.ndarray) -> np.ndarray:
    """Return Kaldi's layout, (2, dimension + 1) float64: the sums and the frame count, then the sums of squares."""
    values = features.astype(np.float64)
    statistics = np.zeros((2, values.shape[1] + 1))
    statistics[0, :-1] = values.sum(axis=0)
    statistics[0, -1] = len(values)
    statistics[1, :-1] = np.einsum("ij,ij->j", values, values)
    return statistics


def compute_speaker_statistics(data: DataDir) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each speaker's CMVN statistics, over the frames that are not digital silence."""
    scp = data.get_table("feats.scp")
    for speaker, utterances in data.speakers.items():
        matrices = read_matrices(scp[utterance] for utterance in utterances if utterance in scp)
        utterance_statistics = [compute_cmvn_statistics(remove_digital_silence(matrix)) for matrix in matrices]
        dimensions = sorted({statistics.shape[1] - 1 for statistics in utterance_statistics})
        check_input(
            len(dimensions) < 2,
            f"{data.path}: the features of speaker {speaker} have the dimensions {dimensions}; compute them again",
        )
        if utterance_statistics:
            yield speaker, np.sum(utterance_statistics, axis=0)


def apply_cmvn(features: np.ndarray, statistics: np.ndarray, norm_vars: bool = False) -> np.ndarray:
    """Subtract the mean from `features`, (frames, dimension). With `norm_vars`, scale to unit variance too."""
    frame_count = max(statistics[0, -1], 1)
    mean, mean_square = statistics[:, :-1] / frame_count
    centred = features.astype(np.float32, copy=False) - mean.astype(np.float32)
    if not norm_vars:
        return centred
    variance = np.maximum(mean_square - mean**2, VARIANCE_FLOOR)
    return centred / np.sqrt(variance).astype(np.float32)


def gather_context_frames(features: np.ndarray, offsets: np.ndarray, frame_counts: Sequence[int] = ()) -> np.ndarray:
    """Return the frames at each of `offsets`, (offsets, frames, dimension).

    With `frame_counts`, `features` is the concatenation of several utterances. The first and last frame of each
    utterance are repeated beyond its ends.
    """
    frame_counts = frame_counts or [len(features)]
    utterance_ends = np.cumsum(frame_counts)
    min_indices = (utterance_ends - frame_counts).repeat(frame_counts)
    max_indices = (utterance_ends - 1).repeat(frame_counts)
    indices = np.add.outer(offsets, np.arange(len(features)))
    return features.take(indices.clip(min_indices, max_indices), axis=0)


def add_deltas(features: np.ndarray, frame_counts: Sequence[int] = ()) -> np.ndarray:
    """Append HTK's delta and acceleration coefficients, giving (frames, 3 * dimension)."""
    deltas = _compute_deltas(features, frame_counts)
    accelerations = _compute_deltas(deltas, frame_counts)
    return np.hstack([features, deltas, accelerations])


def _compute_deltas(features: np.ndarray, frame_counts: Sequence[int]) -> np.ndarray:
    """Return the slope of a linear regression over five frames."""
    minus_two, minus_one, plus_one, plus_two = gather_context_frames(features, DELTA_OFFSETS, frame_counts)
    return (plus_one - minus_one + 2 * (plus_two - minus_two)) / DELTA_NORMALISER
