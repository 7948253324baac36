"""Back-off n-gram models in ARPA format."""

import math
import re
from pathlib import Path

from bwe.errors import InputError, check_input
from bwe.runtime.step_functions import StrPath
from bwe.runtime.text import read_lines, write_lines

SENTENCE_START = "<s>"
SENTENCE_END = "</s>"
LOG_ZERO = -99.0
# Above 0, to allow for rounding in other toolkits.
MAX_LOG_PROBABILITY = 1e-4

Ngram = tuple[str, ...]
# n-gram -> (log10 probability, log10 back-off weight)
NgramTable = dict[Ngram, tuple[float, float]]
# One table for each order, unigrams first.
Ngrams = list[NgramTable]


def read_arpa(path: StrPath) -> Ngrams:
    """Read a plain or gzipped model. Text before the \\data\\ line is ignored, and empty orders are dropped."""
    lines = read_lines(Path(path))
    has_header = any(line.lower() == "\\data\\" for _, line in lines)  # consumes `lines` up to the header
    check_input(has_header, f"{path} has no \\data\\ line; specify an ARPA model")
    declared_counts: list[int] = []
    model: Ngrams = []
    for line_number, line in lines:
        order = len(model)
        if line.lower() == "\\end\\":
            break
        if line.lower() == f"\\{order + 1}-grams:":
            model.append({})
        elif not model and (count_match := re.fullmatch(r"ngram\s+\d+\s*=\s*(\d+)", line, re.IGNORECASE)):
            declared_counts.append(int(count_match[1]))
        else:
            try:
                ngram, weights = _parse_entry(line.split(), order)
            except ValueError:
                expected = f"a log probability, {order} word(s) and an optional back-off" if model else "ngram N=M"
                raise InputError(f"{path}:{line_number}: expected {expected}, not '{line[:60]}'") from None
            model[-1][ngram] = weights
    else:
        raise InputError(f"{path} has no \\end\\ line, so it is truncated; regenerate it")
    actual_counts = [len(table) for table in model] + [0] * (len(declared_counts) - len(model))
    check_input(
        actual_counts == declared_counts,
        f"{path} declares {declared_counts} n-grams but contains {actual_counts} distinct ones; regenerate it",
    )
    check_input(
        model and (SENTENCE_END,) in model[0],
        f"{path} has no unigram for {SENTENCE_END}, so no sentence could end; add one",
    )
    return [table for table in model if table]


def _parse_entry(fields: list[str], order: int) -> tuple[Ngram, tuple[float, float]]:
    """Parse `log_probability word ... [log_backoff]`, or raise ValueError."""
    if not order or len(fields) not in (order + 1, order + 2):
        raise ValueError
    log_probability = float(fields[0])
    log_backoff = float(fields[-1]) if len(fields) == order + 2 else 0.0
    if not (log_probability <= MAX_LOG_PROBABILITY and log_backoff < math.inf):  # also rejects NaN
        raise ValueError
    words = fields[1 : order + 1]
    ngram = tuple(word.lower() if word.lower() in (SENTENCE_START, SENTENCE_END) else word for word in words)
    return ngram, (max(log_probability, LOG_ZERO), max(log_backoff, LOG_ZERO))


def write_arpa(path: StrPath, model: Ngrams) -> None:
    lines = ["\\data\\", *(f"ngram {order}={len(table)}" for order, table in enumerate(model, 1))]
    for order, table in enumerate(model, 1):
        lines += ["", f"\\{order}-grams:"]
        for ngram, (log_probability, log_backoff) in sorted(table.items()):
            backoff_field = f"\t{log_backoff:.6f}" if log_backoff else ""
            lines.append(f"{log_probability:.6f}\t{' '.join(ngram)}{backoff_field}")
    write_lines(Path(path), [*lines, "", "\\end\\"])


def compute_log_probability(model: Ngrams, history: Ngram, word: str) -> float:
    """Return log10 P(word | history), with back-off. `word` must be a unigram of `model`."""
    history = history[max(len(history) - len(model) + 1, 0) :]
    ngram = (*history, word)
    table = model[len(history)]
    if not history or ngram in table:
        return table[ngram][0]
    _, log_backoff = model[len(history) - 1].get(history, (0.0, 0.0))
    return log_backoff + compute_log_probability(model, history[1:], word)
