"""speechocean762 (Zhang et al. 2021, OpenSLR 101, CC BY 4.0): English read by Mandarin-speaking children and adults."""

import hashlib
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from bwe.data.datadir import DataDir
from bwe.data.dictionary import read_lexicon
from bwe.errors import InputError, check_input
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import write_lines
from local.corpus_sets import WorkDirectory, get_data_root

MIN_ADULT_AGE = 18
# Every third child of train/, in order of age, is held out for development.
DEV_SPEAKER_STRIDE = 3
# The published tables use every second child and every eighth adult of test/, in order of age.
PUBLISHED_SPEAKER_STRIDES = {"test_child": 2, "test_adult": 8}
# SHA-256 of those 40 ids, sorted and separated by spaces.
PUBLISHED_SPEAKERS_SHA256 = "24413c879c25f496ef844eab9ccd37a2d1ca0554be157ca28754f9f3f1e3ec38"

SpeakerSelection = Literal["all", "published"]
SpeakerSelectionOption = Annotated[SpeakerSelection, "all, or published: those of docs/results.md"]


@declare_step
def main(
    corpus_directory: Annotated[Path, "the speechocean762 directory"],
    work_directory: WorkDirectory,
    *,
    test_speakers: SpeakerSelectionOption = "all",
) -> StepResult:
    """Write the five data directories, and the corpus's lexicon without stress marks."""
    sets = read_speechocean762(corpus_directory, test_speakers)
    lexicon_path = corpus_directory / "resource/lexicon.txt"

    def write_outputs(output: StepOutput) -> str:
        for set_name, data in sets.items():
            data.write_directory(output.directory / set_name)
        _write_unstressed_lexicon(lexicon_path, output.directory / "local/lexicon.txt")
        return "\n".join(DataDir(Path(set_name), data.tables).format_summary() for set_name, data in sets.items())

    data_root = get_data_root(work_directory, corpus_directory)
    fingerprints = [repr(data.tables) for data in sets.values()]
    return run_cached_step(write_outputs, data_root, "corpus", [lexicon_path, *fingerprints])


def read_speechocean762(corpus_directory: Path, test_speakers: SpeakerSelection = "all") -> dict[str, DataDir]:
    """Return train_adult, train_child, dev_child, test_adult and test_child."""
    check_input(
        (corpus_directory / "train/wav.scp").exists(),
        f"{corpus_directory} has no train/wav.scp; specify the speechocean762 directory",
    )
    resolved_root = corpus_directory.resolve()
    sets = {}
    for partition in ("train", "test"):
        data = DataDir.read(corpus_directory / partition, ("wav.scp", "text", "spk2age", "spk2gender"))
        data.get_complete_table("text")
        relative_paths = data.get_complete_table("wav.scp")
        data.tables["wav.scp"] = {utterance: str(resolved_root / path) for utterance, path in relative_paths.items()}
        speakers_by_set = _split_speakers(data, partition)
        if partition == "test" and test_speakers == "published":
            speakers_by_set = _select_published_speakers(speakers_by_set, data.path)
        for set_name, speakers in speakers_by_set.items():
            check_input(speakers, f"{data.path} has no speakers for {set_name}; check its spk2age")
            utterances = [utterance for speaker in speakers for utterance in data.speakers[speaker]]
            sets[set_name] = data.select_utterances(utterances)
    return sets


def _split_speakers(data: DataDir, partition: str) -> dict[str, list[str]]:
    """Return set name -> speakers in order of age and id, for the partition "train" or "test"."""
    ages = {speaker: float(age) for speaker, age in data.get_complete_table("spk2age").items()}
    speakers = sorted(data.speakers, key=lambda speaker: (ages[speaker], speaker))
    children = [speaker for speaker in speakers if ages[speaker] < MIN_ADULT_AGE]
    adults = speakers[len(children) :]
    if partition == "test":
        return {"test_adult": adults, "test_child": children}
    dev_children = children[::DEV_SPEAKER_STRIDE]
    train_children = [speaker for speaker in children if speaker not in dev_children]
    return {"train_adult": adults, "train_child": train_children, "dev_child": dev_children}


def _select_published_speakers(speakers_by_set: dict[str, list[str]], test_directory: Path) -> dict[str, list[str]]:
    """Reduce the full test/ to the published speakers. A copy that has only those is not reduced again."""
    reduced = {name: speakers[:: PUBLISHED_SPEAKER_STRIDES[name]] for name, speakers in speakers_by_set.items()}
    for candidate in (reduced, speakers_by_set):
        if _hash_speakers(chain.from_iterable(candidate.values())) == PUBLISHED_SPEAKERS_SHA256:
            return candidate
    speaker_count = sum(map(len, speakers_by_set.values()))
    raise InputError(
        f"the {speaker_count} speakers of {test_directory} are neither those of the full corpus nor the published "
        "ones; specify the full download, or --test-speakers all"
    )


def _hash_speakers(speakers: Iterable[str]) -> str:
    return hashlib.sha256(" ".join(sorted(speakers)).encode()).hexdigest()


def _write_unstressed_lexicon(input_path: Path, output_path: Path) -> None:
    lines = set()
    for word, pronunciations in read_lexicon(input_path).items():
        for phones in pronunciations:
            unstressed_phones = re.sub("[012]", "", " ".join(phones))
            lines.add(f"{word} {unstressed_phones}")
    write_lines(output_path, sorted(lines))
