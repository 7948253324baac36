"""Kaldi's key-value tables."""

from collections.abc import Callable, Mapping
from pathlib import Path

from bwe.errors import InputError
from bwe.runtime.step_functions import StrPath
from bwe.runtime.text import read_lines, write_lines

Table = dict[str, str]


def read_table(path: StrPath, parse_value: Callable[[str], str] = str) -> Table:
    """Read `key value` lines, sorted by key. `parse_value` returns a value in canonical form, or raises InputError.

    Exact duplicates of a line are ignored.
    """
    table: Table = {}
    for line_number, line in read_lines(Path(path)):
        key, *remainder = line.split(maxsplit=1)
        try:
            value = parse_value("".join(remainder))
            if table.setdefault(key, value) != value:
                raise InputError("occurs twice with different values; remove one")
        except InputError as error:
            raise InputError(f"{path}:{line_number}: '{key}' {error}") from None
    return dict(sorted(table.items()))


def write_table(path: StrPath, table: Mapping[str, object]) -> None:
    # Python orders strings by code point, which is the byte order of their UTF-8 encoding.
    write_lines(Path(path), (f"{key} {table[key]}".rstrip() for key in sorted(table)))


def invert_table(table: Mapping[str, str]) -> Table:
    """Return value -> its keys, separated by spaces. Both are in order of first occurrence."""
    keys_by_value: dict[str, list[str]] = {}
    for key, value in table.items():
        keys_by_value.setdefault(value, []).append(key)
    return {value: " ".join(keys) for value, keys in keys_by_value.items()}


def read_transcripts(path: StrPath) -> dict[str, list[str]]:
    """Read a Kaldi `text` file as utterance id -> words."""
    return {utterance: text.split() for utterance, text in read_table(path).items()}
