"""Digital silence: runs of constant samples, such as zero padding, a muted line or a codec's idle value.

Its frames are outliers for any acoustic model and would bias the speaker's mean, so the recogniser skips them.
They are detected in the cepstra, which keeps stored features unchanged and serves every front end.
"""

import numpy as np

# Consecutive frames of recorded sound differ by far more than this; the tolerance only covers rounding.
REPEAT_TOLERANCE = 1e-3
# Frames on each side of a run whose windows overlap it, with a 25 ms window and a 10 ms shift.
OVERLAPPING_FRAMES = 2


def detect_digital_silence(cepstra: np.ndarray) -> np.ndarray:
    """Return a mask, (frames,), of the frames that equal an adjacent frame, extended by OVERLAPPING_FRAMES each way."""
    is_silent = np.zeros(len(cepstra), bool)
    # Compare one coefficient first: that rules out nearly every frame.
    (candidate_indices,) = np.nonzero(np.abs(cepstra[1:, 0] - cepstra[:-1, 0]) < REPEAT_TOLERANCE)
    if len(candidate_indices):
        differences = np.abs(cepstra[candidate_indices + 1] - cepstra[candidate_indices]).max(1)
        repeated_indices = candidate_indices[differences < REPEAT_TOLERANCE]
        indices = repeated_indices[:, None] + np.arange(-OVERLAPPING_FRAMES, OVERLAPPING_FRAMES + 2)
        is_silent.put(indices, True, mode="clip")
    return is_silent


def remove_digital_silence(cepstra: np.ndarray) -> np.ndarray:
    is_silent = detect_digital_silence(cepstra)
    return cepstra[~is_silent] if is_silent.any() else cepstra
