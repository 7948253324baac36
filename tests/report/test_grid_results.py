"""The results of a grid of 101 rows: the LaTeX files compiled by pdflatex, and report.html in Chromium."""

import re

import pytest
from PIL import Image

from bwe.evaluate.steps import save_quality_measures
from bwe.experiment.condition import Condition
from bwe.jobs import Jobs
from bwe.report.analysis_steps import write_error_analysis
from bwe.report.steps import draw_bandwidth_figures, write_quality_table, write_report, write_wer_table
from bwe.runtime.tsv import read_tsv
from tests.support.browser import open_page
from tests.support.external_tools import run_external_tool
from tests.support.mock_grid import list_grid_conditions, write_grid

TITLE = "A <b>grid</b> & 100% {more}"
NOTE = r"SYNTHETIC <script> document.title = 'run' </script> \input{x} $5 #1 ~/a_b ą é 儿童."
LAPTOP_SIZE = {"width": 1366, "height": 768}
PHONE_SIZE = {"width": 375, "height": 667}
CHOSEN_METHOD = "net:contrast=1"


@pytest.fixture(scope="module")
def results_directory(tmp_path_factory):
    conditions = list_grid_conditions()
    layout = write_grid(tmp_path_factory.mktemp("grid") / "my work", conditions)
    extended = [Condition.from_name("test", name, "tri1") for name in ("nbi", CHOSEN_METHOD)]
    for condition in extended:
        directories = layout.get_set_directory("test"), layout.get_data_directory(condition)
        save_quality_measures(
            *directories, layout.get_quality_path(condition), pesq_files=1, audio_channel=None, jobs=Jobs(1)
        )
    write_quality_table(layout, extended, NOTE)
    write_wer_table(layout, conditions, NOTE)
    write_error_analysis(layout, [extended[0].get_original(), *extended], Jobs(1))
    draw_bandwidth_figures(layout)
    write_report(layout, {"recipe": "mock"}, TITLE, NOTE)
    return layout.results_directory


@pytest.fixture(scope="module", params=[LAPTOP_SIZE, PHONE_SIZE], ids=["laptop", "phone"])
def page(request, results_directory):
    with open_page(results_directory / "report.html", request.param) as page:
        yield page


@pytest.fixture
def listing(page):
    """The table of all rows, whose filters are cleared afterwards."""
    listing = page.get_by_role("region", name="All rows")
    yield listing
    listing.locator("input").fill("")
    for select in listing.locator("select").all():
        select.select_option("")


def read_column(listing, heading):
    column_number = listing.locator("th").all_text_contents().index(heading) + 1
    return listing.locator(f"tbody tr:visible > :nth-child({column_number})").all_text_contents()


def compile_latex(source_path, output_directory):
    """Return the text of the PDF, after checking that everything fits the page."""
    options = ("-halt-on-error", "-no-shell-escape", "-output-directory", output_directory)
    log = run_external_tool("pdflatex", *options, source_path).decode(errors="replace")
    assert not re.findall(r"Overfull.*|Float too large.*", log)
    return run_external_tool("pdftotext", "-layout", output_directory / f"{source_path.stem}.pdf", "-").decode()


def test_paper_compiles_with_the_finding_and_every_figure(results_directory, tmp_path, monkeypatch):
    monkeypatch.chdir(results_directory)
    text = compile_latex(results_directory / "paper.tex", tmp_path)
    assert len(re.findall(r"Figure \d+:", text)) == len(list(results_directory.glob("*.pdf"))) > 5
    assert all(phrase in text for phrase in (TITLE, "SYNTHETIC", r"\input{x}", "U+513F", "Holm-corrected"))
    assert b"Type 3" not in run_external_tool("pdffonts", results_directory / "wer.pdf")


