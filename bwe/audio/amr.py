"""The AMR-NB codec, from the opencore-amr library. This module does not import NumPy.

The library is called directly because sox always enables discontinuous transmission (DTX), which replaces pauses with
comfort noise, and PyAV's wheels have no AMR encoder.
"""

import ctypes
import ctypes.util
from functools import cache

from bwe.errors import InputError

FRAME_SAMPLES = 160
# The encoder's 5 ms look-ahead delays the decoded signal.
DELAY_SAMPLES = 40
# A frame at 12.2 kbit/s, with its header byte.
MAX_PACKET_BYTES = 32

_PcmFrame = ctypes.c_int16 * FRAME_SAMPLES


@cache
def load_amr_library() -> ctypes.CDLL:
    """Raise InputError if the library is not installed."""
    library_name = ctypes.util.find_library("opencore-amrnb")
    if library_name is None:
        raise InputError(
            "the AMR channels need the opencore-amr library; "
            "run: apt-get install libopencore-amrnb0 (Debian, Ubuntu) or brew install opencore-amr (macOS)"
        )
    library = ctypes.CDLL(library_name)
    library.Encoder_Interface_init.restype = ctypes.c_void_p
    library.Decoder_Interface_init.restype = ctypes.c_void_p
    return library


def transcode_amr(pcm: bytes, mode: int) -> bytearray:
    """Encode and decode native-endian 16-bit `pcm` at 8 kHz in `mode`, 0 to 7. The result is aligned with `pcm`."""
    library = load_amr_library()
    frame_bytes = ctypes.sizeof(_PcmFrame)
    delay_bytes = 2 * DELAY_SAMPLES
    samples = bytearray(pcm) + bytes(delay_bytes + frame_bytes)
    packet = ctypes.create_string_buffer(MAX_PACKET_BYTES)
    encoder = ctypes.c_void_p(library.Encoder_Interface_init(0))  # 0 disables DTX
    decoder = ctypes.c_void_p(library.Decoder_Interface_init())
    try:
        for offset in range(0, len(pcm) + delay_bytes, frame_bytes):
            frame = _PcmFrame.from_buffer(samples, offset)
            library.Encoder_Interface_Encode(encoder, mode, frame, packet, 0)
            library.Decoder_Interface_Decode(decoder, packet, frame, 0)
    finally:
        library.Encoder_Interface_exit(encoder)
        library.Decoder_Interface_exit(decoder)
    return samples[delay_bytes : delay_bytes + len(pcm)]
