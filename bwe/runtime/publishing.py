"""Moves staged files to their final paths. Nothing is deleted that bwe did not write, or that was edited since."""

import filecmp
import logging
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bwe.errors import check_input, format_truncated_list
from bwe.runtime.fingerprints import get_file_stamp
from bwe.runtime.manifest import StepManifest, read_manifests
from bwe.runtime.staging import back_up_file, hash_path, is_write_protected

log = logging.getLogger(__name__)

# Audio outlives the run that wrote it: tables elsewhere may name it, and its input may be gone.
RETAINED_SUFFIXES = (".wav", ".flac")
ORIGIN_ATTRIBUTE = "user.bwe.origin"


def publish_step(
    staging_directories: Mapping[Path, Path],
    manifest: StepManifest,
    manifest_path: Path,
    input_paths: Collection[Path],
    displaced_paths: Collection[Path],
) -> None:
    """Replace the previous run's files with those in `staging_directories` (final directory -> staging directory).

    A file whose content is unchanged is left as it is, so that the steps that read it stay up to date.
    """
    output_directory = manifest_path.parent
    staged_paths = _list_staged_files(staging_directories)
    # A manifest may have come with someone else's directory, so it counts only inside the directories being written.
    previous_stamps = {
        path: stamp
        for path, stamp in StepManifest.read_file(manifest_path).list_files(output_directory).items()
        if any(map(path.parent.resolve().is_relative_to, staging_directories))
    }
    unchanged_paths = {path for path in staged_paths if _has_same_content(path, staged_paths[path])}
    changed_paths = (staged_paths.keys() | previous_stamps.keys()) - (unchanged_paths & previous_stamps.keys())
    if all(path.suffix == ".log" for path in changed_paths):
        displaced_paths = ()  # what was derived from the previous result still holds
    retained_paths = set(filter(_is_retained, previous_stamps)).difference(staged_paths, displaced_paths)
    obsolete_paths = [path for path in (*displaced_paths, *previous_stamps) if path not in retained_paths]
    _require_replaceable([*staged_paths, *obsolete_paths], input_paths)

    conflicting_paths = [
        path
        for path in dict.fromkeys([*staged_paths, *obsolete_paths])
        if path not in unchanged_paths and path.exists()
    ]
    disposable_stamps = {
        path: stamp
        for step_manifest in read_manifests(output_directory).values()
        for path, stamp in step_manifest.list_files(output_directory).items()
        if not _is_retained(path) or (path in previous_stamps and path in staged_paths)
    }
    _back_up_files(
        path
        for path in conflicting_paths
        if disposable_stamps.get(path) != get_file_stamp(path) or is_write_protected(path)
    )
    for path in conflicting_paths:
        path.unlink()

    # The manifest is written first: after SIGKILL the files that did arrive are known as this step's.
    prefix = f"{output_directory}/"
    file_stamps = {
        str(path).removeprefix(prefix): get_file_stamp(path if path in unchanged_paths else staged_path)
        for path, staged_path in staged_paths.items()
    }
    retained_stamps = {str(path).removeprefix(prefix): previous_stamps[path] for path in sorted(retained_paths)}
    replace(manifest, file_stamps=file_stamps, retained_stamps=retained_stamps).write_file(manifest_path)
    _move_files({path: staged_paths[path] for path in staged_paths if path not in unchanged_paths})


def publish_edits(staging_directories: Mapping[Path, Path]) -> None:
    """Replace the user's own files with edited versions. Each is backed up, and no manifest lists it."""
    staged_paths = _list_staged_files(staging_directories)
    _require_replaceable(staged_paths, ())
    changed_paths = {path: staged for path, staged in staged_paths.items() if not _has_same_content(path, staged)}
    _back_up_files(path for path in changed_paths if path.exists())
    _move_files(changed_paths)


def protect_output_file(output_path: Path, staged_path: Path, input_path: Path) -> None:
    """Back up an existing `output_path`, unless bwe made it from `input_path` and it has not been edited since.

    A single file has no manifest, so its origin is kept in an extended attribute. Where the file system has none,
    every replaced file is backed up.
    """
    stored_origin = b""
    with suppress(OSError, AttributeError):
        os.setxattr(staged_path, ORIGIN_ATTRIBUTE, _format_origin(staged_path, input_path))
        stored_origin = os.getxattr(output_path, ORIGIN_ATTRIBUTE)
    is_disposable = stored_origin == _format_origin(output_path, input_path)
    if output_path.exists() and not is_disposable and not _has_same_content(output_path, staged_path):
        _back_up_files([output_path])


def _format_origin(output_path: Path, input_path: Path) -> bytes:
    return f"{hash_path(input_path)}:{get_file_stamp(output_path)}".encode()


def _list_staged_files(staging_directories: Mapping[Path, Path]) -> dict[Path, Path]:
    """Final path -> staged path."""
    return {
        final_directory / staged_path.relative_to(staging_directory): staged_path
        for final_directory, staging_directory in staging_directories.items()
        for staged_path in sorted(staging_directory.rglob("*"))
        if staged_path.is_file()
    }


def _require_replaceable(paths: Iterable[Path], input_paths: Collection[Path]) -> None:
    for path in paths:
        check_input(path not in input_paths, f"{path} is both input and output; write the result somewhere else")
        check_input(
            not path.is_dir(), f"{path} is a directory, where a file is to go; move it, or write somewhere else"
        )


def _is_retained(path: Path) -> bool:
    return path.name.lower().endswith(RETAINED_SUFFIXES)


def _has_same_content(path: Path, staged_path: Path) -> bool:
    return path.is_file() and not path.is_symlink() and filecmp.cmp(path, staged_path, shallow=False)


def _back_up_files(paths: Iterable[Path]) -> None:
    if backup_paths := [back_up_file(path) for path in paths]:
        log.warning("kept the earlier files as %s", format_truncated_list(backup_paths, 3))


def _move_files(staged_paths: Mapping[Path, Path]) -> None:
    for path, staged_path in staged_paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        staged_path.replace(path)
