"""Alignment of one window, in which any run of words may be replaced by garbage."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bwe.asr.acoustic_model import AcousticModel
from bwe.asr.graph.expansion import expand_phones
from bwe.asr.graph.fst import EPSILON, FstBuilder
from bwe.asr.graph.lang import Lang, Pronunciation
from bwe.asr.graph.search_graph import SearchGraph
from bwe.asr.hmm.transitions import TransitionModel
from bwe.asr.options import GraphOptions
from bwe.asr.pipeline import FeatureBatch
from bwe.asr.search.alignment import ACOUSTIC_SCALE, DIGITAL_SILENCE, UNALIGNED
from bwe.asr.search.ctm import Interval, compute_intervals
from bwe.asr.search.paths import find_best_paths
from bwe.asr.search.scorer import MatrixScorer
from bwe.asr.segmentation.garbage import add_garbage_phone, compute_likelihood_ratios

# A larger window had no anchor, so only its two ends can match. Its middle is garbage without being searched.
MAX_WINDOW_FRAMES = 12_000
MAX_WINDOW_WORDS = 300
# Offsets the transition costs that a skipped word saves. The total is limited, since the beam must exceed it.
WORD_SKIP_COST = 3.0
MAX_SKIP_COST = 30.0
# Beyond the highest cost of starting a mismatch.
BEAM = 20.0
# The cost of resuming garbage after a pause.
GARBAGE_REPEAT_COST = 2.0
# Stands for the words that are not searched. It has no pronunciation, so only garbage can replace it.
OMITTED_WORDS = -1


class AlignedWord(NamedTuple):
    word_index: int | None  # in the transcript; None for garbage
    first_frame: int
    end_frame: int
    phones: list[Interval]


class WindowTask(NamedTuple):
    frame_indices: np.ndarray  # in the recording; digital silence is left out
    observations: np.ndarray  # (len(frame_indices), dimension)
    word_indices: range


class WindowAlignment(NamedTuple):
    words: list[AlignedWord]
    pdfs: np.ndarray  # for each observation; UNALIGNED in garbage


@dataclass(frozen=True)
class WindowAligner:
    model: AcousticModel
    lang: Lang
    word_ids: Sequence[int]  # of the whole transcript; 0 for a word that is not in the lexicon
    mismatch_cost: float
    # The garbage pdf's log likelihood, relative to the mean over the model's pdfs. Each later value is used only if
    # the path for the previous one contains garbage.
    garbage_log_ratios: Sequence[float]

    @cached_property
    def _transition_model(self) -> TransitionModel:
        return add_garbage_phone(self.model.transition_model)

    def align_window(self, task: WindowTask) -> WindowAlignment:
        word_indices = list(task.word_indices)
        if len(word_indices) > MAX_WINDOW_WORDS:
            word_indices[MAX_WINDOW_WORDS // 2 : -MAX_WINDOW_WORDS // 2] = [OMITTED_WORDS]
        rows = np.arange(len(task.observations))
        is_truncated = len(rows) > MAX_WINDOW_FRAMES
        if is_truncated:
            rows = np.delete(rows, np.s_[MAX_WINDOW_FRAMES // 2 : -MAX_WINDOW_FRAMES // 2])
        pdfs = np.full(len(task.observations), UNALIGNED, np.int32)
        if not len(rows):
            return WindowAlignment([], pdfs)

        batch = FeatureBatch.from_matrices([""], [task.observations[rows]])
        log_ratios = np.pad(compute_likelihood_ratios(self.model.create_scorer(batch)), ((0, 0), (0, 1)))
        if is_truncated:
            log_ratios[MAX_WINDOW_FRAMES // 2 - 1 : MAX_WINDOW_FRAMES // 2 + 1, :-1] = -np.inf
        lang = self._create_window_lang(word_indices)
        graph = self._build_graph(lang)
        beam = self.mismatch_cost + MAX_SKIP_COST + BEAM
        for garbage_log_ratio in self.garbage_log_ratios:
            log_ratios[:, -1] = garbage_log_ratio
            paths = find_best_paths(
                self._transition_model,
                MatrixScorer(log_ratios),
                graph,
                graph.start_nodes,
                batch.spans,
                [(ACOUSTIC_SCALE, 0.0)],
                beam,
                trace_states=True,
            )
            (path_word_ids,) = paths.get_word_ids()
            if lang.oov not in path_word_ids:
                break
        if np.isinf(paths.costs[0]):
            return WindowAlignment([], pdfs)
        units, searched_pdfs = np.empty((2, len(rows)), np.int32)
        paths.fill_alignment(batch.spans, units, searched_pdfs)
        pdfs[rows] = np.where(searched_pdfs == self.model.transition_model.pdf_count, UNALIGNED, searched_pdfs)
        words = _list_aligned_words(lang, path_word_ids, units, task.frame_indices[rows], word_indices)
        return WindowAlignment(words, pdfs)

    def _create_window_lang(self, word_indices: list[int]) -> Lang:
        """Return a lang with one word id for each position in the window, then a pause, then garbage as its OOV."""
        phones = self._transition_model.phones
        garbage: list[Pronunciation] = [(0.0, [len(phones.names) - 1])]
        pause: list[Pronunciation] = [(0.0, [phone_id]) for phone_id in phones.pauses]
        word_pronunciations = [
            [] if index == OMITTED_WORDS else self.lang.pronunciations[self.word_ids[index]] or garbage
            for index in word_indices
        ]
        pronunciations = [[], *word_pronunciations, pause, garbage]
        words = list(map(str, range(len(pronunciations))))
        return replace(self.lang, phones=phones, words=words, pronunciations=pronunciations, oov=len(words) - 1)

    def _build_graph(self, lang: Lang) -> SearchGraph:
        """Return the chain of words, where garbage may precede any word and skip any number of words."""
        builder = FstBuilder()

        def add_word(source: int, target: int, word_id: int, extra_cost: float = 0.0) -> None:
            for cost, phone_ids in lang.pronunciations[word_id]:
                builder.add_path(source, target, phone_ids, word_id, cost + extra_cost)

        garbage_id = lang.oov
        pause_id = garbage_id - 1
        # The states at index i follow i words: one outside a mismatch, and one inside.
        match_states = [builder.add_start_state(), *(builder.add_state() for _ in range(1, pause_id))]
        mismatch_states = [builder.add_state() for _ in match_states]
        builder.final_costs[match_states[-1]] = 0.0
        for index, (match_state, mismatch_state) in enumerate(zip(match_states, mismatch_states)):
            if index:
                add_word(match_states[index - 1], match_state, index)
            # A long pause needs several silence phones, since the first and last HMM state of one cannot recur.
            add_word(match_state, match_state, pause_id)
            add_word(mismatch_state, mismatch_state, pause_id)
            add_word(mismatch_state, mismatch_state, garbage_id, GARBAGE_REPEAT_COST)
            builder.add_path(mismatch_state, match_state, [EPSILON])
            # Words are skipped directly after the first garbage phone, so that no path has a long run of epsilon arcs.
            skip_state = builder.add_state()
            add_word(match_state, skip_state, garbage_id, self.mismatch_cost)
            for word_count, target in enumerate(mismatch_states[index:]):
                builder.add_path(skip_state, target, [EPSILON], cost=min(word_count * WORD_SKIP_COST, MAX_SKIP_COST))
        options = GraphOptions()
        hmm_fst = expand_phones(builder.build_fst(), lang.phones, self._transition_model.tree, options.transition_scale)
        return SearchGraph.from_fst(hmm_fst, lang.phones.unit_count, options.self_loop_scale)


def _list_aligned_words(
    lang: Lang, path_word_ids: list[int], units: np.ndarray, frame_indices: np.ndarray, word_indices: list[int]
) -> list[AlignedWord]:
    """Convert a path over the frames `frame_indices` to words, with frames that count from the recording's start."""
    offset = int(frame_indices[0])
    stored_units = np.full(frame_indices[-1] + 1 - offset, DIGITAL_SILENCE, np.int32)
    stored_units[frame_indices - offset] = units
    words, phones = compute_intervals(lang, path_word_ids, stored_units)
    aligned_words = []
    for word_id, word in zip(path_word_ids, words, strict=True):
        if word_id == lang.oov - 1:  # a pause
            continue
        word_phones = [
            Interval(label, offset + first_frame, offset + end_frame)
            for label, first_frame, end_frame in phones
            if word.first_frame <= first_frame < word.end_frame
        ]
        word_index = None if word_id == lang.oov else word_indices[word_id - 1]
        aligned_words.append(AlignedWord(word_index, offset + word.first_frame, offset + word.end_frame, word_phones))
    return aligned_words
