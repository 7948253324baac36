"""NIST SPHERE files. libsndfile decodes the uncompressed codings; PyAV decodes PCM that is compressed with shorten."""

import io
import re
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile

from bwe.audio.limits import require_header_within_limits
from bwe.audio.regions import open_region
from bwe.errors import InputError, check_input

SPHERE_MAGIC = b"NIST_1A"
SHORTEN_MAGIC = b"ajkg"
# The first two lines: the magic number and the header's size.
PREAMBLE_BYTES = 16
DEFAULT_HEADER_BYTES = 1024
MAX_HEADER_BYTES = 65536
CHECKSUM_MODULUS = 65536
# libsndfile's limit.
MAX_CHANNEL_COUNT = 1024
# By sample_coding and sample_n_bytes.
LIBSNDFILE_SUBTYPES = {
    ("pcm", 1): "PCM_S8",
    ("pcm", 2): "PCM_16",
    ("pcm", 3): "PCM_24",
    ("pcm", 4): "PCM_32",
    ("ulaw", 1): "ULAW",
    ("mu-law", 1): "ULAW",
    ("alaw", 1): "ALAW",
}
BYTE_ORDERS = dict.fromkeys(("01", "012", "0123"), "LITTLE") | dict.fromkeys(("10", "210", "3210"), "BIG")
CONVERSION_HINT = "convert it with sph2pipe"


class _SphereHeader(NamedTuple):
    location: str
    size_bytes: int
    fields: dict[str, str]

    @property
    def coding(self) -> str:
        return self.fields.get("sample_coding", "pcm").lower()

    def get_integer(self, key: str, default: int | None = None) -> int:
        match = re.fullmatch(r"(\d{1,12})(\.0*)?", self.fields.get(key, str(default)))
        if not match:
            raise InputError(f"{self.location}: its SPHERE header needs an integer for {key}; {CONVERSION_HINT}")
        return int(match[1])


def open_sphere(file: BinaryIO, location: str) -> soundfile.SoundFile | None:
    """Open a SPHERE file, or return None for any other file. `location` names it in error messages."""
    file.seek(0)
    if file.read(len(SPHERE_MAGIC)) != SPHERE_MAGIC:
        return None
    header = _read_header(file, location)
    # Not every header declares the compression, so detect it in the data.
    if file.read(len(SHORTEN_MAGIC)) != SHORTEN_MAGIC:
        return _open_uncompressed_data(file, header)
    samples, sample_rate = _read_shorten_data(file, header)
    wav_file = io.BytesIO()
    soundfile.write(wav_file, samples, sample_rate, "PCM_16", format="WAV")
    wav_file.seek(0)
    return soundfile.SoundFile(wav_file)


def _read_header(file: BinaryIO, location: str) -> _SphereHeader:
    """Read from the end of the magic number to the start of the data."""
    size_text = file.read(PREAMBLE_BYTES - len(SPHERE_MAGIC)).strip()
    check_input(
        size_text.isdigit() and PREAMBLE_BYTES < int(size_text) <= MAX_HEADER_BYTES,
        f"{location}: its SPHERE header must declare a size of at most {MAX_HEADER_BYTES} bytes; copy it again",
    )
    size_bytes = int(size_text)
    text, terminator, _ = file.read(size_bytes - PREAMBLE_BYTES).decode("latin-1").partition("\nend_head")
    check_input(terminator, f"{location}: its SPHERE header has no end_head line; copy it again")
    fields = re.findall(r"^(\w+) +-(?:i|r|s\d+) +([^;\n]*)", text, re.MULTILINE)
    return _SphereHeader(location, size_bytes, {key: value.strip() for key, value in fields})


