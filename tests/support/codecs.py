"""Encoding test audio."""

import ctypes.util

import av
import numpy as np
import pytest


def skip_without_codec(channel):
    if channel.startswith("amr") and not ctypes.util.find_library("opencore-amrnb"):
        pytest.skip("needs the opencore-amr library")


def encode_audio(path, samples, sample_rate, codec, container=None, bit_rate=None, options=None, metadata=None):
    """Write `samples`, (samples,) or (samples, 2), with one of FFmpeg's encoders, and return `path`."""
    layout = "mono" if samples.ndim == 1 else "stereo"
    frame = av.AudioFrame.from_ndarray(np.float32(samples).reshape(1, -1), "flt", layout)
    frame.sample_rate = sample_rate
    frame.pts = 0
    with av.open(str(path), "w", container, options=options) as output:
        output.metadata.update(metadata or {})
        stream = output.add_stream(codec, sample_rate, layout=layout)
        if bit_rate:
            stream.cctx.bit_rate = bit_rate
        output.mux(stream.encode(frame) + stream.encode(None))
    return path
