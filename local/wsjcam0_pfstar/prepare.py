"""The corpora of the bandwidth extension paper: WSJCAM0's adults and PF-STAR's children. See docs/corpora.md."""

import random
from pathlib import Path
from typing import Annotated

from bwe.data.datadir import DataDir
from bwe.errors import check_input, log_item_warning
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import write_lines
from local.corpus_sets import WorkDirectory, get_data_root, resample_sets, write_oov_counts, write_sets
from local.wsjcam0_pfstar.beep import BEEP_URL, download_beep, read_beep
from local.wsjcam0_pfstar.pfstar import read_pfstar
from local.wsjcam0_pfstar.wsjcam0 import read_wsjcam0

SAMPLE_RATE = 16000
TRAINING_SETS = ("train_adult", "train_child")
# Subset name -> (the set that it is sampled from, its number of utterances)
SUBSETS = {"train_extender": ("train_child", 127), "test_quality": ("test_child", 125)}
PUBLISHED_SET_SIZES = {
    "train_adult": "92 speakers, 7,861 utterances",
    "test_adult": "28 speakers",
    "train_child": "86 speakers, 703 recordings",
    "dev_child": "12 speakers, 97 recordings",
    "test_child": "60 speakers, 510 recordings",
    "train_extender": "80 speakers, 127 utterances",
    "test_quality": "60 speakers, 125 utterances",
}


@declare_step
def main(
    wsjcam0_directory: Annotated[Path, "WSJCAM0: the parent directory of its discs, or the unpacked download"],
    pfstar_directory: Annotated[Path, "PF-STAR British English: the parent directory of train/, eval/ and test/"],
    work_directory: WorkDirectory,
    *,
    lexicon: Annotated[Path | None, "BEEP's beep-1.0, or another lexicon; without it BEEP is downloaded"] = None,
    lexicon_url: Annotated[str, "URL of the BEEP archive"] = BEEP_URL,
    whole_lexicon: Annotated[bool, "keep every word of the lexicon, not only those of the training sets"] = False,
    audio_channel: Annotated[int | None, "the channel to use if PF-STAR's files have several; 0 is the first"] = None,
    seed: Annotated[int, "random seed of the two subsets"] = 0,
    jobs: Jobs = ALL_CORES,
) -> StepResult:
    """Make the adults' and children's sets, the paper's subsets, the lexicon, and the text for the bigram."""
    data_root = get_data_root(work_directory, wsjcam0_directory, pfstar_directory)
    adult_sets, adult_warnings = read_wsjcam0(wsjcam0_directory)
    child_sets, child_warnings = read_pfstar(pfstar_directory)
    corpus_sets = adult_sets | child_sets
    lexicon_path = lexicon or download_beep(lexicon_url, work_directory / "download")
    check_input(lexicon_path.is_file(), f"--lexicon {lexicon_path} is not a file; specify BEEP's beep-1.0")

    def write_outputs(output: StepOutput) -> str:
        for warning, items in (adult_warnings | child_warnings).items():
            log_item_warning(warning, items)
        oov_summary = _write_lexicon(lexicon_path, corpus_sets, whole_lexicon, output.directory / "local")
        sets = adult_sets | resample_sets(
            child_sets, SAMPLE_RATE, output.directory, data_root, jobs, audio_channel, training_sets=TRAINING_SETS
        )
        for subset_name, (set_name, utterance_count) in SUBSETS.items():
            sets[subset_name] = sample_covering_subset(sets[set_name], utterance_count, seed)
        write_lines(output.directory / "local/lm_text", map(" ".join, sets["train_child"].tables["text"].items()))
        recording_counts = ", ".join(f"{len(sets[name].tables['wav.scp'])} in {name}" for name in child_sets)
        size_table = write_sets(sets, output.directory, PUBLISHED_SET_SIZES)
        return f"WSJCAM0 and PF-STAR\n{size_table}\nPF-STAR recordings: {recording_counts}\n{oov_summary}"

    fingerprints = [data.compute_fingerprint() for data in corpus_sets.values()]
    settings = (whole_lexicon, audio_channel, seed)
    return run_cached_step(write_outputs, data_root, "corpus", [lexicon_path, *fingerprints], settings)


def sample_covering_subset(data: DataDir, utterance_count: int, seed: int) -> DataDir:
    """Sample one utterance of every speaker, then others until there are `utterance_count` or none remain."""
    rng = random.Random(seed)
    selected = {rng.choice(utterances) for utterances in data.speakers.values()}
    remaining = [utterance for utterance in data.utterances if utterance not in selected]
    extra_count = min(max(utterance_count - len(selected), 0), len(remaining))
    return data.select_utterances([*selected, *rng.sample(remaining, extra_count)])


def _write_lexicon(input_path: Path, sets: dict[str, DataDir], keep_all_words: bool, output_directory: Path) -> str:
    """Write lexicon.txt and oov.txt, and return the OOV rates."""
    lexicon, error_messages = read_beep(input_path)
    log_item_warning("unusable lexicon lines", error_messages)
    training_words: set[str] = set()
    for set_name in TRAINING_SETS:
        training_words.update(*sets[set_name].transcripts().values())
    words = [word for word in lexicon if keep_all_words or word in training_words]
    check_input(words, f"{input_path} has none of the words of the training sets; specify an English lexicon")
    lines = sorted(f"{word} {pronunciation}" for word in words for pronunciation in lexicon[word])
    write_lines(output_directory / "lexicon.txt", lines)
    return write_oov_counts(words, sets, output_directory)
