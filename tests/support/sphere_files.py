"""An encoder of NIST SPHERE files for tests, uncompressed or compressed with shorten."""

import numpy as np

BLOCK_SAMPLES = 256
SAMPLE_CODINGS = {0: "pcm", 1: "pcm,embedded-shorten-v1.09", 2: "pcm,embedded-shorten-v2.00"}

# shorten's commands, sample types, and the Rice parameters of its fields
COMMAND_FIRST_DIFFERENCE = 1
COMMAND_QUIT = 4
COMMAND_BLOCK_SIZE = 5
TYPE_INT16_BIG_ENDIAN = 3
TYPE_INT16_LITTLE_ENDIAN = 5
COMMAND_BITS = 2
ENERGY_BITS = 3
LENGTH_BITS = 2


def encode_sphere(pcm, sample_rate, /, shorten=0, big_endian=False, header_bytes=1024, **fields):
    """Return the bytes of a mono file of int16 `pcm`. `shorten` is the format version, or 0 for no compression.

    `fields` override header fields, and a value of None omits one.
    """
    default_fields = {
        "channel_count": 1,
        "sample_count": len(pcm),
        "sample_rate": sample_rate,
        "sample_n_bytes": 2,
        "sample_byte_format": "10" if big_endian else "01",
        "sample_coding": SAMPLE_CODINGS[shorten],
        "sample_checksum": int(pcm.sum(dtype=np.int64)) % 65536,
    }
    lines = [
        f"{key} -s{len(value)} {value}" if isinstance(value, str) else f"{key} -i {value}"
        for key, value in (default_fields | fields).items()
        if value is not None
    ]
    header = "\n".join(["NIST_1A", f"{header_bytes:7d}", *lines, "end_head\n"]).encode().ljust(header_bytes)
    if shorten:
        return header + _encode_shorten(pcm, shorten, big_endian)
    return header + pcm.astype(">i2" if big_endian else "<i2").tobytes()


def _encode_shorten(pcm, version, big_endian):
    """Encode each block as Rice codes of its first differences."""
    sample_type = TYPE_INT16_BIG_ENDIAN if big_endian else TYPE_INT16_LITTLE_ENDIAN
    runs = []
    # Sample type, channel count, block size, LPC order, number of block means, bytes to skip
    for value in (sample_type, 1, BLOCK_SAMPLES, 0, 0, 0):
        runs += _encode_integer(value)
    differences = np.diff(pcm.astype(np.int64), prepend=0)
    zigzag_values = np.where(differences < 0, -2 * differences - 1, 2 * differences)
    for start in range(0, len(pcm), BLOCK_SAMPLES):
        block = zigzag_values[start : start + BLOCK_SAMPLES]
        if len(block) < BLOCK_SAMPLES:
            runs += [([COMMAND_BLOCK_SIZE], COMMAND_BITS), *_encode_integer(len(block))]
        width = max(int(block.mean()).bit_length(), 1)
        runs += [([COMMAND_FIRST_DIFFERENCE], COMMAND_BITS), ([width - 1], ENERGY_BITS), (block, width)]
    runs.append(([COMMAND_QUIT], COMMAND_BITS))
    return b"ajkg" + bytes([version]) + _pack_rice_codes(runs)


def _encode_integer(value):
    return [([value.bit_length()], LENGTH_BITS), ([value], value.bit_length())]


def _pack_rice_codes(runs):
    """Pack (values, width) pairs into 32-bit words. A code is `value >> width` zeros, a one, then `width` low bits."""
    values = np.concatenate([run_values for run_values, _ in runs])
    widths = np.concatenate([np.full(len(run_values), width) for run_values, width in runs])
    code_ends = np.cumsum((values >> widths) + 1 + widths)
    word_count = (code_ends[-1] + 31) // 32
    bits = np.zeros(32 * word_count, np.uint8)
    bits[code_ends - widths - 1] = 1
    for bit_index in range(widths.max()):
        is_set = (bit_index < widths) & (values >> bit_index & 1 == 1)
        bits[code_ends[is_set] - 1 - bit_index] = 1
    return np.packbits(bits).tobytes()
