"""Files with many transcripts: Kaldi's `text`, sclite's trn, CTM, and plain lines without ids."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, NamedTuple, Self

from bwe.data.words import Vocabulary
from bwe.errors import InputError, check_input
from bwe.runtime.text import read_all_lines

IdsOption = Annotated[bool | None, "whether each line starts with an utterance id (default: detected)"]

# Sphinx writes a score after the id.
_TRN_PATTERN = re.compile(r"(?P<text>.*)\(\s*(?P<id>[^\s()]+)(?:\s+-?\d+)?\s*\)")
_TRN_ALTERNATIVES_PATTERN = re.compile(r"\{[^{}]* / [^{}]*\}")
_SENTENCE_BOUNDARY_PATTERN = re.compile("</?s>")
_SECONDS = r"(?:\d+\.?\d*|\.\d+)"
_CTM_PATTERN = re.compile(
    rf"(?P<id>\S+)\s+(?P<channel>\w)\s+(?P<start>{_SECONDS})\s+(?P<duration>{_SECONDS})\s+(?P<word>\S+)"
    r"(?:\s+(?:NA|[-+\d.eE]+)(?:\s+\S+){0,2})?"
)
_ID_CHARACTER_PATTERN = re.compile(r"[0-9_/-]")
_DIGIT_STRING_PATTERN = re.compile(r"\d(?:\s+\d)*")
# The one-letter words that commonly start a sentence
_ONE_LETTER_WORDS = frozenset("AIOYEaioye")


class TranscriptLine(NamedTuple):
    line_number: int
    utterance: str
    text: str


class TimedWord(NamedTuple):
    start_seconds: float
    duration_seconds: float
    word: str


@dataclass(frozen=True)
class TranscriptFile:
    path: Path
    all_lines: list[str]  # stripped; blank ones are included

    @classmethod
    def read_file(cls, path: Path) -> Self:
        return cls(path, [line.strip() for line in read_all_lines(path, is_prose=True)])

    @cached_property
    def lines(self) -> dict[int, str]:
        """Line number -> text, without blank lines and NIST's `;;` comments."""
        return {number: line for number, line in enumerate(self.all_lines, 1) if line and not line.startswith(";;")}

    @cached_property
    def first_tokens(self) -> list[str]:
        return [line.split(maxsplit=1)[0] for line in self.lines.values()]

    @cached_property
    def is_ctm(self) -> bool:
        # A string of digits after an id, such as `u1 1 2 3 4`, has no decimal point.
        matches = filter(None, map(_CTM_PATTERN.fullmatch, self.lines.values()))
        timed_count = sum("." in match["start"] + match["duration"] for match in matches)
        return self.path.suffix.lower() == ".ctm" or timed_count > len(self.lines) / 2

    @cached_property
    def is_trn(self) -> bool:
        # A final annotation, such as (laughs), is not like an id.
        matches = filter(None, map(_TRN_PATTERN.fullmatch, self.lines.values()))
        id_count = sum(bool(_ID_CHARACTER_PATTERN.search(match["id"])) for match in matches)
        return self.path.suffix.lower() == ".trn" or id_count > len(self.lines) / 2

    def detect_ids(self) -> bool | None:
        """Return whether the lines have utterance ids, or None if their first tokens could be ids or words."""
        if not self.lines or self.is_ctm or self.is_trn or self._is_data_table():
            return True
        tokens = self.first_tokens
        has_repeated_token = len(set(tokens)) < len(set(self.lines.values()))
        if all(_DIGIT_STRING_PATTERN.fullmatch(line) for line in self.lines.values()):
            return False if has_repeated_token else None
        if sum(bool(_ID_CHARACTER_PATTERN.search(token)) for token in tokens) > len(tokens) / 2:
            return True
        if has_repeated_token:
            return False
        if all(len(token) == 1 and token.isascii() for token in tokens) and not _ONE_LETTER_WORDS.issuperset(tokens):
            return True
        if all(len(line.split()) == 1 for line in self.lines.values()):
            return False
        return None

    def list_transcripts(self) -> Iterator[TranscriptLine]:
        """Yield the lines of a trn file, or else of a Kaldi `text` file."""
        for line_number, line in self.lines.items():
            if self.is_trn:
                match = self._match_line(_TRN_PATTERN, line_number, "words (utterance-id)")
                check_input(
                    not _TRN_ALTERNATIVES_PATTERN.search(line),
                    f"{self.path}:{line_number}: alternatives such as {{ a / b }} are not supported; keep one",
                )
                utterance = match["id"]
                text = _SENTENCE_BOUNDARY_PATTERN.sub("", match["text"])
            else:
                utterance, *remainder = line.split(maxsplit=1)
                text = "".join(remainder)
            yield TranscriptLine(line_number, utterance, " ".join(text.split()))

    def parse_timed_words(self) -> dict[str, list[TimedWord]]:
        """Return the words of a CTM file by id, in order of time."""
        words_by_id = defaultdict(list)
        channel_by_id: dict[str, str] = {}
        for line_number in self.lines:
            match = self._match_line(_CTM_PATTERN, line_number, "id channel start duration word [confidence]")
            check_input(
                channel_by_id.setdefault(match["id"], match["channel"]) == match["channel"],
                f"{self.path}:{line_number}: '{match['id']}' has a second channel; give each channel its own id",
            )
            words_by_id[match["id"]].append(TimedWord(float(match["start"]), float(match["duration"]), match["word"]))
        return {key: sorted(words, key=lambda word: word.start_seconds) for key, words in words_by_id.items()}

    def parse_texts(self) -> dict[str, str]:
        """Return utterance id -> text, for a file that has ids. Exact duplicates of a line are ignored."""
        if self.is_ctm:
            return {key: " ".join(word.word for word in words) for key, words in self.parse_timed_words().items()}
        texts: dict[str, str] = {}
        for line_number, utterance, text in self.list_transcripts():
            if texts.setdefault(utterance, text) != text:
                raise InputError(
                    f"{self.path}:{line_number}: '{utterance}' occurs twice with different words; remove one"
                )
        return texts

    def parse_sentences(self, vocabulary: Vocabulary, has_ids: bool | None = None) -> list[str]:
        """Return the texts without ids. If the lines' form leaves it open, first tokens in `vocabulary` are words."""
        if has_ids is None:
            has_ids = self.detect_ids()
        if has_ids is None:
            has_ids = sum(token in vocabulary for token in self.first_tokens) < len(self.lines) / 2
        return list((self.parse_texts() if has_ids else self.lines).values())

    def _is_data_table(self) -> bool:
        return self.path.name == "text" and self.path.with_name("utt2spk").exists()

    def _match_line(self, pattern: re.Pattern[str], line_number: int, expected_form: str) -> re.Match[str]:
        line = self.lines[line_number]
        if match := pattern.fullmatch(line):
            return match
        raise InputError(f"{self.path}:{line_number}: expected '{expected_form}', not '{line[:60]}'")
