"""Interpolated modified Kneser-Ney estimation (Chen and Goodman)."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from bwe.data.arpa import LOG_ZERO, SENTENCE_END, SENTENCE_START, Ngram, Ngrams, NgramTable, compute_log_probability
from bwe.errors import check_input

MAX_ORDER = 10
# For counts of 0, 1, 2 and 3 or more, when there is too little text to estimate the discounts.
DEFAULT_DISCOUNTS = (0.0, 0.5, 1.0, 1.5)


def train_kneser_ney(sentences: Iterable[Sequence[str]], order: int, vocabulary: Iterable[str] = ()) -> Ngrams:
    """P(w | h) = (c(hw) - D) / c(h) + gamma(h) P(w | h[1:]); unigrams are interpolated with the uniform distribution.

    Below the highest order, c is the continuation count: the number of distinct words that precede an n-gram.
    Words in `vocabulary` get a nonzero probability even if no sentence contains them.
    """
    check_input(1 <= order <= MAX_ORDER, f"--order must be from 1 to {MAX_ORDER}, not {order}")
    counts_by_order = _compute_adjusted_counts(sentences, order)
    check_input(counts_by_order[0], "there is no text to count; specify at least one sentence")
    counts_by_order[0].update({(word,): 0 for word in vocabulary})
    model: Ngrams = []
    for ngram_counts in counts_by_order:
        _append_order(model, ngram_counts)
    return [table for table in model if table]


def create_word_loop(words: Iterable[str]) -> Ngrams:
    """Return the uniform unigram model over `words` and SENTENCE_END."""
    vocabulary = {*words, SENTENCE_END}
    log_probability = -math.log10(len(vocabulary))
    return [{(SENTENCE_START,): (LOG_ZERO, 0.0)} | {(word,): (log_probability, 0.0) for word in vocabulary}]


def _append_order(model: Ngrams, ngram_counts: Counter[Ngram]) -> None:
    """Append the table of the next order to `model`, and set the back-off weights of its histories."""
    discounts = _estimate_discounts(ngram_counts)
    history_counts: dict[Ngram, float] = defaultdict(float)
    discounted_mass: dict[Ngram, float] = defaultdict(float)
    for ngram, count in ngram_counts.items():
        history_counts[ngram[:-1]] += count
        discounted_mass[ngram[:-1]] += discounts[min(count, 3)]

    table: NgramTable = {} if model else {(SENTENCE_START,): (LOG_ZERO, 0.0)}
    for ngram, count in ngram_counts.items():
        history = ngram[:-1]
        if model:
            lower_order_probability = 10 ** compute_log_probability(model, history[1:], ngram[-1])
        else:
            lower_order_probability = 1 / len(ngram_counts)
        smoothed_count = count - discounts[min(count, 3)] + discounted_mass[history] * lower_order_probability
        table[ngram] = (math.log10(smoothed_count / history_counts[history]), 0.0)

    if model:
        for history, history_count in history_counts.items():
            log_probability, _ = model[-1][history]
            model[-1][history] = (log_probability, math.log10(discounted_mass[history] / history_count))
    model.append(table)


def _compute_adjusted_counts(sentences: Iterable[Sequence[str]], order: int) -> list[Counter[Ngram]]:
    """Return raw counts for the highest order, and continuation counts for the others; unigrams first."""
    counts_by_order: list[Counter[Ngram]] = [Counter() for _ in range(order)]
    for sentence in sentences:
        words = (SENTENCE_START, *sentence, SENTENCE_END)
        # A sentence-initial n-gram has no predecessor, so it keeps its raw count.
        for end_index in range(2, len(words) + 1):
            ngram = words[max(end_index - order, 0) : end_index]
            counts_by_order[len(ngram) - 1][ngram] += 1
    for index in range(order - 1, 0, -1):
        counts_by_order[index - 1].update(ngram[1:] for ngram in counts_by_order[index])
    return counts_by_order


def _estimate_discounts(ngram_counts: Counter[Ngram]) -> Sequence[float]:
    """Return the discounts for counts of 0, 1, 2 and 3 or more.

    D_k = k - (k + 1) Y n_(k+1) / n_k with Y = n_1 / (n_1 + 2 n_2), where n_k n-grams have the count k.
    """
    count_of_counts = Counter(ngram_counts.values())
    if not all(count_of_counts[count] for count in range(1, 5)):
        return DEFAULT_DISCOUNTS
    base_discount = count_of_counts[1] / (count_of_counts[1] + 2 * count_of_counts[2])
    discounts = [
        count - (count + 1) * base_discount * count_of_counts[count + 1] / count_of_counts[count]
        for count in range(1, 4)
    ]
    return [0.0, *discounts] if min(discounts) > 0 else DEFAULT_DISCOUNTS
