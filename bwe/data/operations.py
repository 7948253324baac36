"""Validating, repairing, renaming, combining and subsetting data directories in memory."""

import random
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from bwe.data.datadir import TABLE_FORMATS, DataDir, KeyKind, get_key_kind
from bwe.data.tables import Table, read_table
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.runtime.text import read_lines

# The selection rules of Kaldi's subset_data_dir.sh.
SubsetRule = Literal["evenly_spaced", "first", "last", "shortest", "speakers", "per_speaker"]

_FIX_REMEDY = "run utils/fix_data_dir.sh"


class Affixes(NamedTuple):
    prefix: str = ""
    suffix: str = ""

    def format_id(self, original_id: str) -> str:
        return f"{self.prefix}{original_id}{self.suffix}"


def validate_tables(data: DataDir, required_tables: Sequence[str], require_speaker_order: bool = True) -> None:
    """Raise InputError unless `data` and the files that it was read from satisfy Kaldi's invariants."""
    for name in required_tables:
        data.get_table(name)
    for name, unreferenced_keys in find_unreferenced_keys(data).items():
        data.get_complete_table(name)
        check_input(
            not unreferenced_keys,
            f"{data.path / name} lists {format_truncated_list(unreferenced_keys)}, which utt2spk does not cover; "
            + _FIX_REMEDY,
        )
        _require_sorted_keys(data.path / name)
    _require_matching_spk2utt(data)
    if require_speaker_order:
        _require_speaker_order(data)


def _require_sorted_keys(path: Path) -> None:
    numbered_keys = ((line_number, line.split()[0]) for line_number, line in read_lines(path))
    for (_, previous_key), (line_number, key) in pairwise(numbered_keys):
        if key <= previous_key:
            raise InputError(f"{path}:{line_number}: '{key}' is repeated or out of byte order; {_FIX_REMEDY}")


def _require_matching_spk2utt(data: DataDir) -> None:
    path = data.path / "spk2utt"
    spk2utt = read_table(path) if path.exists() else {}
    utterances_by_speaker = {speaker: value.split() for speaker, value in spk2utt.items()}
    check_input(utterances_by_speaker == data.speakers, f"{path} is missing or does not match utt2spk; {_FIX_REMEDY}")


def _require_speaker_order(data: DataDir) -> None:
    for first, second in pairwise(data.utterances):
        if data.get_speaker(first) > data.get_speaker(second):
            raise InputError(
                f"{data.path / 'utt2spk'}: '{first}' sorts before '{second}' but its speaker sorts after, which Kaldi "
                "rejects; start each id with its speaker and '-', or pad the numbers"
            )


def find_unreferenced_keys(data: DataDir) -> dict[str, list[str]]:
    """Return table name -> its keys that belong to no utterance of utt2spk, sorted."""
    referenced_tables = data.select_utterances(data.utterances).tables
    return {name: sorted(table.keys() - referenced_tables[name].keys()) for name, table in data.tables.items()}


def drop_incomplete_utterances(data: DataDir) -> tuple[DataDir, dict[str, list[str]]]:
    """Keep the utterances that every table in TABLES covers.

    Also return table name -> the dropped utterances that it lacks. Each is listed under one table only.
    """
    utterances = data.utterances
    lacking_table_by_utterance = {}
    for name, table in data.select_tables(TABLE_FORMATS).tables.items():
        for utterance in utterances:
            if data.get_table_key(name, utterance) not in table:
                lacking_table_by_utterance[utterance] = name
    dropped_by_table: dict[str, list[str]] = {}
    for utterance, name in lacking_table_by_utterance.items():
        dropped_by_table.setdefault(name, []).append(utterance)
    complete_utterances = [utterance for utterance in utterances if utterance not in lacking_table_by_utterance]
    check_input(
        complete_utterances,
        f"{data.path}: no utterance is in every table, so nothing was changed; "
        f"check the ids in {format_truncated_list(sorted(dropped_by_table))}",
    )
    return data.select_utterances(complete_utterances), dropped_by_table


def rename_ids(
    data: DataDir, utterance_affixes: Affixes, speaker_affixes: Affixes, renames_recordings: bool = False
) -> DataDir:
    """Add affixes to the ids. Recordings get the utterances' with `renames_recordings`, or without a segments table."""
    for affix in (*utterance_affixes, *speaker_affixes):
        check_input(not any(map(str.isspace, affix)), f"'{affix}' contains whitespace, which ids cannot; remove it")
    recording_affixes = utterance_affixes if renames_recordings or "segments" not in data.tables else Affixes()
    affixes_by_kind = {"utterance": utterance_affixes, "speaker": speaker_affixes, "recording": recording_affixes}
    tables = {}
    for name, table in data.tables.items():
        affixes = affixes_by_kind[get_key_kind(name)]
        tables[name] = {affixes.format_id(key): value for key, value in table.items()}
    tables["utt2spk"] = {key: speaker_affixes.format_id(speaker) for key, speaker in tables["utt2spk"].items()}
    for utterance, segment in tables.get("segments", {}).items():
        recording, times = segment.split(maxsplit=1)
        tables["segments"][utterance] = f"{recording_affixes.format_id(recording)} {times}"
    return DataDir(data.path, tables)


