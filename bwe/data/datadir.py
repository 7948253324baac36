"""Kaldi data directories."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from bwe.data.audio_source import AudioSource
from bwe.data.tables import Table, invert_table, read_table, write_table
from bwe.data.words import RESERVED_SYMBOLS
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.runtime.fingerprints import create_volatile_fingerprint, get_file_identity
from bwe.runtime.step_functions import StrPath
from bwe.runtime.text import require_plain_text

KeyKind = Literal["utterance", "speaker", "recording"]


class TableFormat(NamedTuple):
    key_kind: KeyKind
    parse_value: Callable[[str], str]  # returns the value in canonical form, or raises InputError


def parse_transcript(value: str) -> str:
    words = value.split()
    if not set(words).isdisjoint(RESERVED_SYMBOLS):
        raise InputError(f"contains one of {', '.join(RESERVED_SYMBOLS)}, which are reserved; remove it")
    return " ".join(words)


def _parse_nonempty(value: str) -> str:
    check_input(value, "has no value; complete or remove the line")
    return value


def _parse_token(value: str) -> str:
    check_input(len(value.split()) == 1, f"needs exactly one value, not '{value}'")
    return value


def _parse_number(value: str) -> str:
    try:
        check_input(math.isfinite(float(value)), f"needs a finite number, not '{value}'")
    except ValueError:
        raise InputError(f"needs a number such as 7 or 0.95, not '{value}'") from None
    return value


def _parse_gender(value: str) -> str:
    check_input(value.lower() in ("m", "f"), f"needs m or f, not '{value}'")
    return value.lower()


def _parse_segment(value: str) -> str:
    fields = value.split()
    check_input(len(fields) == 3, f"needs a recording id, a start time and an end time, not '{value}'")
    start_seconds = float(_parse_number(fields[1]))
    end_seconds = float(_parse_number(fields[2]))
    check_input(
        start_seconds >= 0 and (end_seconds > start_seconds or end_seconds == -1),
        f"spans {fields[1]} to {fields[2]} s; it must start at 0 or later and end after its start (or at -1)",
    )
    return " ".join(fields)


TABLE_FORMATS = {
    "utt2spk": TableFormat("utterance", _parse_token),
    "wav.scp": TableFormat("recording", _parse_nonempty),
    "segments": TableFormat("utterance", _parse_segment),
    "text": TableFormat("utterance", parse_transcript),
    "feats.scp": TableFormat("utterance", _parse_nonempty),
    "utt2dur": TableFormat("utterance", _parse_number),
    "utt2num_frames": TableFormat("utterance", _parse_number),
    "utt2uniq": TableFormat("utterance", _parse_token),
    "utt2warp": TableFormat("utterance", _parse_number),
    "cmvn.scp": TableFormat("speaker", _parse_nonempty),
    "spk2gender": TableFormat("speaker", _parse_gender),
    "spk2age": TableFormat("speaker", _parse_number),
    "spk2warp": TableFormat("speaker", _parse_number),
    "reco2dur": TableFormat("recording", _parse_number),
}
AUDIO_TABLES = ("utt2spk", "wav.scp", "segments")
FEATURE_TABLES = ("utt2spk", "feats.scp", "cmvn.scp", "utt2num_frames")
# Tables that remain valid when the audio is transformed.
LABEL_TABLES = ("utt2spk", "text", "utt2uniq", "spk2gender", "spk2age")
# Side tables, such as utt2lang, are copied without being interpreted. The prefix of the name gives the key kind.
_SIDE_TABLE_PATTERN = re.compile(r"(?:utt|spk|reco)2(?!(?<=spk2)utt$)[\w-]+|vad\.scp")
_AUDIO_DEPENDENT_TABLE_PATTERN = re.compile(r"^(?:reco|vad|utt2num_)|\.scp")
_METADATA_TABLE_PATTERN = re.compile(r"(?:utt|spk|reco)2(?!dur$|num_).+")
# Side tables, names that imply another key kind than the utterance, hidden files, backups, and NIST's files.
_NOT_EXTRA_TABLE_PATTERN = re.compile(
    rf"{_SIDE_TABLE_PATTERN.pattern}|(?:spk|rec|\.).*|.*(?:~|\.bak|\.orig|\.failed|\.wav|\.flac|\.sph)|stm|ctm"
)
_KEY_KIND_BY_PREFIX: dict[str, KeyKind] = {"spk": "speaker", "rec": "recording"}
_REMEDY_BY_MISSING_TABLE = {"feats.scp": "run steps/make_mfcc.sh", "cmvn.scp": "run steps/compute_cmvn_stats.sh"}


def get_key_kind(table_name: str) -> KeyKind:
    if table_name in TABLE_FORMATS:
        return TABLE_FORMATS[table_name].key_kind
    return _KEY_KIND_BY_PREFIX.get(table_name[:3], "utterance")


def list_side_tables(directory: StrPath) -> list[str]:
    file_names = (path.name for path in sorted(Path(directory).glob("*")) if path.is_file())
    return [name for name in file_names if _SIDE_TABLE_PATTERN.fullmatch(name) and name not in TABLE_FORMATS]


def find_extra_tables(directory: StrPath) -> list[str]:
    """Return the files with other names, such as text.lc, that have exactly one line for each utterance."""
    paths = [
        path
        for path in sorted(Path(directory).glob("*"))
        if path.is_file() and path.name not in TABLE_FORMATS and not _NOT_EXTRA_TABLE_PATTERN.fullmatch(path.name)
    ]
    utterances = DataDir.read(directory, ()).tables["utt2spk"].keys() if paths else set()
    names = []
    for path in paths:
        with suppress(InputError, OSError):
            if read_table(path).keys() >= utterances:
                names.append(path.name)
    return names


def list_all_tables(directory: StrPath) -> list[str]:
    return [*TABLE_FORMATS, *list_side_tables(directory), *find_extra_tables(directory)]


def list_label_tables(directory: StrPath) -> list[str]:
    """Return LABEL_TABLES, and the other tables of `directory` that remain valid when the audio is transformed."""
    names = [*list_side_tables(directory), *find_extra_tables(directory)]
    return [*LABEL_TABLES, *(name for name in names if not _AUDIO_DEPENDENT_TABLE_PATTERN.search(name))]


def list_metadata_tables(directory: StrPath) -> list[str]:
    """Return the utt2*, spk2* and reco2* tables that hold for any part of an utterance, at any speed."""
    return [name for name in (*TABLE_FORMATS, *list_side_tables(directory)) if _METADATA_TABLE_PATTERN.fullmatch(name)]


@dataclass
class DataDir:
    """The tables of a data directory, by file name. utt2spk lists its utterances; spk2utt and reco2utt are derived."""

    path: Path
    tables: dict[str, Table]

    @classmethod
    def read(cls, path: StrPath, names: Iterable[str] = TABLE_FORMATS) -> Self:
        """Read utt2spk, and each table in `names` that exists."""
        path = Path(path)
        check_input(path.is_dir(), f"{path} is not a directory; specify a data directory")
        check_input((path / "utt2spk").is_file(), f"{path} has no utt2spk; write one with 'utterance speaker' lines")
        tables = {}
        for name in dict.fromkeys(("utt2spk", *names)):
            if (path / name).exists():
                parse_value = TABLE_FORMATS[name].parse_value if name in TABLE_FORMATS else str
                tables[name] = read_table(path / name, parse_value)
        check_input(tables["utt2spk"], f"{path / 'utt2spk'} is empty; list the utterances in it")
        return cls(path, tables)

    @property
    def utterances(self) -> list[str]:
        """The utterance ids, sorted."""
        return sorted(self.tables["utt2spk"])

    @cached_property
    def speakers(self) -> dict[str, list[str]]:
        """Speaker id -> utterance ids, both sorted."""
        utterances_by_speaker = defaultdict(list)
        for utterance in self.utterances:
            utterances_by_speaker[self.get_speaker(utterance)].append(utterance)
        return dict(sorted(utterances_by_speaker.items()))

    def format_summary(self) -> str:
        return f"{self.path} ({len(self.utterances)} utterances, {len(self.speakers)} speakers)"

    def get_speaker(self, utterance: str) -> str:
        return self.tables["utt2spk"][utterance]

    def get_recording(self, utterance: str) -> str:
        """Return the recording id of `utterance`, or "" if there is a segments table that lacks it."""
        if "segments" not in self.tables:
            return utterance
        return self.tables["segments"].get(utterance, "").partition(" ")[0]

    def get_table_key(self, table_name: str, utterance: str) -> str:
        """Return the utterance, speaker or recording id under which the table describes `utterance`."""
        return self.get_id(get_key_kind(table_name), utterance)

    def get_id(self, key_kind: KeyKind, utterance: str) -> str:
        if key_kind == "utterance":
            return utterance
        if key_kind == "speaker":
            return self.get_speaker(utterance)
        return self.get_recording(utterance)

    def get_table(self, name: str) -> Table:
        check_input(name in self.tables, f"{self.path} has no {name}; {_REMEDY_BY_MISSING_TABLE.get(name, 'add it')}")
        return self.tables[name]

    def get_complete_table(self, name: str) -> Table:
        """Return a table, or raise InputError unless it covers every utterance."""
        table = self.get_table(name)
        missing = [utterance for utterance in self.utterances if self.get_table_key(name, utterance) not in table]
        check_input(
            not missing,
            f"{self.path / name} lacks {format_truncated_list(missing)}; add them or run utils/fix_data_dir.sh",
        )
        return table

    def transcripts(self) -> dict[str, list[str]]:
        """Return utterance id -> words."""
        text = self.get_complete_table("text")
        return {utterance: text[utterance].split() for utterance in self.utterances}

    def sources(self) -> dict[str, AudioSource]:
        """Return utterance id -> audio source."""
        segments = self.get_complete_table("segments") if "segments" in self.tables else {}
        locations = self.get_complete_table("wav.scp")
        sources = {}
        for utterance in self.utterances:
            recording, start_field, end_field = segments.get(utterance, f"{utterance} 0 -1").split()
            location = locations[recording]
            end_seconds = None if float(end_field) == -1 else float(end_field)
            sources[utterance] = AudioSource.parse_entry(location, float(start_field), end_seconds)
        return sources

    def select_utterances(self, utterances: Iterable[str]) -> DataDir:
        """Return a copy with only the entries that describe `utterances`, their speakers or their recordings."""
        utterances = list(utterances)
        tables = {}
        for name, table in self.tables.items():
            selected_keys = {self.get_table_key(name, utterance) for utterance in utterances}
            tables[name] = {key: value for key, value in table.items() if key in selected_keys}
        return DataDir(self.path, tables)

    def select_tables(self, names: Iterable[str]) -> DataDir:
        return DataDir(self.path, {name: self.tables[name] for name in names if name in self.tables})

    def write_directory(self, directory: StrPath) -> None:
        for location in self.tables.get("wav.scp", {}).values():
            require_plain_text(location)  # text after a line break in a path could be read as a command
        for name, table in self.tables.items():
            write_table(Path(directory, name), table)
        write_table(Path(directory, "spk2utt"), invert_table(dict(sorted(self.tables["utt2spk"].items()))))
        if "reco2utt" in self.tables:
            recordings = {utterance: self.get_recording(utterance) for utterance in self.utterances}
            write_table(Path(directory, "reco2utt"), invert_table(recordings))

    def compute_fingerprint(self) -> str:
        """Return a digest of the loaded tables, and of the identity of each audio file and archive that they name.

        The inputs of a wav.scp command are unknown, so with one the fingerprint never repeats.
        """
        sources = list(map(AudioSource.parse_entry, self.tables.get("wav.scp", {}).values()))
        if any(source.is_pipe for source in sources):
            return create_volatile_fingerprint()
        locations = {source.location for source in sources}
        for name in ("feats.scp", "cmvn.scp"):
            archive_paths = {split_scp_entry(entry)[0] for entry in self.tables.get(name, {}).values()}
            locations |= archive_paths | {f"{path}.json" for path in archive_paths}
        file_identities = [get_file_identity(location) for location in sorted(locations)]
        return hashlib.sha256(repr((self.tables, file_identities)).encode()).hexdigest()


def split_scp_entry(entry: str) -> tuple[str, int]:
    """Split the scp entry `archive:offset` into the archive's path and the byte offset, which defaults to 0."""
    archive_path, colon, offset = entry.rpartition(":")
    if colon and offset.isdecimal():
        return archive_path, int(offset)
    return entry, 0
