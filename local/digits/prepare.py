"""An open substitute for TIDIGITS: the digit strings of AN4's adults and of speechocean762's children."""

import re
from pathlib import Path
from typing import Annotated

from bwe.data.datadir import DataDir
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import read_lines
from local.corpus_files import AUDIO_SUFFIXES, list_corpus_files
from local.corpus_sets import Utterance, WorkDirectory, build_set, get_data_root, resample_sets, write_sets
from local.digit_words import is_digit_string, write_digit_lexicon
from local.speechocean762.prepare import SpeakerSelection, SpeakerSelectionOption, read_speechocean762

TRAINING_SETS = ("train_adult", "train_child")
SAMPLE_RATE = 8000


@declare_step
def main(
    an4_directory: Annotated[Path, "AN4: the directory that contains etc/ and wav/"],
    speechocean_directory: Annotated[Path, "speechocean762: the directory that contains train/, test/ and WAVE/"],
    work_directory: WorkDirectory,
    *,
    test_speakers: SpeakerSelectionOption = "all",
    jobs: Jobs = ALL_CORES,
) -> StepResult:
    """Make train_adult, test_adult, train_child, dev_child and test_child at 8 kHz, and the digit lexicon."""
    data_root = get_data_root(work_directory, an4_directory, speechocean_directory)
    sets = read_an4(an4_directory) | _read_child_sets(speechocean_directory, test_speakers)

    def write_outputs(output: StepOutput) -> str:
        resampled_sets = resample_sets(
            sets, SAMPLE_RATE, output.directory, data_root, jobs, training_sets=TRAINING_SETS
        )
        training_sets = [resampled_sets[name] for name in TRAINING_SETS]
        write_digit_lexicon(output.directory / "local/lexicon.txt", training_sets)
        size_table = write_sets(resampled_sets, output.directory, {})
        return f"Digit strings of AN4 and speechocean762\n{size_table}"

    return run_cached_step(write_outputs, data_root, "corpus", [data.compute_fingerprint() for data in sets.values()])


def read_an4(corpus_directory: Path) -> dict[str, DataDir]:
    """Return train_adult and test_adult: the digit strings of AN4's two partitions."""
    files = list_corpus_files(corpus_directory, "AN4")
    audio_paths = {file.stem: file.path for file in files if file.suffix in AUDIO_SUFFIXES}
    path_by_name = {file.name: file.path for file in files}
    sets = {}
    for partition in ("train", "test"):
        file_name = f"an4_{partition}.transcription"
        check_input(
            file_name in path_by_name,
            f"{corpus_directory} has no etc/{file_name}; specify the directory that contains AN4",
        )
        texts = _read_digit_strings(path_by_name[file_name])
        missing_ids = sorted(texts.keys() - audio_paths.keys())
        check_input(
            not missing_ids,
            f"{corpus_directory} has no WAV, FLAC or SPHERE file for {format_truncated_list(missing_ids)}; "
            "unpack it again",
        )
        utterances = []
        for an4_id, text in texts.items():
            prompt, speaker, _ = an4_id.split("-")
            utterances.append(Utterance(f"{speaker}-{prompt}", speaker, text, audio_paths[an4_id], gender=speaker[0]))
        set_name = f"{partition}_adult"
        sets[set_name] = build_set(corpus_directory, set_name, utterances)
    return sets


def _read_digit_strings(path: Path) -> dict[str, str]:
    """Return AN4 id -> text, for the `words (id)` lines that contain only digit words."""
    texts = {}
    for line_number, line in read_lines(path):
        match = re.fullmatch(r"(?P<text>.*)\((?P<id>\w+-[mf]\w*-\w+)\)", line.lower())
        if not match:
            raise InputError(f"{path}:{line_number}: end the line with its id, such as (cen7-fash-b)")
        tokens = [token for token in match["text"].split() if not token.startswith("<")]
        words = [re.sub(r"\(\d+\)$", "", token).upper() for token in tokens]
        if is_digit_string(words):
            texts[match["id"]] = " ".join(words)
    return texts


def _read_child_sets(corpus_directory: Path, test_speakers: SpeakerSelection) -> dict[str, DataDir]:
    full_sets = read_speechocean762(corpus_directory, test_speakers)
    digit_sets = {}
    for set_name in ("train_child", "dev_child", "test_child"):
        data = full_sets[set_name]
        utterances = [utterance for utterance, words in data.transcripts().items() if is_digit_string(words)]
        check_input(utterances, f"{corpus_directory} has no digit strings in {set_name}; specify a complete copy")
        digit_sets[set_name] = data.select_utterances(utterances)
    return digit_sets
