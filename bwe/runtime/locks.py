"""Advisory locks. Each ends with the processes that hold it, so none is ever left to remove."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from bwe.errors import InputError


def lock_descriptor(descriptor: int, locked_path: Path, is_shared: bool = False) -> None:
    """Lock `descriptor` for as long as any process keeps it open. `locked_path` is named in the error."""
    try:
        fcntl.flock(descriptor, (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"another run is writing to {locked_path}; wait for it, or write somewhere else") from None


@contextmanager
def lock_directory(directory: Path, locked_path: Path, is_shared: bool = False) -> Iterator[None]:
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        lock_descriptor(descriptor, locked_path, is_shared)
        yield
    finally:
        os.close(descriptor)
