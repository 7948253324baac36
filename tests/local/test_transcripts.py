from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.errors import InputError
from local.wsjcam0_pfstar.dot import normalise_dot_text, read_dot
from local.wsjcam0_pfstar.segmentation import create_segments
from local.wsjcam0_pfstar.transcriber import Interval, read_trs


@pytest.mark.parametrize(
    ("dot_text", "expected"),
    [
        (r"Don\'t tell the U\. S\. now", "DON'T TELL THE U. S. NOW"),
        ("[loud_breath] one [<tap] two [tap>] [lip-smack] [beep/] three [/beep]", "ONE TWO THREE"),
        ("~ one . <two> *three* fo:ur !five ~", "ONE TWO THREE FOUR FIVE"),
        (
            r"\,COMMA \%PERCENT \.POINT \!EXCLAMATION\-POINT \(LEFT\-PAREN",
            ",COMMA PERCENT POINT !EXCLAMATION-POINT (LEFT-PAREN",
        ),
        ("wor(d)- -ord word", "WOR- -ORD WORD"),
        ("[bad_recording] one", ""),
    ],
)
def test_normalise_dot_text_removes_marks(dot_text, expected):
    assert normalise_dot_text(dot_text) == expected


def test_read_dot_accepts_format_variants_and_rejects_invalid_lines(tmp_path):
    path = tmp_path / "a.dot"
    path.write_bytes("\ufeffcafé  wor(d)- (C02C0202)\r\n\r\none\t(c02c0201) \r\none (c02c0201)".encode())
    assert read_dot(path) == {"c02c0202": "CAFÉ WOR-", "c02c0201": "ONE"}
    for text, cause in (
        ("one (c02c0201)\ntwo", "id in parentheses"),
        ("one (c02c0201)\ntwo (c02c0201)", "two transcripts"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=rf"a\.dot:2: .*{cause}"):
            read_dot(path)


def format_trs(turn_content, prologue='<!DOCTYPE Trans SYSTEM "trans-14.dtd">', encoding="ISO-8859-1"):
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\r\n{prologue}\r\n<Trans><Episode><Section type="report">\r\n'
        f'<Turn startTime="0" endTime="9">{turn_content}</Turn></Section>\r\n'
        '<Section type="nontrans"><Turn startTime="9" endTime="10">chat</Turn></Section></Episode></Trans>'
    )


@pytest.fixture(scope="module")
def parse_segments(tmp_path_factory):
    path = tmp_path_factory.mktemp("trs") / "a.trs"

    def segment_document(data):
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return create_segments(read_trs(path))

    return segment_document


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-8", "UTF-16"])
def test_words_are_joined_into_sentences(parse_segments, encoding):
    syncs = [
        (0, "sil"),
        (1, "Café,"),
        (1.5, "sil"),
        (1.75, 'don\'t<Event desc="b"/>go'),
        (3, "sp"),
        (3.25, "[cough] one"),
    ]
    syncs += [(4, "sil"), (6, "tw- two."), (8.75, "")]
    turn_content = "".join(f'<Sync time="{time}"/>\r\n\t{text}\r\n' for time, text in syncs)
    assert parse_segments(format_trs(turn_content, encoding=encoding).encode(encoding)) == [
        (0.75, 3.125, "CAFÉ DON'T GO"),
        (3.125, 4.25, "ONE"),
        (5.75, 8.875, "TW- TWO"),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (format_trs("&x;", '<!DOCTYPE Trans [<!ENTITY x SYSTEM "a.trs">]>'), "2: the entity 'x'"),
        (format_trs("caf&eacute;"), "4: the entity 'eacute'"),
        (format_trs('<Sync time="1,5"/>'), "4: time must be a number"),
        (format_trs('<Sync time="2"/><Sync time="1"/>'), "4: the time 1 s precedes"),
        (format_trs("<Sync"), "4: not well-formed"),
        (format_trs("café", encoding="UTF-8").encode("latin-1"), "4: not well-formed"),
        (format_trs("", encoding="invalid-encoding"), "1: unknown encoding"),
        ("<html/>", "1: the root element"),
    ],
    ids=range(8),
)
def test_invalid_trs_error_names_the_line(parse_segments, data, message):
    with pytest.raises(InputError, match=rf"a\.trs:{message}"):
        parse_segments(data)


def test_real_trs_files_are_segmented(shared_directory):
    english, french = (
        create_segments(read_trs(shared_directory / "reference/transcriber" / name))
        for name in ("know.trs", "frint980428.trs")
    )
    assert [(len(text.split()), end) for _, end, text in english[:2]] == [(2, 2.41), (2, 3.055)]
    assert english[2].start_seconds == 4.77  # the preceding turn has two speakers
    assert any("É" in text for *_, text in french)


@given(st.lists(st.tuples(st.integers(1, 150), st.sampled_from(["sil", "sp", "", "one", "two six", "ten sp"]))))
def test_segments_keep_every_word_and_never_overlap(durations_and_texts):
    intervals = []
    elapsed_tenths = 0
    for duration_tenths, text in durations_and_texts:
        intervals.append(Interval(elapsed_tenths / 10, (elapsed_tenths + duration_tenths) / 10, text, ends_turn=False))
        elapsed_tenths += duration_tenths
    total_seconds = elapsed_tenths / 10
    actual = create_segments([*intervals, Interval(total_seconds, total_seconds)])
    tokens = " ".join(text for _, text in durations_and_texts).upper().split()
    expected_words = [token for token in tokens if token not in ("SIL", "SP")]
    assert " ".join(segment.text for segment in actual).split() == expected_words
    assert all(earlier.end_seconds <= later.start_seconds for earlier, later in pairwise(actual))
    assert all(0 <= start < end <= min(start + 30.51, total_seconds) for start, end, _ in actual)


@given(st.integers(0, 290), st.binary(max_size=3))
def test_corrupted_trs_is_read_or_raises_input_error(parse_segments, offset, replacement):
    data = format_trs('<Sync time="1"/>one<Sync time="2.5"/>sp').encode()
    with suppress(InputError):
        assert all(
            0 <= start <= end for start, end, _ in parse_segments(data[:offset] + replacement + data[offset + 1 :])
        )


@given(st.text("ab \\[]()<>*!:~.-'"))
def test_normalise_dot_text_returns_only_words(dot_text):
    words = normalise_dot_text(dot_text).split()
    assert all("\\" not in word and set(word) & {"A", "B"} for word in words)
