"""GMM training options, with Kaldi's names where Kaldi has them."""

from dataclasses import dataclass
from typing import Annotated

from bwe.asr.options import AlignOptions
from bwe.errors import check_input
from bwe.runtime.options import format_flag, format_value, require_positive

DEFAULT_MONO_GAUSSIANS = 1000


@dataclass(frozen=True)
class TrainOptions(AlignOptions):
    num_iters: Annotated[int, "training iterations"] = 35
    max_iter_inc: Annotated[int, "last iteration that adds Gaussians"] = 25
    realign_iters: Annotated[tuple[int, ...], "iterations that realign"] = (10, 20, 30)
    power: Annotated[float, "a pdf's Gaussian count is proportional to its frame count to this power"] = 0.25
    variance_prior: Annotated[float, "weight, in frames, of the pdf's variance in each Gaussian's variance"] = 50.0
    variance_floor: Annotated[float, "minimum variance, as a fraction of the global variance"] = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "max_iter_inc", "variance_floor")
        require_positive(self, "power", "variance_prior", or_zero=True)
        check_input(self.num_iters >= 2, f"--num-iters must be 2 or more for mixtures to grow, not {self.num_iters}")
        check_input(
            self.max_iter_inc == self.last_growth_iteration or self._is_default("max_iter_inc"),
            f"--max-iter-inc={self.max_iter_inc} is too late for --num-iters={self.num_iters}; "
            f"use {self.last_growth_iteration} or less",
        )
        self._require_reachable_iterations("realign_iters")

    @property
    def last_growth_iteration(self) -> int:
        return max(min(self.max_iter_inc, self.num_iters - 2), 1)

    def _require_reachable_iterations(self, name: str) -> None:
        unreachable_iterations = tuple(
            iteration for iteration in getattr(self, name) if not 0 < iteration < self.num_iters
        )
        check_input(
            not unreachable_iterations or self._is_default(name),
            f"{format_flag(name)} lists {format_value(unreachable_iterations)}; "
            f"with --num-iters={self.num_iters}, use 1 to {self.num_iters - 1}",
        )


@dataclass(frozen=True)
class MonoOptions(TrainOptions):
    num_iters: Annotated[int, "training iterations"] = 40
    max_iter_inc: Annotated[int, "last iteration that adds Gaussians"] = 30
    realign_iters: Annotated[tuple[int, ...], "iterations that realign"] = (
        *range(1, 11),
        *range(12, 21, 2),
        *range(23, 39, 3),
    )
    totgauss: Annotated[int | None, f"total number of Gaussians (default: {DEFAULT_MONO_GAUSSIANS})"] = None
    gauss_per_state: Annotated[tuple[int, ...], "Gaussians in each speech and silence state, instead of a total"] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.totgauss is not None:
            require_positive(self, "totgauss")
        mixture_sizes = self.gauss_per_state
        check_input(
            not mixture_sizes or (len(mixture_sizes) == 2 and min(mixture_sizes) > 0),
            "--gauss-per-state takes two counts, such as 5,6",
        )
        for name in ("totgauss", "power"):
            check_input(
                not mixture_sizes or self._is_default(name),
                f"{format_flag(name)} has no effect with --gauss-per-state, which sets the sizes; specify only one",
            )


@dataclass(frozen=True)
class LdaOptions(TrainOptions):
    dim: Annotated[int, "dimension after LDA"] = 40
    mllt_iters: Annotated[tuple[int, ...], "iterations that estimate MLLT"] = (2, 4, 6, 12)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_reachable_iterations("mllt_iters")


@dataclass(frozen=True)
class SatOptions(TrainOptions):
    fmllr_iters: Annotated[tuple[int, ...], "iterations that estimate the speakers' transforms"] = (2, 4, 6, 12)
    silence_weight: Annotated[float, "weight of silence frames in fMLLR"] = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        require_positive(self, "silence_weight", or_zero=True)
        self._require_reachable_iterations("fmllr_iters")


@dataclass(frozen=True)
class CmvnOptions:
    norm_vars: Annotated[bool, "normalise each speaker's variance as well as the mean"] = False


@dataclass(frozen=True)
class SpliceOptions:
    left_context: Annotated[int, "preceding frames to splice"] = 4
    right_context: Annotated[int, "following frames to splice"] = 4

    def __post_init__(self) -> None:
        require_positive(self, "left_context", "right_context", or_zero=True)