def _open_uncompressed_data(file: BinaryIO, header: _SphereHeader) -> soundfile.SoundFile:
    """libsndfile gets only the samples: it would ignore sample_count, and any field after the first 1,024 bytes."""
    location = header.location
    sample_bytes = header.get_integer("sample_n_bytes", 2 if header.coding == "pcm" else 1)
    subtype = LIBSNDFILE_SUBTYPES.get((header.coding, sample_bytes))
    byte_format = header.fields.get("sample_byte_format", "01")
    check_input(subtype, f"{location}: cannot read its data as the SPHERE coding '{header.coding}'; {CONVERSION_HINT}")
    check_input(
        sample_bytes == 1 or byte_format in BYTE_ORDERS,
        f"{location}: cannot read the SPHERE byte format '{byte_format}'; {CONVERSION_HINT}",
    )
    sample_rate = header.get_integer("sample_rate")
    channel_count = header.get_integer("channel_count", 1)
    require_header_within_limits(location, sample_rate, 0)
    check_input(0 < channel_count <= MAX_CHANNEL_COUNT, f"{location} declares {channel_count} channels; copy it again")

    data_bytes = file.seek(0, io.SEEK_END) - header.size_bytes
    min_data_bytes = header.get_integer("sample_count", 0) * sample_bytes
    check_input(
        data_bytes >= min_data_bytes,
        f"{location} is truncated: it has {data_bytes} bytes of data, expected {min_data_bytes}; copy it again",
    )
    if min_data_bytes:
        # sample_count is per channel in some files, and the total in others.
        data_bytes = min(data_bytes, min_data_bytes * channel_count)
    region = open_region(file, header.size_bytes, data_bytes)
    byte_order = BYTE_ORDERS.get(byte_format, "FILE")
    return soundfile.SoundFile(region, "r", sample_rate, channel_count, subtype, byte_order, "RAW")


def _read_shorten_data(file: BinaryIO, header: _SphereHeader) -> tuple[np.ndarray, int]:
    """Return the samples, (samples, channels) int16, checked against the header, and the sample rate."""
    location = header.location
    is_pcm16 = header.coding.split(",")[0] == "pcm" and header.get_integer("sample_n_bytes", 2) == 2
    check_input(
        is_pcm16, f"{location}: the SPHERE coding '{header.coding}' is not 16-bit PCM under shorten; {CONVERSION_HINT}"
    )
    sample_rate = header.get_integer("sample_rate")
    channel_count = header.get_integer("channel_count", 1)
    sample_count = header.get_integer("sample_count")
    require_header_within_limits(location, sample_rate, sample_count)

    file.seek(header.size_bytes)
    samples = _decode_shorten(file.read(), sample_rate, channel_count, sample_count, location)
    check_input(
        sample_count in (len(samples), samples.size),
        f"{location} does not contain the {sample_count} samples that its header declares; copy it again",
    )
    checksum = int(samples.sum(dtype=np.int64)) % CHECKSUM_MODULUS
    expected_checksum = header.get_integer("sample_checksum", checksum)
    check_input(
        checksum == expected_checksum,
        f"{location} has the checksum {checksum}, expected {expected_checksum}; copy it again",
    )
    return samples, sample_rate


def _decode_shorten(
    data: bytes, sample_rate: int, channel_count: int, max_sample_count: int, location: str
) -> np.ndarray:
    """Return (samples, channels) int16. Decoding stops as soon as `max_sample_count` is exceeded."""
    import av

    # FFmpeg selects the decoder from the header alone, so it receives a header that declares shorten.
    header_text = (
        f"NIST_1A\n   1024\nsample_rate -i {sample_rate}\nchannel_count -i {channel_count}\nsample_n_bytes -i 2\n"
        "sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    stream = io.BytesIO(header_text.encode().ljust(DEFAULT_HEADER_BYTES) + data)
    blocks: list[np.ndarray] = []
    sample_count = 0
    try:
        with av.open(stream, "r", "nistsphere") as container:
            for frame in container.decode(audio=0):
                blocks.append(frame.to_ndarray().T)
                sample_count += frame.samples
                if sample_count > max_sample_count:
                    break
    except av.FFmpegError:
        raise InputError(f"{location}: its shorten data is damaged; copy it again") from None
    return np.vstack(blocks) if blocks else np.zeros((0, 1), np.int16)
