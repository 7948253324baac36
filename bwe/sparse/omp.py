"""Orthogonal matching pursuit (OMP) on a precomputed Gram matrix.

Reference: Pati, Rezaiifar and Krishnaprasad, "Orthogonal matching pursuit: recursive function approximation with
applications to wavelet decomposition", Asilomar Conference on Signals, Systems and Computers, 1993.
"""

import numpy as np
from scipy.sparse import csr_array

from bwe.errors import check_input
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import (
    LANES,
    broadcast_scalar,
    create_aligned_zeros,
    load_vector,
    reduce_max,
    select_max,
    store_vector,
)
from bwe.sparse.padded_matrices import CHUNK_SIZE, combine_rows, pad_gram

# An atom with no more energy than this orthogonal to the active set is linearly dependent on it, in float32.
MIN_ORTHOGONAL_ENERGY = 1e-5
# Stop early when the best score falls to this fraction of the largest so far: the residual is then rounding error.
MIN_RELATIVE_SCORE = 1e-11

# Rows of the kernels' workspace, indexed by atom unless noted.
_RESIDUAL_CORRELATION = 0
_ORTHOGONAL_ENERGY = 1  # squared norm of the atom's component orthogonal to the active set
_IS_CANDIDATE = 2  # 1 until the atom is selected or rejected, then 0
_SCORE = 3
_BASIS_COORDINATES = 4  # of the entering atom, indexed by basis vector
_PROJECTED_GRAM = 5  # inner product with the entering atom's projection onto the active set
_LANE_MAXIMUM = 6  # best score, indexed by SIMD lane
_WORKSPACE_ROW_COUNT = 7


class Omp:
    """Greedily minimise |signal - code @ atoms|² over codes with at most `sparsity` non-zero coefficients.

    `atoms` is (atom_count, dimension), with rows of unit norm. Each step adds to the active set the atom that is most
    correlated with the residual or, with `order_recursive`, the atom that reduces the residual norm most (the variant
    that SPAMS calls OMP).
    """

    def __init__(self, atoms: np.ndarray, sparsity: int, order_recursive: bool = False) -> None:
        check_input(sparsity > 0, f"the OMP sparsity must be positive, got {sparsity}")
        self._atoms = np.ascontiguousarray(atoms, np.float32)
        self._gram = pad_gram(self._atoms @ self._atoms.T)
        self._sparsity = min(sparsity, *atoms.shape)
        self._order_recursive = order_recursive

    def code(self, signals: np.ndarray) -> csr_array:
        """Return the float32 codes, (signal_count, atom_count), of `signals`, (signal_count, dimension)."""
        atom_indices = np.zeros((len(signals), self._sparsity), np.int32)
        coefficients = np.zeros(atom_indices.shape, np.float32)
        for start in range(0, len(signals), CHUNK_SIZE):
            chunk = slice(start, start + CHUNK_SIZE)
            correlations = np.asarray(signals[chunk], np.float32) @ self._atoms.T
            _solve_gram_omp(self._gram, correlations, self._order_recursive, atom_indices[chunk], coefficients[chunk])
        row_offsets = np.arange(0, atom_indices.size + 1, self._sparsity, dtype=np.int32)
        codes = csr_array((coefficients.ravel(), atom_indices.ravel(), row_offsets), (len(signals), len(self._atoms)))
        codes.eliminate_zeros()
        return codes


