"""The rows of the analysis's tables, as numbers. docs/error-analysis.md defines each."""

from dataclasses import dataclass
from typing import Literal

from bwe.evaluate.confusions import ErrorCounts
from bwe.experiment.condition import Condition
from bwe.experiment.group_results import GroupWerRow

type Effect = Literal["helped", "harmed"]

# The class of a row that sums the others.
TOTAL_CLASS = "all"
# The class of the frames between words.
PAUSE_CLASS = "pause"


@dataclass(frozen=True)
class PhoneErrorRow:
    condition: Condition
    baseline: Condition | None
    phone_class: str
    counts: ErrorCounts
    gain: float | None  # the baseline's error rate minus this one, in points


@dataclass(frozen=True)
class DistortionRow:
    condition: Condition
    phone_class: str
    lsd_db: float
    frame_count: int
    utterance_count: int  # of those measured
    set_utterance_count: int


@dataclass(frozen=True)
class ConfusionRow:
    """A substitution of one word, or one phone, for another."""

    condition: Condition
    baseline: Condition | None
    reference: str
    hypothesis: str
    count: int
    reference_count: int  # occurrences of `reference`
    baseline_count: int | None


@dataclass(frozen=True)
class ChangedUtterance:
    """An utterance whose error count differs from that under the baseline.

    Each audio location is a path, absolute or relative to the work directory, with `#t=START,END` for a segment; or
    a wav.scp command; or empty if there is no such audio.
    """

    condition: Condition
    baseline: Condition
    effect: Effect
    utterance: str
    error_count: int
    baseline_error_count: int
    reference: str
    hypothesis: str
    baseline_hypothesis: str
    audio_location: str
    baseline_audio_location: str
    original_audio_location: str

    @property
    def gain(self) -> int:
        return self.baseline_error_count - self.error_count


@dataclass(frozen=True)
class ErrorAnalysis:
    """Each list is empty if the work directory lacks what it needs."""

    pitch_rows: list[GroupWerRow]
    phone_error_rows: list[PhoneErrorRow]
    distortion_rows: list[DistortionRow]
    word_confusions: list[ConfusionRow]
    phone_confusions: list[ConfusionRow]
    changed_utterances: list[ChangedUtterance]
