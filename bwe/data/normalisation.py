"""The one text normaliser: it divides text into words for importing, language models, training and scoring."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal

from bwe.data.words import Vocabulary, is_case_distinctive, normalise_spelling, normalise_word

# caseless  removes punctuation and tags, and compares words without their letter case
# cased     also keeps letter case, and the marks that transliterations such as Buckwalter's use as letters
# auto      is `cased` for text in which letter case distinguishes words, and otherwise `caseless`
# none      splits at whitespace and compares code points, as Kaldi does
Normaliser = Literal["auto", "caseless", "cased", "none"]

DEFAULT_NORMALISER: Normaliser = "auto"


def choose_normaliser(texts: Iterable[str], normaliser: Normaliser = DEFAULT_NORMALISER) -> Normaliser:
    """Return `normaliser`, with `auto` resolved from `texts`. Resolve it once for a whole set of transcripts."""
    if normaliser != "auto":
        return normaliser
    return "cased" if is_case_distinctive(map(str.split, texts)) else "caseless"


def normalise_text(text: str, normaliser: Normaliser = DEFAULT_NORMALISER, *, keep_tags: bool = False) -> list[str]:
    """Return the words of `text`, in their original letter case; `get_comparison_key` decides which are equal.

    With `keep_tags`, each noise tag or annotation stays as one token, such as `[door_slams]`.
    """
    if normaliser == "none":
        return text.split()
    from bwe.data.tokenisation import split_tokens

    tokens = split_tokens(text, is_transliteration=choose_normaliser([text], normaliser) == "cased")
    return [token.text for token in tokens if keep_tags or not token.is_tag]


@lru_cache(1 << 16)
def get_comparison_key(word: str, normaliser: Normaliser) -> str:
    """Return a key that is equal for two results of `normalise_text` if they are the same word."""
    if normaliser == "none":
        return word
    if normaliser == "cased":
        return normalise_spelling(word)
    key = normalise_word(word)
    return key.removesuffix(".") or key  # U.S. equals U.S


def match_lexicon_words(text: str, vocabulary: Vocabulary, *, keep_tags: bool = False) -> list[str]:
    """Return the words of `text`, spelt as in the lexicon if it has them.

    The lexicon takes precedence: a token that it has, such as `[noise]` or `,COMMA`, is not normalised. Other tags
    stay only with `keep_tags`.
    """
    from bwe.data.tokenisation import split_tokens

    words = []
    for token in split_tokens(text, vocabulary.is_case_sensitive, vocabulary):
        lexicon_word = vocabulary.find_word(token.text)
        if lexicon_word or keep_tags or not token.is_tag:
            words.append(lexicon_word or token.text)
    return words


def count_unknown_words(texts: Iterable[str], vocabulary: Vocabulary) -> tuple[Counter[str], int]:
    """Return the count of each word that `vocabulary` lacks, and the count of all words. Tags are not unknown words."""
    word_counts = Counter(word for text in texts for word in match_lexicon_words(text, vocabulary))
    unknown_counts: Counter[str] = Counter()
    spelling_by_key: dict[str, str] = {}
    for word, count in word_counts.most_common():
        if word not in vocabulary:
            unknown_counts[spelling_by_key.setdefault(vocabulary.get_key(word), word)] += count
    return unknown_counts, word_counts.total()