@compile_kernel
def _solve_gram_omp(
    gram: np.ndarray,
    correlations: np.ndarray,
    order_recursive: bool,
    atom_indices: np.ndarray,
    coefficients: np.ndarray,
) -> None:
    """Fill the zeroed `atom_indices` and `coefficients`, both (signal_count, sparsity).

    `gram` comes from `pad_gram`, and `correlations` is signals @ atoms.T, (signal_count, atom_count). The active set is
    orthonormalised by Gram-Schmidt: basis[k, atom] is the inner product of the atom with basis vector k.
    """
    atom_count = len(gram)
    column_count = gram.shape[1] - LANES
    sparsity = atom_indices.shape[1]
    basis = create_aligned_zeros(sparsity, gram.shape[1])
    workspace = create_aligned_zeros(_WORKSPACE_ROW_COUNT, gram.shape[1])
    basis_rows = np.arange(sparsity).astype(np.int32)
    atom_energies = np.zeros(atom_count, np.float32)
    for atom in range(atom_count):
        atom_energies[atom] = gram[atom, atom]
    for signal in range(len(correlations)):
        for atom in range(atom_count):
            workspace[_RESIDUAL_CORRELATION, atom] = correlations[signal, atom]
            workspace[_ORTHOGONAL_ENERGY, atom] = atom_energies[atom]
            workspace[_IS_CANDIDATE, atom] = 1
        active_count = 0
        min_score = 0.0
        while active_count < sparsity:
            atom = _select_atom(workspace, column_count, order_recursive)
            if workspace[_SCORE, atom] <= min_score:
                break
            min_score = max(min_score, MIN_RELATIVE_SCORE * workspace[_SCORE, atom])
            workspace[_IS_CANDIDATE, atom] = 0
            if workspace[_ORTHOGONAL_ENERGY, atom] <= MIN_ORTHOGONAL_ENERGY:
                continue
            inverse_norm = 1 / np.sqrt(workspace[_ORTHOGONAL_ENERGY, atom])
            coefficients[signal, active_count] = workspace[_RESIDUAL_CORRELATION, atom] * inverse_norm
            atom_indices[signal, active_count] = atom
            for k in range(active_count):
                workspace[_BASIS_COORDINATES, k] = basis[k, atom]
            combine_rows(basis, basis_rows, active_count, column_count, workspace, _BASIS_COORDINATES, _PROJECTED_GRAM)
            coefficient = broadcast_scalar(coefficients[signal, active_count])
            for column in range(0, column_count, LANES):
                orthogonal_gram = load_vector(gram, atom, column) - load_vector(workspace, _PROJECTED_GRAM, column)
                component = orthogonal_gram * broadcast_scalar(inverse_norm)
                store_vector(basis, active_count, column, component)
                correlation = load_vector(workspace, _RESIDUAL_CORRELATION, column)
                store_vector(workspace, _RESIDUAL_CORRELATION, column, correlation - coefficient * component)
                energy = load_vector(workspace, _ORTHOGONAL_ENERGY, column)
                store_vector(workspace, _ORTHOGONAL_ENERGY, column, energy - component * component)
            active_count += 1
        # Back substitution converts coefficients of the basis vectors to coefficients of the atoms.
        for k in range(active_count - 1, -1, -1):
            remainder = coefficients[signal, k]
            for j in range(k + 1, active_count):
                remainder -= basis[k, atom_indices[signal, j]] * coefficients[signal, j]
            coefficients[signal, k] = remainder / basis[k, atom_indices[signal, k]]


@compile_kernel
def _select_atom(workspace: np.ndarray, column_count: int, order_recursive: bool) -> int:
    """Fill workspace[_SCORE] and return the index of its maximum."""
    lane_maxima = broadcast_scalar(0.0)
    for column in range(0, column_count, LANES):
        correlation = load_vector(workspace, _RESIDUAL_CORRELATION, column)
        score = correlation * correlation * load_vector(workspace, _IS_CANDIDATE, column)
        if order_recursive:
            energy = load_vector(workspace, _ORTHOGONAL_ENERGY, column)
            score = score / select_max(energy, broadcast_scalar(MIN_ORTHOGONAL_ENERGY))
        store_vector(workspace, _SCORE, column, score)
        lane_maxima = select_max(score, lane_maxima)
    store_vector(workspace, _LANE_MAXIMUM, 0, lane_maxima)
    max_score = reduce_max(lane_maxima)
    for lane in range(LANES):
        if workspace[_LANE_MAXIMUM, lane] == max_score:
            for atom in range(lane, column_count, LANES):
                if workspace[_SCORE, atom] == max_score:
                    return atom
    return 0
