"""TIDIGITS (LDC93S10) as the data directories of Ghai and Sinha (2010). docs/corpora.md gives the split."""

import logging
import re
from collections import defaultdict
from itertools import cycle
from pathlib import Path
from typing import Annotated, NamedTuple

from bwe.data.datadir import DataDir
from bwe.errors import check_input, format_truncated_list
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step
from local.corpus_files import AUDIO_SUFFIXES, CorpusFile, list_corpus_files, read_legacy_lines
from local.corpus_sets import Utterance, WorkDirectory, build_set, get_data_root, resample_sets, write_sets
from local.digit_words import DIGITS, write_digit_lexicon

log = logging.getLogger("bwe.local")

SAMPLE_RATE = 8000
# A file's stem has one character for each word, then "a" or "b" for the production.
WORD_BY_CHARACTER = dict(zip("oz123456789", DIGITS))
GENDER_BY_CATEGORY = {"man": "m", "woman": "f", "boy": "m", "girl": "f"}
UTTERANCE_PATH_PATTERN = re.compile(r"(train|test)/(man|woman|boy|girl)/\w+/[1-9zo]+[ab]")
SPEAKER_ROW_PATTERN = re.compile(r"(?P<code>[a-z]{2})\s+(?P<category>[mwbg])\s+(?P<age>\d+)\s+\d+\s+(trn|tst)")
# Speakers are assigned to sets round-robin, in these orders. "unused" is not written.
TEST_ADULT_SET_CYCLE = ("AD", "DEV_AD", "TR1", "AD", "unused", "TR1", "AD", "unused", "TR1", "AD", "unused")
CHILD_SET_CYCLE = ("TR2", "CH2", "DEV_CH", *("TR2", "CH2") * 7, "TR2", "TR2", "TR2")
PUBLISHED_CORPUS_SIZE = "326 and 25,096"
TRAINING_SETS = ("TR1", "TR2")
PUBLISHED_SET_SIZES = {
    "TR1": "197 speakers, 11,016 utterances, 35,566 words",
    "AD": "81 speakers, 3,303 utterances, 10,813 words",
    "CH1": "101 speakers, 7,772 utterances, 25,525 words",
    "TR2": "64 speakers, 4,481 utterances, 14,725 words",
    "CH2": "49 speakers, 3,291 utterances, 10,800 words",
}
SET_NAMES = (*PUBLISHED_SET_SIZES, "DEV_AD", "DEV_CH")


class Speaker(NamedTuple):
    """The field order is the sort order, which determines the split."""

    category: str  # man, woman, boy or girl
    age: int  # 0 if unknown
    speaker_id: str
    partition: str  # train or test


@declare_step
def main(
    corpus_directory: Annotated[Path, "any edition of TIDIGITS: the parent directory of its discs, or the download"],
    work_directory: WorkDirectory,
    *,
    jobs: Jobs = ALL_CORES,
) -> StepResult:
    """Make the sets TR1, AD, CH1, TR2, CH2, DEV_AD and DEV_CH at 8 kHz, and the digit lexicon."""
    data_root = get_data_root(work_directory, corpus_directory)
    utterances_by_speaker = read_speakers(corpus_directory)
    sets = split_into_sets(corpus_directory, utterances_by_speaker)
    utterance_count = sum(map(len, utterances_by_speaker.values()))
    corpus_size = f"TIDIGITS: {len(utterances_by_speaker)} speakers and {utterance_count:,} utterances"

    def write_outputs(output: StepOutput) -> str:
        if "spk2age" not in sets["CH1"].tables:
            log.warning(
                "%s has no spkrinfo.txt, so there are no ages; copy it there from the children's doc/", corpus_directory
            )
        resampled_sets = resample_sets(
            sets, SAMPLE_RATE, output.directory, data_root, jobs, training_sets=TRAINING_SETS
        )
        write_digit_lexicon(output.directory / "local/lexicon.txt", [resampled_sets[name] for name in TRAINING_SETS])
        size_table = write_sets(resampled_sets, output.directory, PUBLISHED_SET_SIZES)
        return f"{corpus_size} (published: {PUBLISHED_CORPUS_SIZE})\n{size_table}"

    fingerprints = [data.compute_fingerprint() for data in sets.values()]
    return run_cached_step(write_outputs, data_root, "corpus", fingerprints, corpus_size)


