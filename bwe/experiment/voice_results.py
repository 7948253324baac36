"""Reads the voice study's per-utterance numbers: the voice measures, and the choices of the likelihood search."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from bwe.data.dictionary import read_lexicon
from bwe.data.tables import read_transcripts
from bwe.data.words import Vocabulary
from bwe.evaluate.measure_files import read_voice_measures
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.runtime.artifacts import CHOICES_FILE
from bwe.runtime.tsv import read_tsv

# `rate` is the speaking rate in syllables per second. The others are those of `bwe analyze`.
VOICE_PARAMETERS = ("pitch", "rate", "oq", "rq", "sq")

# Parameter -> utterance -> value
type VoiceValues = dict[str, dict[str, float]]


@dataclass(frozen=True)
class SearchChoice:
    """The value that the search chose for one utterance, and the log likelihoods per frame without and with it."""

    utterance: str
    parameter: str
    value: float
    log_likelihood_before: float
    log_likelihood_after: float


def select_searched_conditions(conditions: Iterable[Condition], test_set: str, model: str) -> list[Condition]:
    """Return the conditions of `test_set` and `model` whose last transform is a likelihood search."""
    searched_conditions = []
    for condition in conditions:
        transform_names = [transform.name for transform in condition.transforms]
        is_searched = bool(transform_names) and "backoff" not in transform_names
        if is_searched and condition.test_set == test_set and condition.model == model:
            searched_conditions.append(condition)
    return searched_conditions


def load_search_choices(layout: ExperimentLayout, condition: Condition) -> list[SearchChoice]:
    return [
        SearchChoice(
            cells["utterance"], cells["parameter"], float(cells["value"]), float(cells["before"]), float(cells["after"])
        )
        for cells in read_tsv(layout.get_search_directory(condition) / CHOICES_FILE)
    ]


def load_voice_values(layout: ExperimentLayout, condition: Condition) -> VoiceValues:
    """Return the finite values of each of VOICE_PARAMETERS."""
    syllable_counts = _count_syllables(layout, condition.test_set)
    values: VoiceValues = {parameter: {} for parameter in VOICE_PARAMETERS}
    for utterance, measures in read_voice_measures(layout.get_voice_measures_path(condition)).items():
        duration_seconds = measures["duration"]
        measures["rate"] = syllable_counts[utterance] / duration_seconds if duration_seconds else math.nan
        for parameter in VOICE_PARAMETERS:
            if math.isfinite(measures[parameter]):
                values[parameter][utterance] = measures[parameter]
    return values


def _count_syllables(layout: ExperimentLayout, set_name: str) -> dict[str, int]:
    """Count the vowels in the first pronunciations of each transcript. An out-of-vocabulary word counts as 1."""
    lexicon = read_lexicon(layout.lexicon_path)
    vocabulary = Vocabulary(lexicon)

    def count_word_syllables(word: str) -> int:
        lexicon_word = vocabulary.find_word(word)
        if lexicon_word is None:
            return 1
        pronunciation = next(iter(lexicon[lexicon_word]))
        # In ARPAbet and BEEP, a phone is a vowel if and only if its name starts with a vowel letter.
        return sum(phone[0].upper() in "AEIOU" for phone in pronunciation)

    transcripts = read_transcripts(layout.get_set_directory(set_name) / "text")
    return {utterance: sum(map(count_word_syllables, words)) for utterance, words in transcripts.items()}
