import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from bwe.evaluate import significance
from bwe.evaluate.significance import adjust_holm, choose_resampling_unit, compute_matched_pairs_p, interval
from bwe.evaluate.wer import score
from tests.support.simulated_scores import compute_coverage, compute_population_wer, simulate_score


@pytest.mark.parametrize("speaker_count", [3, 8, 32])
def test_speaker_interval_has_nominal_coverage(monkeypatch, speaker_count):
    monkeypatch.setattr(significance, "REPLICATE_COUNT", 500)
    rng = np.random.default_rng(1)
    population_wer = compute_population_wer(0.35, 0.5)
    trials = [simulate_score(rng, speaker_count, 0.35, 0.5) for _ in range(600)]
    assert 92.5 < compute_coverage([interval(*trial) for trial in trials], population_wer) < 97.5
    assert compute_coverage([interval(result) for result, _ in trials[:60]], population_wer) < 80


def test_speaker_interval_equals_students_interval_for_equal_word_counts():
    error_counts = [1, 2, 4, 5, 9]
    references, hypotheses, utt2spk = {}, {}, {}
    for speaker, index in itertools.product(range(5), range(10)):
        utterance = f"{speaker}-{index}"
        references[utterance] = "a"
        hypotheses[utterance] = "b" if index < error_counts[speaker] else "a"
        utt2spk[utterance] = str(speaker)
    expected = stats.ttest_1samp(10 * np.array(error_counts), 0).confidence_interval()
    assert interval(score(references, hypotheses), utt2spk) == pytest.approx(expected, abs=0.7)


def test_two_speakers_are_resampled_by_utterance():
    result, utt2spk = simulate_score(np.random.default_rng(0), 2, 0.3, 1)
    assert choose_resampling_unit(result, utt2spk | {"unscored": "third"}) == "utterance"
    assert interval(result, utt2spk) == interval(result)


def test_interval_has_positive_width_when_bootstrap_variance_is_zero():
    references = {str(index): "a b c d" for index in range(25)}
    assert interval(score(references, references)) == pytest.approx((0, -np.log(0.025)))
    expected = stats.chi2.ppf([0.025, 0.975], [4, 6]) / 2 * 100 / 10
    assert interval(score({"u": "a " * 10}, {"u": "a " * 8})) == pytest.approx(expected)


@given(st.lists(st.sampled_from([0, 0.001, 0.01, 0.02, 0.04, 0.3, 1]), max_size=6))
def test_holm_equals_closed_bonferroni_testing(p_values):
    indices = range(len(p_values))
    subsets = [subset for size in indices for subset in itertools.combinations(indices, size + 1)]
    bonferroni = {subset: min(1, len(subset) * min(p_values[index] for index in subset)) for subset in subsets}
    expected = [max(p_value for subset, p_value in bonferroni.items() if index in subset) for index in indices]
    assert adjust_holm(p_values) == pytest.approx(expected)


@pytest.mark.parametrize("segment_count", [1, 5, 6, 40])
@pytest.mark.parametrize("hypothesis", ["x b", "x y"])
def test_matched_pairs_with_constant_difference_equals_the_sign_test(segment_count, hypothesis):
    references = {str(index): "a b" for index in range(segment_count)}
    better = score(references, references)
    worse = score(references, dict.fromkeys(references, hypothesis))
    expected = stats.binomtest(segment_count, segment_count).pvalue
    assert (
        compute_matched_pairs_p(better, worse)
        == compute_matched_pairs_p(worse, better)
        == pytest.approx(expected, rel=1e-9, abs=0)
    )


def test_matched_pairs_is_never_below_the_exact_permutation_minimum():
    references = {str(index): "a" for index in range(5)}
    worse = score(references, dict.fromkeys(references, "x"))
    better = score(references, references | {"0": "x"})
    expected = stats.permutation_test(([0, 1, 1, 1, 1],), np.sum, permutation_type="samples").pvalue
    assert compute_matched_pairs_p(worse, better) == pytest.approx(expected)


def test_interval_of_independent_words_matches_binomial_interval():
    references = {f"u{index}": "a" for index in range(400)}
    result = score(references, references | {f"u{index}": "b" for index in range(100)})
    margin = 196 * math.sqrt(0.25 * 0.75 / 400)
    assert interval(result) == pytest.approx((25 - margin, 25 + margin), abs=0.1)


def test_matched_pairs_ends_a_segment_after_two_correct_words():
    references = {"u": list("abcdefghij"), "v": list("abc")}
    first = score(references, {"u": list("XbcXeXghiX"), "v": list("abc")})
    second = score(references, {"u": list("abcdefghiX"), "v": list("aXc")})
    z_score = stats.ttest_1samp([1, 2, 0, -1], 0).statistic
    assert compute_matched_pairs_p(first, second) == pytest.approx(2 * stats.norm.sf(z_score))
    assert compute_matched_pairs_p(first, first) == 1
