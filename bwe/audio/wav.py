"""The extent of a WAV file's data: in a Kaldi archive, or where the header's size differs from the actual size."""

import io
import re
import struct
from typing import BinaryIO

from bwe.audio.regions import open_region
from bwe.errors import check_input

# A writer that cannot seek declares 0 bytes, or about 2 or 4 GB. libsndfile reads the latter to the end of the file.
MIN_PLACEHOLDER_BYTES = 0x7FFF0000
# Some writers include the header in the size of the data chunk.
SIZE_TOLERANCE_BYTES = 64
# Up to this many unidentified bytes after a non-empty data chunk are padding to a disk block, not samples.
MAX_PADDING_BYTES = 4096
MAX_CHUNK_COUNT = 100

RIFF_HEADER = struct.Struct("<4sI4s")
CHUNK_HEADER = struct.Struct("<4sI")
MAX_SIZE_FIELD = b"\xff" * 4
# An optional padding byte, then an ID3 tag or a chunk's id and size.
_METADATA_PATTERN = re.compile(rb"\0?(?:ID3|TAG|\w[\w ]{3}(.{4}))", re.DOTALL)


def open_archive_entry(archive: BinaryIO, offset: int, location: str) -> BinaryIO:
    """Return the WAV file that starts `offset` bytes into a Kaldi archive."""
    archive_bytes = archive.seek(0, io.SEEK_END)
    archive.seek(min(offset, archive_bytes))
    wav_bytes = _read_riff_size(archive)
    check_input(wav_bytes, f"{location} has no WAV data at offset {offset}; write the archive and its wav.scp again")
    return open_region(archive, offset, min(wav_bytes, archive_bytes - offset))


def repair_wav_header(file: BinaryIO, location: str, is_pipe: bool) -> BinaryIO:
    """Return `file`, with a header that covers all its samples if it is a WAV file whose writer did not finish.

    A truncated file raises InputError. For a pipe the declared size is an estimate, so only the command's exit status
    detects truncation.
    """
    file_bytes = file.seek(0, io.SEEK_END)
    file.seek(0)
    declared_bytes = _seek_data_chunk(file) if _read_riff_size(file) else None
    if declared_bytes is None:
        return file

    data_offset = file.tell()
    actual_bytes = file_bytes - data_offset
    is_size_unknown = is_pipe or declared_bytes >= MIN_PLACEHOLDER_BYTES
    check_input(
        is_size_unknown or declared_bytes <= actual_bytes + SIZE_TOLERANCE_BYTES,
        f"{location} is truncated: it has {actual_bytes} bytes of data, expected {declared_bytes}; copy it again",
    )
    trailing_bytes = actual_bytes - declared_bytes
    file.seek(data_offset + declared_bytes)
    if trailing_bytes <= (MAX_PADDING_BYTES if declared_bytes else 0) or _is_at_metadata(file, trailing_bytes):
        return file

    file.seek(0)
    header = file.read(data_offset)
    return open_region(file, data_offset, actual_bytes, header[:4] + MAX_SIZE_FIELD + header[8:-4] + MAX_SIZE_FIELD)


def _read_riff_size(file: BinaryIO) -> int:
    """Read a RIFF header, and return the declared size in bytes of the whole WAV file; 0 for any other format."""
    riff_id, riff_bytes, form_type = RIFF_HEADER.unpack(file.read(RIFF_HEADER.size).ljust(RIFF_HEADER.size))
    return CHUNK_HEADER.size + riff_bytes if (riff_id, form_type) == (b"RIFF", b"WAVE") else 0


def _seek_data_chunk(file: BinaryIO) -> int | None:
    """Advance to the first sample and return the data chunk's declared size in bytes, or None if there is none."""
    for _ in range(MAX_CHUNK_COUNT):
        chunk_id, chunk_bytes = CHUNK_HEADER.unpack(file.read(CHUNK_HEADER.size).ljust(CHUNK_HEADER.size, b"\0"))
        if chunk_id == b"data":
            return chunk_bytes
        # Chunks are padded to an even size.
        file.seek(chunk_bytes + chunk_bytes % 2, io.SEEK_CUR)
    return None


def _is_at_metadata(file: BinaryIO, remaining_bytes: int) -> bool:
    match = _METADATA_PATTERN.match(file.read(1 + CHUNK_HEADER.size))
    return match is not None and int.from_bytes(match[1] or b"", "little") <= remaining_bytes
