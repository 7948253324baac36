"""Grapheme-to-phoneme conversion with a joint-sequence model (Bisani and Ney) that is trained on the user's lexicon.

phonebox aligns letters with phones, and searches. Its add-k n-gram model is replaced with Kneser-Ney smoothing.
"""

import math
import random
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from bwe.data.arpa import SENTENCE_END, SENTENCE_START, compute_log_probability
from bwe.data.dictionary import SILENCE_PHONES, Lexicon
from bwe.data.kneser_ney import train_kneser_ney
from bwe.data.words import Vocabulary
from bwe.errors import InputError, check_input

NGRAM_ORDER = 6
BEAM_SIZE = 20
EM_ITERATIONS = 15
# Letter-phone probabilities are estimated from a sample of this many pronunciations.
MAX_EM_PRONUNCIATIONS = 4000
MIN_EM_LETTER_COUNT = 10
# A letter may stand for as many phones as this share of the pronunciations needs, and for two at least.
ALIGNABLE_SHARE = 0.98
MAX_WORD_LENGTH = 60

type Letters = tuple[str, ...]
type Phones = tuple[str, ...]
type Graphone = tuple[Letters, Phones]


class _GraphoneModel:
    """A Kneser-Ney model of graphone sequences, with the attributes that phonebox's search uses."""

    order = NGRAM_ORDER

    def __init__(self, sequences: Sequence[Sequence[str]]) -> None:
        self._ngrams = train_kneser_ney(sequences, NGRAM_ORDER)

    def log_prob_unit_id(self, graphone_id: str, history: Sequence[str]) -> float:
        return compute_log_probability(self._ngrams, (SENTENCE_START, *history), graphone_id)

    def log_end_prob(self, history: Sequence[str]) -> float:
        return self.log_prob_unit_id(SENTENCE_END, history)


class PronunciationModel:
    def __init__(self, lexicon: Lexicon) -> None:
        try:
            from phonebox.core.multigram_lm import unit_id
        except ImportError:
            raise InputError("g2p needs phonebox; run: pip install '.[g2p]'") from None

        self._lexicon = lexicon
        self._vocabulary = Vocabulary(lexicon)
        alignments = _align_letters(self._list_training_pairs())
        self._graphones = {graphone: 1.0 for alignment in alignments for graphone in alignment}
        self._known_letters = {letter for (letter,), _ in self._graphones}
        self._graphone_model: Any = _GraphoneModel([list(map(unit_id, alignment)) for alignment in alignments])

    def predict_phones(self, word: str) -> Phones:
        """Return the most probable pronunciation, or () if `word` has a digit, a symbol or an unknown letter.

        The parts of a compound such as `well-known` are taken from the lexicon if it has them.
        """
        part_phones = [self._predict_part(part) for part in re.split(r"[-\u2010\u2011_/]", word) if part]
        return sum(part_phones, ()) if all(part_phones) else ()

    def _predict_part(self, word: str) -> Phones:
        from phonebox.core.joint_decode import joint_decode

        if lexicon_word := self._vocabulary.find_word(word):
            pronunciations = self._lexicon[lexicon_word]
            return max(pronunciations, key=pronunciations.__getitem__)
        # An accent or apostrophe that the lexicon never uses is ignored.
        letters = [
            letter
            for letter in self._split_letters(word)
            if letter in self._known_letters or not (unicodedata.combining(letter) or letter in "'.")
        ]
        if len(letters) > MAX_WORD_LENGTH or any(map(str.isdecimal, letters)):
            return ()
        return tuple(joint_decode(letters, self._graphones, self._graphone_model, 1, BEAM_SIZE) or ())

    def _split_letters(self, word: str) -> Letters:
        """Decompose accents and Hangul syllables, whose parts recur in more words than they do."""
        return tuple(unicodedata.normalize("NFD", self._vocabulary.get_key(word)))

    def _list_training_pairs(self) -> list[tuple[Letters, Phones]]:
        pairs = [
            (self._split_letters(word), phones)
            for word, pronunciations in self._lexicon.items()
            for phones in pronunciations
            if word[0] not in "<[" and len(word) <= MAX_WORD_LENGTH and phones[0].upper() not in SILENCE_PHONES
        ]
        return [(letters, phones) for letters, phones in pairs if letters]


def _align_letters(pairs: list[tuple[Letters, Phones]]) -> list[list[Graphone]]:
    """Return each pronunciation as one graphone for each letter. Those that cannot be aligned are omitted."""
    from phonebox.core.multigram_align import MultigramAligner

    check_input(pairs, "the lexicon has no words to learn pronunciations from; add some")
    phones_per_letter = sorted(math.ceil(len(phones) / len(letters)) for letters, phones in pairs)
    max_phone_span = max(2, phones_per_letter[int(ALIGNABLE_SHARE * len(pairs))])
    aligner = MultigramAligner(max_letter_span=1, max_phone_span=max_phone_span, max_iterations=EM_ITERATIONS)
    aligner.fit(_sample_pairs(pairs))
    return list(filter(None, aligner.viterbi_batch(pairs, parallel=False)))


def _sample_pairs(pairs: list[tuple[Letters, Phones]]) -> list[tuple[Letters, Phones]]:
    """Return MAX_EM_PRONUNCIATIONS random pairs, and any more that are needed to cover the rare letters."""
    sample: list[tuple[Letters, Phones]] = []
    letter_counts: Counter[str] = Counter()
    for letters, phones in random.Random(0).sample(pairs, len(pairs)):
        if len(sample) < MAX_EM_PRONUNCIATIONS or any(
            letter_counts[letter] < MIN_EM_LETTER_COUNT for letter in letters
        ):
            sample.append((letters, phones))
            letter_counts.update(letters)
    return sample
