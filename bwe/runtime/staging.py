"""Files are written in a hidden staging directory and renamed when complete, so that none is seen half-written."""

import errno
import hashlib
import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bwe.errors import check_input
from bwe.runtime.locks import lock_directory
from bwe.runtime.termination import defer_signals, open_cleanup_stack


def create_output_directory(directory: Path, cleanup: ExitStack) -> None:
    """Create `directory` and its parents. `cleanup` removes those that are still empty."""
    check_input(not directory.is_file(), f"{directory} is a file; name a directory to write to")
    for missing_directory in reversed([path for path in (directory, *directory.parents) if not path.exists()]):
        missing_directory.mkdir(parents=True, exist_ok=True)
        cleanup.callback(_remove_empty_directory, missing_directory)


def create_staging_directory(parent: Path, output_path: Path, cleanup: ExitStack) -> Path:
    """Create an empty, locked directory in `parent`, which `cleanup` removes.

    Its name depends only on `output_path`, so the next run removes what SIGKILL left, and runs for other outputs do
    not collide.
    """
    staging_directory = parent / f".partial.{hash_path(output_path)}"
    with defer_signals():
        create_output_directory(parent, cleanup)
        staging_directory.mkdir(parents=True, exist_ok=True)
        cleanup.enter_context(lock_directory(staging_directory, output_path))
        cleanup.callback(shutil.rmtree, staging_directory, ignore_errors=True)
    for leftover in staging_directory.iterdir():
        if leftover.is_dir():
            shutil.rmtree(leftover)
        else:
            leftover.unlink()
    return staging_directory


def hash_path(path: Path) -> str:
    """A short identifier of the resolved `path`, for use in a file name."""
    return hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:12]


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` on success."""
    with open_cleanup_stack() as cleanup, annotate_os_error(path):
        staged_path = create_staging_directory(path.parent, path, cleanup) / path.name
        yield staged_path
        staged_path.replace(path)


def back_up_file(path: Path) -> Path:
    """Copy `path` to an unused name in the .backup directory beside it, and return that name."""
    suffixes = itertools.chain([""], (f".{index}" for index in itertools.count(1)))
    candidates = (path.parent / ".backup" / f"{path.name}{suffix}" for suffix in suffixes)
    backup_path = next(candidate for candidate in candidates if not candidate.exists())
    with write_atomically(backup_path) as staged_path:
        shutil.copy2(path, staged_path)
    return backup_path


def is_write_protected(path: Path) -> bool:
    """By the permission bits, which os.access ignores for root."""
    return not path.stat().st_mode & 0o222


@contextmanager
def annotate_os_error(path: Path) -> Iterator[None]:
    """Name `path` in an OSError that has no file name, such as a write to a full disk."""
    try:
        yield
    except OSError as error:
        if " requested and " in str(error):  # NumPy's message for a short write, which has no errno
            raise OSError(errno.EIO, "a file could not be written to its end; make room on the disk", path) from None
        if error.errno and not error.filename:
            error.filename = str(path)
        raise


def _remove_empty_directory(directory: Path) -> None:
    with suppress(OSError):
        directory.rmdir()
