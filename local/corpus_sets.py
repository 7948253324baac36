"""Shared by the preparation scripts: building sets of utterances, resampling their audio, and writing them."""

import shlex
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, NamedTuple

from bwe.data.datadir import AudioSource, DataDir
from bwe.data.normalisation import count_unknown_words
from bwe.data.words import Vocabulary
from bwe.errors import check_input, format_truncated_list
from bwe.jobs import Jobs
from bwe.runtime.text import write_lines
from bwe.runtime.utterances import map_utterances

WorkDirectory = Annotated[Path, "work directory; the sets are written to its data/"]
# Warning text -> the files or ids that it applies to.
Warnings = dict[str, list[str]]
# The custom recipe's sets that may add words to the lexicon
TRAINING_SET_NAMES = ("train", "extender_train")


class Utterance(NamedTuple):
    utterance_id: str
    speaker: str
    text: str
    audio_path: Path
    gender: str | None = None
    age: int | None = None
    segment: tuple[str, float, float] | None = None  # recording id, start and end in seconds

    @property
    def recording_id(self) -> str:
        return self.segment[0] if self.segment else self.utterance_id


def get_data_root(work_directory: Path, *corpus_directories: Path) -> Path:
    """Return the absolute path of WORK/data. A corpus is never written to, so it must not contain WORK."""
    for corpus_directory in corpus_directories:
        check_input(
            not work_directory.resolve().is_relative_to(corpus_directory.resolve()),
            f"{work_directory} is inside {corpus_directory}; work somewhere else",
        )
    return (work_directory / "data").resolve()


def build_set(corpus_directory: Path, set_name: str, utterances: Iterable[Utterance]) -> DataDir:
    """Build a data directory in memory. spk2gender and spk2age are omitted unless they would be complete."""
    rows = sorted(utterances, key=lambda row: row.utterance_id)
    check_input(
        rows,
        f"{corpus_directory} contains nothing for the set {set_name}; "
        "specify a complete copy (docs/corpora.md has the layouts)",
    )
    tables = {
        "utt2spk": {row.utterance_id: row.speaker for row in rows},
        "text": {row.utterance_id: row.text for row in rows},
        "wav.scp": {row.recording_id: str(row.audio_path) for row in rows},
    }
    if segments := {row.utterance_id: " ".join(map(str, row.segment)) for row in rows if row.segment}:
        tables["segments"] = segments
    if all(row.gender for row in rows):
        tables["spk2gender"] = {row.speaker: str(row.gender) for row in rows}
    if all(row.age for row in rows):
        tables["spk2age"] = {row.speaker: str(row.age) for row in rows}
    return DataDir(corpus_directory, tables)


def resample_sets(
    sets: Mapping[str, DataDir],
    sample_rate: int,
    staging_directory: Path,
    final_directory: Path,
    jobs: Jobs,
    channel_index: int | None = None,
    *,
    training_sets: Collection[str],
) -> dict[str, DataDir]:
    """Write each recording once to `staging_directory`/wav, and return the sets with paths under `final_directory`.

    An unreadable recording is skipped under the failure policy of `map_utterances`. Its transcripts stay in every
    set that is not in `training_sets`, so that they count as deletions in the WER.
    """
    from bwe.audio.files import read_audio, write_audio
    from bwe.audio.resampling import resample_audio

    locations: dict[str, str] = {}
    for data in sets.values():
        locations |= data.tables["wav.scp"]
    invalid_ids = [recording for recording in locations if "/" in recording]
    check_input(
        not invalid_ids,
        f"the ids {format_truncated_list(invalid_ids)} contain a '/', so they cannot be file names; rename them",
    )

    def resample_recording(recording: str, location: str) -> None:
        samples, input_sample_rate = read_audio(AudioSource(location), channel_index)
        check_input(len(samples), f"{location} contains no samples; copy it again")
        check_input(
            input_sample_rate >= sample_rate,
            f"{location} is at {input_sample_rate} Hz; use a copy at {sample_rate} Hz or more",
        )
        resampled = resample_audio(samples, input_sample_rate, sample_rate)
        write_audio(staging_directory / "wav" / f"{recording}.wav", [resampled], sample_rate)

    errors = map_utterances(resample_recording, locations, jobs, "the corpus").errors
    resampled_sets = {}
    for set_name, data in sets.items():
        readable_utterances = [
            utterance for utterance in data.utterances if data.get_recording(utterance) not in errors
        ]
        check_input(readable_utterances, f"no audio of the set {set_name} can be read; copy the corpus again")
        subset = data.select_utterances(readable_utterances)
        subset.tables["wav.scp"] = {
            recording: str(final_directory / "wav" / f"{recording}.wav") for recording in subset.tables["wav.scp"]
        }
        if set_name not in training_sets:
            subset.tables["text"] = data.tables["text"]
        resampled_sets[set_name] = subset
    return resampled_sets


def write_sets(sets: Mapping[str, DataDir], output_directory: Path, published_sizes: Mapping[str, str]) -> str:
    """Write the data directories, and return a table of their sizes beside `published_sizes`."""
    lines = [f"{'set':<15}{'speakers':>9}{'utterances':>12}{'words':>9}{'   published' if published_sizes else ''}"]
    for set_name, data in sets.items():
        data.write_directory(output_directory / set_name)
        word_count = sum(len(text.split()) for text in data.tables["text"].values())
        sizes = f"{set_name:<15}{len(data.speakers):>9}{len(data.utterances):>12,}{word_count:>9,}"
        lines.append(f"{sizes}   {published_sizes.get(set_name, '')}".rstrip())
    return "\n".join(lines)


def write_oov_counts(
    lexicon_words: Collection[str],
    sets: Mapping[str, DataDir],
    output_directory: Path,
    lexicon_path: Path | None = None,
) -> str:
    """Write oov.txt, with a `set word count` line for each out-of-vocabulary word, and return the OOV rates.

    With the user's `lexicon_path`, the result ends with the command that adds the training sets' words to it.
    """
    vocabulary = Vocabulary(lexicon_words)
    lines = []
    oov_rates = []
    incomplete_training_paths = []
    for set_name, data in sets.items():
        oov_counts, word_count = count_unknown_words(map(" ".join, data.transcripts().values()), vocabulary)
        lines += [f"{set_name} {word} {count}" for word, count in oov_counts.most_common()]
        oov_rates.append(f"{oov_counts.total() / max(word_count, 1):.1%} of {set_name}")
        # The lexicon's words enter the language model, so development and test text must not add any.
        if oov_counts and set_name in TRAINING_SET_NAMES:
            incomplete_training_paths.append(data.path / "text")
    write_lines(output_directory / "oov.txt", lines)
    summary = (
        f"Lexicon: {len(lexicon_words):,} words. "
        f"Out of vocabulary (listed in data/local/oov.txt): {', '.join(oov_rates)}"
    )
    if lexicon_path and incomplete_training_paths:
        repaired_name = "lexicon_g2p.txt" if lexicon_path.name != "lexicon_g2p.txt" else "lexicon_g2p_2.txt"
        command = shlex.join(map(str, ["bwe", "g2p", lexicon_path, repaired_name, *incomplete_training_paths]))
        summary += f"\nTo propose pronunciations, run this, then rerun with --lexicon {repaired_name}:\n  {command}"
    return summary
