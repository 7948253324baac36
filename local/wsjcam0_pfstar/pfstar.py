"""The British English part of PF-STAR: children who read lists of words and sentences."""

import re
from collections import defaultdict
from pathlib import Path

from bwe.data.datadir import DataDir
from bwe.errors import InputError, check_input
from local.corpus_files import AUDIO_SUFFIXES, CorpusFile, list_corpus_files
from local.corpus_sets import Utterance, Warnings, build_set
from local.wsjcam0_pfstar.segmentation import create_segments
from local.wsjcam0_pfstar.transcriber import read_trs

# Number, gender, age and site. The number alone is not unique.
SPEAKER_PATTERN = re.compile(r"\d{3}[mf]\d\d[a-z]{2}")
SET_BY_DIRECTORY = {"train": "train_child", "eval": "dev_child", "dev": "dev_child", "test": "test_child"}
SET_DIRECTORY_PATTERN = re.compile(rf"(?<![a-z])({'|'.join(SET_BY_DIRECTORY)})")


def read_pfstar(corpus_directory: Path) -> tuple[dict[str, DataDir], Warnings]:
    """Return the sets, and warnings about the files and segments that were omitted."""
    files_by_speaker = _group_files(corpus_directory)
    check_input(
        files_by_speaker,
        f"{corpus_directory} has no speaker directories such as train/004m04bh; "
        "specify the directory that contains PF-STAR",
    )
    utterances_by_set: dict[str, list[Utterance]] = {set_name: [] for set_name in SET_BY_DIRECTORY.values()}
    warnings: Warnings = defaultdict(list)
    set_by_speaker: dict[str, str] = {}
    for (set_name, speaker), files in files_by_speaker.items():
        existing_set = set_by_speaker.setdefault(speaker, set_name)
        check_input(
            existing_set == set_name,
            f"{corpus_directory} has speaker {speaker} in both {existing_set} and {set_name}; remove one directory",
        )
        utterances_by_set[set_name] += _read_speaker_utterances(speaker, files, warnings)
    sets = {name: build_set(corpus_directory, name, utterances) for name, utterances in utterances_by_set.items()}
    return sets, warnings


def _group_files(corpus_directory: Path) -> dict[tuple[str, str], list[CorpusFile]]:
    """Return (set name, speaker) -> audio and .trs files, with `directory_names` relative to the speaker's."""
    files_by_speaker = defaultdict(list)
    for file in list_corpus_files(corpus_directory, "PF-STAR"):
        if file.suffix not in (".trs", *AUDIO_SUFFIXES):
            continue
        for depth, directory_name in enumerate(file.directory_names):
            if SPEAKER_PATTERN.fullmatch(directory_name):
                relative_file = file._replace(directory_names=file.directory_names[depth + 1 :])
                files_by_speaker[_get_set_name(file, depth), directory_name].append(relative_file)
                break
    return files_by_speaker


def _get_set_name(file: CorpusFile, speaker_depth: int) -> str:
    """Use the nearest set directory above the speaker's: a test/ below the speaker's is not the test set."""
    for directory_name in reversed(file.directory_names[:speaker_depth]):
        if match := SET_DIRECTORY_PATTERN.search(directory_name):
            return SET_BY_DIRECTORY[match[1]]
    raise InputError(f"{file.path} is in no set; put its speaker's directory under train/, eval/ or test/")


def _read_speaker_utterances(speaker: str, files: list[CorpusFile], warnings: Warnings) -> list[Utterance]:
    """Segment each transcribed recording, and add what is omitted to `warnings`."""
    audio_files = [file for file in files if file.suffix != ".trs"]
    transcript_files = [file for file in files if file.suffix == ".trs"]
    gender = speaker[3]
    age = int(speaker[4:6])
    audio_path_by_recording: dict[str, Path] = {}
    utterances = []
    for transcript_file in transcript_files:
        audio_file = _find_audio_file(transcript_file, audio_files)
        if audio_file is None:
            warnings["PF-STAR transcripts with no audio"].append(str(transcript_file.path))
            continue
        relative_name = "_".join((*audio_file.directory_names, audio_file.stem))
        recording = f"{speaker}-{re.sub('[^a-z0-9]', '_', relative_name)}"
        if recording in audio_path_by_recording:
            warnings["PF-STAR second transcripts of a recording"].append(str(transcript_file.path))
            continue
        audio_path_by_recording[recording] = audio_file.path
        for index, segment in enumerate(create_segments(read_trs(transcript_file.path))):
            utterance_id = f"{recording}-{index:03d}"
            if segment.end_seconds > segment.start_seconds:
                span = (recording, segment.start_seconds, segment.end_seconds)
                utterances.append(Utterance(utterance_id, speaker, segment.text, audio_file.path, gender, age, span))
            else:
                warnings["PF-STAR words with no duration"].append(utterance_id)
    transcribed_paths = set(audio_path_by_recording.values())
    untranscribed_paths = [str(file.path) for file in audio_files if file.path not in transcribed_paths]
    warnings["PF-STAR audio with no transcript"] += untranscribed_paths
    return utterances


def _find_audio_file(transcript_file: CorpusFile, audio_files: list[CorpusFile]) -> CorpusFile | None:
    """Return the audio file with the same stem: in the same directory if there is one, else the least nested."""
    candidates = [file for file in audio_files if file.stem == transcript_file.stem]
    directory = transcript_file.path.parent
    return min(candidates, key=lambda file: (file.path.parent != directory, len(file.directory_names)), default=None)
