"""WSJ `.dot` transcripts. Each line has the words, with noise and disfluency marks, then the id in parentheses."""

import re
from pathlib import Path

from bwe.errors import InputError, check_input
from bwe.runtime.text import read_lines

BEEP_SPELLINGS = {"%PERCENT": "PERCENT", ".POINT": "POINT"}


def read_dot(path: Path) -> dict[str, str]:
    """Return utterance id -> normalised text, which is empty for a bad recording or one without speech."""
    texts: dict[str, str] = {}
    for line_number, line in read_lines(path):
        match = re.fullmatch(r"(?P<text>.*)\(\s*(?P<id>\w{8})\s*\)", line)
        if not match:
            raise InputError(f"{path}:{line_number}: end the line with its id in parentheses, such as (c02c0201)")
        utterance = match["id"].lower()
        text = normalise_dot_text(match["text"])
        existing_text = texts.setdefault(utterance, text)
        check_input(existing_text == text, f"{path}:{line_number}: {utterance} has two transcripts; remove one")
    return texts


def normalise_dot_text(transcript: str) -> str:
    """Return upper-case words in BEEP's spelling, without noise tags. The fragment `wor(d)-` becomes `WOR-`."""
    text = transcript.upper().replace("\u2019", "'")
    if re.search(r"\[BAD.RECORDING\]", text):
        return ""
    # A backslash escapes a mark: `\!` begins a word, whereas `!` marks emphasis.
    text = re.sub(r"(?<!\\)\[[^\]]*\]", " ", text)
    text = re.sub(r"(?<!\\)(\([^\s)]*\)|[<>*!:~])", "", text).replace("\\", "")
    words = (BEEP_SPELLINGS.get(word, word) for word in text.split())
    return " ".join(word for word in words if re.search(r"\w", word))
