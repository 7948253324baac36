"""Phone errors of a word recogniser: the edit distance between the pronunciations of reference and hypothesis."""

from collections import Counter
from collections.abc import Iterable

import kaldialign

from bwe.data.dictionary import Lexicon
from bwe.data.words import Vocabulary, normalise_word
from bwe.evaluate.confusions import ErrorCounts, PairCounts, count_errors_by_class
from bwe.evaluate.phone_classes import OTHER_CLASS, classify_phones
from bwe.evaluate.wer import EPSILON_WORD, Score


class PhoneScorer:
    """Gives each word its first pronunciation, without stress. A word outside the lexicon is one phone, <word>."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._vocabulary = Vocabulary(lexicon)
        symbols = {symbol for variants in lexicon.values() for variant in variants for symbol in variant}
        self._phone_by_symbol = classify_phones(symbols)
        self._class_by_name = dict(self._phone_by_symbol.values())
        self._pronunciations: dict[str, list[str]] = {EPSILON_WORD: []}

    def get_symbol_class(self, symbol: str) -> str:
        """Return the class of a phone as the lexicon spells it."""
        phone = self._phone_by_symbol.get(symbol)
        return phone.phone_class if phone else OTHER_CLASS

    def count_phone_pairs(self, score: Score) -> PairCounts:
        """Align the phones of each utterance of `score`."""
        pair_counts: PairCounts = Counter()
        for alignment in score.alignments.values():
            reference = self._pronounce_words(word for _, word, _ in alignment)
            # A correct word takes the reference's spelling, which may select another entry of the lexicon.
            hypothesis = self._pronounce_words(
                reference_word if operation == "C" else word for operation, reference_word, word in alignment
            )
            pair_counts.update(kaldialign.align(reference, hypothesis, EPSILON_WORD))
        return pair_counts

    def count_class_errors(self, pair_counts: PairCounts) -> dict[str, ErrorCounts]:
        return count_errors_by_class(pair_counts, lambda name: self._class_by_name.get(name, OTHER_CLASS))

    def _pronounce_words(self, words: Iterable[str]) -> list[str]:
        phones = []
        for word in words:
            if word not in self._pronunciations:
                self._pronunciations[word] = self._find_pronunciation(word)
            phones += self._pronunciations[word]
        return phones

    def _find_pronunciation(self, word: str) -> list[str]:
        lexicon_word = self._vocabulary.find_word(word)
        if lexicon_word is None:
            return [f"<{normalise_word(word).strip('<>')}>"]
        return [self._phone_by_symbol[symbol].name for symbol in next(iter(self._lexicon[lexicon_word]))]
