"""Renders tables, figures and text as LaTeX that needs only the packages booktabs and graphicx."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched

from bwe.report.grid import CHOSEN_MARK
from bwe.report.paper_tables import Cell, PaperTable, Section

PACKAGES_COMMENT = r"% Needs \usepackage{booktabs,graphicx}"
# The lines of one float, including section headings. With its caption, it fits a page 21 cm high.
MAX_TABLE_LINE_COUNT = 42
# A table with more characters across than this spans both columns of a two-column paper.
MAX_COLUMN_CHARACTER_COUNT = 62
COLUMN_GAP_CHARACTER_COUNT = 2

_ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    CHOSEN_MARK: r"\dag{}",
    "→": r"$\rightarrow$",
    **{character: f"\\{character}" for character in "&%$#_{}"},
}
# What pdfLaTeX's default font encoding has beyond ASCII: these characters, and letters with these combining accents.
_SUPPORTED_CHARACTERS = "ßæÆøØœŒłŁ–—‘’“”"
_SUPPORTED_DECOMPOSITION = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
_END_OF_LATIN_EXTENDED_A = "\u017f"


def escape_latex(text: str) -> str:
    escaped = "".join(map(_escape_character, unicodedata.normalize("NFC", " ".join(text.split()))))
    # An empty group breaks the ligatures --, '' and ,, and keeps the preceding \\ from reading [ or * as its argument.
    return re.sub(r"^(?=[\[*])|(?<=([-',]))(?=\1)", "{}", escaped)


def render_paragraph(text: str) -> str:
    """Escape `text`, with no line break inside `p < 0.05`, and optional ones inside paths and condition names."""
    escaped = re.sub(r"\bp (\$<\$|=) ", r"$p$~\1~", escape_latex(text))
    return re.sub(r"(?<=\w\w[/:])(?=\w\w)", r"\\allowbreak{}", escaped)


def render_tables(tables: Iterable[PaperTable], note: str) -> list[str]:
    """Return one or more floats for each table. `note` ends the caption of the first."""
    lines = [PACKAGES_COMMENT]
    for table in tables:
        for index, sections in enumerate(_split_sections(table.sections)):
            if index == 0:
                caption = render_paragraph(f"{table.caption} {note}")
                caption_lines = [rf"\caption{{{caption}}}", rf"\label{{{_format_label('tab', table.name)}}}"]
            else:
                caption_lines = [r"\addtocounter{table}{-1}", r"\caption{Continued.}"]
            lines += ["", *_render_table_float(table, sections, caption_lines)]
    return lines


def render_figure(name: str, file_name: str, caption: str, is_wide: bool) -> list[str]:
    environment = "figure*" if is_wide else "figure"
    return [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        rf"\includegraphics[width=\linewidth,height=0.85\textheight,keepaspectratio]{{{file_name}}}",
        rf"\caption{{{render_paragraph(caption)}}}",
        rf"\label{{{_format_label('fig', name)}}}",
        rf"\end{{{environment}}}",
    ]


def render_document(title: str, paragraph_by_heading: Mapping[str, str], float_lines: Iterable[str]) -> list[str]:
    """Return a two-column document with columns 80 mm wide."""
    lines = [
        r"\documentclass[twocolumn,a4paper]{article}",
        r"\usepackage{booktabs,graphicx}",
        r"\usepackage[textwidth=170mm,textheight=235mm,columnsep=10mm]{geometry}",
        r"\sloppy",
        rf"\title{{{escape_latex(title)}}}\author{{}}\date{{}}",
        r"\begin{document}",
        r"\maketitle",
    ]
    for heading, paragraph in paragraph_by_heading.items():
        lines += ["", rf"\section*{{{escape_latex(heading)}}}", render_paragraph(paragraph)]
    return [*lines, "", *float_lines, "", r"\end{document}"]


def _escape_character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    decomposition = unicodedata.normalize("NFD", character)
    is_accented = character <= _END_OF_LATIN_EXTENDED_A and _SUPPORTED_DECOMPOSITION.fullmatch(decomposition)
    if " " <= character <= "~" or character in _SUPPORTED_CHARACTERS or is_accented:
        return character
    code_point = f"(U+{ord(character):04X})"
    # XeLaTeX and LuaLaTeX define \Umathcode. pdfLaTeX would stop at the character, so it prints the code point.
    return rf"\ifdefined\Umathcode {character}\else {code_point}\fi{{}}" if character.isprintable() else code_point


def _format_label(prefix: str, name: str) -> str:
    return f"{prefix}:" + re.sub(r"[^A-Za-z0-9_-]", lambda match: f"+{ord(match[0]):x}", name)


def _split_sections(sections: Iterable[Section]) -> Iterator[list[Section]]:
    """Yield the sections of each float. Only a section that exceeds a whole float is divided."""
    float_sections: list[Section] = []
    line_count = 0
    for heading, section_rows in sections:
        for rows in batched(section_rows, MAX_TABLE_LINE_COUNT - 2, strict=False):
            section_line_count = len(rows) + 1 + bool(heading)  # the rule counts as one line
            if line_count + section_line_count > MAX_TABLE_LINE_COUNT:
                yield float_sections
                float_sections, line_count = [], 0
            float_sections.append(Section(heading, list(rows)))
            line_count += section_line_count
    yield float_sections


def _render_table_float(table: PaperTable, sections: Sequence[Section], caption_lines: Iterable[str]) -> list[str]:
    columns = list(zip(map(Cell, table.headings), *(row for section in table.sections for row in section.rows)))
    widths = [max(len(cell.text + cell.mark) for cell in column) + COLUMN_GAP_CHARACTER_COUNT for column in columns]
    environment = "table*" if sum(widths) > MAX_COLUMN_CHARACTER_COUNT else "table"
    # Marks have no width, so that digits align. The space after each column holds its longest mark.
    mark_lengths = [max(len(cell.mark) for cell in column) for column in columns[1:]]
    gaps = [rf"@{{\hspace{{{0.6 + 0.48 * length:.1f}em}}}}" if length else "" for length in mark_lengths]
    lines = [
        rf"\begin{{{environment}}}[tp]",
        r"\centering",
        *caption_lines,
        r"\medskip\footnotesize\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{''.join(f'r{gap}' for gap in gaps)}}}",
        r"\toprule",
        *_render_spans(table.spans),
        _render_row(map(Cell, table.headings)),
    ]
    for heading, rows in sections:
        lines.append(r"\midrule")
        if heading:
            lines.append(rf"\multicolumn{{{len(columns)}}}{{l}}{{\textit{{{escape_latex(heading)}}}}} \\")
        lines += map(_render_row, rows)
    return [*lines, r"\bottomrule", r"\end{tabular}}", rf"\end{{{environment}}}"]


def _render_spans(spans: Sequence[tuple[str, int]]) -> list[str]:
    headings, rules = "", ""
    first_column = 2
    for heading, column_count in spans:
        headings += rf" & \multicolumn{{{column_count}}}{{c}}{{{escape_latex(heading)}}}"
        rules += rf"\cmidrule(r){{{first_column}-{first_column + column_count - 1}}}"
        first_column += column_count
    return [headings + r" \\", rules] if spans else []


def _render_row(cells: Iterable[Cell]) -> str:
    return " & ".join(map(_render_cell, cells)) + r" \\"


def _render_cell(cell: Cell) -> str:
    text = escape_latex(cell.text)
    if re.fullmatch(r"-?[\d.]+(-[\d.]+)?", cell.text):
        text = re.sub(r"^-", "$-$", re.sub(r"(?<=\d)-", "--", text))
    if cell.is_bold:
        text = rf"\textbf{{{text}}}"
    superscript = cell.mark.replace(CHOSEN_MARK, r"{\dagger}")
    return text + (rf"\rlap{{$^{{{superscript}}}$}}" if superscript else "")
