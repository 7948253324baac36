from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.report.finding import build_finding_table, format_finding
from bwe.report.grid import group_rows
from tests.support.mock_grid import create_row

BASELINE = create_row("nbi", 50, 48)


def format_text(*rows):
    return " ".join(format_finding(group_rows([BASELINE, *rows])))


def test_finding_names_the_lowest_development_wer_with_its_interval_and_corrected_p():
    text = format_text(
        create_row("wb", 30, 25, 1e-9),
        create_row("oracle", 31, 26, 1e-9),
        create_row("nb", 32, 27, 1e-9, model="tri1_nb"),
        create_row("fold", 33, 28, 1e-9, model="tri1_ext"),
        create_row("fold+vtln_speaker", 34, 29, 1e-9),
        create_row("fold", 35, 41, 1e-9),
        create_row("net", 40, 39, 0.012, gap_closed=50),
    )
    assert text.startswith(
        "On test, with the gsm channel and the tri1 model, net lowers the WER from 50.00% (nbi) to 40.00% "
        "(95% interval 38.00 to 42.00; Holm-corrected p = 0.012). "
        "That closes 50% of the gap to wideband speech (30.00%)."
    )
    assert "among 2 methods" in text


@given(st.lists(st.tuples(st.integers(2, 99), st.integers(0, 99)), min_size=2, max_size=6))
def test_chosen_method_does_not_depend_on_the_test_wer(wer_pairs):
    rows = [create_row(f"method{index}", *wers, 0.01) for index, wers in enumerate(wer_pairs)]
    dev_wers = [dev_wer for _, dev_wer in wer_pairs]
    assert f" method{dev_wers.index(min(dev_wers))} " in format_text(*rows)


def test_finding_states_that_nothing_is_significant():
    text = format_text(
        create_row("wb", 30), create_row("net", 45, 40, 0.05, gap_closed=25), create_row("fold", 49, 45, 1)
    )
    assert "net does not change the WER significantly" in text
    assert "none of the 2 methods differs significantly" in text
    assert "lowers" not in text and "gap" not in text


def test_finding_states_significant_harm():
    rows = [
        create_row("net", 60, 40, 1e-5),
        create_row("nbi", 50, channel="amr"),
        create_row("net", 40, 40, 0.01, channel="amr"),
    ]
    text = format_text(*rows)
    assert "net raises the WER from 50.00% (nbi) to 60.00%" in text and "p < 0.001" in text
    assert "better than its baseline in 1 of 2 combinations" in text and "significantly worse in 1" in text
    table = build_finding_table(group_rows([BASELINE, *rows]))
    assert [(cells["channel"], cells["verdict"]) for cells in table] == [("gsm", "worse"), ("amr", "better")]


def test_finding_names_no_method_without_development_wers():
    text = format_text(create_row("net", 40, p_value=0.001), create_row("fold", 49, p_value=0.5))
    assert "1 of the 2 methods is significantly better than nbi" in text and "none is named the best" in text
    assert "net" not in text


@pytest.mark.parametrize("rows", [(), (create_row("oracle", 30, 20, 0.001),)])
def test_table_without_a_method_has_no_finding(rows):
    assert format_text(*rows) == "No method is compared with a baseline in this table."


def test_finding_names_the_character_error_rate_and_the_annotation():
    rows = [BASELINE, create_row("net", 40, 39, 0.01, annotation="shipped network")]
    text = " ".join(format_finding(group_rows([replace(row, unit="character") for row in rows])))
    assert "lowers the CER" in text and "WER" not in text and "shipped network" in text
