"""paper.tex: a document with the set-up, the finding, and every table and figure."""

from bwe.report.content import ReportContent
from bwe.report.latex import render_document, render_figure, render_tables
from bwe.report.paper_tables import build_compact_tables, build_long_table, build_quality_paper_table


def render_paper(content: ReportContent) -> list[str]:
    tables = build_compact_tables(content.wer_rows)
    if content.quality_rows:
        tables.append(build_quality_paper_table(content.quality_rows))
    float_lines = render_tables(tables, content.note)
    for name, figure in content.figures.items():
        # A stored results directory may have only the PNG file.
        path = pdf_path if (pdf_path := figure.png_path.with_suffix(".pdf")).exists() else figure.png_path
        float_lines += ["", *render_figure(name, path.name, figure.caption, figure.is_wide)]
    float_lines += ["", r"\clearpage", *render_tables([build_long_table(content.wer_rows)], content.note)]
    paragraphs = {"Set-up": content.setup_paragraph, "Finding": " ".join(content.finding)}
    return render_document(content.title, paragraphs, float_lines)
