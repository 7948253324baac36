"""High-band log-spectral distortion of each phone, from a forced alignment of the original speech."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bwe.asr.graph.phone_table import POSITION_SUFFIXES
from bwe.asr.model import Model
from bwe.asr.search.alignment import load_alignments
from bwe.audio.files import read_audio
from bwe.audio.resampling import WIDEBAND_RATE, resample_audio
from bwe.data.datadir import AudioSource
from bwe.data.operations import sample_evenly
from bwe.errors import check_input
from bwe.evaluate.quality import LSD_FRAME_SAMPLES, LSD_HOP_SAMPLES, compute_high_band_lsd
from bwe.jobs import Jobs
from bwe.runtime.artifacts import MODEL_FILE
from bwe.runtime.utterances import map_utterances

# The symbol of the frames between words.
PAUSE_SYMBOL = ""


class PhoneAlignments(NamedTuple):
    symbols: list[str]  # as in the lexicon, or PAUSE_SYMBOL
    # Utterance -> the index in `symbols` of each frame, (frames,); negative for digital silence.
    symbol_indices: dict[str, np.ndarray]
    hop_seconds: float


class PhoneDistortions(NamedTuple):
    """The dictionaries have the same keys, which are symbols."""

    frame_counts: dict[str, int]
    lsd_sums_db: dict[str, float]
    utterance_count: int


def load_phone_alignments(alignment_directory: Path) -> PhoneAlignments:
    """Read the output of `align_si`."""
    model = Model.load(alignment_directory / MODEL_FILE)
    phones = model.phones
    symbols = [
        PAUSE_SYMBOL if phone_id in phones.pauses else _remove_position_suffix(name)
        for phone_id, name in enumerate(phones.names)
    ]
    symbol_indices = {
        utterance: np.where(units < 0, -1, phones.unit_phone[units])
        for utterance, units in load_alignments(alignment_directory).items()
    }
    return PhoneAlignments(symbols, symbol_indices, model.pipeline.hop_seconds)


def measure_phone_distortions(
    reference_sources: Mapping[str, AudioSource],
    test_sources: Mapping[str, AudioSource],
    alignments: PhoneAlignments,
    max_utterance_count: int,
    jobs: Jobs,
    set_name: object,
) -> PhoneDistortions:
    """Measure `max_utterance_count` evenly spaced aligned utterances, except those that `test_sources` lacks."""
    symbol_count = len(alignments.symbols)
    hop_seconds = alignments.hop_seconds

    def measure_utterance(_utterance: str, item: tuple[AudioSource, AudioSource, np.ndarray]) -> np.ndarray:
        """Return the frame count and the sum of the distortions of each symbol, (2, symbols)."""
        reference_source, test_source, symbol_indices = item
        lsd_db = _compute_frame_distortions(reference_source, test_source)
        start_seconds = np.arange(len(lsd_db)) * LSD_HOP_SAMPLES / WIDEBAND_RATE
        frame_symbols = symbol_indices.take(np.rint(start_seconds / hop_seconds).astype(int), mode="clip")
        is_measured = np.isfinite(lsd_db) & (frame_symbols >= 0)
        frame_counts = np.bincount(frame_symbols[is_measured], minlength=symbol_count)
        return np.stack([frame_counts, np.bincount(frame_symbols[is_measured], lsd_db[is_measured], symbol_count)])

    items = {
        utterance: (reference_sources[utterance], test_sources[utterance], alignments.symbol_indices[utterance])
        for utterance in sample_evenly(sorted(alignments.symbol_indices), max_utterance_count)
        if utterance in test_sources
    }
    values = map_utterances(measure_utterance, items, jobs, set_name, max_failure_share=1).values
    totals = sum(values.values(), np.zeros((2, symbol_count)))
    frame_counts: dict[str, int] = defaultdict(int)
    lsd_sums_db: dict[str, float] = defaultdict(float)
    for symbol, (frame_count, lsd_sum_db) in zip(alignments.symbols, totals.T.tolist()):
        if frame_count:
            frame_counts[symbol] += int(frame_count)
            lsd_sums_db[symbol] += lsd_sum_db
    return PhoneDistortions(dict(frame_counts), dict(lsd_sums_db), len(values))


def _compute_frame_distortions(reference_source: AudioSource, test_source: AudioSource) -> np.ndarray:
    reference = resample_audio(*read_audio(reference_source), WIDEBAND_RATE)
    test = resample_audio(*read_audio(test_source), WIDEBAND_RATE)
    sample_count = min(len(reference), len(test))
    check_input(sample_count >= LSD_FRAME_SAMPLES, f"shorter than one frame of {LSD_FRAME_SAMPLES} samples")
    return compute_high_band_lsd(reference[:sample_count], test[:sample_count])


def _remove_position_suffix(name: str) -> str:
    return name[:-2] if name.endswith(POSITION_SUFFIXES) else name
