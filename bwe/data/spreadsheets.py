"""Reading transcripts from CSV and TSV files, and from LJSpeech's `metadata.csv`."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bwe.errors import InputError, check_input
from bwe.runtime.text import read_all_lines

DELIMITERS = "\t,;|"
# Column -> its accepted headings in order of preference, in lower case and without separators.
HEADINGS = {
    "file": ("file", "filename", "filepath", "path", "audio", "audiofile", "audiopath", "wav", "wavfilename", "id"),
    "text": ("text", "transcript", "transcription", "sentence"),
    "speaker": ("speaker", "speakerid", "clientid"),
}


class SpreadsheetRow(NamedTuple):
    line_number: int
    file_name: str
    text: str
    speaker: str = ""


class _Header(NamedTuple):
    line_index: int
    delimiter: str
    column_indices: dict[str, int]  # by key of HEADINGS
    column_count: int


def read_spreadsheet(path: Path) -> Iterator[SpreadsheetRow]:
    """Yield the nonempty rows. The header row determines the delimiter and the columns; lines above it are skipped."""
    lines = list(read_all_lines(path, is_prose=True))
    if header := _find_header(lines):
        return _parse_rows(path, lines, header)
    return _parse_headerless_rows(path, lines)


def _find_header(lines: Sequence[str]) -> _Header | None:
    """Return the first line that has both a file heading and a text heading."""
    for line_index, line in enumerate(lines):
        for delimiter in filter(line.__contains__, DELIMITERS):
            with suppress(csv.Error):  # a title, or the wrong delimiter
                cells, _ = _parse_row([line.rstrip(delimiter + " ")], 0, delimiter)
                column_indices = _find_columns(cells)
                if "file" in column_indices and "text" in column_indices:
                    return _Header(line_index, delimiter, column_indices, len(cells))
    return None


def _find_columns(header_cells: list[str]) -> dict[str, int]:
    headings = [re.sub(r"[\W_]", "", cell.lower()) for cell in header_cells]
    column_indices = {}
    for column, accepted_headings in HEADINGS.items():
        if indices := [headings.index(heading) for heading in accepted_headings if heading in headings]:
            column_indices[column] = indices[0]
    return column_indices


def _parse_rows(path: Path, lines: Sequence[str], header: _Header) -> Iterator[SpreadsheetRow]:
    next_index = header.line_index + 1
    while next_index < len(lines):
        line_number = next_index + 1
        location = f"{path}:{line_number}"
        try:
            cells, line_count = _parse_row(lines, next_index, header.delimiter)
        except csv.Error as error:
            raise InputError(f"{location}: its quotes do not pair up ({error}); close or double them") from None
        next_index += line_count
        if not any(map(str.strip, cells)):
            continue
        check_input(
            len(cells) > max(header.column_indices.values()) and not "".join(cells[header.column_count :]).strip(),
            f"{location} has {len(cells)} cells, not {header.column_count}; "
            f"put quotes around text that contains {header.delimiter!r}",
        )
        values = {column: " ".join(cells[index].split()) for column, index in header.column_indices.items()}
        yield SpreadsheetRow(line_number, values["file"], values["text"], values.get("speaker", ""))


def _parse_row(lines: Sequence[str], first_index: int, delimiter: str) -> tuple[list[str], int]:
    """Return the cells of the row that starts at `lines[first_index]`, and the number of lines that it spans."""
    remaining_lines = (lines[index].rstrip(" ") + "\n" for index in range(first_index, len(lines)))
    reader = csv.reader(remaining_lines, delimiter=delimiter, strict=True, skipinitialspace=True)
    if delimiter != "\t":
        return next(reader), reader.line_num
    # Most TSV writers do not quote, so quotes that do not pair up within one cell are literal characters.
    with suppress(csv.Error):
        cells = next(reader)
        if not any("\t" in cell for cell in cells):
            return cells, reader.line_num
    return lines[first_index].split("\t"), 1


def _parse_headerless_rows(path: Path, lines: Sequence[str]) -> Iterator[SpreadsheetRow]:
    """Parse `name|text`, LJSpeech's `name|text|spelt-out text`, or a speaker and a text. Tabs may replace the bars."""
    delimiter = "|" if any("|" in line for line in lines) else "\t"
    rows = {number: _split_cells(line, delimiter) for number, line in enumerate(lines, 1) if line.strip("| \t")}
    first_cells = next(iter(rows.values()), [])
    check_input(
        any(delimiter in line.strip() for line in lines) and not _find_columns(first_cells),
        f"{path} has no header row; name its columns 'file' and 'text', and optionally 'speaker'",
    )
    speaker_index = _find_speaker_column(path, [cells for cells in rows.values() if len(cells) == 3])
    for line_number, cells in rows.items():
        check_input(
            len(cells) == 3 or (len(cells) == 2 and not speaker_index),
            f"{path}:{line_number}: expected 'name|text' or 'name|text|spelt-out text'; "
            "for other columns, add a header row with 'file' and 'text'",
        )
        speaker = cells.pop(speaker_index) if speaker_index else ""
        yield SpreadsheetRow(line_number, cells[0], cells[-1], speaker)


def _split_cells(line: str, delimiter: str) -> list[str]:
    """Return the cells, without empty ones after the second. Quotes are literal unless they enclose the name."""
    if line.lstrip().startswith('"'):
        cells = next(csv.reader([line.strip()], delimiter=delimiter, skipinitialspace=True))
    else:
        cells = line.split(delimiter)
    cells = [" ".join(cell.split()) for cell in cells]
    while len(cells) > 2 and not cells[-1]:
        cells.pop()
    return cells


def _find_speaker_column(path: Path, rows: list[list[str]]) -> int | None:
    """Return 1 or 2, or None if both of these columns are text: then they share words, or both have several."""
    shared_count = sum(not set(first.split()).isdisjoint(second.split()) for _, first, second in rows)
    if shared_count > len(rows) / 2:
        return None
    one_word_indices = [index for index in (1, 2) if not any(" " in cells[index] for cells in rows)]
    if not rows or not one_word_indices:
        return None
    check_input(
        len(one_word_indices) == 1,
        f"{path}: either of its last two columns could be the text; add a header row such as 'file|speaker|text'",
    )
    return one_word_indices[0]
