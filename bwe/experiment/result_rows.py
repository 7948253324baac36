"""The rows of the result tables, as numbers. None is a missing value. docs/measures.md defines each."""

from dataclasses import dataclass
from pathlib import Path

from bwe.evaluate.quality_summary import QualitySummary
from bwe.experiment.condition import Condition


@dataclass(frozen=True)
class WerEstimate:
    """A WER with its 95% interval, all in percent, and the counts behind it."""

    wer: float
    lower_bound: float
    upper_bound: float
    resampling_unit: str  # "speaker" or "utterance"
    word_count: int
    substitution_count: int
    deletion_count: int
    insertion_count: int

    @property
    def counts(self) -> list[int]:
        """In the column order of `Score.counts`."""
        return [self.word_count, self.substitution_count, self.deletion_count, self.insertion_count]


@dataclass(frozen=True)
class BaselineComparison:
    """A condition against the `nbi` or `baseline` row of the same test set and model."""

    baseline_name: str
    relative_reduction: float | None  # percent of the baseline's errors; None if it has none
    p_value: float
    holm_p_value: float | None  # None only in a stored table that lacks the column


@dataclass(frozen=True)
class Tuning:
    """A pair of decoding weights, and its WER on the development set under the row's condition."""

    lm_weight: float
    penalty: float  # for each word
    dev_wer: float  # percent


@dataclass(frozen=True)
class WerRow:
    condition: Condition
    estimate: WerEstimate
    hypotheses_path: Path  # relative to the work directory
    missing_count: int
    nonfinal_count: int | None  # None if the recogniser does not report final states
    gap_closed: float | None  # percent of the difference between the baseline's WER and the wideband WER
    comparison: BaselineComparison | None
    tuning: Tuning | None = None  # None if no weights were tuned for this condition
    is_chosen: bool | None = None  # whether it has the lowest development WER of its sweep; None outside a sweep
    annotation: str = ""  # such as "bound"
    normaliser: str = ""  # of the text before scoring; empty in a stored table that lacks the column
    unit: str = "word"  # with "character", the estimate is a CER


@dataclass(frozen=True)
class QualityRow:
    condition: Condition  # its model is empty, because quality does not depend on it
    summary: QualitySummary
