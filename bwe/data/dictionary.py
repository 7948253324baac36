"""Lexicons and Kaldi dict directories."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Self

from bwe.data.words import RESERVED_SYMBOLS
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.runtime.step_functions import StrPath
from bwe.runtime.text import read_lines, write_lines

# word -> pronunciation -> probability
Lexicon = dict[str, dict[tuple[str, ...], float]]

UNKNOWN_WORD = "<UNK>"
MAX_PHONE_LENGTH = 4  # characters, in ARPAbet, IPA and similar alphabets
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
# A probability; MFA's dictionaries and Kaldi's lexiconp_silprob.txt add three weights for silence, which are ignored.
_NUMBER_COLUMNS_PATTERN = re.compile(rf"\A{_NUMBER}(?:(?=[\d\s]*\.)(?:\s+{_NUMBER}){{3}})?(?:\s+|$)")
_PROBABILITY_LINE_PATTERN = re.compile(r"\S+\s+(?:(?P<decimal>(?:1\s+)?\d*\.\d+\S*|\d[eE]-\d+)|1)\s+\S")
SILENCE_PHONES = ("SIL", "SPN")
DICT_FILES = (
    "lexicon.txt",
    "lexiconp.txt",
    "silence_phones.txt",
    "nonsilence_phones.txt",
    "optional_silence.txt",
    "extra_questions.txt",
)


class LexiconEntry(NamedTuple):
    word: str
    probability: float
    phones: list[str]


def parse_lexicon_entry(line: str, with_probability: bool = False) -> LexiconEntry:
    """Parse `word [probability [3 silence weights]] phone ...`, without a suffix such as (2) or a ` # comment`."""
    content = re.split(r"\s#(?:\s|$)", line)[0].rstrip()
    word, *fields = content.split(maxsplit=1)
    probability = 1.0
    if with_probability:
        probability = _parse_probability(word, fields[0].split()[0] if fields else "")
        fields = _NUMBER_COLUMNS_PATTERN.sub("", fields[0]).split(maxsplit=0)
    check_input(fields, f"'{word}' has no phones; add them or remove the line")
    check_input(not re.fullmatch(r'".+"', fields[0]), f"{word} has quotes around its phones; remove them")
    check_input(
        not _has_extra_columns(word, fields[0]),
        f"'{line[:60]}' has other columns; write the word, a space or tab, then only its phones",
    )
    return LexiconEntry(re.sub(r"(?<=.)\(\d+\)$", "", word), probability, fields[0].split())


def _parse_probability(word: str, text: str) -> float:
    is_valid = re.fullmatch(_NUMBER, text) and 0 < float(text) <= 1
    check_input(is_valid, f"'{word}' needs a probability above 0 and up to 1 before its phones, not '{text}'")
    return float(text)


def _has_extra_columns(word: str, phone_text: str) -> bool:
    has_mixed_separators = "\t" in phone_text and re.search(r"\S +\S", phone_text)
    has_csv_delimiter = re.search(r"[^\W\d][,;]", word)
    has_decimal_number = any(re.fullmatch(r"\d*[.,]\d+", phone) for phone in phone_text.split())
    return bool(has_mixed_separators or has_csv_delimiter or has_decimal_number)


def read_lexicon(path: StrPath, with_probabilities: bool = False, allowed_phones: set[str] | None = None) -> Lexicon:
    """Read a lexicon in Kaldi's, CMUdict's or MFA's format, sorted by word and pronunciation."""
    lexicon: Lexicon = {}
    lines = [(number, line) for number, line in read_lines(Path(path)) if not re.match(r";;;|#+(\s|$)", line)]
    has_probability = _detect_probabilities([line for _, line in lines])
    for (line_number, line), with_probability in zip(lines, has_probability):
        try:
            word, probability, phones = parse_lexicon_entry(line, with_probabilities or with_probability)
            if word in RESERVED_SYMBOLS and phones in (["sil"], ["SIL"]):  # as MFA and Sphinx list them
                continue
            check_input(word not in RESERVED_SYMBOLS, f"'{word}' is reserved; remove the line")
            if allowed_phones is not None:
                for phone in phones:
                    check_input(phone in allowed_phones, f"'{word}' uses '{phone}'; add that to nonsilence_phones.txt")
        except InputError as error:
            raise InputError(f"{path}:{line_number}: {error}") from None
        lexicon.setdefault(word, {})[tuple(phones)] = probability
    check_input(lexicon, f"{path} is empty; write 'word phone phone ...' lines in it")
    if not allowed_phones and _starts_with_title(lexicon):
        raise InputError(f"{path}:{lines[0][0]}: this looks like a title or header; remove it")
    return {word: dict(sorted(lexicon[word].items())) for word in sorted(lexicon)}


def _detect_probabilities(lines: list[str]) -> list[bool]:
    """Return whether each line has a probability. A bare 1 is a phone, unless most lines have a number there."""
    matches = [_PROBABILITY_LINE_PATTERN.match(line) for line in lines]
    is_column = sum(map(bool, matches)) > len(lines) / 2
    return [match is not None and (is_column or match["decimal"] is not None) for match in matches]


