"""Files of a data directory that are not key-value tables, and are copied without being interpreted: stm, glm, ..."""

import re
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

from bwe.data.datadir import DataDir
from bwe.errors import log_item_warning
from bwe.runtime.step_functions import StrPath
from bwe.runtime.text import read_lines, write_lines

# NIST's scoring files, whose lines start with a file name and a channel.
TIME_MARKED_FILES = ("stm", "ctm")
# Files that apply to every utterance.
GLOBAL_FILES = ("glm", "frame_shift")
_COMMENT_PREFIX = ";;"
# Files that a copy of a data directory omits without a warning.
_IGNORED_FILE_PATTERN = re.compile(r"\..*|spk2utt|.*\.(failed|wav|flac|sph)", re.IGNORECASE)


@dataclass
class SideFiles:
    lines_by_name: dict[str, list[str]]

    @classmethod
    def read_directory(cls, directory: StrPath) -> Self:
        lines_by_name = {}
        for name in (*TIME_MARKED_FILES, *GLOBAL_FILES):
            path = Path(directory, name)
            if path.is_file():
                lines_by_name[name] = [line for _, line in read_lines(path)]
        return cls(lines_by_name)

    @classmethod
    def combine_parts(cls, parts: list[Self]) -> Self:
        """Merge the time-marked files, and keep the global files that are equal. Omit any file that a part lacks."""
        lines_by_name = {}
        for name, first_lines in parts[0].lines_by_name.items():
            if not all(name in part.lines_by_name for part in parts):
                continue
            lines_by_part = [part.lines_by_name[name] for part in parts]
            if name in TIME_MARKED_FILES:
                distinct_lines = dict.fromkeys(chain.from_iterable(lines_by_part))
                lines_by_name[name] = sorted(distinct_lines, key=_get_sort_key)
            elif all(lines == first_lines for lines in lines_by_part):
                lines_by_name[name] = first_lines
        return cls(lines_by_name)

    def select_recordings(self, data: DataDir) -> SideFiles:
        """Keep the lines of the time-marked files that are comments, or that refer to a recording in `data`."""
        file_and_channel = data.tables.get("reco2file_and_channel", {})
        recordings = set(map(data.get_recording, data.utterances))
        # (file, channel), or (recording,) for a recording without a reco2file_and_channel entry
        selected_keys = {tuple(file_and_channel.get(recording, recording).split()) for recording in recordings}

        def is_selected(line: str) -> bool:
            key = tuple(line.split()[:2])
            return line.startswith(_COMMENT_PREFIX) or key in selected_keys or key[:1] in selected_keys

        lines_by_name = dict(self.lines_by_name)
        for name in lines_by_name.keys() & TIME_MARKED_FILES:
            lines_by_name[name] = list(filter(is_selected, lines_by_name[name]))
        return SideFiles(lines_by_name)

    def select_global_files(self) -> SideFiles:
        return SideFiles({name: lines for name, lines in self.lines_by_name.items() if name in GLOBAL_FILES})

    def rename_recordings(self, prefix: str, suffix: str) -> SideFiles:
        """Add `prefix` and `suffix` to the first field of the time-marked files."""

        def rename_line(line: str) -> str:
            recording = line.split()[0]
            is_comment = line.startswith(_COMMENT_PREFIX)
            return line if is_comment else prefix + recording + suffix + line.removeprefix(recording)

        lines_by_name = dict(self.lines_by_name)
        for name in lines_by_name.keys() & TIME_MARKED_FILES:
            lines_by_name[name] = list(map(rename_line, lines_by_name[name]))
        return SideFiles(lines_by_name)

    def write_directory(self, directory: StrPath) -> None:
        for name, lines in self.lines_by_name.items():
            write_lines(Path(directory, name), lines)


def _get_sort_key(line: str) -> tuple[bool, list[str]]:
    """Comments first, then by file name and channel."""
    return not line.startswith(_COMMENT_PREFIX), line.split()[:2]


def log_omitted_files(input_directory: Path, output_directory: Path) -> None:
    """Warn about the files of `input_directory` that have no counterpart in `output_directory`."""
    omitted_names = [
        path.name
        for path in input_directory.iterdir()
        if path.is_file()
        and not _IGNORED_FILE_PATTERN.fullmatch(path.name)
        and not (output_directory / path.name).exists()
    ]
    log_item_warning(f"files of {input_directory} that were not copied", omitted_names)
