"""Transducers from phones to words, with optional silence between words."""

import math
from collections import Counter
from collections.abc import Sequence

from bwe.asr.graph.fst import EPSILON, Fst, FstBuilder
from bwe.asr.graph.lang import Lang


def build_transcript_fst(lang: Lang, transcripts: Sequence[Sequence[int]]) -> Fst:
    """Return every pronunciation of each sequence of word ids, with one start state for each sequence."""
    builder = FstBuilder()
    for word_ids in transcripts:
        state = builder.add_start_state()
        for word_id in word_ids:
            word_start = _add_optional_silence(builder, lang, state, lang.silence_probability)
            state = builder.add_state()
            for cost, phone_ids in lang.pronunciations[word_id]:
                builder.add_path(word_start, state, phone_ids, word_id, cost)
        final_silence_probability = lang.silence_probability if word_ids else 1.0
        final_state = _add_optional_silence(builder, lang, state, final_silence_probability)
        builder.final_costs[final_state] = 0.0
    return builder.build_fst()


def build_lexicon_fst(lang: Lang) -> Fst:
    """Return Kaldi's L_disambig. Disambiguation symbols follow the phone ids, and mark homophones and prefixes."""
    backoff_symbol = len(lang.phones.names)
    silence_symbol = backoff_symbol + 1
    sequences = [tuple(phone_ids) for variants in lang.pronunciations for _, phone_ids in variants]
    sequence_counts = Counter(sequences)
    prefixes = {sequence[:length] for sequence in sequences for length in range(1, len(sequence))}

    builder = FstBuilder()
    word_end = builder.add_start_state()
    word_start = _add_optional_silence(builder, lang, word_end, lang.silence_probability, [silence_symbol])
    builder.add_path(word_start, word_start, [backoff_symbol], lang.backoff_word_id)
    builder.final_costs[word_start] = 0.0
    symbol_counts: Counter[tuple[int, ...]] = Counter()
    for word_id, variants in enumerate(lang.pronunciations):
        for cost, phone_ids in variants:
            sequence = tuple(phone_ids)
            labels = list(phone_ids)
            if sequence_counts[sequence] > 1 or sequence in prefixes:
                symbol_counts[sequence] += 1
                labels.append(silence_symbol + symbol_counts[sequence])
            builder.add_path(word_start, word_end, labels, word_id, cost)
    return builder.build_fst()


def _add_optional_silence(
    builder: FstBuilder, lang: Lang, source: int, probability: float, disambig_symbols: Sequence[int] = ()
) -> int:
    """Return a new state that is reached from `source` through a pause with `probability`, or else directly."""
    target = builder.add_state()
    if probability < 1:
        builder.add_path(source, target, [EPSILON], EPSILON, -math.log(1 - probability))
    if probability > 0:
        pause_cost = -math.log(probability / len(lang.phones.pauses))
        for pause in lang.phones.pauses:
            builder.add_path(source, target, [pause, *disambig_symbols], EPSILON, pause_cost)
    return target
