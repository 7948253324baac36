"""Transcribed speech in shards, with features on disk and graphs and alignments in memory."""

import logging
import mmap
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import compress
from operator import add
from pathlib import Path
from typing import Any

import numpy as np

from bwe.asr.acoustic_model import AcousticModel
from bwe.asr.graph.lang import Lang
from bwe.asr.graph.search_graph import SearchGraph, build_transcript_graph
from bwe.asr.hmm.transitions import TransitionModel
from bwe.asr.hmm.tree import Tree
from bwe.asr.options import AlignOptions
from bwe.asr.pipeline import FeatureBatch, FeaturePipeline, SpeakerTransforms, list_utterances_with_features
from bwe.asr.search.alignment import (
    DIGITAL_SILENCE,
    UNALIGNED,
    align_batch,
    compute_frame_contexts,
    detect_state_entries,
)
from bwe.data.datadir import DataDir
from bwe.errors import check_input, format_truncated_list
from bwe.jobs import Jobs

log = logging.getLogger(__name__)

# Large enough that summing the shards' statistics takes less time than accumulating them.
SHARD_UTTERANCES = 200
# On Linux, MAP_POPULATE maps all pages at once, which is faster than on first access.
MMAP_FLAGS = mmap.MAP_SHARED | getattr(mmap, "MAP_POPULATE", 0)


@dataclass
class Shard:
    utterances: Sequence[str]
    speakers: Sequence[str]
    transcripts: Sequence[Sequence[int]]
    features_path: Path
    spans: np.ndarray = field(init=False)  # as in FeatureBatch
    silence_masks: Mapping[str, np.ndarray] = field(init=False)  # as in FeatureBatch
    units: np.ndarray = field(init=False)  # (frames,)
    pdfs: np.ndarray = field(init=False)  # (frames,)
    state_visit_counts: np.ndarray = field(init=False)  # (pdfs,)
    unaligned_count: int = field(init=False)  # utterances
    _cached_graph: tuple[Tree, SearchGraph] | None = None

    def __getstate__(self) -> dict[str, object]:
        """On a cluster, rebuilding the graph is faster than sending it with every job."""
        return vars(self) | {"_cached_graph": None}

    @property
    def features(self) -> np.ndarray:
        """Shape (frames, dimension). Mapped for each use, so that memory use is independent of the corpus size."""
        with self.features_path.open("rb") as file:
            buffer = mmap.mmap(file.fileno(), 0, MMAP_FLAGS, mmap.PROT_READ)
        return np.frombuffer(buffer, np.float32).reshape(self.spans[-1, 1], -1)

    def write_features(self, batch: FeatureBatch) -> None:
        """Store `batch` as the shard's features, and remove the utterances that are all digital silence."""
        has_frames = batch.spans[:, 1] > batch.spans[:, 0]
        self.utterances = list(compress(self.utterances, has_frames))
        self.speakers = list(compress(self.speakers, has_frames))
        self.transcripts = list(compress(self.transcripts, has_frames))
        self.spans = batch.spans[has_frames]
        self.silence_masks = batch.silence_masks
        self.features_path.unlink(missing_ok=True)  # overwriting would make the file system flush it to disk
        self.features_path.write_bytes(np.ascontiguousarray(batch.features).data)

    def restore_silent_frames(self, utterance: str, units: np.ndarray) -> np.ndarray:
        """Expand `units`, one for each observation, to one for each stored frame of `utterance`."""
        is_silent = self.silence_masks.get(utterance)
        if is_silent is None:
            return units
        expanded_units = np.full(len(is_silent), DIGITAL_SILENCE, np.int32)
        expanded_units[~is_silent] = units
        return expanded_units

    def realign_utterances(self, model: AcousticModel, lang: Lang, options: AlignOptions) -> None:
        tree = model.transition_model.tree
        if self._cached_graph is None or self._cached_graph[0] is not tree:
            self._cached_graph = tree, build_transcript_graph(lang, tree, self.transcripts)
        _, graph = self._cached_graph
        batch = FeatureBatch(self.utterances, self.features, self.spans)
        self.units, pdfs = align_batch(model, graph, batch, options)
        self._set_pdfs(pdfs, model.transition_model.pdf_count)

    def assign_pdfs(self, transition_model: TransitionModel) -> None:
        """Convert the current alignment to the pdfs of `transition_model`."""
        contexts = compute_frame_contexts(transition_model.phones, self.units, self.spans)
        pdfs = transition_model.tree.find_pdfs(contexts)
        self._set_pdfs(np.where(self.units == UNALIGNED, np.int32(UNALIGNED), pdfs), transition_model.pdf_count)

    def _set_pdfs(self, pdfs: np.ndarray, pdf_count: int) -> None:
        self.pdfs = pdfs
        # An unaligned utterance has one entry, which falls in bin 0.
        entered_pdfs = pdfs[detect_state_entries(self.units, self.spans)]
        entry_counts = np.bincount(entered_pdfs - UNALIGNED, minlength=1 + pdf_count)
        self.unaligned_count = int(entry_counts[0])
        self.state_visit_counts = entry_counts[1:]


