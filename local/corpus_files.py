"""Listing a corpus's files independently of letter case and of how its discs were copied."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from bwe.data.walking import walk_files
from bwe.errors import check_input

# The reader detects the format from the content, not the suffix: TIDIGITS's .wav files are SPHERE.
AUDIO_SUFFIXES = (".wav", ".flac", ".sph")


class CorpusFile(NamedTuple):
    """All fields but `path` are in lower case, and the ISO 9660 version suffix `;1` is removed."""

    path: Path
    directory_names: tuple[str, ...]  # from the corpus root, inclusive, to the file's parent
    stem: str
    suffix: str

    @property
    def name(self) -> str:
        return self.stem + self.suffix


def list_corpus_files(root: Path, corpus_name: str) -> list[CorpusFile]:
    """Return the files of `walk_files(root)` in case-insensitive order, a directory's before its subdirectories'."""
    check_input(root.is_dir(), f"{root} is not a directory; specify the one that contains {corpus_name}")
    root = Path(os.path.abspath(root))
    root_depth = len(root.parts)
    files = []
    for path in walk_files(root):
        directory_names = tuple(name.lower() for name in (root.name, *path.parts[root_depth:-1]))
        stem, suffix = os.path.splitext(path.name.lower().removesuffix(";1"))
        files.append(CorpusFile(path, directory_names, stem, suffix))
    return sorted(files, key=lambda file: (file.directory_names, file.path.name.lower()))


def read_legacy_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Like `bwe.runtime.text.read_lines`, for files that predate UTF-8: an invalid byte becomes U+FFFD."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for line_number, line in enumerate(file, 1):
            if text := line.strip():
                yield line_number, text
