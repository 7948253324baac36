"""Listing the files below a directory."""

import os
from collections import deque
from pathlib import Path

from bwe.errors import InputError, log_item_warning
from bwe.runtime.step_functions import StrPath


def walk_files(root: StrPath) -> list[Path]:
    """Return the sorted paths of the non-hidden files below `root`, following symbolic links.

    A broken link counts as a file. A directory that is reached twice is listed once, under its real name if that is
    below `root`.
    """
    file_paths: list[Path] = []
    repeated_directories: list[Path] = []
    visited_directories: set[Path] = set()
    queue = deque([Path(root)])
    while queue:
        directory = queue.popleft()
        if directory.resolve() in visited_directories:
            repeated_directories.append(directory)
            continue
        visited_directories.add(directory.resolve())
        for entry in _list_visible_entries(directory):
            if not entry.is_dir():
                file_paths.append(directory / entry.name)
            elif entry.is_symlink():
                queue.append(directory / entry.name)
            else:
                queue.appendleft(directory / entry.name)
    log_item_warning("links to directories that are already included, not followed", repeated_directories)
    return sorted(file_paths)


def _list_visible_entries(directory: Path) -> list[os.DirEntry[str]]:
    try:
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except PermissionError:
        raise InputError(f"directory {directory} may not be read; change its permissions, or move it away") from None
    return [entry for entry in entries if not entry.name.startswith(".") and entry.name != "lost+found"]
