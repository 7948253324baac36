"""What an error rate counts: words, or characters for the scripts that are written without spaces."""

from collections.abc import Iterable
from typing import Literal

from bwe.data.normalisation import Normaliser
from bwe.data.words import JOINER, NON_JOINER, normalise_spelling

ScoringUnit = Literal["word", "character"]

# Line_Break=SA is Thai, Lao, Khmer, Myanmar and their relatives.
_UNSPACED_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Yi}\p{Javanese}\p{Balinese}\p{Line_Break=SA}ー]"


def choose_unit(texts: Iterable[str]) -> ScoringUnit:
    """Return "character" if `texts` has more letters of scripts without spaces than words of other scripts."""
    import regex

    text = " ".join(texts)
    unspaced_count = len(regex.findall(rf"(?V1)[\p{{L}}&&{_UNSPACED_SCRIPTS}]", text))
    spaced_word_count = len(regex.findall(rf"(?V1)[[\p{{L}}\p{{M}}]--{_UNSPACED_SCRIPTS}]+", text))
    return "character" if unspaced_count > spaced_word_count else "word"


def split_characters(words: Iterable[str], normaliser: Normaliser) -> list[str]:
    """Return the code points of `words`. Unless `normaliser` is "none", accents are composed and joiners omitted."""
    text = "".join(words)
    if normaliser == "none":
        return list(text)
    return [character for character in normalise_spelling(text) if character not in (NON_JOINER, JOINER)]
