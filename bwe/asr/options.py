"""Options of the lexicon, the graph, alignment and decoding, with Kaldi's names where Kaldi has them."""

from dataclasses import dataclass
from typing import Annotated

from bwe.errors import check_input
from bwe.runtime.options import format_flag, require_positive

MAX_BEAM = 1e5
# It must exceed the rounding error of a path's cost, or the best path itself could be pruned.
MIN_LATTICE_BEAM = 1.0


@dataclass(frozen=True)
class LangOptions:
    position_dependent_phones: Annotated[bool, "mark phones _B, _I, _E or _S by their position in the word"] = True
    num_sil_states: Annotated[int, "HMM states of a silence phone"] = 5
    num_nonsil_states: Annotated[int, "HMM states of any other phone"] = 3
    sil_prob: Annotated[float, "probability of a pause between words"] = 0.5
    share_silence_phones: Annotated[bool, "use the same pdfs for all silence phones"] = False
    short_pause: Annotated[bool, "add HTK's sp, a one-state pause tied to the middle of silence"] = False

    def __post_init__(self) -> None:
        for name in ("num_sil_states", "num_nonsil_states"):
            state_count = getattr(self, name)
            check_input(2 <= state_count <= 100, f"{format_flag(name)} must be from 2 to 100, not {state_count}")
        check_input(0 <= self.sil_prob < 1, f"--sil-prob must be at least 0 and below 1, not {self.sil_prob:g}")


@dataclass(frozen=True)
class GraphOptions:
    transition_scale: Annotated[float, "scale of transition log probabilities, except self-loops"] = 1.0
    self_loop_scale: Annotated[float, "scale of self-loop and exit log probabilities"] = 0.1

    def __post_init__(self) -> None:
        require_positive(self, "transition_scale", "self_loop_scale", or_zero=True)


@dataclass(frozen=True)
class AlignOptions:
    beam: Annotated[float, "alignment beam"] = 10.0
    retry_beam: Annotated[float, "wider beam for utterances that fail with the first"] = 40.0
    boost_silence: Annotated[float, "factor on the likelihood of silence"] = 1.0

    def __post_init__(self) -> None:
        require_positive(self, "beam", "retry_beam", "boost_silence")
        check_input(
            self.retry_beam >= self.beam or self._is_default("retry_beam"),
            f"--retry-beam={self.retry_beam:g} is narrower than --beam={self.beam:g}; increase it",
        )

    def _is_default(self, name: str) -> bool:
        """Default values adapt to the other options; any other value must take effect exactly."""
        return getattr(self, name) == getattr(type(self), name)


@dataclass(frozen=True)
class SearchOptions:
    beam: Annotated[float, "decoding beam"] = 11.0
    max_active: Annotated[int, "maximum number of active states in a frame"] = 1200
    search_acwt: Annotated[
        float, "if above 0, search with this acoustic scale and no penalty, then rescore the lattice"
    ] = 0.0
    lattice_beam: Annotated[float, "beam of the lattices of --search-acwt"] = 5.0

    def __post_init__(self) -> None:
        require_positive(self, "beam", "max_active")
        require_positive(self, "search_acwt", or_zero=True)
        check_input(
            self.lattice_beam >= MIN_LATTICE_BEAM,
            f"--lattice-beam must be at least {MIN_LATTICE_BEAM:g}, not {self.lattice_beam:g}",
        )


@dataclass(frozen=True)
class DecodeOptions(SearchOptions):
    """The weights are final: 1/acwt is the language-model weight."""

    acwt: Annotated[float, "acoustic scale"] = 0.0625
    word_ins_penalty: Annotated[float, "cost added for each word"] = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "acwt")
        check_input(
            abs(self.word_ins_penalty) <= 1000,
            f"--word-ins-penalty must be from -1000 to 1000, not {self.word_ins_penalty:g}",
        )

    @property
    def weights(self) -> tuple[float, float]:
        return self.acwt, self.word_ins_penalty

    @property
    def search_weights(self) -> tuple[float, float]:
        """The weights under which the search prunes."""
        return (self.search_acwt, 0.0) if self.search_acwt else self.weights

    @property
    def wer_file(self) -> str:
        return f"wer_{1 / self.acwt:.3g}_{float(self.word_ins_penalty)}"


@dataclass(frozen=True)
class FmllrOptions(DecodeOptions):
    first_beam: Annotated[float, "beam of the decoding passes that supervise adaptation"] = 10.0
    first_max_active: Annotated[int, "maximum number of active states in those passes"] = 1000
    silence_weight: Annotated[float, "weight of silence frames in fMLLR"] = 0.01
    adapt_passes: Annotated[int, "number of passes that decode and re-estimate the transforms"] = 2
    fmllr_prior: Annotated[float, "weight, in frames, of the prior that keeps a speaker's current transform"] = 100.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "first_beam", "first_max_active", "adapt_passes", "fmllr_prior")
        require_positive(self, "silence_weight", or_zero=True)


@dataclass(frozen=True)
class SegmentationOptions:
    max_segment_seconds: Annotated[float, "maximum duration of a segment"] = 15.0
    min_pause_seconds: Annotated[float, "a pause of this duration always ends a segment"] = 1.0
    mismatch_cost: Annotated[float, "cost of starting a mismatch; a lower value lists more and shorter ones"] = 20.0

    def __post_init__(self) -> None:
        require_positive(self, "max_segment_seconds", "min_pause_seconds", "mismatch_cost")
