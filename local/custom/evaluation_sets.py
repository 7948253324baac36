"""The names and kinds of the custom recipe's test sets, which the study needs before stage 1."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from bwe.audio.options import AudioChannel
from bwe.data.datadir import AUDIO_TABLES, DataDir
from bwe.data.tables import read_table
from bwe.errors import check_input
from bwe.runtime.options import REPEATED
from local.corpus_sets import WorkDirectory

DEFAULT_NAME = "test"
# The other directories in WORK/data.
RESERVED_NAMES = ("train", "dev", "extender_train", "lang", "lang_test", "local")
NAME_PATTERN = re.compile(r"[^\W_][\w.-]*")
# Stage 1 records `NAME KIND` here, relative to WORK/data, for the runs that omit --test.
KINDS_FILE = "local/test_sets"
WIDEBAND = "wideband"
NARROWBAND = "narrowband"


def main(
    work_directory: WorkDirectory,
    *,
    test: Annotated[tuple[str, ...], "[NAME=]DIR; without any, the sets that stage 1 last prepared", REPEATED] = (),
    audio_channel: AudioChannel = None,
) -> None:
    """Print NAME, wideband or narrowband, and DIR for each test set."""
    kinds_path = work_directory / "data" / KINDS_FILE
    if not test:
        kinds = read_table(kinds_path) if kinds_path.exists() else {DEFAULT_NAME: WIDEBAND}
        print(*(f"{name} {kind}" for name, kind in kinds.items()), sep="\n")
    for name, directory in parse_test_sets(test).items():
        # Stage 1 reports a directory that is not a data directory.
        has_audio = (directory / "wav.scp").exists()
        print(
            name,
            detect_kind(DataDir.read(directory, AUDIO_TABLES), audio_channel) if has_audio else WIDEBAND,
            directory,
        )


def parse_test_sets(arguments: Sequence[str]) -> dict[str, Path]:
    """A DIR without NAME is named DEFAULT_NAME if it is the only such one, and otherwise after its last component."""
    assignments = [_split_argument(argument) for argument in arguments]
    unnamed_count = sum(not name for name, _ in assignments)
    directories: dict[str, Path] = {}
    for name, directory in assignments:
        component = re.sub(r"[^\w.-]+", "_", directory.absolute().name)
        name = name or (DEFAULT_NAME if unnamed_count == 1 else component)
        used_names = {used_name.casefold() for used_name in (*RESERVED_NAMES, *directories)}
        check_input(
            NAME_PATTERN.fullmatch(name) and name.casefold() not in used_names,
            f"--test {directory}: the name '{name}' is taken or invalid; "
            "write --test NAME=DIR, with a new name of letters, digits, _ . -",
        )
        directories[name] = directory
    return directories


def detect_kind(data: DataDir, audio_channel: int | None) -> str:
    from bwe.audio.bandwidth import is_narrowband_corpus

    return NARROWBAND if is_narrowband_corpus(data.sources(), audio_channel) else WIDEBAND


def _split_argument(argument: str) -> tuple[str, Path]:
    """An existing directory may have = in its path."""
    check_input("\n" not in argument, "--test: the path has a line break; rename the directory")
    name, separator, path = argument.partition("=")
    if not separator or Path(argument).is_dir():
        return "", Path(argument)
    check_input(path, f"--test {argument}: the directory is missing; write NAME=DIR")
    return name, Path(path)
