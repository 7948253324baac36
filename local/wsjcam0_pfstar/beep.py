"""BEEP, the British English Example Pronunciations dictionary. It is for research only, so it is never shipped."""

import re
import shutil
import sys
import tarfile
import unicodedata
from pathlib import Path

from bwe.data.dictionary import LexiconEntry, parse_lexicon_entry
from bwe.errors import InputError, check_input
from bwe.runtime.staging import write_atomically
from local.corpus_files import read_legacy_lines

BEEP_URL = "https://www.openslr.org/resources/14/beep.tar.gz"
BEEP_FILE_NAME = "beep-1.0"
# This many invalid lines are allowed, or 5% of the lines if that is more.
ALLOWED_INVALID_LINE_COUNT = 3
# BEEP writes accents as TeX does: CAF\'E.
COMBINING_ACCENTS = {"'": "\u0301", "`": "\u0300", "^": "\u0302"}
# The phones of BEEP, CMUdict and other ARPAbet lexicons, and Kaldi's noise phones, with an optional stress digit.
PHONE_PATTERN = re.compile(
    r"(A[AEHOWXY]|E[AHRY]|I[AHXY]|O[HWY]|U[AHWX]|AXR|E[LMN]|[CDHJSTZ]H|[DN]X|NG|[BDFGKLMNPQRSTVWYZ]|SIL|SPN|NSN)[012]?"
)
# The replacement for an invalid UTF-8 byte, or a control code.
INVALID_CHARACTER_PATTERN = re.compile(r"[\ufffd\x00-\x1f]")


def download_beep(url: str, output_directory: Path) -> Path:
    """Return the dictionary's path in `output_directory`, downloading it if needed. No checksum is published."""
    lexicon_path = output_directory / BEEP_FILE_NAME
    if lexicon_path.exists():
        return lexicon_path
    import pooch

    remedy = f"download it yourself and give its {BEEP_FILE_NAME} with --lexicon"
    try:
        archive_path = Path(pooch.retrieve(url, None, "beep.tar.gz", output_directory, progressbar=sys.stderr.isatty()))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot fetch BEEP from {url} ({error}); {remedy}") from None
    try:
        is_extracted = _extract_lexicon(archive_path, lexicon_path)
    except tarfile.TarError, EOFError:
        raise InputError(f"{url} is not a valid tar archive; try again, or {remedy}") from None
    finally:
        archive_path.unlink()
    check_input(is_extracted, f"{url} contains no {BEEP_FILE_NAME}; {remedy}")
    return lexicon_path


def _extract_lexicon(archive_path: Path, lexicon_path: Path) -> bool:
    """Return False if no member is named BEEP_FILE_NAME. Member names never determine an output path."""
    with tarfile.open(archive_path) as archive:
        for member in archive:
            is_lexicon = member.isfile() and Path(member.name).name == BEEP_FILE_NAME
            if is_lexicon and (member_file := archive.extractfile(member)):
                with write_atomically(lexicon_path) as temporary_path, temporary_path.open("wb") as output_file:
                    shutil.copyfileobj(member_file, output_file)
                return True
    return False


def read_beep(path: Path) -> tuple[dict[str, set[str]], list[str]]:
    """Return word -> pronunciations, in upper case and without stress, and an error message for each invalid line.

    CMUdict and Kaldi lexicons in ARPAbet have the same format, and are accepted too.
    """
    lexicon: dict[str, set[str]] = {}
    error_messages = []
    lines = [(number, line) for number, line in read_legacy_lines(path) if not line.startswith(("#", ";;;", "<"))]
    for line_number, line in lines:
        try:
            entry = _parse_entry(line)
        except InputError as error:
            error_messages.append(f"{path}:{line_number}: {error}")
            continue
        if entry.phones != ["SIL"]:
            pronunciation = " ".join(phone.rstrip("012") for phone in entry.phones)
            lexicon.setdefault(_unescape_word(entry.word), set()).add(pronunciation)
    # A few of BEEP's 250,000 lines may be invalid. Many indicate another format, whose other lines parse by chance.
    max_error_count = max(len(lines) // 20, ALLOWED_INVALID_LINE_COUNT)
    first_error = error_messages[0] if error_messages else ""
    check_input(
        lexicon and len(error_messages) <= max_error_count,
        f"{path}: {len(error_messages)} of {len(lines)} lines cannot be used; "
        f"specify the unpacked {BEEP_FILE_NAME}, or 'WORD phone ...' lines. {first_error}",
    )
    return lexicon, error_messages


def _parse_entry(line: str) -> LexiconEntry:
    entry = parse_lexicon_entry(line.upper())
    check_input(not INVALID_CHARACTER_PATTERN.search(entry.word), "this is not UTF-8 text")
    for phone in entry.phones:
        check_input(PHONE_PATTERN.fullmatch(phone), f"{phone[:20]!a} is not a phone of BEEP or CMUdict")
    return entry


def _unescape_word(word: str) -> str:
    word = word.replace("\u2019", "'")
    word = re.sub(r"\\(['`^])([AEIOU])", lambda match: match[2] + COMBINING_ACCENTS[match[1]], word)
    return unicodedata.normalize("NFC", word.replace("\\", ""))
