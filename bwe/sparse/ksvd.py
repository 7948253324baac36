"""K-SVD dictionary learning.

Reference: Aharon, Elad and Bruckstein, "K-SVD: an algorithm for designing overcomplete dictionaries for sparse
representation", IEEE Transactions on Signal Processing 54(11), 2006.
"""

import logging

import numpy as np
from scipy.sparse import vstack

from bwe.jobs import ALL_CORES, Jobs, show_progress
from bwe.runtime.jit import compile_kernel
from bwe.sparse.omp import Omp
from bwe.sparse.padded_matrices import CHUNK_SIZE

log = logging.getLogger(__name__)

NORM_FLOOR = 1e-12


def compute_row_norms(matrix: np.ndarray) -> np.ndarray:
    """Return the Euclidean norm of each row, (row_count, 1), floored at NORM_FLOOR so that it is a safe divisor."""
    return np.maximum(np.sqrt(np.einsum("ij,ij->i", matrix, matrix)), NORM_FLOOR)[:, None]


def draw_atoms(signals: np.ndarray, atom_count: int, seed: int) -> np.ndarray:
    """Return an initial dictionary, (atom_count, dimension) float32, with rows of unit norm.

    Atoms are sampled without replacement from the non-zero rows of `signals`; any shortfall is Gaussian noise.
    """
    rng = np.random.default_rng(seed)
    signal_indices = rng.permutation(np.flatnonzero(signals.any(axis=1)))[:atom_count]
    noise = rng.standard_normal((atom_count - len(signal_indices), signals.shape[1]))
    atoms = np.vstack([signals[signal_indices], noise], dtype=np.float32)
    return atoms / compute_row_norms(atoms)


def ksvd(
    signals: np.ndarray, atom_count: int, sparsity: int, iteration_count: int, seed: int = 0, jobs: Jobs = ALL_CORES
) -> tuple[np.ndarray, list[float]]:
    """Minimise |signals - codes @ atoms|² over unit-norm atoms and codes with at most `sparsity` non-zeros per row.

    `signals` is (signal_count, dimension). Returns the atoms, (atom_count, dimension) float32, and the mean squared
    residual norm per signal after each iteration.
    """
    signals = np.asarray(signals, np.float32)
    atoms = draw_atoms(signals, atom_count, seed)
    error_history: list[float] = []
    if len(signals) == 0:
        return atoms, error_history
    chunks = [signals[start : start + CHUNK_SIZE] for start in range(0, len(signals), CHUNK_SIZE)]
    for iteration in show_progress(range(iteration_count), "K-SVD"):
        codes = vstack(list(jobs.map_items(Omp(atoms, sparsity).code, chunks)), "csr")
        residual = codes @ atoms
        np.subtract(signals, residual, out=residual)
        codes_by_atom = codes.tocsc()
        _update_dictionary(atoms, residual, codes_by_atom.indptr, codes_by_atom.indices, codes_by_atom.data)
        squared_errors = np.einsum("ij,ij->i", residual, residual)
        unused_atoms = np.flatnonzero(np.diff(codes_by_atom.indptr) == 0)
        replaced_count = _replace_unused_atoms(atoms, unused_atoms, signals, squared_errors)
        mean_error = float(squared_errors.mean(dtype=np.float64))
        error_history.append(mean_error)
        log.debug("K-SVD iteration %d: error %.6g, %d atoms replaced", iteration + 1, mean_error, replaced_count)
    return atoms, error_history


def _replace_unused_atoms(
    atoms: np.ndarray, unused_atoms: np.ndarray, signals: np.ndarray, squared_errors: np.ndarray
) -> int:
    """Overwrite atoms[unused_atoms] with the signals of largest non-zero error, and return the number replaced."""
    replaced_count = min(len(unused_atoms), int(np.count_nonzero(squared_errors)))
    replacements = signals[np.argsort(-squared_errors, kind="stable")[:replaced_count]]
    atoms[unused_atoms[:replaced_count]] = replacements / compute_row_norms(replacements)
    return replaced_count


@compile_kernel
def _update_dictionary(
    atoms: np.ndarray,
    residual: np.ndarray,
    atom_offsets: np.ndarray,
    signal_indices: np.ndarray,
    coefficients: np.ndarray,
) -> None:
    """Update `atoms` and `residual`, (signal_count, dimension), in place. The other arguments are the codes as CSC.

    Each atom and its coefficients become a rank-1 approximation of the residual without that atom, restricted to the
    signals that use it. One power iteration replaces the SVD.
    """
    dimension = atoms.shape[1]
    direction = np.zeros(dimension, np.float32)
    for atom_index in range(len(atoms)):
        atom = atoms[atom_index]
        direction[:] = 0
        for entry in range(atom_offsets[atom_index], atom_offsets[atom_index + 1]):
            signal_residual = residual[signal_indices[entry]]
            coefficient = coefficients[entry]
            for i in range(dimension):
                signal_residual[i] += coefficient * atom[i]
                direction[i] += coefficient * signal_residual[i]
        energy = np.float32(0)
        for i in range(dimension):
            energy += direction[i] * direction[i]
        if energy > 0:
            for i in range(dimension):
                atom[i] = direction[i] / np.sqrt(energy)
        for entry in range(atom_offsets[atom_index], atom_offsets[atom_index + 1]):
            signal_residual = residual[signal_indices[entry]]
            coefficient = np.float32(0)
            for i in range(dimension):
                coefficient += signal_residual[i] * atom[i]
            for i in range(dimension):
                signal_residual[i] -= coefficient * atom[i]
