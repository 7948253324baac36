"""Two recognisers' hypotheses for the same references: the difference, its significance, and the words behind it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from bwe.data.datadir import TABLE_FORMATS
from bwe.data.normalisation import DEFAULT_NORMALISER, Normaliser
from bwe.data.tables import read_table
from bwe.errors import InputError, check_input, format_truncated_list
from bwe.evaluate.confusions import ErrorCounts, count_errors_by_class, count_word_pairs
from bwe.evaluate.significance import (
    ResamplingUnit,
    choose_resampling_unit,
    compute_difference_interval,
    compute_matched_pairs_p,
)
from bwe.evaluate.transcript_files import read_scoring_files
from bwe.evaluate.units import ScoringUnit
from bwe.evaluate.wer import Score, Transcripts, score
from bwe.runtime.step_functions import StrPath

SIGNIFICANCE_LEVEL = 0.05
_ZERO_COUNTS = ErrorCounts(0, 0, 0, 0)


class WordDifference(NamedTuple):
    """A word's errors are its substitutions, deletions and insertions."""

    word: str
    reference_count: int
    first_error_count: int
    second_error_count: int

    @property
    def difference(self) -> int:
        return self.first_error_count - self.second_error_count


@dataclass(frozen=True)
class Comparison:
    first: Score
    second: Score
    bounds: tuple[float, float] | None  # the 95% interval of `difference`; None if it is the same in every unit
    resampling_unit: ResamplingUnit
    p_value: float  # of the matched-pairs test
    word_differences: list[WordDifference]  # those that are not 0, largest magnitude first

    @property
    def difference(self) -> float:
        """The first WER minus the second, in points."""
        return self.first.wer - self.second.wer

    @property
    def better_index(self) -> int | None:
        """0 if the first system is significantly better, 1 if the second is, and otherwise None."""
        return int(self.difference > 0) if self.p_value < SIGNIFICANCE_LEVEL else None


def compare_scores(first: Score, second: Score, utt2spk: Mapping[str, str] | None = None) -> Comparison:
    """Both scores have the same references. The interval resamples the speakers of `utt2spk`, if it has enough."""
    return Comparison(
        first,
        second,
        bounds=compute_difference_interval(first, second, utt2spk),
        resampling_unit=choose_resampling_unit(first, utt2spk),
        p_value=compute_matched_pairs_p(first, second),
        word_differences=_list_word_differences(first, second),
    )


def compare_files(
    reference: StrPath,
    first_hypothesis: StrPath,
    second_hypothesis: StrPath,
    *,
    utt2spk: StrPath | None = None,
    normaliser: Normaliser = DEFAULT_NORMALISER,
    unit: ScoringUnit | None = None,
    has_ids: bool | None = None,
) -> Comparison:
    """Compare transcripts in the forms of `read_scoring_files`. `utt2spk` defaults to the one beside the references."""
    references, *hypothesis_sets = read_scoring_files(reference, first_hypothesis, second_hypothesis, has_ids=has_ids)
    scores = []
    for path, hypotheses in zip((first_hypothesis, second_hypothesis), hypothesis_sets):
        try:
            scores.append(score(references, hypotheses, normaliser, unit))
        except InputError as error:
            raise InputError(f"{path} against {reference}: {error}") from None
    first, second = scores
    return compare_scores(first, second, _read_speakers(Path(reference), references, utt2spk))


def _read_speakers(reference_path: Path, references: Transcripts, utt2spk_path: StrPath | None) -> dict[str, str]:
    """Only a table that the caller names must be complete: a data directory's lacks the utterances that it skipped."""
    parse_speaker = TABLE_FORMATS["utt2spk"].parse_value
    if utt2spk_path is None:
        default_path = (reference_path if reference_path.is_dir() else reference_path.parent) / "utt2spk"
        return read_table(default_path, parse_speaker) if default_path.is_file() else {}
    utt2spk = read_table(utt2spk_path, parse_speaker)
    missing_utterances = [utterance for utterance in references if utterance not in utt2spk]
    check_input(
        not missing_utterances,
        f"{utt2spk_path} lacks {format_truncated_list(missing_utterances)}; add an 'utterance speaker' line for each",
    )
    return utt2spk


def _list_word_differences(first: Score, second: Score) -> list[WordDifference]:
    first_counts = count_errors_by_class(count_word_pairs(first))
    second_counts = count_errors_by_class(count_word_pairs(second))
    entries = []
    for word in first_counts | second_counts:
        first_errors = first_counts.get(word, _ZERO_COUNTS)
        second_error_count = second_counts.get(word, _ZERO_COUNTS).error_count
        entries.append(WordDifference(word, first_errors.reference_count, first_errors.error_count, second_error_count))
    differing_entries = [entry for entry in entries if entry.difference]
    return sorted(differing_entries, key=lambda entry: (-abs(entry.difference), entry.word))
