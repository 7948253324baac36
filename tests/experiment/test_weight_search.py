import pytest
from hypothesis import given
from hypothesis import strategies as st

from bwe.experiment.weight_search import read_best_trial, search_weights, select_best_trial, write_trials


def search_quadratic(best_weight, best_penalty, lm_weights=(10, 12, 14), penalties=(0, 0.5, 1)):
    def compute_wers(pairs):
        return [(lm_weight - best_weight) ** 2 + 4 * (penalty - best_penalty) ** 2 for lm_weight, penalty in pairs]

    return search_weights(compute_wers, lm_weights, penalties)


@given(st.integers(1, 20), st.integers(-12, 12))
def test_ranges_widen_until_they_hold_the_minimum(weight_index, penalty_index):
    trials = search_quadratic(2 * weight_index, penalty_index / 2)
    best = select_best_trial(trials)
    assert (best.lm_weight, best.penalty) == (2 * weight_index, penalty_index / 2)
    assert min(trial.lm_weight for trial in trials) > 0


def test_interior_minimum_needs_only_the_specified_pairs():
    assert len(search_quadratic(12, 0.5)) == 9


def test_single_value_is_not_widened():
    assert {trial.lm_weight for trial in search_quadratic(30, 4, lm_weights=(20,))} == {20}


@pytest.mark.parametrize("wer", [0, 12.3456])
def test_tie_selects_the_middle_and_survives_the_table(tmp_path, wer):
    trials = search_weights(lambda pairs: [wer] * len(pairs), (10, 12, 14), (1, 0, -1))
    write_trials(tmp_path / "weights.tsv", trials)
    best = read_best_trial(tmp_path / "weights.tsv")
    assert best == select_best_trial(trials)
    assert (best.lm_weight, best.penalty, len(trials)) == (12, 0, 9)
