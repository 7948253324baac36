"""Comparing single words, and finding them in a lexicon."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import pairwise

RESERVED_SYMBOLS = ("<s>", "</s>", "<eps>", "#0")
# The zero-width non-joiner and joiner are part of the spelling in Persian and in Indic scripts.
NON_JOINER = "\u200c"
JOINER = "\u200d"
# Invisible characters outside category Cf: the grapheme joiner, Hangul fillers and variation selectors.
_INVISIBLE_PATTERN = re.compile("[\u034f\u115f\u1160\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")
# Typographic apostrophes and hyphens, and the full-width forms of ASCII
_CANONICAL_CHARACTERS = str.maketrans("\u2019\u02bc\u2010\u2011", "''--") | {
    code_point + 0xFEE0: code_point for code_point in range(0x21, 0x7F)
}
# Letter case is taken for spelling from these shares of the distinct words; see `is_case_distinctive`.
MIN_INNER_CAPITAL_SHARE = 0.3
MIN_INNER_CAPITAL_COUNT = 3
MIN_CASE_PAIR_SHARE = 0.5
MIN_CASE_PAIR_COUNT = 2


def normalise_word(word: str) -> str:
    """Return a key that ignores letter case, and all that `normalise_spelling` ignores."""
    # The dotted capital I folds to i and a combining dot, which no lower-case text has.
    return normalise_spelling(word).replace("\u0130", "i").casefold()


def normalise_spelling(word: str) -> str:
    """Return a key that ignores apostrophe and hyphen shapes, character width, accent encoding and invisible marks."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", remove_format_characters(word)).translate(_CANONICAL_CHARACTERS)


def remove_format_characters(word: str) -> str:
    """Remove direction marks, soft hyphens and other invisible characters. Joiners that affect the spelling stay."""
    if word.isascii():
        return word
    visible_text = "".join(
        character for character in word if character in (NON_JOINER, JOINER) or unicodedata.category(character) != "Cf"
    )
    # A trailing joiner is significant: it forms the Malayalam chillu letters.
    return _INVISIBLE_PATTERN.sub("", visible_text).lstrip(NON_JOINER + JOINER).rstrip(NON_JOINER)


def is_case_distinctive(sentences: Iterable[Sequence[str]]) -> bool:
    """Return True if letter case is spelling in `sentences`, as in Buckwalter's Arabic or Harvard-Kyoto Sanskrit.

    Either many words have a capital after a small letter, or most occur both with and without a capital although
    no sentence starts with one. Sentence case, names, and text in capitals meet neither condition.
    """
    words: set[str] = set()
    has_initial_capital = False
    for sentence in filter(None, sentences):
        words.update(sentence)
        has_initial_capital |= sentence[0][0].isupper()
    mixed_case_words = [word for word in words if not word.islower() and not word.isupper()]
    inner_capital_count = sum(map(_has_inner_capital, mixed_case_words))
    if inner_capital_count >= max(MIN_INNER_CAPITAL_COUNT, MIN_INNER_CAPITAL_SHARE * len(words)):
        return True
    pair_count = sum(word.istitle() and word.lower() in words for word in mixed_case_words)
    min_pair_count = max(MIN_CASE_PAIR_COUNT, MIN_CASE_PAIR_SHARE * (len(words) - pair_count))
    return not has_initial_capital and pair_count >= min_pair_count


def _has_inner_capital(word: str) -> bool:
    return any(first.islower() and second.isupper() for first, second in pairwise(word))


class Vocabulary:
    """Finds a word by its exact spelling, or else by its normalised form if that is unambiguous."""

    def __init__(self, words: Iterable[str]) -> None:
        self._words = set(words)
        self.is_case_sensitive = is_case_distinctive([word] for word in self._words)
        self.get_key = normalise_spelling if self.is_case_sensitive else normalise_word
        self._word_by_key: dict[str, str | None] = {}
        for word in self._words:
            key = self.get_key(word)
            self._word_by_key[key] = None if key in self._word_by_key else word

    def __contains__(self, word: str) -> bool:
        return self.find_word(word) is not None

    def find_word(self, word: str) -> str | None:
        if word in self._words:
            return word
        key = self.get_key(word)
        # The normaliser removes the last character of an abbreviation such as MR., and of a fragment such as TH-.
        for candidate_key in (key, f"{key}.", f"{key}-"):
            if candidate_key in self._word_by_key:
                return self._word_by_key[candidate_key]
        return None