def combine_data_dirs(parts: Sequence[DataDir]) -> DataDir:
    """Merge data directories. A table that a part lacks is omitted; segments and utt2uniq get defaults instead."""
    all_names = {name for part in parts for name in part.tables}
    parts = [_add_default_tables(part, all_names) for part in parts]
    common_names = [name for name in parts[0].tables if all(name in part.tables for part in parts)]
    tables: dict[str, Table] = {name: {} for name in common_names}
    for part in parts:
        for name, merged_table in list(tables.items()):
            part_table = part.tables[name]
            conflicting_keys = [key for key, value in part_table.items() if merged_table.get(key, value) != value]
            if not conflicting_keys or name == "reco2utt":  # which is derived again when it is written
                merged_table.update(part_table)
            elif name == "cmvn.scp":  # a speaker spans two parts, so neither part's statistics are valid
                del tables[name]
            else:
                raise InputError(
                    f"{part.path / name} disagrees with an earlier directory about "
                    f"{format_truncated_list(conflicting_keys)}; "
                    "rename them with utils/copy_data_dir.sh --utt-prefix and --spk-prefix"
                )
    return DataDir(parts[0].path, tables)


def _add_default_tables(data: DataDir, names: set[str]) -> DataDir:
    """Add whole-recording segments and an identity utt2uniq, where `names` has the table and `data` does not."""
    default_tables = {}
    if "segments" in names:
        default_tables["segments"] = {utterance: f"{utterance} 0 -1" for utterance in data.utterances}
    if "utt2uniq" in names:
        default_tables["utt2uniq"] = {utterance: utterance for utterance in data.utterances}
    return DataDir(data.path, default_tables | data.tables)


def choose_utterances(data: DataDir, count: int, rule: SubsetRule) -> list[str]:
    """Return `count` utterance ids; at least `count` for "speakers", and up to `count` each for "per_speaker"."""
    if rule == "per_speaker":
        return [utterance for utterances in data.speakers.values() for utterance in sample_evenly(utterances, count)]
    utterances = data.utterances
    check_input(count <= len(utterances), f"{data.path} has only {len(utterances)} utterances, not {count}")
    match rule:
        case "evenly_spaced":
            return sample_evenly(utterances, count)
        case "first":
            return utterances[:count]
        case "last":
            return utterances[-count:]
        case "shortest":
            return _sort_by_length(data)[:count]
        case "speakers":
            return _choose_whole_speakers(data, count)


def _sort_by_length(data: DataDir) -> list[str]:
    for name in ("utt2num_frames", "utt2dur"):
        if name in data.tables:
            lengths = data.get_complete_table(name)
            return sorted(data.utterances, key=lambda utterance: float(lengths[utterance]))
    raise InputError(f"{data.path} has neither utt2num_frames nor utt2dur; run steps/make_mfcc.sh")


def _choose_whole_speakers(data: DataDir, min_count: int) -> list[str]:
    utterances: list[str] = []
    for speaker in random.Random(0).sample(list(data.speakers), len(data.speakers)):
        if len(utterances) >= min_count:
            break
        utterances += data.speakers[speaker]
    return utterances


def split_utterances(data: DataDir, part_count: int, key_kind: KeyKind) -> list[list[str]]:
    """Divide the utterances into parts of similar size, in order. Each speaker or recording stays in one part."""
    utterances_by_key: dict[str, list[str]] = {}
    for utterance in data.utterances:
        utterances_by_key.setdefault(data.get_id(key_kind, utterance), []).append(utterance)
    groups = deque(utterances_by_key.values())
    check_input(
        0 < part_count <= len(groups),
        f"{data.path} has {len(groups)} {key_kind}s, so it cannot have {part_count} parts",
    )
    parts = []
    unassigned_count = len(data.utterances)
    for remaining_part_count in range(part_count, 0, -1):
        target_size = unassigned_count / remaining_part_count
        part = groups.popleft()
        while len(groups) >= remaining_part_count and len(part) + len(groups[0]) / 2 <= target_size:
            part += groups.popleft()
        parts.append(part)
        unassigned_count -= len(part)
    return parts


def sample_evenly[Item](items: Sequence[Item], count: int) -> list[Item]:
    """Return at most `count` items, evenly spaced."""
    count = min(count, len(items))
    return [items[index * len(items) // count] for index in range(count)]
