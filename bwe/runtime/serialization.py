"""The file format of models, graphs and alignments: NumPy arrays and a JSON header in one .npz archive."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from bwe.errors import InputError, check_input
from bwe.runtime.step_functions import StrPath

FORMAT_VERSION = 1


def save_archive(path: StrPath, kind: str, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    path = Path(path)
    header_json = json.dumps({"kind": kind, "version": FORMAT_VERSION, **header})
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        np.savez(file, header=np.frombuffer(header_json.encode(), np.uint8), **arrays)


def load_archive(path: StrPath, kind: str) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Return the header and the arrays. The archive's checksums detect corruption, and no pickle is ever loaded."""
    path = Path(path)
    check_input(path.is_file(), f"{path} does not exist; run the step that makes the {kind} first")
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                # Members are stored uncompressed, so their sizes cannot add up to more than the file's.
                if sum(member.file_size for member in archive.infolist()) > path.stat().st_size or archive.testzip():
                    raise zipfile.BadZipFile
            arrays = dict(np.lib.npyio.NpzFile(file, allow_pickle=False))
            header = json.loads(arrays.pop("header").tobytes())
            stored_kind = header.pop("kind")
            version = int(header.pop("version"))
        except Exception:  # zipfile, NumPy and json raise many types for corrupt data
            raise InputError(f"{path} is damaged, or is not a bwe {kind}; regenerate it with bwe") from None
    check_input(stored_kind == kind, f"{path} holds a bwe {stored_kind}, but a bwe {kind} is needed here")
    check_input(version <= FORMAT_VERSION, f"{path} has format version {version}; upgrade bwe to read it")
    return header, arrays
