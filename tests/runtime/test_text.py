"""Every reader of text either gives a result or names the file, whatever the bytes."""

import gzip
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.data.arpa import read_arpa
from bwe.data.datadir import TABLE_FORMATS
from bwe.data.dictionary import read_lexicon
from bwe.data.tables import read_table
from bwe.errors import InputError
from bwe.runtime.options import read_config
from bwe.runtime.text import read_lines
from local.wsjcam0_pfstar.beep import read_beep
from local.wsjcam0_pfstar.dot import read_dot

READERS = {
    "segments": (partial(read_table, parse_value=TABLE_FORMATS["segments"][1]), b"a-1 r 0.5 1.5\na-2 r 2 -1\n"),
    "lexicon": (read_lexicon, b"A AH\nB(2)\tB IY # x\n"),
    "lexiconp": (partial(read_lexicon, with_probabilities=True), b"A 1 AH\nB 0.5 B IY\n"),
    "beep": (read_beep, b"A ax\nB b iy\n"),
    "arpa": (read_arpa, b"\\data\\\nngram 1=2\n\\1-grams:\n-0.3 </s>\n-0.3 a -1\n\\end\\\n"),
    "conf": (partial(read_config, types={"a": int, "b": tuple[float, ...]}), b"--a=1 # x\nb='1.5 2'\n"),
    "dot": (read_dot, b"Don\\'t [tap] (c02c0201)\n"),
}
FRAGMENTS = st.sampled_from(
    [b"", b" ", b"\t", b"\n", b"#", b"'", b"-", b"1e999", b"nan", b"\\", b"\xff", b"\0", b"\xc2\xb2"]
)


@pytest.mark.parametrize("kind", READERS)
@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 6), FRAGMENTS), max_size=3))
def test_corrupted_file_is_read_or_named_in_the_error(tmp_path_factory, kind, edits):
    (read_file, data), path = READERS[kind], tmp_path_factory.getbasetemp() / kind
    for relative_position, length, fragment in edits:
        start = int(relative_position * len(data))
        data = data[:start] + fragment + data[start + length :]
    path.write_bytes(data)
    try:
        read_file(path)
    except InputError as error:
        assert edits and str(error).startswith(str(path))


@pytest.mark.parametrize("kind", READERS)
@pytest.mark.parametrize("ending", [b"\r\n", b"\r", b" \t\n\n"])
def test_line_endings_and_byte_order_mark_do_not_change_the_result(tmp_path, kind, ending):
    read_file, data = READERS[kind]
    (tmp_path / "clean").write_bytes(data)
    (tmp_path / "saved").write_bytes(b"\xef\xbb\xbf" + data.rstrip().replace(b"\n", ending))
    assert read_file(tmp_path / "saved") == read_file(tmp_path / "clean")


def test_truncated_gzip_file_is_reported(tmp_path):
    (tmp_path / "lm.gz").write_bytes(gzip.compress(b"one\ntwo\n")[:-9])
    with pytest.raises(InputError, match=r"lm\.gz: damaged"):
        list(read_lines(tmp_path / "lm.gz"))