@pytest.mark.parametrize("class_options", ["twocolumn", "onecolumn"])
def test_tables_and_paragraph_compile_in_another_document(results_directory, tmp_path, monkeypatch, class_options):
    monkeypatch.chdir(results_directory)
    source_path = tmp_path / "document.tex"
    source_path.write_text(
        rf"\documentclass[{class_options}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}\sloppy"
        r"\input{setup}\input{wer_compact}\input{quality}\input{wer}\end{document}"
    )
    text = compile_latex(source_path, tmp_path)
    rows = read_tsv(results_directory / "wer.tsv")
    assert len(re.findall(r" \d+/\d+/\d+\b", text)) == len(rows) == 101
    assert all(row["wer"] in text for row in rows)


def test_figures_have_the_width_of_one_or_two_columns_at_300_dpi(results_directory):
    widths_mm = {path.stem: round(Image.open(path).width / 300 * 25.4) for path in results_directory.glob("*.png")}
    assert widths_mm.keys() == {path.stem for path in results_directory.glob("*.pdf")}
    assert (widths_mm["wer"], widths_mm["wer_grid"], widths_mm["sweeps"]) == (80, 170, 170)


def test_page_opens_with_the_note_the_finding_and_its_chart(page):
    assert page.title() == TITLE and page.locator(".note").text_content() == NOTE
    assert f"{CHOSEN_METHOD} lowers the WER from 41.67% (nbi) to 16.67%" in page.locator(".headline").text_content()
    for selector in (".note", ".headline", "#finding img"):
        assert page.locator(selector).evaluate("item => item.getBoundingClientRect().top + scrollY < innerHeight")


def test_page_is_small_self_contained_and_no_wider_than_the_window(page, results_directory):
    page.locator("details").evaluate_all("items => items.forEach(item => item.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.evaluate("performance.getEntriesByType('resource').length") == 0
    assert min(page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")) > 0
    assert (results_directory / "report.html").stat().st_size < 4e6


def test_rows_sort_by_number_with_empty_cells_last_and_return_to_their_order(listing):
    original_cells = read_column(listing, "gap closed %")
    numbers = sorted(filter(None, original_cells), key=float)
    empty_cells = [""] * original_cells.count("")
    assert numbers != sorted(numbers) and empty_cells
    for expected in (numbers + empty_cells, numbers[::-1] + empty_cells, original_cells):
        listing.get_by_role("button", name="gap closed %").click()
        assert read_column(listing, "gap closed %") == expected


def test_rows_filter_by_words_and_by_selection(listing):
    listing.locator("input").fill("NET chosen")
    assert read_column(listing, "condition") == [CHOSEN_METHOD] * 12
    listing.locator("input").fill("tri3")
    listing.locator("[name=set]").select_option("test")
    listing.locator("[name=channel]").select_option("gsm")
    assert read_column(listing, "channel") == ["", *["gsm"] * 9]
    assert listing.locator("output").text_content() == "10 of 101 rows"


def test_row_shows_its_settings(page, listing):
    listing.locator("input").fill("calls fold gsm tri1_ext")
    listing.get_by_role("button", name="fold").click()
    settings = page.locator(":popover-open")
    assert "exp/tri1_ext_fold@gsm/decode_calls_fold@gsm/hyp.txt" in settings.inner_text()
    assert "LM weight 16, penalty 0.5" in settings.inner_text()
    box = settings.bounding_box()
    assert box["x"] >= 0 and box["x"] + box["width"] <= page.viewport_size["width"]
    settings.get_by_role("button", name="Close").click()
    assert settings.count() == 0


@pytest.mark.parametrize("title", ["Helped by", "Harmed by", "test, decimate", "calls, gsm"])
def test_audio_plays_to_its_end_after_a_click(page, title):
    audio = page.locator(f"h3:has-text('{title}') + .players audio").first
    audio.click(position={"x": 20, "y": 17})  # the play button
    page.wait_for_function("audio => audio.ended", arg=audio.element_handle())
    assert audio.evaluate("audio => audio.played.end(0)") == pytest.approx(0.5, abs=0.01)


def test_starting_a_recording_pauses_the_previous_one(page):
    is_paused = page.locator("audio").evaluate_all(
        """async ([first, second]) => {
            first.loop = true;
            await first.play();
            await second.play();
            first.loop = false;
            return first.paused;
        }"""
    )
    assert is_paused
