"""The search over language-model weights and insertion penalties, and its table of trials."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from pathlib import Path

from bwe.experiment.result_rows import Tuning
from bwe.runtime.tsv import read_tsv, write_tsv

# Language-model weight, word insertion penalty
type WeightPair = tuple[float, float]

WIDENING_STEPS = 4
MAX_WIDENINGS = 5


def search_weights(
    compute_wers: Callable[[Sequence[WeightPair]], Iterable[float]],
    lm_weights: Iterable[float],
    penalties: Iterable[float],
) -> list[Tuning]:
    """Try every pair, and widen each range of two or more values while the best pair lies at its edge.

    The trials of each round are ordered from the middle of the ranges outwards, so a tie goes to the least extreme.
    """
    lm_axis = sorted(set(lm_weights))
    penalty_axis = sorted(set(penalties))
    trials: dict[WeightPair, Tuning] = {}
    for _ in range(MAX_WIDENINGS + 1):
        pairs = [pair for pair in _list_pairs_outwards(lm_axis, penalty_axis) if pair not in trials]
        if not pairs:
            break
        for pair, wer in zip(pairs, compute_wers(pairs), strict=True):
            # Rounded as in the table, so that reading it selects the same trial.
            trials[pair] = Tuning(*pair, round(wer, 2))
        best = select_best_trial(trials.values())
        lm_axis = [weight for weight in _widen_axis(lm_axis, best.lm_weight) if weight > 0]
        penalty_axis = _widen_axis(penalty_axis, best.penalty)
    return list(trials.values())


def select_best_trial(trials: Iterable[Tuning]) -> Tuning:
    """The first with the lowest WER."""
    return min(trials, key=lambda trial: trial.dev_wer)


def write_trials(path: Path, trials: Iterable[Tuning]) -> None:
    rows = [
        {"lm_weight": f"{trial.lm_weight:g}", "penalty": f"{trial.penalty:g}", "wer": f"{trial.dev_wer:.2f}"}
        for trial in trials
    ]
    write_tsv(path, rows)


def read_best_trial(path: Path) -> Tuning:
    return select_best_trial(
        Tuning(float(row["lm_weight"]), float(row["penalty"]), float(row["wer"])) for row in read_tsv(path)
    )


def _list_pairs_outwards(lm_axis: Sequence[float], penalty_axis: Sequence[float]) -> list[WeightPair]:
    def compute_distance(pair: WeightPair) -> float:
        offsets = [axis.index(value) - (len(axis) - 1) / 2 for axis, value in zip((lm_axis, penalty_axis), pair)]
        return math.hypot(*offsets)

    return sorted(product(lm_axis, penalty_axis), key=compute_distance)


def _widen_axis(axis: list[float], best_value: float) -> list[float]:
    """If `best_value` is an end of the sorted `axis`, continue it there with its outermost step."""
    if len(axis) == 1 or best_value not in (axis[0], axis[-1]):
        return axis
    step = best_value - (axis[1] if best_value == axis[0] else axis[-2])
    # Rounding removes the error of the float arithmetic, and adding 0.0 the sign of zero.
    new_values = [round(best_value + count * step, 6) + 0.0 for count in range(1, WIDENING_STEPS + 1)]
    return sorted(axis + new_values)
