"""Finding the transcripts of a directory of audio files, and matching each to its recording."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from bwe.data.audio_paths import AUDIO_SUFFIXES, SECONDARY_AUDIO_SUFFIXES, get_recording_name
from bwe.data.spreadsheets import read_spreadsheet
from bwe.data.textgrid_transcripts import TEXTGRID_SUFFIX
from bwe.data.transcript_formats import TranscriptFile
from bwe.data.walking import walk_files
from bwe.data.words import normalise_word
from bwe.errors import check_input
from bwe.runtime.text import read_lines

# Files with the transcript of one recording.
TRANSCRIPT_SUFFIXES = (".txt", ".lab", TEXTGRID_SUFFIX)
# Files with the transcripts of many recordings.
LIST_NAME_PATTERN = re.compile(
    r"text|(transcripts?|transcriptions?|metadata)\.(txt|csv|tsv)|.*\.(trans\.txt|transcription)", re.IGNORECASE
)
# TIMIT starts a transcript with its first and last sample.
_SAMPLE_RANGE_PATTERN = re.compile(r"\A0 \d{4,} (?=\D)")


class Transcript(NamedTuple):
    location: str  # FILE or FILE:LINE, for messages
    scope: str  # it matches only recordings whose name has this prefix: "" or "subdirectory/"
    audio_reference: str  # the recording's name or path, as the transcript spells it
    text: str = ""
    speaker: str = ""
    path: Path | None = None  # a file for this recording alone; it is read only if the recording exists

    @property
    def is_textgrid(self) -> bool:
        return self.path is not None and self.path.suffix.lower() == TEXTGRID_SUFFIX

    def read_text(self) -> str:
        if self.path is None:
            return self.text
        words = (word for _, line in read_lines(self.path, is_prose=True) for word in line.split())
        return _SAMPLE_RANGE_PATTERN.sub("", " ".join(words))


def list_transcripts(path: Path) -> Iterable[Transcript]:
    """Return the transcripts of a list file, of a TextGrid, or of a directory with a file for each recording."""
    if path.is_dir():
        file_paths = [file_path for file_path in walk_files(path) if file_path.suffix.lower() in TRANSCRIPT_SUFFIXES]
        return [Transcript(str(file), "", get_recording_name(file, path), path=file) for file in file_paths]
    if path.suffix.lower() == TEXTGRID_SUFFIX:
        return [Transcript(str(path), "", path.stem, path=path)]
    return _read_transcript_list(path)


def _read_transcript_list(path: Path, scope: str = "") -> Iterator[Transcript]:
    """Read a spreadsheet, or a file of `NAME|words`, `NAME words` or `words (NAME)` lines."""
    file = TranscriptFile.read_file(path)
    if path.suffix.lower() in (".csv", ".tsv") or any("|" in token for token in file.first_tokens):
        for row in read_spreadsheet(path):
            yield Transcript(f"{path}:{row.line_number}", scope, row.file_name, row.text, row.speaker)
    else:
        check_input(not file.is_ctm, f"{path} is a CTM file; write a line of 'NAME words' for each recording")
        for line_number, audio_reference, text in file.list_transcripts():
            yield Transcript(f"{path}:{line_number}", scope, audio_reference, text)


def find_transcripts(root: Path, file_paths: Sequence[Path], recording_names: Collection[str]) -> Iterator[Transcript]:
    """Yield the transcripts of the list files and per-recording files among `file_paths`, which are below `root`."""
    audio_scopes = {f"{parent}/" for name in recording_names for parent in PurePosixPath(name).parents}
    for path in file_paths:
        name = get_recording_name(path, root)
        scope = name[: name.rfind("/") + 1]
        if LIST_NAME_PATTERN.fullmatch(path.name) and name not in recording_names:
            yield from _read_transcript_list(path, scope if scope in audio_scopes else "")
        elif path.suffix.lower() in TRANSCRIPT_SUFFIXES:
            if not scope or scope in audio_scopes:
                yield Transcript(str(path), scope, path.stem, path=path)
            else:
                # A tree without audio, such as txt/, mirrors the audio tree: drop its first component.
                yield Transcript(str(path), "", name.partition("/")[2], path=path)


class TranscriptMatches(NamedTuple):
    transcripts: dict[str, Transcript]  # by recording name
    unmatched: list[str]  # a description of each transcript that matches no recording
    unused_textgrids: list[str]  # those of recordings that also have a plain transcript


def match_transcripts(transcripts: Iterable[Transcript], recording_names: Iterable[str]) -> TranscriptMatches:
    recording_index = _RecordingIndex(recording_names)
    matches = TranscriptMatches({}, [], [])
    for transcript in sorted(transcripts, key=lambda transcript: transcript.is_textgrid):
        location = transcript.location
        reference = transcript.audio_reference
        candidates = recording_index.find_candidates(transcript)
        if not candidates:
            matches.unmatched.append(f"{location} '{reference}'")
            continue
        check_input(
            len(candidates) == 1, f"{location}: '{reference}' may be {' or '.join(candidates[:2])}; add its directory"
        )
        existing = matches.transcripts.setdefault(candidates[0], transcript)
        if existing is transcript:
            continue
        if transcript.is_textgrid:
            check_input(not existing.is_textgrid, f"{existing.location} and {location} share a recording; remove one")
            matches.unused_textgrids.append(location)
        else:
            check_input(
                (existing.read_text(), existing.speaker) == (transcript.read_text(), transcript.speaker),
                f"{existing.location} and {location} differ about '{reference}'; remove one",
            )
    return matches


class _RecordingIndex:
    """Finds recordings without scanning those of the same file name in other directories."""

    def __init__(self, recording_names: Iterable[str]) -> None:
        self._names_by_key: dict[str, list[str]] = defaultdict(list)
        self._names_by_tail: dict[str, list[str]] = defaultdict(list)  # each list is sorted
        for name in sorted(recording_names):
            key = normalise_word(name)
            self._names_by_key[key].append(name)
            for tail in _list_path_tails(key.split("/")):
                self._names_by_tail[tail].append(name)

    def find_candidates(self, transcript: Transcript) -> list[str]:
        """Return recordings in the transcript's scope whose name ends with its audio reference, or the reverse."""
        scope = transcript.scope
        path = PurePosixPath(normalise_word(transcript.audio_reference).replace("\\", "/"))
        if path.suffix in AUDIO_SUFFIXES + SECONDARY_AUDIO_SUFFIXES:
            path = path.with_suffix("")
        tails = _list_path_tails(path.parts)
        for tail in tails:
            names = self._names_by_key.get(normalise_word(scope) + tail, [])
            candidates = [name for name in names if name.startswith(scope)]
            if not candidates and tail == tails[0]:
                names = self._names_by_tail.get(tail, [])
                first_index = bisect_left(names, scope)
                # Two candidates suffice to show that the reference is ambiguous.
                candidates = [name for name in names[first_index : first_index + 2] if name.startswith(scope)]
            if candidates:
                return candidates
        return []


def _list_path_tails(components: Sequence[str]) -> list[str]:
    """["a", "b", "c"] -> ["a/b/c", "b/c", "c"]"""
    return ["/".join(components[index:]) for index in range(len(components))]
