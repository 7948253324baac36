"""Short-time objective intelligibility (STOI; Taal and others, 2011), by pystoi."""

from importlib.util import find_spec

import numpy as np

from bwe.audio.samples import require_samples
from bwe.errors import check_input


def compute_stoi(reference: np.ndarray, test: np.ndarray, sample_rate: int) -> float:
    """Return STOI, at most 1, for two time-aligned signals. The longer is truncated to the length of the shorter.

    Its highest band ends near 4.3 kHz, so it shows harm to the input band rather than the quality of the high band.
    """
    check_input(find_spec("pystoi"), "STOI needs pystoi; run: pip install pystoi")
    from pystoi import stoi

    reference = require_samples(reference, "the reference")
    test = require_samples(test, "the test signal")
    sample_count = min(len(reference), len(test))
    return float(stoi(reference[:sample_count], test[:sample_count], sample_rate))
