"""The scale of samples, and validation of the arrays that public functions take."""

import math
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from bwe.errors import InputError

# The variance of 16-bit quantisation noise, at a full scale of 1.
QUANTIZATION_NOISE_POWER = 2.0**-30 / 12
# 24 dB above full scale. Filters and mixing stay below it; 16-bit values exceed it from -66 dBFS upwards.
MAX_PEAK = 16.0
SCALE_HINT = "but float samples have a full scale of 1; divide 16-bit values by 32768, or 32-bit values by 2147483648"


class SampleSource(Protocol):
    """Mono float32 samples that are read by slicing, such as an array or an AudioReader."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> np.ndarray: ...


def require_samples(samples: ArrayLike, name: str = "the audio") -> np.ndarray:
    """Return `samples` as contiguous float32, or raise InputError unless they are 1-D finite floats at unit scale.

    `name` is the subject of the error message.
    """
    array = np.asarray(samples)
    if array.ndim != 1:
        raise InputError(f"{name} has shape {array.shape}; pass one channel, as a one-dimensional array")
    if not array.size:
        return np.zeros(0, np.float32)
    if array.dtype.kind != "f":
        raise InputError(f"{name} has dtype {array.dtype}; pass floats in [-1, 1): divide 16-bit samples by 32768")
    # NaN propagates through both reductions.
    peak = max(float(array.max()), -float(array.min()))
    if not math.isfinite(peak):
        raise InputError(f"{name} contains NaN or infinite samples; remove them")
    if peak > MAX_PEAK:
        raise InputError(f"{name} has a peak of {peak:.6g}, {SCALE_HINT}")
    return np.ascontiguousarray(array, np.float32)
