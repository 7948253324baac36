"""Extension of a recording of any length in constant memory."""

from collections.abc import Callable, Iterator

import numpy as np

from bwe.audio.resampling import NARROWBAND_RATE
from bwe.audio.samples import SampleSource

# At 8 kHz. Both are multiples of the noise excitation's period, so that overlapping blocks shape the same noise.
BLOCK_SAMPLES = 30 * NARROWBAND_RATE
MARGIN_SAMPLES = 2 * NARROWBAND_RATE
# At 16 kHz: the first half of the margin. The remainder is only context.
CROSSFADE_SAMPLES = 2 * NARROWBAND_RATE


def count_blocks(audio: SampleSource) -> int:
    """The last block is up to 1.5 times BLOCK_SAMPLES long."""
    return max(1, round(len(audio) / BLOCK_SAMPLES))


def extend_blocks(extend_samples: Callable[[np.ndarray], np.ndarray], audio: SampleSource) -> Iterator[np.ndarray]:
    """Apply `extend_samples` to overlapping blocks of `audio`, and yield consecutive cross-faded blocks at 16 kHz."""
    block_count = count_blocks(audio)
    fade_in = np.linspace(0, 1, CROSSFADE_SAMPLES, dtype=np.float32)
    previous_overlap = None
    for block_index in range(block_count):
        start = block_index * BLOCK_SAMPLES
        stop = start + BLOCK_SAMPLES if block_index + 1 < block_count else len(audio)
        context_start = max(start - MARGIN_SAMPLES, 0)
        wideband = extend_samples(audio[context_start : stop + MARGIN_SAMPLES])
        wideband = wideband[2 * (start - context_start) :]
        if previous_overlap is not None:
            overlap = wideband[:CROSSFADE_SAMPLES]
            wideband[:CROSSFADE_SAMPLES] = previous_overlap + fade_in * (overlap - previous_overlap)
        output_length = 2 * (stop - start)
        previous_overlap = wideband[output_length : output_length + CROSSFADE_SAMPLES]
        yield wideband[:output_length]
