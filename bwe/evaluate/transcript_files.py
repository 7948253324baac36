"""Reading references and hypotheses, in any of their formats, under the same utterance ids."""

from bisect import bisect
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from bwe.data.datadir import DataDir
from bwe.data.transcript_formats import TimedWord, TranscriptFile
from bwe.errors import InputError, check_input
from bwe.runtime.artifacts import HYPOTHESES_FILE
from bwe.runtime.step_functions import StrPath

if TYPE_CHECKING:
    from bwe.evaluate.wer import Transcripts


def read_scoring_files(
    reference_path: StrPath, *hypothesis_paths: StrPath, has_ids: bool | None = None
) -> "list[Transcripts]":
    """Return the references, then each file's hypotheses, as utterance id -> words.

    A path is a file of Kaldi text, trn, CTM or plain lines, or a data directory; hypotheses may be a decode directory.
    Plain lines are paired by position, under ids such as `line-0001`. `has_ids` overrides their detection.
    """
    reference = _read_file(Path(reference_path), ["text"])
    hypotheses = [_read_file(Path(path), [HYPOTHESES_FILE, "text"]) for path in hypothesis_paths]
    if has_ids is None:
        has_directory = any(Path(path).is_dir() for path in (reference_path, *hypothesis_paths))
        has_ids = has_directory or _detect_ids(reference, hypotheses)
    if has_ids:
        reference_texts = reference.parse_texts()
        all_texts = [reference_texts, *(_parse_hypotheses(file, reference, reference_texts) for file in hypotheses)]
    else:
        all_texts = _pair_lines([reference, *hypotheses])
    return [{utterance: texts[utterance].split() for utterance in sorted(texts)} for texts in all_texts]


def _read_file(path: Path, file_names: list[str]) -> TranscriptFile:
    """Read `path`, or the first of `file_names` that exists in it if it is a directory."""
    if path.is_dir():
        path /= next((name for name in file_names if (path / name).exists()), file_names[-1])
    return TranscriptFile.read_file(path)


def _detect_ids(reference: TranscriptFile, hypotheses: list[TranscriptFile]) -> bool:
    has_ids = reference.detect_ids()
    if has_ids:
        return True
    first_tokens = set(reference.first_tokens)
    for file in hypotheses:
        if file.lines and file.detect_ids():
            check_input(
                first_tokens.issuperset(file.parse_texts()),
                f"{file.path} has utterance ids, but {reference.path} lacks them; add them, or remove both",
            )
            return True
    # A first token that differs between the files is a misrecognised word, so it is no id.
    is_ambiguous = all(file.detect_ids() is None and first_tokens.issuperset(file.first_tokens) for file in hypotheses)
    if has_ids is None and is_ambiguous:
        raise InputError(
            f"{reference.path}: the utterance ids seem to be missing, since '{reference.first_tokens[0]}' looks like "
            "a word; pass --ids false to pair the lines in order, or --ids true if each line starts with an id"
        )
    return False


def _parse_hypotheses(
    file: TranscriptFile, reference: TranscriptFile, reference_texts: dict[str, str]
) -> dict[str, str]:
    if file.is_ctm and reference.path.with_name("segments").exists():
        words_by_id = file.parse_timed_words()
        if not words_by_id.keys() <= reference_texts.keys():
            return _assign_to_segments(words_by_id, DataDir.read(reference.path.parent, ["segments"]))
    check_input(
        not file.lines or file.is_ctm or file.is_trn or not reference_texts.keys().isdisjoint(file.first_tokens),
        f"no line of {file.path} starts with an utterance id of {reference.path}; "
        "check that both files have ids, and are for the same set",
    )
    return file.parse_texts()


def _assign_to_segments(words_by_recording: dict[str, list[TimedWord]], data: DataDir) -> dict[str, str]:
    """Give each word of a CTM with recording ids to the segment that is nearest to its midpoint."""
    segments_by_recording = defaultdict(list)
    for utterance, segment in data.get_table("segments").items():
        recording, start_field, end_field = segment.split()
        segments_by_recording[recording].append((float(start_field), float(end_field), utterance))
    words_by_utterance: dict[str, list[str]] = {}
    for recording, words in words_by_recording.items():
        check_input(recording in segments_by_recording, f"{data.path / 'segments'} lacks the CTM's '{recording}'")
        start_times, end_times, utterances = zip(*sorted(segments_by_recording[recording]))
        boundaries = [(end + next_start) / 2 for end, next_start in zip(end_times, start_times[1:])]
        words_by_utterance |= {utterance: [] for utterance in utterances}
        for start_seconds, duration_seconds, word in words:
            words_by_utterance[utterances[bisect(boundaries, start_seconds + duration_seconds / 2)]].append(word)
    return {utterance: " ".join(words) for utterance, words in words_by_utterance.items()}


def _pair_lines(files: list[TranscriptFile]) -> list[dict[str, str]]:
    """Blank lines are empty transcripts if all files have as many lines, and are otherwise ignored."""
    if len({len(file.all_lines) for file in files}) == 1:
        texts_by_file = [file.all_lines for file in files]
    else:
        texts_by_file = [list(file.lines.values()) for file in files]
        for first, second in pairwise(files):
            check_input(
                len(first.lines) == len(second.lines),
                f"{first.path} has {len(first.lines)} lines and {second.path} has {len(second.lines)}, without "
                "utterance ids to pair them; add ids, or write a blank line for each empty transcript",
            )
    rows = {f"line-{index:04d}": row for index, row in enumerate(zip(*texts_by_file), 1) if any(row)}
    return [{utterance: row[file_index] for utterance, row in rows.items()} for file_index in range(len(files))]
