"""Renders display tables for the terminal and Markdown. No cell is interpreted as markup."""

import io
import re
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from bwe.report.tables import LABEL_COLUMNS, Table

# Wide enough that no row is wrapped.
_TERMINAL_WIDTH = 1000


def render_terminal(table: Table) -> str:
    rich_table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in table[0]:
        rich_table.add_column(Text(heading), justify="left" if heading in LABEL_COLUMNS else "right")
    for row in table:
        rich_table.add_row(*map(Text, row.values()))
    buffer = io.StringIO()
    Console(file=buffer, width=_TERMINAL_WIDTH, color_system=None).print(rich_table)
    return buffer.getvalue().rstrip()


def render_markdown(table: Table) -> list[str]:
    headings = list(table[0])
    delimiter_row = "|" + "|".join("---" if heading in LABEL_COLUMNS else "--:" for heading in headings) + "|"
    body_rows = [_render_markdown_row(row.values()) for row in table]
    return [_render_markdown_row(headings), delimiter_row, *body_rows]


def escape_markdown(text: str) -> str:
    """Escape inline markup, including GitHub's math and emoji codes, and join the lines."""
    return re.sub(r"([\\|*`<\[&~$]|\b_+|_+\b|:(?=[\w+-]+:))", _prefix_backslashes, " ".join(text.split()))


def escape_markdown_paragraph(text: str) -> str:
    """Also escape a leading character that would start a heading, quotation, list or rule."""
    return re.sub(r"^(?:[#>+-]|\d+[.)](?!\S))", lambda match: f"{match[0][:-1]}\\{match[0][-1]}", escape_markdown(text))


def _prefix_backslashes(match: re.Match[str]) -> str:
    return "".join(f"\\{character}" for character in match[0])


def _render_markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(map(escape_markdown, cells)) + " |"
