from dataclasses import replace
from itertools import product
from typing import get_args

from bwe.audio.channel_names import Channel
from bwe.evaluate.quality_summary import QUALITY_MEASURES, QualitySummary
from bwe.experiment.condition import Condition
from bwe.experiment.result_rows import QualityRow
from bwe.report.paper_tables import build_compact_tables, build_long_table, build_quality_paper_table
from tests.support.mock_grid import create_row

ROWS = [
    create_row("oracle", 21, 20, 1e-9),
    create_row("wb", 20, 20, 1e-9),
    create_row("nbi", 50, 50),
    create_row("net:contrast=1", 40, 35, 0.009, is_chosen=True),
    create_row("net:contrast=2", 30, 36, 0.0009, is_chosen=False),
    create_row("fold", 49, 45, 0.05),
    create_row("nbi", 60, 60, channel="amr"),
    create_row("fold", 55, 55, 0.049, channel="amr", annotation="weights of wb"),
    create_row("fold", 52, 52, 0.01, model="tri1_ext", channel="amr"),
]


def format_cells(table):
    return [
        [(f"[{cell.text}]" if cell.is_bold else cell.text) + cell.mark for cell in row]
        for section in table.sections
        for row in section.rows
    ]


def test_compact_table_has_a_column_for_each_channel_with_bold_values_and_marks():
    (table,) = build_compact_tables(ROWS)
    assert (table.spans, table.headings) == ([("tri1", 2)], ["condition", "gsm", "amr"])
    assert format_cells(table) == [
        ["wb (wideband)", "20.00", "20.00"],
        ["nbi (interpolated)", "50.00", "60.00"],
        ["net:contrast=1", "[40.00]**†", ""],
        ["net:contrast=2", "30.00***", ""],
        ["fold", "49.00", "55.00*a"],
        ["fold (retrained)", "", "[52.00]*"],
        ["oracle (bound)", "21.00***", ""],
    ]
    assert all(text in table.caption for text in ("1,000 words", "a: weights of wb.", "Holm-corrected"))


def test_long_table_has_each_row_once_and_the_same_bold_values():
    table = build_long_table(ROWS)
    wers = [cells[table.headings.index("WER")] for cells in format_cells(table)]
    assert [section.heading for section in table.sections] == ["test, gsm, tri1", "test, amr, tri1"]
    assert len(wers) == len(ROWS)
    assert [wer for wer in wers if "[" in wer] == ["[40.00]**†", "[52.00]*"]


def test_wide_grid_is_split_into_tables_that_keep_every_value():
    keys = product(("tri1", "tri3"), get_args(Channel)[:5], ("nbi", "net"))
    rows = [
        create_row(name, 10 + index, model=model, channel=channel) for index, (model, channel, name) in enumerate(keys)
    ]
    tables = build_compact_tables(rows)
    assert [(table.name, table.spans) for table in tables] == [
        ("wer-test", [("tri1", 5)]),
        ("wer-test-2", [("tri3", 5)]),
    ]
    values = [float(cell.strip("[]")) for table in tables for cells in format_cells(table) for cell in cells[1:]]
    assert sorted(values) == [row.estimate.wer for row in rows]


def test_captions_name_the_unit_the_normaliser_and_a_common_annotation():
    rows = [replace(row, unit="character", normaliser="cased", annotation="recorded narrowband") for row in ROWS[2:6]]
    for table in (*build_compact_tables(rows), build_long_table(rows)):
        assert table.caption.startswith("Character error rate")
        assert "normaliser: cased" in table.caption and "All rows: recorded narrowband." in table.caption
        assert not any("WER" in heading for heading in table.headings)


def test_quality_table_has_the_best_of_each_measure_in_bold_apart_from_the_bound():
    means_by_name = {"nbi": (40, 17), "net": (6, 14), "oracle": (1, 20)}
    rows = [
        QualityRow(
            Condition.from_name("test", name, ""),
            QualitySummary(dict.fromkeys(QUALITY_MEASURES) | {"lsd": lsd, "segsnr": segsnr}, 1, 0, 0),
        )
        for name, (lsd, segsnr) in means_by_name.items()
    ]
    assert format_cells(build_quality_paper_table(rows)) == [
        ["nbi", "40.00", "[17.00]"],
        ["net", "[6.00]", "14.00"],
        ["oracle (bound)", "1.00", "20.00"],
    ]
