"""WSJCAM0 (LDC95S24): British adults who read the Wall Street Journal."""

import re
from pathlib import Path

from bwe.data.datadir import DataDir
from bwe.errors import check_input
from local.corpus_files import CorpusFile, list_corpus_files, read_legacy_lines
from local.corpus_sets import Utterance, Warnings, build_set
from local.wsjcam0_pfstar.dot import read_dot

# Some head-microphone files are under secondary_microphone/, so only the suffix identifies them.
HEAD_MICROPHONE_SUFFIX = ".wv1"
# An utterance id is a speaker id, then a task code and a number: c02c0201.
UTTERANCE_ID_LENGTH = 8
SPEAKER_ID_LENGTH = 3
# Set name -> (prefix of its directories, prefix of its task codes). "c" is read speech; "c02" is the 5k-word task.
PREFIXES_BY_SET = {"train_adult": ("si_tr", "c"), "test_adult": ("si_et", "c02")}


def read_wsjcam0(corpus_directory: Path) -> tuple[dict[str, DataDir], Warnings]:
    """Return the sets, and warnings about the utterances that were omitted."""
    files = list_corpus_files(corpus_directory, "WSJCAM0")
    audio_files = [
        file for file in files if file.suffix == HEAD_MICROPHONE_SUFFIX and len(file.stem) == UTTERANCE_ID_LENGTH
    ]
    check_input(
        audio_files,
        f"{corpus_directory} has no {HEAD_MICROPHONE_SUFFIX} files; "
        "specify the parent directory of WSJCAM0's discs, or the download",
    )
    genders = {file.directory_names[-1]: _read_gender(file.path) for file in files if file.suffix == ".ifo"}
    sets = {}
    warnings = {}
    for set_name, (directory_prefix, task_prefix) in PREFIXES_BY_SET.items():
        # An id recurs across discs and microphones. Iterating in reverse makes the first copy take precedence.
        audio_paths = {
            file.stem: file.path
            for file in reversed(audio_files)
            if _is_in_partition(file, directory_prefix) and _is_in_task(file.stem, task_prefix)
        }
        all_texts = _read_transcripts(files, directory_prefix)
        texts = {key: text for key, text in all_texts.items() if _is_in_task(key, task_prefix)}
        utterances = []
        for utterance_id, audio_path in audio_paths.items():
            if text := texts.get(utterance_id):
                speaker = utterance_id[:SPEAKER_ID_LENGTH]
                utterances.append(Utterance(utterance_id, speaker, text, audio_path, genders.get(speaker)))
        sets[set_name] = build_set(corpus_directory, set_name, utterances)
        warnings[f"{set_name}, audio with no transcript"] = list(audio_paths.keys() - texts.keys())
        warnings[f"{set_name}, transcripts with no audio"] = list(texts.keys() - audio_paths.keys())
        warnings[f"{set_name}, noise or bad recordings"] = [key for key in audio_paths if texts.get(key) == ""]
    return sets, warnings


def _is_in_partition(file: CorpusFile, directory_prefix: str) -> bool:
    """Test the parent of the speaker's directory."""
    return len(file.directory_names) >= 2 and file.directory_names[-2].startswith(directory_prefix)


def _is_in_task(utterance_id: str, task_prefix: str) -> bool:
    return utterance_id[SPEAKER_ID_LENGTH:].startswith(task_prefix)


def _read_transcripts(files: list[CorpusFile], directory_prefix: str) -> dict[str, str]:
    """Read the partition's combined file, such as si_tr.dot, if it exists; otherwise the speakers' .dot files."""
    dot_files = [file for file in files if file.suffix == ".dot"]
    combined_files = [file for file in dot_files if file.stem == directory_prefix]
    speaker_files = [file for file in dot_files if _is_in_partition(file, directory_prefix)]
    texts: dict[str, str] = {}
    for file in reversed(combined_files or speaker_files):  # the first copy of an id takes precedence
        texts |= read_dot(file.path)
    return texts


def _read_gender(ifo_path: Path) -> str | None:
    for _, line in read_legacy_lines(ifo_path):
        if match := re.match(r"talker\s+sex\W*([mf])", line.lower()):
            return match[1]
    return None
