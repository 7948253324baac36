"""Speaker and channel changes, found with the Bayesian information criterion (Chen and Gopalakrishnan)."""

from itertools import pairwise

import numpy as np

from bwe.asr.segmentation.frames import RecordingFrames, find_runs

# A change can occur only in a pause, after at least this much speech.
MIN_UNIT_SECONDS = 1.0
MIN_PAUSE_SECONDS = 0.2
# Speech in a region. Less would not suffice for CMVN.
MIN_REGION_SECONDS = 5.0
# Bounds the time of the search, and the memory of adaptation.
MAX_REGION_UNITS = 200
# Frames are correlated and phones differ, so the criterion's penalty, which assumes neither, is multiplied by this.
PENALTY_WEIGHT = 4.5
COVARIANCE_FLOOR = 1e-3


def find_speaker_regions(frames: RecordingFrames, is_speech: np.ndarray) -> list[range]:
    """Partition the frames so as to minimise the BIC of one full-covariance Gaussian for each region's speech."""
    boundaries = _list_unit_boundaries(frames, is_speech)
    dimension = frames.cepstra.shape[1]
    # The last column of ones gives the sums and the frame count.
    scatters = np.zeros((len(boundaries), dimension + 1, dimension + 1))
    for index, (start, end) in enumerate(pairwise(boundaries), 1):
        speech = frames.cepstra[start:end][is_speech[start:end]]
        extended_speech = np.column_stack([speech, np.ones(len(speech))])
        scatters[index] = scatters[index - 1] + extended_speech.T @ extended_speech
    speech_counts = scatters[:, -1, -1]
    min_speech_count = frames.count_frames(MIN_REGION_SECONDS)
    if speech_counts[-1] < 2 * min_speech_count:
        return [range(len(is_speech))]

    parameter_count = dimension * (dimension + 3) / 2
    penalty = PENALTY_WEIGHT * parameter_count * np.log(frames.count_frames(MAX_REGION_UNITS * MIN_UNIT_SECONDS))
    costs = np.zeros(len(boundaries))
    best_starts = np.zeros(len(boundaries), int)
    for end in range(1, len(boundaries)):
        starts = np.arange(max(end - MAX_REGION_UNITS, 0), end)
        total_costs = costs[starts] + _compute_gaussian_costs(scatters[end] - scatters[starts]) + penalty
        total_costs[speech_counts[end] - speech_counts[starts] < min_speech_count] = np.inf
        costs[end] = total_costs.min()
        best_starts[end] = starts[total_costs.argmin()]

    regions = []
    end = len(boundaries) - 1
    while end:
        regions.append(range(boundaries[best_starts[end]], boundaries[end]))
        end = best_starts[end]
    return regions[::-1]


def _list_unit_boundaries(frames: RecordingFrames, is_speech: np.ndarray) -> list[int]:
    """Return 0, the midpoints of pauses that are MIN_UNIT_SECONDS of speech apart, and the frame count."""
    min_speech_frames = frames.count_frames(MIN_UNIT_SECONDS)
    speech_counts = np.concatenate([[0], np.cumsum(is_speech)])
    boundaries = [0]
    for start, end in find_runs(~is_speech).tolist():
        preceding_count = speech_counts[start] - speech_counts[boundaries[-1]]
        following_count = speech_counts[-1] - speech_counts[end]
        is_pause = end - start >= frames.count_frames(MIN_PAUSE_SECONDS)
        if is_pause and min(preceding_count, following_count) >= min_speech_frames:
            boundaries.append((start + end) // 2)
    return [*boundaries, len(is_speech)]


def _compute_gaussian_costs(scatters: np.ndarray) -> np.ndarray:
    """Return count * log det(covariance), which is -2 log likelihood up to a constant, for each scatter matrix."""
    counts = scatters[:, -1, -1]
    moments = scatters / counts[:, None, None]
    means = moments[:, :-1, -1]
    covariances = moments[:, :-1, :-1] - means[:, :, None] * means[:, None, :]
    return counts * np.linalg.slogdet(covariances + COVARIANCE_FLOOR * np.eye(means.shape[1])).logabsdet
