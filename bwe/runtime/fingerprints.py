"""Fingerprints: strings that change when a file, or bwe's code, does."""

import hashlib
import os
from functools import cache
from pathlib import Path

# Beyond this size a file's identity is its size and times, not its content.
MAX_HASHED_BYTES = 32 << 20
# The code that steps run: the package, and the local/ directory of a script that `bwe run` started.
source_directories = [Path(__file__).parents[1]]


def get_file_identity(path: str | Path) -> str:
    """Changes whenever the file is written or replaced, without reading it."""
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return "absent"
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def fingerprint_file(path: Path) -> str:
    if not path.is_file() or path.stat().st_size > MAX_HASHED_BYTES:
        return get_file_identity(path)
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def get_file_stamp(path: str | Path) -> str:
    """The size and the modification time, which a rename preserves."""
    return ":".join(get_file_identity(path).split(":")[:2])


def create_volatile_fingerprint() -> str:
    """The fingerprint of a program's output. Its inputs are unknown, so the value never repeats."""
    return os.urandom(16).hex()


def fingerprint_source_code() -> str:
    return " ".join(map(_hash_source_directory, source_directories))


@cache
def _hash_source_directory(directory: Path) -> str:
    """A digest of the Python files and templates below `directory`, and of the stamp of each shipped model."""
    digest = hashlib.sha256()
    for parent, subdirectories, file_names in os.walk(directory):
        subdirectories[:] = sorted(set(subdirectories) - {"__pycache__", "share"})
        for file_name in sorted(file_names):
            path = os.path.join(parent, file_name)
            if file_name.endswith((".py", ".html")):
                with open(path, "rb", buffering=0) as file:
                    digest.update(file.read())
            elif file_name.endswith(".npz"):
                digest.update(get_file_stamp(path).encode())
    return digest.hexdigest()
