"""How the search obtains acoustic log likelihoods, without knowing the form of the model.

The search transposes LANES consecutive rows of a scorer's input matrix into a block. When a pdf is first needed
within that block, the search calls the scorer's kernel, which returns the pdf's log likelihood in each lane.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, load_vector

# A compiled function (parameters, pdf, block, scratch) -> vector of LANES log likelihoods.
type BlockKernel = Callable[..., object]


class KernelInputs(NamedTuple):
    frames: np.ndarray  # (frames, columns), from `to_kernel_matrix`
    parameters: object  # the kernel's first argument: any value that numba accepts
    block_rows: int  # at least the columns of `frames`; the remaining rows of the block are zero
    scratch_rows: int  # the kernel may overwrite a (scratch_rows, LANES) float32 array


class Scorer(Protocol):
    """The log likelihood of each pdf for each frame of one batch."""

    @property
    def pdf_count(self) -> int: ...

    @property
    def block_kernel(self) -> BlockKernel: ...

    @property
    def kernel_inputs(self) -> KernelInputs: ...

    def scale_likelihoods(self, factors: np.ndarray) -> Scorer:
        """Return a scorer whose likelihoods are multiplied by `factors`, shape (pdfs,)."""
        ...


@dataclass(frozen=True)
class MatrixScorer:
    """A scorer for precomputed log likelihoods, such as the output of a neural network."""

    log_likelihoods: np.ndarray  # (frames, pdfs); -inf is allowed

    def __post_init__(self) -> None:
        if self.log_likelihoods.ndim != 2:
            raise ValueError(f"log_likelihoods has shape {self.log_likelihoods.shape}, expected (frames, pdfs)")
        if not (self.log_likelihoods < np.inf).all():
            raise ValueError("log_likelihoods contains NaN or +inf")

    @property
    def pdf_count(self) -> int:
        return self.log_likelihoods.shape[1]

    @property
    def block_kernel(self) -> BlockKernel:
        return _load_block_row

    @property
    def kernel_inputs(self) -> KernelInputs:
        return KernelInputs(to_kernel_matrix(self.log_likelihoods), 0, self.pdf_count, 0)

    def scale_likelihoods(self, factors: np.ndarray) -> MatrixScorer:
        return MatrixScorer(self.log_likelihoods + np.log(factors).astype(np.float32))


@compile_kernel
def _load_block_row(parameters: object, pdf: int, block: np.ndarray, scratch: np.ndarray) -> object:
    return load_vector(block, pdf, 0)


@compile_kernel
def fill_block(block: np.ndarray, frames: np.ndarray, first_frame: int, column_count: int) -> None:
    """Transpose LANES rows of `frames` into `block`, repeating the last row if there are too few."""
    last_frame = len(frames) - 1
    for column in range(column_count):
        for lane in range(LANES):
            block[column, lane] = frames[np.uint64(min(first_frame + lane, last_frame)), column]


def to_kernel_matrix(matrix: np.ndarray) -> np.ndarray:
    """Return a read-only contiguous float32 view: mapped files are read-only, and numba compiles each array type."""
    view = np.ascontiguousarray(matrix, np.float32).view(np.ndarray)
    view.flags.writeable = False
    return view
