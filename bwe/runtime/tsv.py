"""Tab-separated tables whose cells remain text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from bwe.errors import InputError, check_input
from bwe.runtime.step_functions import StrPath

# The start of a cell that a spreadsheet would evaluate; negative numbers do not match. Leading apostrophes are part of
# the pattern, so that adding one is reversible.
_FORMULA = re.compile(r"'*(?:[=+@]|-(?!(?:[\d.]+(?:e[+-]?\d+)?|inf)\Z))")


def format_tsv(rows: list[dict[str, str]]) -> str:
    """Return a header line and the rows. A cell that a spreadsheet would evaluate gets a leading apostrophe."""
    header = list(rows[0])
    records = [header, *([row[name] for name in header] for row in rows)]
    return _join_records([f"'{cell}" if _FORMULA.match(cell) else cell for cell in record] for record in records)


def write_tsv(path: StrPath, rows: list[dict[str, str]]) -> None:
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(format_tsv(rows), encoding="utf-8", errors="backslashreplace")


def read_tsv(path: StrPath) -> list[dict[str, str]]:
    """Read the output of `write_tsv`, or a TSV file without quoting. Missing trailing cells are empty."""
    try:
        records = _split_records(Path(path).read_text(encoding="utf-8-sig"))
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not a UTF-8 TSV file ({error}); rerun the step that writes it") from None
    check_input(records, f"{path} is empty; rerun the step that writes it")
    header, *rows = (
        [cell.removeprefix("'") if _FORMULA.match(cell) else cell for cell in record] for record in records
    )
    return [dict(zip(header, row + [""] * len(header))) for row in rows]


def _join_records(records: Iterable[Iterable[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, csv.excel_tab, lineterminator="\n").writerows(records)
    return buffer.getvalue()


def _split_records(text: str) -> list[list[str]]:
    """Parse TSV text. Quotes are literal characters unless the csv writer would produce exactly this text."""
    with suppress(csv.Error):
        records = list(csv.reader(io.StringIO(text), csv.excel_tab, strict=True))
        if _join_records(records).rstrip() == text.rstrip():
            return [record for record in records if record]
    return [record for record in csv.reader(io.StringIO(text), csv.excel_tab, quoting=csv.QUOTE_NONE) if record]
