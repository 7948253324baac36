"""A part of a file, presented to a decoder as a whole file."""

import io
from collections.abc import Buffer
from typing import BinaryIO, cast


def open_region(file: BinaryIO, offset: int, size_bytes: int, header: bytes = b"") -> BinaryIO:
    """Return a read-only file of `header`, followed by `size_bytes` of `file` from `offset`. No data is copied."""
    return cast(BinaryIO, _FileRegion(file, offset, size_bytes, header))


class _FileRegion(io.RawIOBase):
    def __init__(self, file: BinaryIO, offset: int, size_bytes: int, header: bytes) -> None:
        self._file = file
        self._header = header
        self._file_offset = offset - len(header)
        self._size_bytes = len(header) + size_bytes
        self._position = 0

    def set_position(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size_bytes}
        self._position = max(origins[whence] + offset, 0)
        return self._position

    def fill_buffer(self, buffer: Buffer) -> int:
        view = memoryview(buffer)
        stop = min(self._position + len(view), self._size_bytes)
        data = self._header[self._position : stop]
        body_start = self._position + len(data)
        if body_start < stop:
            self._file.seek(self._file_offset + body_start)
            data += self._file.read(stop - body_start)
        view[: len(data)] = data
        self._position += len(data)
        return len(data)

    # RawIOBase derives read and tell from these.
    seek = set_position
    readinto = fill_buffer
