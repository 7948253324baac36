"""Computes the analysis's rows from the hypotheses, the lexicon and the saved measures of the audio."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from bwe.data.dictionary import read_lexicon
from bwe.evaluate.confusions import (
    PairCounts,
    count_errors,
    count_errors_by_class,
    count_word_pairs,
    list_commonest_substitutions,
)
from bwe.evaluate.phone_classes import PHONE_CLASSES
from bwe.evaluate.phone_errors import PhoneScorer
from bwe.experiment.analysis.changed_utterances import list_changed_utterances
from bwe.experiment.analysis.measure_steps import AudioMeasurePaths
from bwe.experiment.analysis.phone_distortion import PAUSE_SYMBOL, PhoneDistortions
from bwe.experiment.analysis.rows import (
    PAUSE_CLASS,
    TOTAL_CLASS,
    ConfusionRow,
    DistortionRow,
    ErrorAnalysis,
    PhoneErrorRow,
)
from bwe.experiment.condition import Condition
from bwe.experiment.group_results import GroupWerRow, compute_grouping_rows, find_baselines
from bwe.experiment.groups import load_groupings, read_pitch_groups
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.results import Scores, score_conditions

CONFUSIONS_PER_CONDITION = 20
CLASS_ORDER = (*PHONE_CLASSES, PAUSE_CLASS, TOTAL_CLASS)

type Baselines = Mapping[Condition, Condition]


def analyse_errors(
    layout: ExperimentLayout, conditions: Sequence[Condition], measure_paths: AudioMeasurePaths
) -> ErrorAnalysis:
    """`measure_paths` is the result of `measure_audio`. Without a lexicon, there are no rows about phones."""
    scores = score_conditions(layout, conditions)
    baselines = find_baselines(scores)
    word_pairs = {condition: count_word_pairs(result) for condition, result in scores.items()}
    phone_pairs, phone_error_rows, distortion_rows = {}, [], []
    if layout.lexicon_path.exists():
        scorer = PhoneScorer(read_lexicon(layout.lexicon_path))
        phone_pairs = {condition: scorer.count_phone_pairs(result) for condition, result in scores.items()}
        phone_error_rows = _compute_phone_error_rows(scorer, phone_pairs, baselines)
        for condition, path in measure_paths.distortion_by_condition.items():
            distortion_rows += _compute_distortion_rows(scorer, condition, path, len(scores[condition].alignments))
    return ErrorAnalysis(
        pitch_rows=_compute_pitch_rows(layout, scores, measure_paths.pitch_by_set),
        phone_error_rows=phone_error_rows,
        distortion_rows=distortion_rows,
        word_confusions=_list_confusions(word_pairs, baselines),
        phone_confusions=_list_confusions(phone_pairs, baselines),
        changed_utterances=list_changed_utterances(layout, scores, baselines),
    )


def _compute_pitch_rows(layout: ExperimentLayout, scores: Scores, path_by_set: Mapping[str, Path]) -> list[GroupWerRow]:
    set_names = {condition.test_set for condition in scores}
    groupings_by_set = {set_name: load_groupings(layout, set_name) for set_name in set_names}
    for set_name, path in path_by_set.items():
        groupings_by_set[set_name]["pitch"] = read_pitch_groups(path)
    return compute_grouping_rows(scores, groupings_by_set, "pitch")


def _compute_phone_error_rows(
    scorer: PhoneScorer, phone_pairs: Mapping[Condition, PairCounts], baselines: Baselines
) -> list[PhoneErrorRow]:
    class_counts = {
        condition: scorer.count_class_errors(pair_counts) | {TOTAL_CLASS: count_errors(pair_counts)}
        for condition, pair_counts in phone_pairs.items()
    }
    rows = []
    for condition, counts_by_class in class_counts.items():
        baseline = baselines.get(condition)
        for phone_class in sorted(counts_by_class, key=CLASS_ORDER.index):
            counts = counts_by_class[phone_class]
            gain = None
            if baseline and counts.reference_count:
                removed_error_count = class_counts[baseline][phone_class].error_count - counts.error_count
                gain = 100 * removed_error_count / counts.reference_count
            rows.append(PhoneErrorRow(condition, baseline, phone_class, counts, gain))
    return rows


def _compute_distortion_rows(
    scorer: PhoneScorer, condition: Condition, path: Path, set_utterance_count: int
) -> list[DistortionRow]:
    distortions = PhoneDistortions(**json.loads(path.read_bytes()))
    frame_counts: Counter[str] = Counter()
    lsd_sums_db: dict[str, float] = defaultdict(float)
    for symbol, frame_count in distortions.frame_counts.items():
        symbol_class = PAUSE_CLASS if symbol == PAUSE_SYMBOL else scorer.get_symbol_class(symbol)
        for phone_class in (symbol_class, TOTAL_CLASS):
            frame_counts[phone_class] += frame_count
            lsd_sums_db[phone_class] += distortions.lsd_sums_db[symbol]
    return [
        DistortionRow(
            condition,
            phone_class,
            lsd_sums_db[phone_class] / frame_counts[phone_class],
            frame_counts[phone_class],
            distortions.utterance_count,
            set_utterance_count,
        )
        for phone_class in sorted(frame_counts, key=CLASS_ORDER.index)
    ]


def _list_confusions(pairs: Mapping[Condition, PairCounts], baselines: Baselines) -> list[ConfusionRow]:
    """List each condition's commonest substitutions and those of its baseline, which it may have removed."""
    commonest_pairs = {
        condition: list_commonest_substitutions(pair_counts, CONFUSIONS_PER_CONDITION)
        for condition, pair_counts in pairs.items()
    }
    rows = []
    for condition, pair_counts in pairs.items():
        baseline = baselines.get(condition)
        counts_by_token = count_errors_by_class(pair_counts)
        listed_pairs = {*commonest_pairs[condition], *commonest_pairs[baseline or condition]}
        for pair in sorted(listed_pairs, key=lambda pair: (-pair_counts[pair], pair)):
            baseline_count = pairs[baseline][pair] if baseline else None
            reference_count = counts_by_token[pair[0]].reference_count
            rows.append(ConfusionRow(condition, baseline, *pair, pair_counts[pair], reference_count, baseline_count))
    return rows
