"""The utterances that each condition helps and harms most, against its baseline."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from bwe.data.datadir import AUDIO_TABLES, AudioSource, DataDir
from bwe.evaluate.wer import EPSILON_WORD, Score, WordAlignment
from bwe.experiment.analysis.rows import ChangedUtterance, Effect
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.results import Scores

UTTERANCES_PER_EFFECT = 5
_GAIN_SIGNS: dict[Effect, int] = {"helped": 1, "harmed": -1}
# Indices in an entry of a WordAlignment.
_REFERENCE_COLUMN = 1
_HYPOTHESIS_COLUMN = 2


def list_changed_utterances(
    layout: ExperimentLayout, scores: Scores, baselines: Mapping[Condition, Condition]
) -> list[ChangedUtterance]:
    """Return the helped and then the harmed utterances of each condition in `baselines`, largest change first."""
    read_sources = cache(_read_sources)

    def get_audio_location(condition: Condition, utterance: str) -> str:
        source = read_sources(layout.get_data_directory(condition)).get(utterance)
        return _format_location(source, layout.work_directory) if source else ""

    sets_with_original = {condition.test_set for condition in scores if condition.is_original}
    rows = []
    for condition, baseline in baselines.items():
        result, baseline_result = scores[condition], scores[baseline]
        has_original = condition.test_set in sets_with_original
        for effect, sign in _GAIN_SIGNS.items():
            for index, utterance in _select_utterances(result, baseline_result, sign):
                alignment = result.alignments[utterance]
                original_location = get_audio_location(condition.get_original(), utterance) if has_original else ""
                row = ChangedUtterance(
                    condition,
                    baseline,
                    effect,
                    utterance,
                    error_count=int(result.errors[index]),
                    baseline_error_count=int(baseline_result.errors[index]),
                    reference=_join_words(alignment, _REFERENCE_COLUMN),
                    hypothesis=_join_words(alignment, _HYPOTHESIS_COLUMN),
                    baseline_hypothesis=_join_words(baseline_result.alignments[utterance], _HYPOTHESIS_COLUMN),
                    audio_location=get_audio_location(condition, utterance),
                    baseline_audio_location=get_audio_location(baseline, utterance),
                    original_audio_location=original_location,
                )
                rows.append(row)
    return rows


def _select_utterances(result: Score, baseline_result: Score, sign: int) -> list[tuple[int, str]]:
    """Return the indices and ids of the utterances with the largest gains times `sign`; in a tie, the shortest.

    An utterance that lacks either hypothesis was not decoded, so it is no example of what the condition does.
    """
    changes = (sign * (baseline_result.errors - result.errors)).tolist()
    word_counts = result.word_counts.tolist()
    missing_utterances = {*result.missing_utterances, *baseline_result.missing_utterances}
    candidates = [
        (index, utterance)
        for index, utterance in enumerate(result.alignments)
        if changes[index] > 0 and utterance not in missing_utterances
    ]
    candidates.sort(key=lambda candidate: (-changes[candidate[0]], word_counts[candidate[0]]))
    return candidates[:UTTERANCES_PER_EFFECT]


def _join_words(alignment: WordAlignment, column: int) -> str:
    return " ".join(entry[column] for entry in alignment if entry[column] != EPSILON_WORD)


def _read_sources(data_directory: Path) -> dict[str, AudioSource]:
    return DataDir.read(data_directory, AUDIO_TABLES).sources() if (data_directory / "wav.scp").exists() else {}


def _format_location(source: AudioSource, work_directory: Path) -> str:
    """A segment has the suffix of a W3C media fragment, which browsers accept."""
    location = source.location.removeprefix(f"{work_directory.resolve()}/") if not source.is_pipe else source.location
    if source.end_seconds is not None:
        return f"{location}#t={source.start_seconds},{source.end_seconds}"
    return f"{location}#t={source.start_seconds}" if source.start_seconds else location
