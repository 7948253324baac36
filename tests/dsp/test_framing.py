import numpy as np
import pytest

from bwe.dsp.framing import frames_of, overlap_add, split_centred_frames


def test_frames_of_omits_incomplete_frame():
    assert frames_of(np.arange(8), 3, 2).tolist() == [[0, 1, 2], [2, 3, 4], [4, 5, 6]]


@pytest.mark.parametrize(("padding", "first_frame"), [("constant", [0, 0, 1, 2]), ("reflect", [3, 2, 1, 2])])
def test_centred_frames_are_centred_on_multiples_of_hop(padding, first_frame):
    frames = split_centred_frames(np.arange(1, 9), 4, 3, padding)
    assert frames.tolist() == [first_frame, [2, 3, 4, 5], [5, 6, 7, 8]]


def test_overlap_add_inverts_centred_hann_framing():
    samples = np.random.default_rng(0).normal(size=160).astype(np.float32)
    frames = split_centred_frames(samples, 32, 16) * np.hanning(33)[:-1]
    np.testing.assert_allclose(overlap_add(frames, 16, len(samples)), samples, atol=1e-6)
