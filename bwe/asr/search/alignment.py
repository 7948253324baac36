"""Forced alignment. An alignment holds the unit of each frame, not its pdf, so it serves any tree over its phones."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np

from bwe.asr.acoustic_model import AcousticModel
from bwe.asr.graph.search_graph import SearchGraph
from bwe.asr.hmm.topology import PhoneSet
from bwe.asr.options import AlignOptions
from bwe.asr.pipeline import FeatureBatch
from bwe.asr.search.paths import BestPaths, find_best_paths
from bwe.runtime import serialization
from bwe.runtime.artifacts import ALIGNMENT_FILE
from bwe.runtime.step_functions import StrPath

ACOUSTIC_SCALE = 0.1
UNALIGNED = -1
# In a stored alignment, the unit of a frame that the recogniser skipped as digital silence.
DIGITAL_SILENCE = -2


def align_batch(
    model: AcousticModel, graph: SearchGraph, batch: FeatureBatch, options: AlignOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Return the unit and the pdf of each frame: UNALIGNED throughout an utterance that fails with both beams."""
    units, pdfs = np.full((2, len(batch.features)), UNALIGNED, np.int32)
    for paths, span_indices in _search_with_retry(model, graph, batch, options, trace_states=True):
        paths.fill_alignment(batch.spans[span_indices], units, pdfs)
    return units, pdfs


def compute_path_likelihoods(model: AcousticModel, graph: SearchGraph, batch: FeatureBatch) -> np.ndarray:
    """Return the log likelihood of each utterance's best alignment, or -inf if it has none."""
    costs = np.empty(len(batch.spans))
    for paths, span_indices in _search_with_retry(model, graph, batch, AlignOptions(), trace_states=False):
        costs[span_indices] = paths.costs
    return -costs / ACOUSTIC_SCALE


def _search_with_retry(
    model: AcousticModel, graph: SearchGraph, batch: FeatureBatch, options: AlignOptions, trace_states: bool
) -> Iterator[tuple[BestPaths, np.ndarray]]:
    """Search all utterances, then the failed ones with the retry beam. Yields paths and their indices in `batch`."""
    transition_model = model.transition_model
    scorer = model.create_scorer(batch)
    if options.boost_silence != 1:
        scorer = scorer.scale_likelihoods(np.where(transition_model.is_silence_pdf, options.boost_silence, 1))
    weights = [(ACOUSTIC_SCALE, 0.0)]
    span_indices = np.arange(len(batch.spans))
    for beam in (options.beam, options.retry_beam):
        if not len(span_indices):
            break
        start_nodes = graph.start_nodes[span_indices]
        spans = batch.spans[span_indices]
        paths = find_best_paths(
            transition_model, scorer, graph, start_nodes, spans, weights, beam, trace_states=trace_states
        )
        yield paths, span_indices
        span_indices = span_indices[np.isinf(paths.costs)]


def detect_state_entries(units: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Return a mask of the frames at which the alignment enters an HMM state."""
    is_entry = np.diff(units, prepend=UNALIGNED) != 0
    is_entry[spans[:, 0]] = True
    return is_entry


def find_phone_starts(phones: PhoneSet, units: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Return the first frame of each phone. An unaligned utterance counts as one phone."""
    is_initial_state = (phones.unit_state[units] == 0) | (units == UNALIGNED)
    return np.flatnonzero(detect_state_entries(units, spans) & is_initial_state)


def compute_frame_contexts(phones: PhoneSet, units: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """Return (left phone, phone, right phone, unit) for each frame. The context at utterance boundaries is silence."""
    phone_starts = find_phone_starts(phones, units, spans)
    central_phones = phones.unit_phone[units[phone_starts]]
    is_first = np.isin(phone_starts, spans[:, 0])
    is_last = np.roll(is_first, -1)
    left_phones = np.where(is_first, phones.optional_silence, np.roll(central_phones, 1))
    right_phones = np.where(is_last, phones.optional_silence, np.roll(central_phones, -1))
    triphones = np.stack([left_phones, central_phones, right_phones], 1)
    durations = np.diff(phone_starts, append=len(units))
    return np.column_stack([triphones.repeat(durations, 0), units])


def save_alignments(directory: StrPath, alignments: Mapping[str, np.ndarray]) -> None:
    arrays = {
        "units": np.concatenate(list(alignments.values())),
        "lengths": np.array([len(units) for units in alignments.values()]),
    }
    serialization.save_archive(Path(directory, ALIGNMENT_FILE), "alignment", {"utterances": list(alignments)}, arrays)


def load_alignments(directory: StrPath) -> dict[str, np.ndarray]:
    header, arrays = serialization.load_archive(Path(directory, ALIGNMENT_FILE), "alignment")
    boundaries = np.cumsum(arrays["lengths"])[:-1]
    return dict(zip(header["utterances"], np.split(arrays["units"], boundaries)))
