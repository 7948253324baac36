"""Extension during a call: the stream protocol, and a filter between two raw PCM streams."""

import logging
from typing import BinaryIO, Protocol, runtime_checkable

import numpy as np

from bwe.audio.files import from_pcm16, to_pcm16

log = logging.getLogger(__name__)

PCM_DTYPE = np.dtype("<i2")
# A read returns what has arrived, up to this.
MAX_READ_BYTES = 1 << 14


class ExtenderStream(Protocol):
    """The state of one call. The concatenated output equals that of `extend`, for any division into chunks."""

    @property
    def latency_samples(self) -> int:
        """A bound on the number of 8 kHz input samples whose output has not been returned yet."""

    def process_chunk(self, samples: np.ndarray) -> np.ndarray:
        """Take any number of 8 kHz samples, and return the float32 samples at 16 kHz that are now final."""

    def flush_output(self) -> np.ndarray:
        """End the call, and return the remaining output. The next chunk starts a new call."""


@runtime_checkable
class StreamingExtender(Protocol):
    def create_stream(self) -> ExtenderStream:
        """Return a new stream. Streams are independent of each other, and each serves one thread at a time."""


def extend_pcm_stream(stream: ExtenderStream, source: BinaryIO, target: BinaryIO) -> None:
    """Extend 16-bit little-endian mono from `source` until it ends, and write each result to `target` at once."""

    def write_samples(samples: np.ndarray) -> None:
        target.write(to_pcm16(samples).astype(PCM_DTYPE).tobytes())
        target.flush()

    pending_bytes = b""
    while received_bytes := source.read1(MAX_READ_BYTES):  # type: ignore[attr-defined]
        pending_bytes += received_bytes
        pcm = np.frombuffer(pending_bytes, PCM_DTYPE, len(pending_bytes) // PCM_DTYPE.itemsize)
        pending_bytes = pending_bytes[pcm.nbytes :]
        write_samples(stream.process_chunk(from_pcm16(pcm)))
    write_samples(stream.flush_output())
    if pending_bytes:
        log.warning("the input ends with half a sample, which is dropped; expected 16-bit samples")
