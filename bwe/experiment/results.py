"""Computes the result rows of a work directory from its hypotheses, references and quality measures."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from bwe.asr.options import DecodeOptions
from bwe.data.tables import read_table, read_transcripts
from bwe.evaluate.measure_files import read_quality_measures
from bwe.evaluate.quality_summary import summarize_quality
from bwe.evaluate.significance import adjust_holm, choose_resampling_unit, compute_matched_pairs_p, interval
from bwe.evaluate.wer import Score, score
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.result_rows import BaselineComparison, QualityRow, Tuning, WerEstimate, WerRow
from bwe.experiment.weight_search import read_best_trial
from bwe.runtime.artifacts import HYPOTHESES_FILE, NONFINAL_FILE, WEIGHT_TRIALS_FILE

type Scores = Mapping[Condition, Score]


def score_conditions(layout: ExperimentLayout, conditions: Iterable[Condition]) -> dict[Condition, Score]:
    """Score each condition's hypotheses against the references of its original test set."""
    scores = {}
    for condition in conditions:
        references = read_transcripts(layout.get_set_directory(condition.test_set) / "text")
        hypotheses = read_transcripts(layout.get_decode_directory(condition) / HYPOTHESES_FILE)
        scores[condition] = score(references, hypotheses)
    return scores


def compute_wer_rows(
    layout: ExperimentLayout, scores: Scores, annotations: Mapping[Condition, str] | None = None
) -> list[WerRow]:
    """Return a row for each condition. Baselines and wideband references are looked up among the same `scores`."""
    comparisons = _compare_with_baselines(scores)
    tunings = {condition: _read_tuning(layout, condition) for condition in scores}
    choices = _choose_swept_values(tunings)
    rows = []
    for condition, condition_score in scores.items():
        utt2spk = read_table(layout.get_set_directory(condition.test_set) / "utt2spk")
        decode_directory = layout.get_decode_directory(condition)
        nonfinal_path = decode_directory / NONFINAL_FILE
        row = WerRow(
            condition,
            estimate=estimate_wer(condition_score, utt2spk),
            hypotheses_path=decode_directory.relative_to(layout.work_directory) / HYPOTHESES_FILE,
            missing_count=len(condition_score.missing_utterances),
            nonfinal_count=len(read_table(nonfinal_path)) if nonfinal_path.exists() else None,
            gap_closed=_compute_gap_closed(condition, scores),
            comparison=comparisons.get(condition),
            tuning=tunings[condition],
            is_chosen=choices.get(condition),
            annotation=annotations.get(condition, "") if annotations else "",
            normaliser=condition_score.normaliser,
            unit=condition_score.unit,
        )
        rows.append(row)
    return rows


def compute_quality_rows(layout: ExperimentLayout, conditions: Iterable[Condition]) -> list[QualityRow]:
    """Average the saved per-utterance measures. Conditions that differ only in their model share a row."""
    rows = []
    for condition in dict.fromkeys(replace(condition, model="") for condition in conditions):
        measures = read_quality_measures(layout.get_quality_path(condition))
        rows.append(QualityRow(condition, summarize_quality(measures)))
    return rows


def estimate_wer(result: Score, utt2spk: Mapping[str, str]) -> WerEstimate:
    lower_bound, upper_bound = interval(result, utt2spk)
    counts = result.counts.sum(axis=0).tolist()
    return WerEstimate(result.wer, lower_bound, upper_bound, choose_resampling_unit(result, utt2spk), *counts)


def _read_tuning(layout: ExperimentLayout, condition: Condition) -> Tuning | None:
    """Return None unless the condition was decoded with weights that were tuned for it."""
    trials_path = layout.get_weights_directory(condition) / WEIGHT_TRIALS_FILE
    if not trials_path.exists():
        return None
    tuning = read_best_trial(trials_path)
    wer_file = DecodeOptions(acwt=1 / tuning.lm_weight, word_ins_penalty=tuning.penalty).wer_file
    return tuning if (layout.get_decode_directory(condition) / wer_file).exists() else None


def _choose_swept_values(tunings: Mapping[Condition, Tuning | None]) -> dict[Condition, bool]:
    """A sweep is two or more tuned conditions that differ only in their options. The first best one is chosen."""
    sweeps: dict[Condition, dict[Condition, float]] = defaultdict(dict)
    for condition, tuning in tunings.items():
        if tuning and condition.has_options:
            sweeps[condition.remove_options()][condition] = tuning.dev_wer
    choices: dict[Condition, bool] = {}
    for dev_wers in sweeps.values():
        if len(dev_wers) > 1:
            best = min(dev_wers, key=dev_wers.__getitem__)
            choices |= {condition: condition == best for condition in dev_wers}
    return choices


def find_baseline(condition: Condition, scores: Scores) -> Condition | None:
    """Return the `nbi` of the same set and model in `scores`, or else the voice study's `baseline`.

    A condition without a channel takes the first channel that has an `nbi`.
    """
    bandwidth_condition = replace(condition, study="bandwidth")
    candidates = [bandwidth_condition.get_baseline(other.channel) for other in scores if other.channel]
    candidates.append(replace(condition, study="voice").get_baseline())
    return next((candidate for candidate in candidates if candidate in scores), None)


def _compare_with_baselines(scores: Scores) -> dict[Condition, BaselineComparison]:
    """Test every condition that has a baseline. Holm's correction is over the tests against the same baseline."""
    conditions_by_baseline = defaultdict(list)
    for condition in scores:
        baseline = find_baseline(condition, scores)
        if baseline is not None and baseline != condition:
            conditions_by_baseline[baseline].append(condition)

    comparisons = {}
    for baseline, conditions in conditions_by_baseline.items():
        baseline_wer = scores[baseline].wer
        p_values = [compute_matched_pairs_p(scores[baseline], scores[condition]) for condition in conditions]
        for condition, p_value, holm_p_value in zip(conditions, p_values, adjust_holm(p_values)):
            relative_reduction = 100 * (1 - scores[condition].wer / baseline_wer) if baseline_wer else None
            comparisons[condition] = BaselineComparison(baseline.name, relative_reduction, p_value, holm_p_value)
    return comparisons


def _compute_gap_closed(condition: Condition, scores: Scores) -> float | None:
    """Return None unless `scores` has a baseline and a wideband condition with a lower WER."""
    baseline = find_baseline(condition, scores)
    wideband = replace(condition, study="bandwidth").get_original()
    if baseline is None or wideband not in scores:
        return None
    baseline_wer = scores[baseline].wer
    gap = baseline_wer - scores[wideband].wer
    return 100 * (baseline_wer - scores[condition].wer) / gap if gap > 0 else None
