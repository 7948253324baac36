import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.data.normalisation import choose_normaliser, get_comparison_key, match_lexicon_words, normalise_text
from bwe.data.words import Vocabulary

BUCKWALTER = "wqAl Alr}ys Al>mryky <n mA' *lk fy AlktAb bd>"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("नमस्ते दोस्त। ¿Qué tal?", "नमस्ते दोस्त Qué tal"),
        ("今天，我们。「はい」 ሰላም፡ነው። Ինչպե՞ս كَتَبَ؟", "今天 我们 はい ሰላም ነው Ինչպես كَتَبَ"),
        ("get 'em goin' now", "get 'em goin' now"),
        ("‘Get ’em goin’ home,’ she said.", "Get 'em goin' home she said"),
        (
            "rock 'n' roll, the dogs' 'red bowls', 'round' in the '90s",
            "rock 'n' roll the dogs' red bowls round in the '90s",
        ),
        ("'Hello there, cafe\u0301", "Hello there caf\u00e9"),
        ("don´t don`t ``go'' l’été", "don't don't go l'été"),
        ("Mr. Li's U.S. Ph.D., e.g. well-known and/or", "Mr Li's U.S. Ph.D. e.g. well-known and/or"),
        ("1,000.5 at 9:30, -5 or .5; 1–2 wor- well--no...yes", "1,000.5 at 9:30 -5 or .5 1 2 wor well no yes"),
        ("25℃, № 5: $5 (5%) C++ AT&T 2 < 3", "25℃ № 5 $5 5% C++ AT&T 2 < 3"),
        ("hi😀! 👩\u200d👧 🇩🇪", "hi 😀 👩\u200d👧 🇩🇪"),
        (">> ♪ la ♪ | oui\u00a0?\u200bnon", "la oui non"),
    ],
)
def test_punctuation_is_removed_and_spelling_is_kept(text, expected):
    assert normalise_text(text) == expected.split()


@pytest.mark.parametrize(
    "tag",
    [
        *("[noise]", "[door slams, again]", "<unk>", "<long pause>", "{lip smack}", "【笑】", "++NOISE++", "!SIL"),
        *("(laughs)", "(clears her throat)", "((inaudible))", "*coughs*"),
    ],
)
def test_tags_and_annotations_are_not_words(tag):
    text = f"I like {tag} the (very) blue one"
    assert normalise_text(text) == ["I", "like", "the", "very", "blue", "one"]
    assert normalise_text(text, keep_tags=True)[2] == tag.replace(" ", "_")
    assert normalise_text(text, "none") == text.split()


def test_every_mark_is_kept_and_every_bracket_and_dash_is_removed():
    for character in map(chr, range(0x20000)):
        category = unicodedata.category(character)
        if category in ("Ps", "Pe", "Pd"):
            assert normalise_text(f"a{character} b", "caseless") == ["a", "b"], ascii(character)
        elif category in ("Mn", "Mc", "Lm", "Nd") and "VARIATION" not in unicodedata.name(character):
            assert len(normalise_text(f"a{character}b", "caseless")) == 1, ascii(character)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        ([BUCKWALTER], "cased"),
        (["dharmakSetre kurukSetre samavetA yuyutsavaH"], "cased"),
        (["sayf Sayf", "tyn Tyn"], "cased"),
        (["One two Two one", "one Two"], "caseless"),
        (["ONE TWO", "one two"], "caseless"),
        (["my iPhone plays YouTube"], "caseless"),
        (["I will see Will in May", "may I"], "caseless"),
        ([], "caseless"),
    ],
)
def test_auto_keeps_letter_case_only_where_it_is_spelling(texts, expected):
    assert choose_normaliser(texts) == expected


def test_transliteration_keeps_the_marks_that_it_uses_as_letters():
    assert normalise_text(f"{BUCKWALTER}, [noise].") == BUCKWALTER.split()
    assert Vocabulary(BUCKWALTER.split()).find_word("wqal") is None


def test_lexicon_spelling_takes_precedence_over_normalisation():
    vocabulary = Vocabulary(["MR.", "LI", "CAN'T", ",COMMA", "[NOISE]", "TH-"])
    text = "Mr. Li ,comma th- “can’t” [noise], [he can't hear] — Zed!"
    expected = ["MR.", "LI", ",COMMA", "TH-", "CAN'T", "[NOISE]", "Zed"]
    assert match_lexicon_words(text, vocabulary) == expected
    assert match_lexicon_words(text, vocabulary, keep_tags=True) == [*expected[:-1], "[he_can't_hear]", "Zed"]


@given(st.text("aB1 '.,-[]<>()\u200c\u200e\u0301好😀", max_size=20), st.sampled_from(["caseless", "cased"]))
def test_every_word_is_one_token_with_a_comparison_key(text, normaliser):
    for word in normalise_text(text, normaliser):
        assert word.split() == [word]
        assert get_comparison_key(word, normaliser)


@pytest.mark.timeout(20)
@pytest.mark.parametrize("fragment", ["[", "(", "{", "<a ", "'a ", "a.", "[a "])
def test_unclosed_brackets_take_linear_time(fragment):
    assert "end" in normalise_text(fragment * 20_000 + " end")