class TrainingSet:
    def __init__(
        self, data: DataDir, lang: Lang, transcripts: Mapping[str, Sequence[int]], scratch_directory: Path, jobs: Jobs
    ) -> None:
        self.data = data
        self.lang = lang
        self.jobs = jobs
        self.utterances = list(transcripts)
        utterance_count = len(self.utterances)
        # An even number of equal shards balances the load on two cores.
        shard_count = min(2 * -(-utterance_count // (2 * SHARD_UTTERANCES)), utterance_count)
        self.shards: list[Shard] = []
        for index in range(shard_count):
            start = utterance_count * index // shard_count
            end = utterance_count * (index + 1) // shard_count
            utterances = self.utterances[start:end]
            speakers = [data.get_speaker(utterance) for utterance in utterances]
            word_ids = [transcripts[utterance] for utterance in utterances]
            self.shards.append(Shard(utterances, speakers, word_ids, scratch_directory / f"{index}.f32"))

    def map_shards[Result](self, function: Callable[[Shard], Result]) -> Iterator[Result]:
        return self.jobs.map_items(function, self.shards)

    def _update_shards(self, update_shard: Callable[[Shard], None]) -> None:
        def get_updated_shard(shard: Shard) -> Shard:
            update_shard(shard)
            return shard  # on a cluster, this is a copy

        self.shards = list(self.map_shards(get_updated_shard))

    def accumulate_statistics(self, accumulate_shard: Callable[[Shard], tuple[Any, ...]]) -> tuple[Any, ...]:
        """Sum the shards' tuples of statistics element by element, always in shard order."""
        return reduce(
            lambda totals, statistics: tuple(map(add, totals, statistics, strict=True)),
            self.map_shards(accumulate_shard),
        )

    def compute_features(self, pipeline: FeaturePipeline, transforms: SpeakerTransforms | None = None) -> None:
        """Compute and store the observations that later passes read."""
        data = self.data  # so that a job's closure does not hold the whole corpus
        self._update_shards(lambda shard: shard.write_features(pipeline.read_batch(data, shard.utterances, transforms)))
        self.shards = [shard for shard in self.shards if shard.utterances]
        check_input(
            self.shards, f"every utterance in {data.path} is digital silence (constant samples); check the audio"
        )

    def realign_utterances(self, model: AcousticModel, options: AlignOptions) -> None:
        self._update_shards(partial(Shard.realign_utterances, model=model, lang=self.lang, options=options))

    def assign_pdfs(self, transition_model: TransitionModel) -> None:
        self._update_shards(partial(Shard.assign_pdfs, transition_model=transition_model))

    def align_with_model(self, model: AcousticModel, options: AlignOptions) -> None:
        """Check that a trained `model` matches the corpus, compute its features, and align with it."""
        model.transition_model.check_phones(self.lang.phones)
        model.pipeline.check_features(self.data)
        self.compute_features(model.pipeline)
        self.realign_utterances(model, options)

    def set_alignments(self, alignments: Mapping[str, np.ndarray], alignment_directory: Path) -> None:
        """Use stored `alignments`. `alignment_directory` names them in error messages."""
        for shard in self.shards:
            shard.units = np.full(shard.spans[-1, 1], UNALIGNED, np.int32)
            for utterance, (start, end) in zip(shard.utterances, shard.spans):
                if utterance in alignments:
                    units = alignments[utterance]
                    is_silent = shard.silence_masks.get(utterance, np.zeros(end - start, bool))
                    check_input(
                        len(units) == len(is_silent),
                        f"{alignment_directory}: the alignment of '{utterance}' has {len(units)} frames, "
                        f"expected {len(is_silent)}; rerun steps/align_si.sh",
                    )
                    shard.units[start:end] = units[~is_silent]
            check_input(
                DIGITAL_SILENCE not in shard.units,
                f"{alignment_directory} marks frames as digital silence that are not silent in {self.data.path}; "
                "rerun steps/align_si.sh",
            )
        check_input(
            self.get_alignments(),
            f"{alignment_directory} aligns none of the utterances in {self.data.path}; run steps/align_si.sh on them",
        )

    def get_alignments(self) -> dict[str, np.ndarray]:
        """Return the unit of each stored frame, for each utterance that is aligned."""
        return {
            utterance: shard.restore_silent_frames(utterance, shard.units[start:end])
            for shard in self.shards
            for utterance, (start, end) in zip(shard.utterances, shard.spans)
            if shard.units[start] != UNALIGNED
        }

    def check_alignments(self) -> None:
        """Warn about the utterances that are not aligned, or raise InputError if none is."""
        alignments = self.get_alignments()
        unaligned = [utterance for utterance in self.utterances if utterance not in alignments]
        advice = "check that the text matches the audio and is not too long for it, or increase --retry-beam"
        check_input(alignments, f"no utterance in {self.data.path} could be aligned; {advice}")
        if unaligned:
            log.warning(
                "%d utterances could not be aligned (%s); %s", len(unaligned), format_truncated_list(unaligned), advice
            )
            log.debug("not aligned: %s", " ".join(unaligned))


def encode_transcripts(data: DataDir, lang: Lang) -> dict[str, list[int]]:
    """Return the word ids of each utterance that has features. Unknown words become the OOV word, with a warning."""
    utterances = list_utterances_with_features(data)
    if skipped := sorted(set(data.utterances) - set(utterances)):
        log.warning("%d utterances have no features and are skipped: %s", len(skipped), format_truncated_list(skipped))
    raw_transcripts = data.select_utterances(utterances).transcripts()
    transcripts = {utterance: lang.split_transcript(words) for utterance, words in raw_transcripts.items()}
    word_counts = Counter(word for words in transcripts.values() for word in words)
    word_ids = {word: lang.get_word_id(word) for word in word_counts}
    oov_entries = [f"{word} ({count})" for word, count in word_counts.most_common() if not word_ids[word]]
    if oov_entries:
        check_input(
            len(oov_entries) < len(word_counts),
            f"no word of {data.path / 'text'} is in the lexicon: {format_truncated_list(oov_entries)}",
        )
        log.warning(
            "%d words are not in the lexicon and become %s: %s",
            len(oov_entries),
            lang.words[lang.oov],
            format_truncated_list(oov_entries),
        )
        log.debug("not in the lexicon: %s", ", ".join(oov_entries))
    return {utterance: [word_ids[word] or lang.oov for word in words] for utterance, words in transcripts.items()}
