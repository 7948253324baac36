import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.errors import InputError
from bwe.runtime.tsv import read_tsv, write_tsv

CELLS = st.text("\"'=+-@\t\n a1.\u00a0", max_size=5)


@given(st.lists(st.fixed_dictionaries({"name": CELLS, "value": CELLS}), min_size=1, max_size=4))
def test_tsv_round_trips_and_escapes_formulas(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round_trip.tsv"
    write_tsv(path, rows)
    assert read_tsv(path) == rows
    with path.open(newline="") as file:
        records = list(csv.reader(file, delimiter="\t"))
    assert [len(record) for record in records] == [2] * (len(rows) + 1)
    assert not any(cell.startswith(("=", "+", "@", "-a")) for record in records for cell in record)


def test_tsv_leaves_negative_numbers_unquoted(tmp_path):
    write_tsv(tmp_path / "t.tsv", [{"a": "-1.5", "b": "-2e-05", "c": "-inf", "d": "-1+A1", "e": ""}])
    assert (tmp_path / "t.tsv").read_text() == "a\tb\tc\td\te\n-1.5\t-2e-05\t-inf\t'-1+A1\t\n"


@pytest.mark.parametrize("name", ['"open', '"both"', 'in"side', "=x", "'tis"])
def test_read_tsv_accepts_unquoted_files(tmp_path, name):
    (tmp_path / "t.tsv").write_text(f"name\tp\n{name}\t-\nz\t\n")
    assert read_tsv(tmp_path / "t.tsv") == [{"name": name, "p": "-"}, {"name": "z", "p": ""}]


@pytest.mark.parametrize("content", [b"", b"name\n\xff\n"])
def test_read_tsv_names_an_invalid_file(tmp_path, content):
    (tmp_path / "t.tsv").write_bytes(content)
    with pytest.raises(InputError, match=r"t\.tsv is"):
        read_tsv(tmp_path / "t.tsv")
