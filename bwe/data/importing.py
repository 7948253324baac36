"""Building a data directory from a directory of audio files and their transcripts."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from bwe.data.audio_paths import AUDIO_SUFFIXES, select_audio_files
from bwe.data.datadir import DataDir, parse_transcript
from bwe.data.normalisation import Normaliser, choose_normaliser, normalise_text
from bwe.data.tables import Table
from bwe.data.textgrid_transcripts import Tier, read_speech_tiers
from bwe.data.transcript_matching import Transcript, find_transcripts, list_transcripts, match_transcripts
from bwe.data.walking import walk_files
from bwe.data.words import normalise_spelling
from bwe.errors import InputError, check_input
from bwe.runtime.step_functions import StrPath

# The values of `bwe import --speakers`.
SpeakerRule = Literal["folder", "prefix", "none"]
# Warning text -> the files or lines that it applies to.
Warnings = dict[str, list[str]]

# Tier names that give a role or a number, and so stand for another person in each recording
_ROLE_PATTERN = re.compile(
    r"""(speaker|spk|sp|talker|channel|ch|side|tier|left|right|caller|callee|agent|customer|client|operator|child|chi
    |adult|parent|mother|mot|father|fat|teacher|student|doctor|patient|interviewer|interviewee|investigator|inv
    |participant|par|subject|experimenter|[a-z])?[\W_]*(\d{1,2}|(?<![a-z])[a-z])?""",
    re.IGNORECASE | re.VERBOSE,
)


class _Utterance(NamedTuple):
    utterance_id: str
    speaker: str
    recording_name: str
    text: str
    location: str  # for messages
    segment: str = ""  # the value in `segments`; empty for a whole recording


def import_audio_directory(
    audio_directory: StrPath,
    list_paths: Sequence[StrPath],
    speaker_rule: SpeakerRule,
    keep_punctuation: bool,
    tier_names: Collection[str] = (),
) -> tuple[DataDir, Warnings]:
    """Return the data directory, in memory, and the warnings. No audio is read, so no channel is selected.

    Transcripts come from `list_paths`, or from the files below `audio_directory` if `list_paths` is empty.
    """
    root = Path(audio_directory)
    check_input(root.is_dir(), f"{root} is not a directory; specify the one that contains the recordings")
    file_paths = walk_files(root)
    resolved_root = root.resolve()
    audio_paths = {
        name: str(resolved_root / path.relative_to(root)) for name, path in select_audio_files(root, file_paths).items()
    }
    check_input(audio_paths, f"{root} contains no audio files ({', '.join(AUDIO_SUFFIXES)})")

    all_transcripts: Iterable[Transcript]
    if list_paths:
        all_transcripts = chain.from_iterable(list_transcripts(Path(path)) for path in list_paths)
    else:
        all_transcripts = find_transcripts(root, file_paths, audio_paths)
    transcripts, unmatched, unused_textgrids = match_transcripts(all_transcripts, audio_paths)
    example = f" ({unmatched[0]} names no file)" if unmatched else ""
    check_input(
        transcripts,
        f"no recording in {root} has a transcript{example}; "
        "put NAME.txt or NAME.TextGrid beside each NAME.wav, or pass --text a file of 'NAME words' lines",
    )

    warnings: Warnings = defaultdict(list)
    warnings["recordings with no transcript, left out"] = [
        path for name, path in audio_paths.items() if name not in transcripts
    ]
    warnings["transcripts with no recording, left out"] = unmatched
    warnings["TextGrids not used, since their recordings have another transcript"] = unused_textgrids
    utterances = _list_utterances(transcripts, speaker_rule, tier_names, warnings)
    normaliser = "none" if keep_punctuation else choose_normaliser(utterance.text for utterance in utterances)
    utterances = list(_normalise_utterances(utterances, normaliser, warnings))
    check_input(utterances, f"no TextGrid of {root} has a tier with words; check its labels, and any --tier")
    return DataDir(root, _build_tables(utterances, audio_paths)), dict(warnings)


def _list_utterances(
    transcripts: dict[str, Transcript], speaker_rule: SpeakerRule, tier_names: Collection[str], warnings: Warnings
) -> list[_Utterance]:
    utterances: list[_Utterance] = []
    speaker_spellings: dict[str, str] = {}
    for name, transcript in transcripts.items():
        if transcript.is_textgrid:
            textgrid_path = Path(transcript.location)
            for tier in _read_tiers(textgrid_path, tier_names, warnings):
                speaker = _choose_tier_speaker(name, tier, speaker_rule, speaker_spellings)
                utterances += _list_segments(name, textgrid_path, tier, speaker)
        else:
            listed_speaker = _unify_spelling(transcript.speaker, speaker_spellings)
            utterance_id, speaker = _create_ids(PurePosixPath(name), listed_speaker, speaker_rule)
            utterances.append(_Utterance(utterance_id, speaker, name, transcript.read_text(), transcript.location))
    return utterances


def _unify_spelling(speaker: str, spellings: dict[str, str]) -> str:
    """Return the first spelling of `speaker`, whatever its letter case and final punctuation, and record it."""
    spelling = normalise_spelling(speaker).rstrip(".:")
    return spellings.setdefault(spelling.casefold(), spelling)


def _read_tiers(textgrid_path: Path, tier_names: Collection[str], warnings: Warnings) -> list[Tier]:
    tiers, other_tier_names = read_speech_tiers(textgrid_path, tier_names)
    warnings["tiers not taken for speech (see --tier)"] += [f"{textgrid_path} '{name}'" for name in other_tier_names]
    if not tiers:
        warnings["TextGrids with no speech, left out"].append(str(textgrid_path))
    return tiers


def _choose_tier_speaker(recording_name: str, tier: Tier, speaker_rule: SpeakerRule, spellings: dict[str, str]) -> str:
    if speaker_rule == "none" or (tier.speaker and _ROLE_PATTERN.fullmatch(tier.speaker)):
        return _create_speaker_id(f"{recording_name}_{tier.speaker or tier.name}")
    _, speaker = _create_ids(PurePosixPath(recording_name), _unify_spelling(tier.speaker, spellings), speaker_rule)
    return _create_speaker_id(speaker)


def _list_segments(recording_name: str, textgrid_path: Path, tier: Tier, speaker: str) -> Iterator[_Utterance]:
    recording, _ = _create_ids(PurePosixPath(recording_name), "", "none")
    for start_seconds, end_seconds, text in tier.intervals:
        utterance_id = f"{speaker}-{recording}-{round(1000 * start_seconds):08d}"
        location = f"{textgrid_path} '{tier.name}' at {start_seconds:g} s"
        segment = f"{recording} {start_seconds:.5f} {end_seconds:.5f}"
        yield _Utterance(utterance_id, speaker, recording_name, text, location, segment)


def _normalise_utterances(
    utterances: Iterable[_Utterance], normaliser: Normaliser, warnings: Warnings
) -> Iterator[_Utterance]:
    """Tags stay as single tokens: training models them as noise, and scoring ignores them."""
    for utterance in utterances:
        try:
            text = parse_transcript(" ".join(normalise_text(utterance.text, normaliser, keep_tags=True)))
        except InputError as error:
            raise InputError(f"{utterance.location}: {error}") from None
        if utterance.segment and not normalise_text(text, normaliser):
            warnings["intervals with no words, left out"].append(utterance.location)
            continue
        if not text:
            warnings["transcripts with no words"].append(utterance.location)
        if utterance.text.count("(") > text.count("("):
            warnings["text in parentheses, kept as speech (a note goes in [ ])"].append(utterance.location)
        yield utterance._replace(text=text)


def _build_tables(utterances: Sequence[_Utterance], audio_paths: dict[str, str]) -> dict[str, Table]:
    tables: dict[str, Table] = {"utt2spk": {}, "wav.scp": {}, "text": {}, "segments": {}}
    for utterance_id, speaker, recording_name, text, location, segment in utterances:
        segment = segment or f"{utterance_id} 0 -1"
        recording = segment.split()[0]
        audio_path = audio_paths[recording_name]
        existing_path = tables["wav.scp"].setdefault(recording, audio_path)
        check_input(
            existing_path == audio_path, f"{existing_path} and {audio_path} would both be '{recording}'; rename one"
        )
        check_input(
            utterance_id not in tables["text"], f"{location} repeats the utterance '{utterance_id}'; rename its tier"
        )
        tables["utt2spk"][utterance_id] = speaker
        tables["text"][utterance_id] = text
        tables["segments"][utterance_id] = segment
    if not any(utterance.segment for utterance in utterances):
        del tables["segments"]
    return tables


def _create_ids(recording_name: PurePosixPath, listed_speaker: str, speaker_rule: SpeakerRule) -> tuple[str, str]:
    """Return the utterance id and the speaker id of a whole recording."""
    if speaker_rule == "none":
        utterance = re.sub(r"[\s/]", "_", str(recording_name))
        return utterance, utterance
    if listed_speaker:
        speaker = listed_speaker
    elif speaker_rule == "prefix":
        speaker = re.split(r"[-_ ]", recording_name.name)[0]
    else:
        speaker = "_".join(recording_name.parent.parts)
    speaker = _create_speaker_id(speaker)
    stem = re.sub(r"\s", "_", recording_name.name)
    if not speaker:
        return stem, stem
    return f"{speaker}-{stem.removeprefix(f'{speaker}-')}", speaker


def _create_speaker_id(name: str) -> str:
    """Replace the characters that sort at or near '-', so that speaker and utterance ids sort alike, as Kaldi needs."""
    return re.sub(r"[\x00-/\s]", "_", name)
