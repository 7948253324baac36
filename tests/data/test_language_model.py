import gzip
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.asr.graph.grammar import LOG10_TO_COST, build_grammar_fst
from bwe.asr.graph.lang import Lang
from bwe.asr.options import LangOptions
from bwe.data.arpa import compute_log_probability, read_arpa, write_arpa
from bwe.data.dictionary import Dictionary
from bwe.data.kneser_ney import train_kneser_ney
from bwe.data.words import Vocabulary
from bwe.errors import InputError
from tests.support.commands import write_files

SENTENCES = st.lists(st.lists(st.sampled_from("abcd"), max_size=6), min_size=1, max_size=30)
ARPA_TEXT = "\\data\\\nngram 1=3\nngram 2=1\n\n"
ARPA_TEXT += "\\1-grams:\n-99 <s> -0.5\n-0.3 </s>\n-0.3 a\n\n\\2-grams:\n-0.1 <s> a\n\n\\end\\\n"


@given(SENTENCES, st.integers(1, 4))
def test_probabilities_sum_to_one_after_arpa_round_trip(tmp_path_factory, sentences, order):
    path = tmp_path_factory.getbasetemp() / "lm.arpa.gz"
    write_arpa(path, train_kneser_ney(sentences, order, "abcde"))
    model = read_arpa(path)
    for history in [("<s>",), ("<s>", "a"), *itertools.product("abe", repeat=3)]:
        total = sum(10 ** compute_log_probability(model, history, word) for word in [*"abcde", "</s>"])
        assert total == pytest.approx(1, abs=1e-4)


def test_kneser_ney_matches_manual_calculation():
    # Bigrams: <s> a twice, and a b, a </s>, b </s> once. Distinct predecessors: a 1, b 1, </s> 2.
    model = train_kneser_ney([["a", "b"], ["a"]], 2)
    unigram_b = (1 - 0.5) / 4 + (0.5 + 0.5 + 1) / 4 / 3
    assert 10 ** compute_log_probability(model, (), "b") == pytest.approx(unigram_b)
    assert 10 ** compute_log_probability(model, ("a",), "b") == pytest.approx((1 - 0.5) / 2 + 0.5 * unigram_b)
    assert 10 ** compute_log_probability(model, ("<s>",), "b") == pytest.approx(0.5 * unigram_b)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + ARPA_TEXT.replace("\n", "\r\n"),
        "made by hand\n" + ARPA_TEXT.replace("ngram 1=", "ngram  1=   ").replace("\n\n", "\n"),
        ARPA_TEXT.replace(" ", "\t").replace("\n\n", "\n  \n").rstrip(),
        ARPA_TEXT.replace("ngram 2=1", "ngram 2=1\nngram 3=0").replace("\\end", "\\3-grams:\n\\end"),
        ARPA_TEXT.replace("s>", "S>"),
    ],
)
def test_read_arpa_accepts_format_variants(tmp_path, text):
    (tmp_path / "lm.gz").write_bytes(gzip.compress(text.encode()))
    unigrams = {("<s>",): (-99, -0.5), ("</s>",): (-0.3, 0), ("a",): (-0.3, 0)}
    assert read_arpa(tmp_path / "lm.gz") == [unigrams, {("<s>", "a"): (-0.1, 0)}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARPA_TEXT.replace("-0.3 a", "x a"), "lm:8: expected"),
        (ARPA_TEXT.replace("-0.3 a", "nan a"), "lm:8: expected"),
        (ARPA_TEXT[:-7], "truncated"),
        (ARPA_TEXT.replace("1=3", "1=4"), "declares"),
        ("a b\n", "no .data. line"),
    ],
)
def test_read_arpa_rejects_invalid_files(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_arpa(write_files(tmp_path, lm=text) / "lm")


def test_dict_directory_round_trip_and_unknown_phone(tmp_path):
    dictionary = Dictionary.from_lexicon({"A": {("AH",): 1.0, ("EY",): 0.5}})
    dictionary.write_directory(tmp_path)
    assert Dictionary.read_directory(tmp_path) == dictionary
    write_files(tmp_path, lexiconp_txt="A 1 AH\nB 1 B IY\n")
    with pytest.raises(InputError, match=r"lexiconp.txt:2: 'B' uses 'B'"):
        Dictionary.read_directory(tmp_path)


def test_find_word_matches_normalised_spelling_unless_ambiguous():
    vocabulary = Vocabulary(["please", "don't", "café", "US", "us"])
    words = ["Please", "DON\u2019T", "cafe\u0301", "US", "Us", "red,green"]
    assert list(map(vocabulary.find_word, words)) == ["please", "don't", "café", "US", None, None]


def test_estimated_discounts_match_manual_calculation():
    # With </s> once, n1 = 4, n2 = 2, n3 = 1 and n4 = 1, so Y = 0.5 and the discounts are 0.5, 1.25 and 1.
    model = train_kneser_ney([list("abcddeefffgggg")], 1)
    uniform_count = (4 * 0.5 + 2 * 1.25 + 2 * 1) / 8
    for word, discounted_count in {"a": 1 - 0.5, "d": 2 - 1.25, "f": 3 - 1, "g": 4 - 1}.items():
        assert 10 ** compute_log_probability(model, (), word) == pytest.approx((discounted_count + uniform_count) / 15)


@pytest.mark.parametrize(
    "text",
    [
        "THE CAT SAT\nA CAT SAT\n",
        "u1 The cat [door slams] sat.\nu2 “A cat, sat!”\n",
        "first the cat sat\nsecond a cat sat\n",
        "<s> the cat sat </s> (s1-u1)\na cat sat (s1-u2)\n",
    ],
)
def test_train_lm_reads_every_text_format_alike(tmp_path, run_command, text):
    write_files(tmp_path, lexicon="A AH\nCAT K AE T\nSAT S AE T\nTHE DH AH\n", sentences=text)
    run_command("train-lm", tmp_path / "lexicon", tmp_path / "lm/arpa", tmp_path / "sentences")
    bigrams = {" ".join(ngram) for ngram in read_arpa(tmp_path / "lm/arpa")[1]}
    assert bigrams == {"<s> THE", "<s> A", "THE CAT", "A CAT", "CAT SAT", "SAT </s>"}


@pytest.mark.parametrize(
    ("log_probabilities", "expected"),
    [({"<unk>": -0.5, "<UNK>": -1}, -1), ({"<unk>": -3, "<Unk>": -2}, -2), ({"<unk>": -3}, -3)],
)
def test_grammar_keeps_one_unknown_word(log_probabilities, expected):
    lang = Lang.from_dictionary(Dictionary.from_lexicon({"A": {("AH",): 1}}), "<UNK>", LangOptions())
    unigrams = {(word,): (value, 0) for word, value in ({"A": -0.3, "</s>": -0.3} | log_probabilities).items()}
    arcs = build_grammar_fst([unigrams], lang).arcs
    assert arcs["cost"][arcs["output_label"] == lang.oov] == pytest.approx([LOG10_TO_COST * expected])


def test_grammar_refuses_only_spellings_that_are_equally_close_to_the_lexicons():
    lang = Lang.from_dictionary(Dictionary.from_lexicon({"MR.": {("M",): 1}}), "<UNK>", LangOptions())
    unigrams = {("</s>",): (-1, 0), ("mr",): (-1, 0), ("mr.",): (-2, 0)}
    assert build_grammar_fst([unigrams], lang).arcs["cost"].max() == pytest.approx(-2 * LOG10_TO_COST)
    with pytest.raises(InputError, match="keep one spelling"):
        build_grammar_fst([unigrams | {("Mr.",): (-2, 0)}], lang)
