"""An n-gram model as a transducer over a lang directory's words: Kaldi's G."""

import logging
import math
from collections import defaultdict
from pathlib import Path

from bwe.asr.graph.fst import EPSILON, Fst, FstBuilder
from bwe.asr.graph.lang import Lang
from bwe.data.arpa import LOG_ZERO, SENTENCE_END, SENTENCE_START, Ngrams
from bwe.data.words import normalise_word
from bwe.errors import check_input, format_truncated_list, log_item_warning
from bwe.runtime import serialization
from bwe.runtime.artifacts import GRAMMAR_FILE

log = logging.getLogger(__name__)

# Converts an ARPA log10 probability to a cost.
LOG10_TO_COST = -math.log(10)

type History = tuple[str, ...]


def build_grammar_fst(ngrams: Ngrams, lang: Lang) -> Fst:
    """Return a transducer with one state for each history, and a #0 arc from it to its back-off history."""
    word_ids = _map_word_ids(ngrams, lang)
    builder = FstBuilder()
    start_history = (SENTENCE_START,)
    histories = {ngram[:-1] for section in ngrams for ngram in section} | {start_history}
    states = {
        history: builder.add_start_state() if history == start_history else builder.add_state()
        for history in sorted(histories)
    }

    def get_backoff_cost(history: History) -> float:
        if len(history) >= len(ngrams):
            return 0
        _, log_backoff = ngrams[len(history) - 1].get(history, (0.0, 0.0))
        return LOG10_TO_COST * log_backoff

    def resolve_history(history: History) -> tuple[int, float]:
        """Return the state of the longest suffix of `history` that has one, and the cost of backing off to it."""
        if history in states:
            return states[history], 0.0
        state, backoff_cost = resolve_history(history[1:])
        return state, backoff_cost + get_backoff_cost(history)

    for history, state in states.items():
        if history:
            next_state, backoff_cost = resolve_history(history[1:])
            builder.add_path(
                state, next_state, [lang.backoff_word_id], EPSILON, backoff_cost + get_backoff_cost(history)
            )
    for section in ngrams:
        for ngram, (log_probability, _) in section.items():
            state = states[ngram[:-1]]
            word_id = word_ids[ngram[-1]]
            cost = LOG10_TO_COST * log_probability
            if ngram[-1] == SENTENCE_END:
                builder.final_costs[state] = cost
            elif word_id and log_probability > LOG_ZERO:
                next_state, backoff_cost = resolve_history(ngram)
                builder.add_path(state, next_state, [word_id], word_id, cost + backoff_cost)
    return builder.build_fst()


def _map_word_ids(ngrams: Ngrams, lang: Lang) -> dict[str, int]:
    """Return the id of each word of the language model: 0, with a warning, if it is not in the lexicon."""
    word_ids = {word: lang.get_word_id(word) for section in ngrams for ngram in section for word in ngram}
    oov_words = sorted(
        word for word, word_id in word_ids.items() if not word_id and word not in (SENTENCE_START, SENTENCE_END)
    )
    check_input(
        any(word_ids.values()),
        f"the language model shares no word with the lexicon (it has {format_truncated_list(oov_words)})",
    )
    if oov_words:
        log.warning(
            "omitted %d words of the language model that are not in the lexicon: %s",
            len(oov_words),
            format_truncated_list(oov_words),
        )
    return _omit_repeated_spellings(word_ids, ngrams, lang)


def _omit_repeated_spellings(word_ids: dict[str, int], ngrams: Ngrams, lang: Lang) -> dict[str, int]:
    """Give the id 0 to all but one spelling of each word. KenLM, for one, adds <unk> beside a text's <UNK>."""
    spellings_by_id = defaultdict(list)
    for word, word_id in word_ids.items():
        if word_id:
            spellings_by_id[word_id].append(word)
    omitted_words = []
    for word_id, spellings in spellings_by_id.items():
        if len(spellings) > 1:
            spellings.remove(_choose_spelling(spellings, word_id, ngrams, lang))
            omitted_words += spellings
    log_item_warning("second spellings of a word in the language model, omitted", omitted_words)
    return word_ids | dict.fromkeys(omitted_words, 0)


def _choose_spelling(spellings: list[str], word_id: int, ngrams: Ngrams, lang: Lang) -> str:
    """Return the lexicon's spelling, as Kaldi does; failing that, the only close one, or the likeliest unknown word."""
    lexicon_word = lang.words[word_id]
    if lexicon_word in spellings:
        return lexicon_word
    if word_id == lang.oov:
        return max(spellings, key=lambda word: ngrams[0].get((word,), (LOG_ZERO, 0.0)))
    close_spellings = [word for word in spellings if normalise_word(word) == normalise_word(lexicon_word)]
    check_input(
        len(close_spellings) == 1,
        f"the language model has {' and '.join(spellings)} for the lexicon's {lexicon_word}; keep one spelling",
    )
    return close_spellings[0]


def save_grammar(lang_directory: Path, grammar: Fst, lang: Lang) -> None:
    serialization.save_archive(lang_directory / GRAMMAR_FILE, "grammar", {"words": lang.words}, grammar.to_arrays())


def load_grammar(lang_directory: Path, lang: Lang) -> Fst:
    path = lang_directory / GRAMMAR_FILE
    check_input(path.exists(), f"{lang_directory} has no language model; add one with utils/format_lm.sh")
    header, arrays = serialization.load_archive(path, "grammar")
    check_input(header["words"] == lang.words, f"{lang_directory}: the lexicon has changed; rerun utils/format_lm.sh")
    return Fst.from_arrays(arrays)
