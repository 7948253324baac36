"""The eleven digit words."""

from collections.abc import Iterable
from pathlib import Path

from bwe.data.datadir import DataDir
from bwe.runtime.text import write_lines

# Word -> pronunciation
DIGITS = {
    "OH": "OW",
    "ZERO": "Z IH R OW",
    "ONE": "W AH N",
    "TWO": "T UW",
    "THREE": "TH R IY",
    "FOUR": "F AO R",
    "FIVE": "F AY V",
    "SIX": "S IH K S",
    "SEVEN": "S EH V AH N",
    "EIGHT": "EY T",
    "NINE": "N AY N",
}


def is_digit_string(words: list[str]) -> bool:
    return bool(words) and all(word in DIGITS for word in words)


def write_digit_lexicon(path: Path, training_sets: Iterable[DataDir]) -> None:
    """Write only the words that occur in `training_sets`: no model could be trained for the others."""
    training_words: set[str] = set()
    for data in training_sets:
        training_words.update(*data.transcripts().values())
    write_lines(path, (f"{word} {DIGITS[word]}" for word in sorted(training_words)))