def _starts_with_title(lexicon: Lexicon) -> bool:
    """Return True if, among alphabetic words, only the first entry has a phone longer than MAX_PHONE_LENGTH."""
    first_word, first_pronunciations = next(iter(lexicon.items()))
    if not first_word[0].isalpha() or (first_word,) in first_pronunciations:
        return False
    first_length, *other_lengths = (
        max(len(phone) for phones in pronunciations for phone in phones)
        for word, pronunciations in lexicon.items()
        if word[0].isalpha()
    )
    return bool(other_lengths) and first_length > MAX_PHONE_LENGTH >= max(other_lengths)


def has_probabilities(lexicon: Lexicon) -> bool:
    return any(probability != 1 for pronunciations in lexicon.values() for probability in pronunciations.values())


def format_lexicon(lexicon: Lexicon, with_probabilities: bool = False) -> list[str]:
    """Return the sorted lines of lexicon.txt, or of lexiconp.txt."""
    template = "{word} {probability} {phones}" if with_probabilities else "{word} {phones}"
    return sorted(
        template.format(word=word, probability=probability, phones=" ".join(phones))
        for word, pronunciations in lexicon.items()
        for phones, probability in pronunciations.items()
    )


@dataclass
class Dictionary:
    """A dict directory. Each inner list of phones is one line of its file: the variants of a phone, or a question."""

    lexicon: Lexicon
    silence_phones: list[list[str]]
    nonsilence_phones: list[list[str]]
    optional_silence: str
    extra_questions: list[list[str]] = field(default_factory=list)

    @classmethod
    def from_lexicon(cls, lexicon: Lexicon) -> Self:
        """Add the silence phones SIL and SPN, and UNKNOWN_WORD with the pronunciation SPN.

        MFA's `sil` and `spn` become those phones.
        """
        renamed_phones: dict[tuple[str, ...], tuple[str, ...]] = {(name.lower(),): (name,) for name in SILENCE_PHONES}
        lexicon = {
            word: {renamed_phones.get(phones, phones): probability for phones, probability in pronunciations.items()}
            for word, pronunciations in lexicon.items()
        }
        phones: set[str] = set()
        for pronunciations in lexicon.values():
            phones.update(*pronunciations)
        nonsilence = [[phone] for phone in sorted(phones.difference(SILENCE_PHONES))]
        unknown_entry: Lexicon = {UNKNOWN_WORD: {("SPN",): 1.0}}
        return cls(unknown_entry | lexicon, [["SIL"], ["SPN"]], nonsilence, "SIL")

    @classmethod
    def read_directory(cls, directory: StrPath) -> Self:
        """Read a dict directory. lexiconp.txt takes precedence over lexicon.txt."""
        directory = Path(directory)
        phones: set[str] = set()
        silence = _read_phone_list(directory / "silence_phones.txt", phones)
        nonsilence = _read_phone_list(directory / "nonsilence_phones.txt", phones)
        optional_silence_path = directory / "optional_silence.txt"
        optional_silence = " ".join(line for _, line in read_lines(optional_silence_path))
        check_input(
            any(optional_silence in phone_group for phone_group in silence),
            f"{optional_silence_path} must contain one phone from silence_phones.txt, not '{optional_silence}'",
        )
        questions_path = directory / "extra_questions.txt"
        questions = _read_questions(questions_path, phones) if questions_path.exists() else []
        with_probabilities = (directory / "lexiconp.txt").exists()
        lexicon_path = directory / ("lexiconp.txt" if with_probabilities else "lexicon.txt")
        lexicon = read_lexicon(lexicon_path, with_probabilities, phones)
        return cls(lexicon, silence, nonsilence, optional_silence, questions)

    def write_directory(self, directory: StrPath) -> None:
        directory = Path(directory)
        write_lines(directory / "lexicon.txt", format_lexicon(self.lexicon))
        if has_probabilities(self.lexicon):
            write_lines(directory / "lexiconp.txt", format_lexicon(self.lexicon, with_probabilities=True))
        write_lines(directory / "silence_phones.txt", map(" ".join, self.silence_phones))
        write_lines(directory / "nonsilence_phones.txt", map(" ".join, self.nonsilence_phones))
        write_lines(directory / "extra_questions.txt", map(" ".join, self.extra_questions))
        write_lines(directory / "optional_silence.txt", [self.optional_silence])


def _read_phone_list(path: Path, known_phones: set[str]) -> list[list[str]]:
    """Return the phones of each line, and add them to `known_phones`, which must not contain them yet."""
    phone_groups = []
    for line_number, line in read_lines(path):
        for phone in line.split():
            prefix = f"{path}:{line_number}: '{phone}'"
            check_input(phone not in known_phones, f"{prefix} is listed twice; remove one")
            check_input(phone != "<eps>" and not phone.startswith("#"), f"{prefix} is reserved; rename it")
            known_phones.add(phone)
        phone_groups.append(line.split())
    check_input(phone_groups, f"{path} is empty; list the phones in it")
    return phone_groups


def _read_questions(path: Path, known_phones: set[str]) -> list[list[str]]:
    questions = []
    for line_number, line in read_lines(path):
        unknown_phones = sorted(set(line.split()) - known_phones)
        check_input(
            not unknown_phones,
            f"{path}:{line_number}: neither phone list has {format_truncated_list(unknown_phones)}; "
            "add it there, or remove it",
        )
        questions.append(line.split())
    return questions
