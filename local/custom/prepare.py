"""Preparing user-supplied data directories and a lexicon. See docs/own-corpus.md."""

import os
from collections.abc import Collection, Iterable
from functools import partial
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from bwe.audio.options import AudioChannel
from bwe.audio.transforming import AudioTransform, transform_recordings
from bwe.data.datadir import AUDIO_TABLES, AudioSource, DataDir
from bwe.data.dictionary import format_lexicon, has_probabilities, read_lexicon
from bwe.errors import check_input, format_truncated_list, log_item_warning
from bwe.jobs import ALL_CORES, Jobs
from bwe.runtime.step_cache import StepOutput, StepResult, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import write_lines
from local.corpus_sets import WorkDirectory, get_data_root, write_oov_counts
from local.custom.evaluation_sets import KINDS_FILE, NARROWBAND, detect_kind, parse_test_sets

if TYPE_CHECKING:
    import numpy as np

    from bwe.audio.files import AudioReader


@declare_step
def main(
    train_dir: Annotated[Path, "data directory of the training set"],
    dev_dir: Annotated[Path, "data directory of the development set"],
    lexicon_path: Annotated[Path, "file of 'word phone phone ...' lines"],
    work_directory: WorkDirectory,
    *test: Annotated[str, "[NAME=]DIR: data directory of a test set"],
    extender_train: Annotated[Path | None, "data directory of additional training speech for the extenders"] = None,
    lm: Annotated[Path | None, "language model that a later stage will read"] = None,
    audio_channel: AudioChannel = None,
    jobs: Jobs = ALL_CORES,
) -> dict[str, StepResult]:
    """Check the sets and the lexicon, and copy them with a mono file for each utterance.

    The copies are at 16 kHz, or at 8 kHz for a test set of telephone speech.
    """
    test_directories = parse_test_sets(test)
    set_directories = {"train": train_dir, "dev": dev_dir, **test_directories}
    if extender_train:
        set_directories["extender_train"] = extender_train
    data_root = get_data_root(work_directory, *set_directories.values())
    input_paths = [*set_directories.values(), lexicon_path]
    if lm:
        input_paths.append(lm)
    for path in input_paths:
        check_input(path.exists(), f"{path} does not exist; check the path")
        check_input(
            not path.resolve().is_relative_to(data_root),
            f"{path} is in {data_root}, which is written to; change --work",
        )
    sets = {set_name: _read_set(directory) for set_name, directory in set_directories.items()}
    kinds = {set_name: detect_kind(data, audio_channel) for set_name, data in sets.items()}
    for set_name, data in sets.items():
        check_input(
            set_name in test_directories or kinds[set_name] != NARROWBAND,
            f"{data.path} is telephone speech, which only --test may be; specify wideband speech at 16 kHz or more",
        )
    test_kinds = {set_name: kinds[set_name] for set_name in test_directories}
    overlap_notes = _report_test_overlap(sets, test_directories)

    def write_outputs(output: StepOutput) -> str:
        lexicon = read_lexicon(lexicon_path)
        write_lines(output.directory / "local/lexicon.txt", format_lexicon(lexicon, has_probabilities(lexicon)))
        write_lines(output.directory / "local/overlap.txt", [" ".join(overlap_notes)] if overlap_notes else [])
        write_lines(output.directory / KINDS_FILE, [f"{set_name} {kind}" for set_name, kind in test_kinds.items()])
        return write_oov_counts(lexicon, sets, output.directory / "local", lexicon_path)

    text_fingerprint = repr([data.tables["text"] for data in sets.values()])
    inputs: list[Path | str] = [lexicon_path, text_fingerprint, repr(test_kinds), *overlap_notes]
    results = {"lexicon": run_cached_step(write_outputs, data_root, "corpus", inputs)}
    for set_name, directory in set_directories.items():
        create_transform = partial(_create_resampler, kinds[set_name])
        results[set_name] = transform_recordings(
            directory, data_root / set_name, create_transform, kinds[set_name], audio_channel, jobs
        )
    return results


def _read_set(directory: Path) -> DataDir:
    data = DataDir.read(directory, (*AUDIO_TABLES, "text"))
    text = data.get_complete_table("text")
    # Scoring would count the words of such lines as deletions.
    extra_ids = sorted(text.keys() - set(data.utterances))
    check_input(
        not extra_ids,
        f"{directory / 'text'} lists {format_truncated_list(extra_ids)}, which utt2spk lacks; "
        "run utils/fix_data_dir.sh",
    )
    check_input(any(text.values()), f"{directory / 'text'} contains no words; add the transcripts")
    return data


def _report_test_overlap(sets: dict[str, DataDir], test_names: Collection[str]) -> list[str]:
    """Warn about test audio that is also trained or tuned on, and return a note about each case for the tables."""
    sources_by_set = {set_name: _resolve_sources(data) for set_name, data in sets.items()}
    other_names = [set_name for set_name in sets if set_name not in test_names]
    notes = []
    for test_name, set_name in product(test_names, other_names):
        test_sources = sources_by_set[test_name]
        other_sources = set(sources_by_set[set_name].values())
        shared_utterances = [utterance for utterance, source in test_sources.items() if source in other_sources]
        if shared_utterances:
            log_item_warning(
                f"{test_name} utterances that are also in {sets[set_name].path}, which flatters the WER",
                shared_utterances,
            )
            notes.append(
                f"NOT HELD OUT: {len(shared_utterances)} of {len(test_sources)} {test_name} utterances "
                f"are also in the {set_name} set."
            )
    return notes


def _resolve_sources(data: DataDir) -> dict[str, AudioSource]:
    """Return `data.sources()` with canonical file paths, so that two paths to one file compare equal."""
    return {
        utterance: source if source.is_pipe else source._replace(location=os.path.realpath(source.location))
        for utterance, source in data.sources().items()
    }


def _create_resampler(kind: str) -> AudioTransform:
    return _resample_to_narrowband if kind == NARROWBAND else _resample_to_wideband


def _resample_to_narrowband(utterance: str, audio: "AudioReader") -> tuple[Iterable["np.ndarray"], int]:
    from bwe.audio.resampling import NARROWBAND_RATE, resample_audio

    return [resample_audio(audio[:], audio.sample_rate, NARROWBAND_RATE)], NARROWBAND_RATE


def _resample_to_wideband(utterance: str, audio: "AudioReader") -> tuple[Iterable["np.ndarray"], int]:
    from bwe.audio.resampling import WIDEBAND_RATE, resample_audio

    check_input(
        audio.sample_rate >= WIDEBAND_RATE,
        f"is at {audio.sample_rate} Hz, in a set of wideband speech; put telephone speech in a --test set of its own",
    )
    return [resample_audio(audio[:], audio.sample_rate, WIDEBAND_RATE)], WIDEBAND_RATE