def read_speakers(corpus_directory: Path) -> dict[Speaker, list[Utterance]]:
    """Return the utterances of each speaker, sorted by speaker. Of several copies of a file, the first is used."""
    files = list_corpus_files(corpus_directory, "TIDIGITS")
    age_table_path = next((file.path for file in files if file.name == "spkrinfo.txt"), None)
    ages = read_ages(age_table_path) if age_table_path else {}
    utterances_by_speaker: dict[Speaker, dict[str, Utterance]] = defaultdict(dict)
    for file in filter(_is_utterance_file, files):
        partition, category, speaker_code = file.directory_names[-3:]
        speaker_id = f"{category}_{speaker_code}"
        age = ages.get((category[0], speaker_code), 0)
        text = " ".join(WORD_BY_CHARACTER[character] for character in file.stem[:-1])
        gender = GENDER_BY_CATEGORY[category]
        utterance = Utterance(f"{speaker_id}-{file.stem}", speaker_id, text, file.path, gender, age)
        utterances_by_speaker[Speaker(category, age, speaker_id, partition)].setdefault(file.stem, utterance)
    layout = "{train,test}/{man,woman,boy,girl}/SPEAKER/DIGITSa.wav"
    check_input(
        utterances_by_speaker,
        f"{corpus_directory} has no files like {layout}; specify the directory that contains TIDIGITS",
    )
    if age_table_path:
        unlisted_ids = [speaker.speaker_id for speaker in utterances_by_speaker if not speaker.age]
        check_input(
            not unlisted_ids,
            f"{age_table_path} has no line for {format_truncated_list(unlisted_ids)}; add lines like 'AB B 9 01 TRN'",
        )
    return {speaker: list(utterances_by_speaker[speaker].values()) for speaker in sorted(utterances_by_speaker)}


def _is_utterance_file(file: CorpusFile) -> bool:
    path_tail = "/".join((*file.directory_names[-3:], file.stem))
    return file.suffix in AUDIO_SUFFIXES and bool(UTTERANCE_PATH_PATTERN.fullmatch(path_tail))


def read_ages(path: Path) -> dict[tuple[str, str], int]:
    """Return (category initial, speaker code) -> age. Lines that are not rows, such as the header, are ignored."""
    ages: dict[tuple[str, str], int] = {}
    for line_number, line in read_legacy_lines(path):
        if row := SPEAKER_ROW_PATTERN.fullmatch(line.lower()):
            age = int(row["age"])
            existing_age = ages.setdefault((row["category"], row["code"]), age)
            check_input(existing_age == age, f"{path}:{line_number}: speaker {row['code']} has two ages; remove one")
    return ages


def split_into_sets(
    corpus_directory: Path, utterances_by_speaker: dict[Speaker, list[Utterance]]
) -> dict[str, DataDir]:
    """Assign speakers to sets. None is in both a training set and a set on which its model is tuned or tested."""
    utterances_by_set: dict[str, list[Utterance]] = defaultdict(list)
    test_adult_sets = cycle(TEST_ADULT_SET_CYCLE)
    child_sets = cycle(CHILD_SET_CYCLE)
    for speaker, utterances in utterances_by_speaker.items():
        if speaker.category in ("boy", "girl"):
            utterances_by_set["CH1"] += utterances
            utterances_by_set[next(child_sets)] += utterances
        elif speaker.partition == "train":
            utterances_by_set["TR1"] += utterances
        else:
            utterances_by_set[next(test_adult_sets)] += utterances
    return {name: build_set(corpus_directory, name, utterances_by_set[name]) for name in SET_NAMES}
