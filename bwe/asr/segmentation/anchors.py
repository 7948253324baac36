"""The first pass: decode with a language model of the transcript, and cut both where the two agree (Moreno et al.)."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bwe.asr.acoustic_model import AcousticModel
from bwe.asr.decode import Recogniser
from bwe.asr.graph.decoding_graph import DecodingGraph
from bwe.asr.graph.grammar import build_grammar_fst
from bwe.asr.graph.lang import Lang
from bwe.asr.graph.search_graph import build_transcript_graph
from bwe.asr.options import AlignOptions, GraphOptions, SearchOptions
from bwe.asr.pipeline import FeatureBatch
from bwe.asr.search.alignment import UNALIGNED, align_batch
from bwe.asr.search.ctm import Interval, compute_intervals
from bwe.asr.segmentation.frames import RecordingFrames
from bwe.data.kneser_ney import train_kneser_ney
from bwe.jobs import Jobs

BLOCK_SECONDS = 30
NGRAM_ORDER = 3
# Counting the transcript several times reduces the share of probability that discounting gives to other words.
TRANSCRIPT_REPETITIONS = 5
SEARCH_OPTIONS = SearchOptions(beam=12.0, max_active=600)
ACOUSTIC_SCALE = 0.0625
# An anchor has this many correctly decoded words on each side.
ANCHOR_CONTEXT_WORDS = 2
# A window ends at the anchor with the longest pause among those from this long to twice as long after its start.
MIN_WINDOW_SECONDS = 10


class Anchor(NamedTuple):
    """A point between two words at which the audio and the transcript are known to correspond."""

    frame: int
    word_index: int
    pause_frames: int = 0


class Window(NamedTuple):
    frames: range
    word_indices: range


def decode_with_transcript_model(
    frames: RecordingFrames, word_ids: Sequence[int], model: AcousticModel, lang: Lang, jobs: Jobs
) -> list[Interval]:
    """Return the decoded words with their frames. `word_ids` is the transcript, from which the n-grams are counted."""
    recogniser = Recogniser(model, _build_decoding_graph(word_ids, model, lang), SEARCH_OPTIONS)
    frame_indices = frames.list_observed_frames(range(len(frames.cepstra)))
    blocks = np.array_split(frame_indices, -(-len(frame_indices) // frames.count_frames(BLOCK_SECONDS)))
    block_words = jobs.map_items(partial(_decode_block, recogniser, frames), blocks, "finding anchors")
    return [word for words in block_words for word in words]


def _build_decoding_graph(word_ids: Sequence[int], model: AcousticModel, lang: Lang) -> DecodingGraph:
    vocabulary = sorted({0, lang.oov, *word_ids})
    transcript_lang = replace(
        lang,
        words=[lang.words[word_id] for word_id in vocabulary],
        pronunciations=[lang.pronunciations[word_id] for word_id in vocabulary],
        oov=vocabulary.index(lang.oov),
    )
    ngrams = train_kneser_ney([[lang.words[word_id] for word_id in word_ids]] * TRANSCRIPT_REPETITIONS, NGRAM_ORDER)
    grammar = build_grammar_fst(ngrams, transcript_lang)
    return DecodingGraph.from_grammar(transcript_lang, grammar, model.transition_model.tree, GraphOptions())


def _decode_block(recogniser: Recogniser, frames: RecordingFrames, frame_indices: np.ndarray) -> list[Interval]:
    model = recogniser.model
    lang = recogniser.graph.lang
    observations = frames.compute_observations(model.pipeline, frame_indices, ~frames.is_digital_silence)
    batch = FeatureBatch.from_matrices([""], [observations])
    word_ids = recogniser.decode_batch(batch, [(ACOUSTIC_SCALE, 0.0)])[0][""].word_ids
    # The decoding graph's word labels do not mark boundaries, so the hypothesis is aligned.
    graph = build_transcript_graph(lang, model.transition_model.tree, [word_ids])
    units, _ = align_batch(model, graph, batch, AlignOptions())
    if units[0] == UNALIGNED:
        return []
    words, _ = compute_intervals(lang, word_ids, units)
    return [
        Interval(label, int(frame_indices[first_frame]), int(frame_indices[end_frame - 1]) + 1)
        for label, first_frame, end_frame in words
    ]


def find_anchors(hypothesis: Sequence[Interval], transcript: Sequence[str]) -> list[Anchor]:
    """Return anchors in order of time and of position in `transcript`."""
    ngram_length = 2 * ANCHOR_CONTEXT_WORDS

    def list_ngrams(words: Sequence[str]) -> list[tuple[str, ...]]:
        return list(zip(*(words[offset:] for offset in range(ngram_length))))

    # N-grams are nearly unique, so matching them takes close to linear time, unlike matching words.
    hypothesis_ngrams = list_ngrams([word.label for word in hypothesis])
    matcher = SequenceMatcher(None, hypothesis_ngrams, list_ngrams(transcript), autojunk=False)
    anchors = []
    for hypothesis_start, transcript_start, ngram_count in matcher.get_matching_blocks():
        for offset in range(ANCHOR_CONTEXT_WORDS, ANCHOR_CONTEXT_WORDS + ngram_count):
            pause_start = hypothesis[hypothesis_start + offset - 1].end_frame
            pause_end = hypothesis[hypothesis_start + offset].first_frame
            anchors.append(Anchor((pause_start + pause_end) // 2, transcript_start + offset, pause_end - pause_start))
    return anchors


def choose_windows(anchors: Sequence[Anchor], frames: RecordingFrames, word_count: int) -> list[Window]:
    """Partition the frames and the words at some of `anchors`."""
    min_frames = frames.count_frames(MIN_WINDOW_SECONDS)
    points = [*anchors, Anchor(len(frames.cepstra), word_count)]
    boundaries = [Anchor(0, 0)]
    candidates: list[Anchor] = []
    for point in points:
        while candidates and point.frame - boundaries[-1].frame > 2 * min_frames:
            late_candidates = [anchor for anchor in candidates if anchor.frame - boundaries[-1].frame >= min_frames]
            boundaries.append(max(late_candidates or candidates[-1:], key=lambda anchor: anchor.pause_frames))
            candidates = candidates[candidates.index(boundaries[-1]) + 1 :]
        candidates.append(point)
    return [
        Window(range(start.frame, end.frame), range(start.word_index, end.word_index))
        for start, end in pairwise([*boundaries, points[-1]])
    ]
