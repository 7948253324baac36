"""Detection of a codec's idle pattern: the periodic output that it decodes digital silence to."""

import numpy as np

# GSM 06.10 decodes zeros to 16-bit values of 16, with one value of 8 in each 5 ms subframe.
IDLE_PERIOD_SAMPLES = 40
MAX_IDLE_PEAK_TO_PEAK = 16 / 32768
# 25 ms. Recorded sound does not repeat exactly for this long, however quiet it is.
MIN_IDLE_SAMPLES = 200


def detect_idle_pattern(narrowband: np.ndarray) -> np.ndarray:
    """Return a mask, (samples,), of the low-amplitude runs in the 8 kHz `narrowband` that are exactly periodic.

    Constant runs are excluded: they are a DC offset, which the extenders already treat as silence.
    """
    is_idle = np.zeros(len(narrowband), bool)
    is_repeated = narrowband[IDLE_PERIOD_SAMPLES:] == narrowband[:-IDLE_PERIOD_SAMPLES]
    runs = np.flatnonzero(np.diff(is_repeated, prepend=False, append=False)).reshape(-1, 2)
    # A run of equal pairs ends one period before the samples that it covers.
    runs[:, 1] += IDLE_PERIOD_SAMPLES
    for start, stop in runs[runs[:, 1] - runs[:, 0] >= MIN_IDLE_SAMPLES]:
        if 0 < np.ptp(narrowband[start : start + IDLE_PERIOD_SAMPLES]) <= MAX_IDLE_PEAK_TO_PEAK:
            is_idle[start:stop] = True
    return is_idle
