"""Lang directories: the phone table, the word table and the pronunciations."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from bwe.asr.graph.phone_table import add_position_suffixes, build_phone_set
from bwe.asr.hmm.topology import PhoneSet
from bwe.asr.options import LangOptions
from bwe.data.dictionary import Dictionary
from bwe.data.normalisation import match_lexicon_words
from bwe.data.words import Vocabulary
from bwe.errors import InputError, check_input
from bwe.runtime.artifacts import LANG_FILE
from bwe.runtime.step_functions import StrPath
from bwe.runtime.text import write_lines

Pronunciation = tuple[float, list[int]]  # cost, phone ids


@dataclass(frozen=True)
class Lang:
    phones: PhoneSet
    words: list[str]  # by word id; words[0] is <eps>
    pronunciations: list[list[Pronunciation]]  # by word id
    oov: int  # the id of the word that replaces out-of-vocabulary words
    silence_probability: float

    @classmethod
    def from_dictionary(cls, dictionary: Dictionary, oov_word: str, options: LangOptions) -> Lang:
        oov_spelling = Vocabulary(dictionary.lexicon).find_word(oov_word)
        if oov_spelling is None:
            raise InputError(f"the OOV word '{oov_word}' is not in the lexicon; add a line such as '{oov_word} SIL'")
        phones = build_phone_set(dictionary, options)
        phone_ids = {name: phone_id for phone_id, name in enumerate(phones.names)}

        def encode_pronunciation(phone_names: Sequence[str], probability: float) -> Pronunciation:
            if options.position_dependent_phones:
                phone_names = add_position_suffixes(phone_names)
            return abs(math.log(probability)), [phone_ids[name] for name in phone_names]

        pronunciations: list[list[Pronunciation]] = [[]]
        for variants in dictionary.lexicon.values():
            pronunciations.append([encode_pronunciation(*variant) for variant in variants.items()])
        words = ["<eps>", *dictionary.lexicon]
        return cls(phones, words, pronunciations, words.index(oov_spelling), options.sil_prob)

    @classmethod
    def read_directory(cls, directory: StrPath) -> Lang:
        path = Path(directory, LANG_FILE)
        check_input(path.is_file(), f"{directory} is not a bwe lang directory; create one with utils/prepare_lang.sh")
        try:
            stored = json.loads(path.read_bytes())
            return cls(
                phones=PhoneSet.from_json(stored["phones"]),
                words=stored["words"],
                pronunciations=stored["pronunciations"],
                oov=stored["oov"],
                silence_probability=stored["sil_prob"],
            )
        except ValueError, KeyError, TypeError:
            raise InputError(f"{path} is damaged; rerun utils/prepare_lang.sh") from None

    def write_directory(self, directory: StrPath) -> None:
        stored = {
            "phones": self.phones.to_json(),
            "words": self.words,
            "pronunciations": self.pronunciations,
            "oov": self.oov,
            "sil_prob": self.silence_probability,
        }
        directory = Path(directory)
        (directory / LANG_FILE).write_text(json.dumps(stored))
        write_symbol_table(directory / "phones.txt", self.phones.names)
        write_symbol_table(directory / "words.txt", [*self.words, "#0", "<s>", "</s>"])
        write_lines(directory / "oov.txt", [self.words[self.oov]])
        write_lines(directory / "oov.int", [str(self.oov)])

    @property
    def backoff_word_id(self) -> int:
        """The id of #0, which labels a grammar's back-off arcs."""
        return len(self.words)

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self.words[1:])

    @cached_property
    def _word_ids(self) -> dict[str | None, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}

    def get_word_id(self, word: str) -> int:
        """Return the id of `word`, or 0 if it is not in the lexicon."""
        return self._word_ids.get(self._vocabulary.find_word(word), 0)

    def split_transcript(self, words: Sequence[str]) -> list[str]:
        """Return the tokens to align for a transcript: without punctuation, and with each annotation as one."""
        return match_lexicon_words(" ".join(words), self._vocabulary, keep_tags=True)


def write_symbol_table(path: Path, symbols: Sequence[str]) -> None:
    write_lines(path, (f"{symbol} {index}" for index, symbol in enumerate(symbols)))
