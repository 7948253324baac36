import unicodedata
from functools import cache

from hypothesis import given
from hypothesis import strategies as st

from bwe.evaluate.wer import score
from tests.support.commands import write_files

WORDS = st.lists(st.sampled_from("abc"), max_size=7).map(tuple)


@cache
def compute_edit_distance(first, second):
    if not first or not second:
        return len(first) + len(second)
    return min(
        compute_edit_distance(first[1:], second) + 1,
        compute_edit_distance(first, second[1:]) + 1,
        compute_edit_distance(first[1:], second[1:]) + (first[0] != second[0]),
    )


@given(WORDS, WORDS)
def test_error_count_is_the_edit_distance_and_alignment_preserves_both_transcripts(reference, hypothesis):
    result = score({"u": reference, "other": ["x"]}, {"u": hypothesis, "other": ["X"]})
    assert result.errors.sum() == compute_edit_distance(reference, hypothesis)
    assert tuple(word for _, word, _ in result.alignments["u"] if word) == reference
    assert tuple(word for _, _, word in result.alignments["u"] if word) == hypothesis


def test_missing_hypothesis_counts_as_deletions_and_empty_reference_as_insertions(tmp_path, run_command):
    write_files(tmp_path, ref="u1 a b c\nu2\nu3 d\n", hyp="u2 x y\nu3 d\n")
    lines = run_command("score", tmp_path / "ref", tmp_path / "hyp").splitlines()
    assert lines[0] == "%WER 125.00 [ 5 / 4, 2 ins, 3 del, 0 sub ] [PARTIAL]"
    assert lines[2] == "Scored 3 sentences, 1 not present in hyp."


def test_score_splits_strings_into_words():
    result = score({"u": "one two  three four", "v": ["five"]}, {"u": ["one", "too", "three"], "v": "five"})
    assert result.counts.tolist() == [[4, 1, 1, 0], [1, 0, 0, 0]]


def test_score_ignores_every_format_character_except_joiners_and_the_zero_width_space():
    format_characters = {char for char in map(chr, range(0x110000)) if unicodedata.category(char) == "Cf"}
    ignored_characters = format_characters - {"\u200b", "\u200c", "\u200d"} | {"\ufe0f", "\u034f"}
    hypotheses = {char: [f"{char}cafe{char}\u0301", char, f"noir{char}"] for char in ignored_characters}
    assert score(dict.fromkeys(hypotheses, ("caf\u00e9", "noir")), hypotheses).wer == 0


def test_score_command_treats_word_internal_joiners_as_spelling(tmp_path, run_command):
    with_non_joiner = "نامه\u200cای"
    without_non_joiner = "نامهای"
    with_joiner = "क्\u200dष"
    write_files(
        tmp_path,
        ref=f"u {with_non_joiner} {with_non_joiner} {with_joiner} \u200e x",
        hyp=f"u {with_non_joiner}\u200c {without_non_joiner} {with_joiner} \u2066x",
    )
    assert run_command("score", tmp_path / "ref", tmp_path / "hyp").startswith(
        "%WER 25.00 [ 1 / 4, 0 ins, 0 del, 1 sub ]"
    )
