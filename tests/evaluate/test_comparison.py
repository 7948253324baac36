import numpy as np
import pytest
from scipy import stats

from bwe.evaluate.comparison import compare_scores
from bwe.evaluate.significance import MAX_CACHED_UNIT_COUNT, compute_difference_interval
from bwe.evaluate.wer import score
from tests.support.commands import write_files
from tests.support.sc_stats import run_sc_stats

VOCABULARY = [f"w{index}" for index in range(30)]


def simulate_references(rng, utterance_count):
    return {f"u{index}": rng.choice(VOCABULARY, rng.integers(3, 12)).tolist() for index in range(utterance_count)}


def simulate_hypotheses(rng, references, error_rate):
    """Errors are substitutions, deletions and insertions in equal shares."""
    hypotheses = {}
    for utterance, words in references.items():
        hypotheses[utterance] = []
        for word, other_word in zip(words, rng.choice(VOCABULARY, len(words)).tolist()):
            outcomes = ([other_word], [], [word, other_word])
            hypotheses[utterance] += outcomes[rng.integers(3)] if rng.random() < error_rate else [word]
    return hypotheses


def test_verdicts_and_p_values_equal_those_of_sc_stats():
    rng = np.random.default_rng(0)
    verdicts = set()
    for second_error_rate in np.linspace(0.1, 0.3, 15):
        references = simulate_references(rng, 80)
        hypothesis_sets = [simulate_hypotheses(rng, references, rate) for rate in (0.2, second_error_rate)]
        comparison = compare_scores(*(score(references, hypotheses) for hypotheses in hypothesis_sets))
        expected_index, expected_p_value = run_sc_stats(references, *hypothesis_sets)
        assert comparison.better_index == expected_index
        # sclite weights substitutions, deletions and insertions unequally, so a few segments differ.
        assert comparison.p_value == pytest.approx(expected_p_value, abs=0.01)
        verdicts.add(expected_index)
    assert verdicts == {0, 1, None}


@pytest.mark.parametrize("utterance_count", [6, MAX_CACHED_UNIT_COUNT + 1])
def test_difference_interval_equals_the_paired_t_interval_for_equal_word_counts(utterance_count):
    error_counts = np.random.default_rng(0).integers(11, size=(2, utterance_count))
    references = {f"u{index}": "a " * 10 for index in range(utterance_count)}
    scores = [
        score(references, {utterance: "a " * (10 - count) for utterance, count in zip(references, counts)})
        for counts in error_counts
    ]
    expected = stats.ttest_rel(*(10 * error_counts)).confidence_interval()
    assert compute_difference_interval(*scores) == pytest.approx(expected, abs=0.01 * np.ptp(expected))


def test_word_differences_sum_to_the_difference_in_errors():
    rng = np.random.default_rng(1)
    references = simulate_references(rng, 30)
    first, second = (score(references, simulate_hypotheses(rng, references, rate)) for rate in (0.4, 0.2))
    entries = compare_scores(first, second).word_differences
    assert sum(entry.difference for entry in entries) == first.errors.sum() - second.errors.sum()
    magnitudes = [abs(entry.difference) for entry in entries]
    assert magnitudes == sorted(magnitudes, reverse=True)


@pytest.fixture
def paths(tmp_path):
    """HYP1 has an error in each utterance of two of the four speakers. HYP2 is punctuated trn, with one insertion."""
    utterances = [f"{speaker}-{index}" for speaker in "abcd" for index in range(5)]
    write_files(
        tmp_path,
        text="".join(f"{name} SEA SHELL\n" for name in utterances),
        utt2spk="".join(f"{name} {name[0]}\n" for name in utterances),
        first="".join(f"{name} {'FEE' if name < 'c' else 'SEA'} SHELL\n" for name in utterances),
        second="".join(f"Sea shell{' um' if name == 'd-0' else ''}. ({name})\r\n" for name in utterances),
    )
    return [tmp_path / name for name in ("text", "first", "second")]


def parse_bounds(output):
    words = output.partition("95% interval ")[2].split()
    return float(words[0]), float(words[2])


def test_compare_prints_wers_difference_verdict_and_words(paths, run_command):
    lines = run_command("compare", *paths).splitlines()
    assert lines[0] == "HYP1: %WER 25.00 [ 10 / 40, 0 ins, 0 del, 10 sub ]"
    assert lines[1] == "HYP2: %WER 2.50 [ 1 / 40, 1 ins, 0 del, 0 sub ]"
    assert lines[2].startswith("HYP1 - HYP2: 22.50 points")
    assert lines[3].endswith("HYP2 is better at the 5% level")
    assert [line.split() for line in lines[-2:]] == [["sea", "20", "10", "0", "+10"], ["um", "0", "0", "1", "-1"]]
    assert "HYP1 is better" in run_command("compare", paths[0], paths[2], paths[1])
    assert "um" not in run_command("compare", "--words", 1, *paths).split()
    assert "HYP2: %WER 102.50" in run_command("compare", "--normaliser", "none", *paths)


def test_compare_resamples_speakers_where_they_are_known(paths, run_command, tmp_path):
    output = run_command("compare", *paths)
    assert "(speakers resampled)" in output
    assert parse_bounds(output) == pytest.approx(stats.ttest_1samp([50, 50, 0, -10], 0).confidence_interval(), abs=1)
    speakers_path = (tmp_path / "utt2spk").rename(tmp_path / "speakers")
    assert run_command("compare", "--utt2spk", speakers_path, *paths) == output
    utterance_output = run_command("compare", *paths)
    assert "(utterances resampled)" in utterance_output
    assert parse_bounds(utterance_output)[0] > 0
    speakers_path.write_text("a-0 a\n")
    assert "speakers lacks a-1" in run_command("compare", "--utt2spk", speakers_path, *paths, status=1)


def test_compare_reports_no_difference_for_identical_systems(paths, run_command):
    output = run_command("compare", paths[0], paths[1], paths[1])
    assert "0.00 points; no interval" in output
    assert "p = 1; no significant difference" in output


def test_compare_names_the_file_with_missing_or_unmatched_hypotheses(paths, run_command):
    paths[1].write_text("a-0 SEA SHELL\n")
    assert f"missing from {paths[1]}, scored as deletions: 19" in run_command("compare", *paths)
    paths[2].write_text("a-0 SEA SHELL\nz-0 SEA\n")
    assert f"{paths[2]} against {paths[0]}: hypotheses without" in run_command("compare", *paths, status=1)
