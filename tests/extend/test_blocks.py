"""Block-wise extension of long recordings."""

import itertools

import numpy as np

from bwe.extend.components.blocks import BLOCK_SAMPLES, CROSSFADE_SAMPLES, extend_blocks


def test_blocks_are_aligned_and_crossfaded_linearly():
    samples = np.random.default_rng(0).random(2 * BLOCK_SAMPLES + 123, np.float32)
    block_indices = itertools.count()
    # Each block is offset by its index, so the output shows each block's weight.
    blocks = extend_blocks(lambda block: np.repeat(block, 2) + next(block_indices), samples)
    offsets = np.concatenate(list(blocks)) - np.repeat(samples, 2)
    crossfade_start = 2 * BLOCK_SAMPLES
    expected = np.interp(np.arange(len(offsets)), [crossfade_start, crossfade_start + CROSSFADE_SAMPLES - 1], [0, 1])
    np.testing.assert_allclose(offsets, expected, atol=1e-6)
