"""Kaldi ark/scp archives of matrices, and the feature settings that are stored beside them."""

import json
import os
import struct
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import BinaryIO

import numpy as np
from kaldiio.matio import read_ascii_mat, read_matrix_or_vector, write_array

from bwe.data.datadir import split_scp_entry
from bwe.data.tables import Table
from bwe.errors import InputError, check_input
from bwe.features.options import FeatureSettings
from bwe.runtime.step_functions import StrPath

# The compression method that Kaldi uses for speech features by default.
KALDI_SPEECH_COMPRESSION = 1
# Large enough for several utterances, because each system call releases the GIL to another job.
READ_BUFFER_BYTES = 1 << 17


def write_archive(
    path: StrPath, final_path: StrPath, matrices: Iterable[tuple[str, np.ndarray]], compress: bool = False
) -> Table:
    """Write an archive to `path`, and return the scp table that is valid once it has moved to `final_path`."""
    compression_method = KALDI_SPEECH_COMPRESSION if compress else None
    scp = {}
    with open(path, "wb") as file:
        for key, matrix in matrices:
            file.write(f"{key} ".encode())
            scp[key] = f"{os.fspath(final_path)}:{file.tell()}"
            write_array(file, matrix, compression_method=compression_method)
    return scp


def read_matrices(entries: Iterable[str]) -> Iterator[np.ndarray]:
    """Yield the matrix at each `archive:offset`. Unlike kaldiio's general loader, it runs no pipes and no pickles."""
    for archive_path, archive_entries in groupby(entries, _get_archive_path):
        check_input(
            not archive_path.endswith(("|", "]")),
            f"'{archive_path}': pipes and ranges are not read; use Kaldi's copy-feats first",
        )
        check_input(
            Path(archive_path).is_file(),
            f"archive {archive_path} does not exist; compute the features and statistics again",
        )
        with open(archive_path, "rb", READ_BUFFER_BYTES) as file:
            for entry in archive_entries:
                yield _read_entry(file, entry)


def read_matrix(entry: str) -> np.ndarray:
    (matrix,) = read_matrices([entry])
    return matrix


def get_settings_path(archive_path: StrPath) -> Path:
    """The settings are stored beside the archive, so that any subset or copy of feats.scp refers to them too."""
    return Path(f"{os.fspath(archive_path)}.json")


def read_feature_settings(scp: Table) -> FeatureSettings | None:
    """Return the front-end settings of the features in `scp`, or None if another toolkit computed them."""
    paths = sorted({get_settings_path(_get_archive_path(entry)) for entry in scp.values()})
    if not paths:
        return None
    settings = _read_settings_file(paths[0])
    for path in paths[1:]:
        check_input(
            _read_settings_file(path) == settings,
            f"features with different settings are mixed ({paths[0]}, {path}); compute them again",
        )
    return settings


def _get_archive_path(entry: str) -> str:
    return split_scp_entry(entry)[0]


def _read_entry(file: BinaryIO, entry: str) -> np.ndarray:
    error_message = f"{entry} is damaged or truncated; compute it again"
    try:
        offset = file.seek(split_scp_entry(entry)[1])
        is_binary = file.read(1) == b"\0"
        file.seek(offset)
        matrix = read_matrix_or_vector(file) if is_binary else read_ascii_mat(file)
    except AssertionError, ValueError, RuntimeError, IndexError, MemoryError, OverflowError, struct.error:
        raise InputError(error_message) from None
    check_input(matrix.ndim == 2 and np.isfinite(matrix).all(), error_message)
    return matrix


def _read_settings_file(path: Path) -> FeatureSettings | None:
    if not path.exists():
        return None
    try:
        return dict(json.loads(path.read_bytes()))
    except ValueError, TypeError:
        raise InputError(f"{path} is damaged; compute the features again") from None
