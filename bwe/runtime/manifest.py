"""The manifest of a step: the hidden file .done.STEP in its output directory."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from bwe.runtime.fingerprints import get_file_stamp
from bwe.runtime.staging import write_atomically

MANIFEST_PREFIX = ".done."
# Field -> key in the file. The keys are a released format.
_JSON_KEYS = {
    "cache_key": "key",
    "summary": "summary",
    "settings": "settings",
    "output_directory": "folder",
    "file_stamps": "files",
    "retained_stamps": "retained",
}


@dataclass(frozen=True)
class StepManifest:
    """Files inside the output directory are named relative to it. A stamp is a file's size and modification time."""

    cache_key: str | None = None
    summary: str = ""
    settings: str = ""
    output_directory: str = ""
    file_stamps: dict[str, str] = field(default_factory=dict)
    # Audio from earlier runs that the last run did not replace.
    retained_stamps: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read_file(cls, manifest_path: Path) -> Self:
        """Return an empty manifest if `manifest_path` is missing or is not a JSON object."""
        try:
            stored = dict(json.loads(manifest_path.read_bytes()))
        except FileNotFoundError, ValueError, TypeError:
            return cls()
        return cls(**{name: stored[key] for name, key in _JSON_KEYS.items() if key in stored})

    def write_file(self, manifest_path: Path) -> None:
        with write_atomically(manifest_path) as staged_path:
            staged_path.write_text(json.dumps({key: getattr(self, name) for name, key in _JSON_KEYS.items()}))

    def is_current(self, cache_key: str, directory: Path) -> bool:
        return cache_key == self.cache_key and all(
            get_file_stamp(os.path.join(directory, name)) == stamp for name, stamp in self.file_stamps.items()
        )

    def list_files(self, directory: Path) -> dict[Path, str]:
        """Path -> stamp of each file that the step wrote. A copy of the directory lists no file outside itself."""
        is_original = self.output_directory == str(directory)
        stamps = self.retained_stamps | self.file_stamps
        return {directory / name: stamp for name, stamp in stamps.items() if is_original or not os.path.isabs(name)}


def read_manifests(directory: Path) -> dict[str, StepManifest]:
    """Step name -> manifest, for each step that wrote into `directory`."""
    paths = sorted(directory.glob(f"{MANIFEST_PREFIX}*"))
    return {path.name.removeprefix(MANIFEST_PREFIX): StepManifest.read_file(path) for path in paths}


def read_step_settings(directory: Path) -> dict[str, str]:
    """The options that each step in `directory` ran with."""
    return {name: manifest.settings for name, manifest in read_manifests(directory).items() if manifest.settings}
