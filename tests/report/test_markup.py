import html

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bwe.report import markup
from bwe.report.latex import escape_latex

MARKUP_TEXT = st.lists(st.sampled_from([*"\\|*_`<>[]()!&~$#+-=:. a1", "__", "amp;", "1.", "\n"]), max_size=8).map(
    "".join
)


def check_markdown_renders_literally(text):
    lines = [*markup.render_markdown([{"set": text}]), "", markup.escape_markdown_paragraph(text)]
    page = MarkdownIt("js-default", {"html": True}).render("\n".join(lines))
    expected = html.escape(" ".join(text.split()))
    assert f"<td>{expected}</td>" in page and page.endswith(f"<p>{expected}</p>\n")


@given(MARKUP_TEXT.filter(str.strip))
def test_markdown_renders_generated_text_literally(text):
    check_markdown_renders_literally(text)


@pytest.mark.parametrize(
    "text", ["# a", "1. a", "2) a", "---", "> a", "+ a", "a\n===", "    a", "x/__v2__ ~~b~~ a\\|b"]
)
def test_markdown_renders_block_markup_literally(text):
    check_markdown_renders_literally(text)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (r"[b]a_b|$\x%<i>", r"{}[b]a\_b$|$\$\textbackslash{}x\%$<$i$>$"),
        ("*a*", "{}*a*"),
        ("a--b\n\nc", "a-{}-b c"),
    ],
)
def test_latex_and_terminal_cells_are_literal(cell, expected):
    assert escape_latex(cell) == expected
    assert cell.split()[0] in markup.render_terminal([{"condition": cell}])
