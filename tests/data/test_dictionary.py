import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.data.dictionary import Dictionary, read_lexicon
from bwe.errors import InputError
from tests.support.commands import write_files

ENTRIES = {"CAFÉ": "K AE F EY", "CAT": "K AE T", "OH": "OW"}
PRONUNCIATIONS = st.lists(st.sampled_from(["AH0", "k", "tʃ", "@", "a:"]), min_size=1, max_size=4).map(tuple)
LEXICONS = st.dictionaries(st.text("Aé'.-<>", min_size=1, max_size=4), st.sets(PRONUNCIATIONS, min_size=1), min_size=1)


@given(
    LEXICONS, st.sampled_from([" ", "\t", "  ", " \t"]), st.sampled_from(["\n", "\r\n", "\r", "\t\n\n"]), st.randoms()
)
def test_read_lexicon_ignores_order_and_whitespace(tmp_path_factory, expected, separator, line_ending, rng):
    lines = [word + separator + " ".join(phones) for word in expected for phones in sorted(expected[word])]
    rng.shuffle(lines)
    path = write_files(tmp_path_factory.getbasetemp(), lexicon="\ufeff" + line_ending.join(lines)) / "lexicon"
    assert {word: set(pronunciations) for word, pronunciations in read_lexicon(str(path)).items()} == expected


def test_cmudict_comments_and_variant_suffixes_are_removed(tmp_path):
    write_files(tmp_path, cmu=";;; about\n# more\n#HASH  HH AE1 SH\nREAD  R EH1 D # past\nREAD(2)  R IY1 D\n")
    assert {word: list(map(" ".join, variants)) for word, variants in read_lexicon(tmp_path / "cmu").items()} == {
        "#HASH": ["HH AE1 SH"],
        "READ": ["R EH1 D", "R IY1 D"],
    }


@pytest.mark.parametrize(
    ("title", "line_format", "message"),
    [
        ("word\tphones\n", "{0}\t{1}", "title or header"),
        ("Our lexicon 2024\n", "{0} {1}", "title or header"),
        ("", "{1}\t{0}", "other columns"),
        ("", "{0}\t{1}\tnoun", "other columns"),
        ("", "{0} {1} 0.5", "other columns"),
        ("", "{0},{1}", "other columns"),
        ("", '"{0}"\t"{1}"', "quotes"),
        ("", "{0}", "no phones"),
    ],
)
def test_unsupported_format_error_names_the_line(tmp_path, title, line_format, message):
    write_files(tmp_path, lexicon=title + "\n".join(line_format.format(*entry) for entry in ENTRIES.items()))
    with pytest.raises(InputError, match=f"lexicon:1: .*{message}"):
        read_lexicon(tmp_path / "lexicon")


@pytest.mark.parametrize("text", ["<UNK> GARBAGE\nA AH\n", "SEVEN SEVEN\nTWO TWO\n", "ONE w_one\nTWO t_two\n"])
def test_long_phones_are_not_mistaken_for_a_title(tmp_path, text):
    assert list(read_lexicon(write_files(tmp_path, lexicon=text) / "lexicon")) == text.split()[::2]


def test_lexiconp_probabilities_are_read(tmp_path):
    write_files(tmp_path, lexiconp="A 1.0\tAH\nA 0.25\tEY IY\n")
    assert read_lexicon(tmp_path / "lexiconp", True) == {"A": {("AH",): 1, ("EY", "IY"): 0.25}}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cat\t0.99\t0.2\t1.1\t0.95\tk æ t\n", {"cat": {("k", "æ", "t"): 0.99}}),
        ("a\t1\t0.2\t1\t1\tə\nb\tb i\nc\ts i\n", {"a": {("ə",): 1}, "b": {("b", "i"): 1}, "c": {("s", "i"): 1}}),
        ("a 1 AH\na 0.5 EY\n<eps> 1.0 0.0 0.0 0.0 sil\n", {"a": {("AH",): 1, ("EY",): 0.5}}),
        # In X-SAMPA, digits are phones.
        ("y 1 l\neux 2\nœuf 9 f\n", {"y": {("1", "l"): 1}, "eux": {("2",): 1}, "œuf": {("9", "f"): 1}}),
        ("x 0.5 2 9 3 f\n", {"x": {("2", "9", "3", "f"): 0.5}}),
    ],
)
def test_probability_columns_are_told_from_phones(tmp_path, text, expected):
    assert read_lexicon(write_files(tmp_path, lexicon=text) / "lexicon") == expected


def test_mfa_noise_phones_become_silence_phones():
    dictionary = Dictionary.from_lexicon({"<unk>": {("spn",): 1}, "!sil": {("sil",): 1}, "a": {("ə",): 1}})
    assert dictionary.nonsilence_phones == [["ə"]]
    assert dictionary.lexicon["<unk>"] == {("SPN",): 1}
