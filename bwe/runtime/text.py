"""The one reader and writer of text files."""

import gzip
import re
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from bwe.errors import InputError, check_input
from bwe.runtime.step_functions import StrPath

_UNUSUAL_SPACE = re.compile(r"[^\S \t]|[\u200b\ufeff]")
# Space other than blanks and tabs, control codes, and bytes that were not UTF-8.
_INVALID_CHARACTER = re.compile(r"[^\S \t]|[\x00-\x08\x0e-\x1f\u200b\ufeff\udc80-\udcff]")


def read_lines(path: StrPath, strip: bool = True, is_prose: bool = False) -> Iterator[tuple[int, str]]:
    """Yield the number and text of each line that is not blank."""
    for line_number, line in enumerate(read_all_lines(path, is_prose), 1):
        if stripped_line := line.strip():
            yield line_number, stripped_line if strip else line


def read_all_lines(path: StrPath, is_prose: bool = False) -> Iterator[str]:
    """Yield every line, without its line end. A `.gz` file is decompressed.

    A no-break, ideographic, zero-width or other such space is refused, unless `is_prose`: then it becomes a plain one.
    """
    path = Path(path)
    open_file = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with open_file(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for line_number, raw_line in enumerate(file, 1):
                line = raw_line.removesuffix("\n")
                if not line.isprintable():
                    if is_prose:
                        line = _UNUSUAL_SPACE.sub(" ", line)
                    if invalid_match := _INVALID_CHARACTER.search(line.strip()):
                        raise InputError(f"{path}:{line_number}: {_describe_character(invalid_match[0])}")
                yield line
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file ({error}); make it again") from None


def _describe_character(character: str) -> str:
    if character == "\0" or "\udc80" <= character <= "\udcff":
        return "this is not UTF-8 text; save the file as UTF-8 (a compressed file must end in .gz)"
    return f"invisible character U+{ord(character):04X}; remove it or use a plain space"


def require_plain_text(line: str) -> None:
    """Refuse a line that would not be read back as it is, such as a file name with a line break in it."""
    check_input(
        not _INVALID_CHARACTER.search(line),
        f"{line!a} holds an invisible character or is not UTF-8; rename that file or directory",
    )


def write_lines(path: StrPath, lines: Iterable[str]) -> None:
    path = Path(path)
    text = "".join(f"{line}\n" for line in lines)
    try:
        data = text.encode()
    except UnicodeEncodeError as error:
        line = text.split("\n")[text.count("\n", 0, error.start)]
        raise InputError(
            f"{path.name} cannot hold {line!a}, which is not UTF-8; rename that file or directory"
        ) from None
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix.lower() == ".gz" else data)
