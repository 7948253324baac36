"""An exact active-set solver for the lasso.

It reaches the same solution as LARS without following the regularisation path: one pass over the Gram matrix selects
many candidate atoms, and the solver can be warm-started. The inverse Gram matrix of the active set is stored in
factored form, inverse_factor.T @ inverse_factor, which can be updated stably in float32.

Reference for the objective: Tibshirani, "Regression shrinkage and selection via the lasso", Journal of the Royal
Statistical Society B 58(1), 1996.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from bwe.errors import check_input
from bwe.runtime.jit import compile_kernel
from bwe.runtime.simd import LANES, broadcast_scalar, create_aligned_zeros, load_vector, reduce_sum, store_vector
from bwe.sparse.padded_matrices import BLOCK_WIDTH, CHUNK_SIZE, combine_rows, pad_gram

# The KKT conditions hold to PENALTY_TOLERANCE * penalty + CORRELATION_TOLERANCE * max |correlations|.
PENALTY_TOLERANCE = 2e-4
CORRELATION_TOLERANCE = 2e-6
# Floor on the fraction of an atom's energy that is orthogonal to the active set.
MIN_ORTHOGONAL_FRACTION = 1e-6
CANDIDATE_COUNT = 32
# Select new candidates when the largest KKT violation among them falls to this fraction of its maximum.
RESELECTION_RATIO = 0.25
MAX_ITERATIONS = 1000
# The gradient that remains after this many consecutive Newton corrections is rounding error.
MAX_NEWTON_CORRECTIONS = 3

# Rows of the workspace, indexed by position in the active set unless noted.
_COEFFICIENT = 0
_SIGN = 1
_RIGHT_HAND_SIDE = 2
_INTERMEDIATE = 3  # inverse_factor @ right-hand side, or a Householder vector
_SOLUTION = 4  # inverse Gram matrix @ right-hand side
_FITTED_CORRELATION = 5  # code @ gram, indexed by atom or by candidate
_WORKSPACE_ROW_COUNT = 6


class _SolverState(NamedTuple):
    """The kernels' buffers. The size of the active set is passed separately, as `active_count`."""

    inverse_factor: np.ndarray  # zero outside [:active_count, :active_count]
    workspace: np.ndarray
    candidate_gram: np.ndarray  # [i, j] is the Gram entry of active atom i and candidate j
    active_atoms: np.ndarray  # atom index at each position in the active set
    is_active: np.ndarray  # (atom_count,)
    row_indices: np.ndarray  # 0, 1, 2 ..., for `combine_rows`


class Lasso:
    """Minimise ½ code @ gram @ code - code @ correlations + penalty |code|₁; `gram` is (atom_count, atom_count)."""

    def __init__(self, gram: np.ndarray, penalty: float) -> None:
        check_input(penalty > 0, f"the lasso penalty must be positive, got {penalty}")
        self._gram = pad_gram(gram)
        self._penalty = float(penalty)

    def solve_codes(self, correlations: np.ndarray, initial_codes: csr_array | None = None) -> csr_array:
        """Return a float32 code for each row of `correlations`; both are (signal_count, atom_count).

        `initial_codes` is a warm start: it affects the run time, and the solution only within the tolerance.
        """
        correlations = np.ascontiguousarray(correlations, np.float32)
        if initial_codes is None:
            initial_codes = csr_array(correlations.shape, dtype=np.float32)
        csr_arrays = _solve_gram_lasso(
            self._gram,
            correlations,
            self._penalty,
            np.asarray(initial_codes.data, np.float32),
            np.asarray(initial_codes.indices, np.int32),
            np.asarray(initial_codes.indptr, np.int32),
        )
        return csr_array(csr_arrays, correlations.shape)


def lasso(signals: np.ndarray, atoms: np.ndarray, penalty: float) -> csr_array:
    """Minimise ½ |signal - code @ atoms|² + penalty |code|₁ for each row of `signals`, (signal_count, dimension).

    `atoms` is (atom_count, dimension). Returns the codes, (signal_count, atom_count) float32.
    """
    solver = Lasso(atoms @ atoms.T, penalty)
    # vstack needs at least one chunk, even if it is empty.
    chunk_starts = range(0, max(len(signals), 1), CHUNK_SIZE)
    return vstack([solver.solve_codes(signals[start : start + CHUNK_SIZE] @ atoms.T) for start in chunk_starts], "csr")


@compile_kernel
def _solve_gram_lasso(
    gram: np.ndarray,
    correlations: np.ndarray,
    penalty: float,
    initial_coefficients: np.ndarray,
    initial_atom_indices: np.ndarray,
    initial_row_offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the codes as CSR arrays (data, indices, indptr), the form of the initial codes. `gram` is padded."""
    signal_count, atom_count = correlations.shape
    coefficients = np.empty(signal_count * atom_count, np.float32)
    atom_indices = np.empty(signal_count * atom_count, np.int32)
    row_offsets = np.zeros(signal_count + 1, np.int32)
    inverse_factor = create_aligned_zeros(atom_count, gram.shape[1])
    workspace = create_aligned_zeros(_WORKSPACE_ROW_COUNT, gram.shape[1])
    candidate_gram = create_aligned_zeros(atom_count, BLOCK_WIDTH)
    candidates = np.zeros(CANDIDATE_COUNT, np.int32)
    active_atoms = np.zeros(atom_count, np.int32)
    row_indices = np.arange(atom_count).astype(np.int32)
    is_active = np.zeros(atom_count, np.bool_)
    state = _SolverState(inverse_factor, workspace, candidate_gram, active_atoms, is_active, row_indices)
    for signal in range(signal_count):
        signal_correlations = correlations[signal]
        max_correlation = np.float32(0)
        for atom in range(atom_count):
            max_correlation = max(max_correlation, abs(signal_correlations[atom]))
        tolerance = PENALTY_TOLERANCE * penalty + CORRELATION_TOLERANCE * max_correlation

        # Warm start, without the atoms that are nearly dependent on earlier ones.
        active_count = np.int64(0)
        for entry in range(initial_row_offsets[signal], initial_row_offsets[signal + 1]):
            atom = int(initial_atom_indices[entry])
            orthogonal_energy = _project_atom(gram, atom, active_count, state)
            if orthogonal_energy > 100 * MIN_ORTHOGONAL_FRACTION * gram[atom, atom] and active_count < atom_count:
                coefficient = np.float64(initial_coefficients[entry])
                active_count = _append_active_atom(atom, coefficient, orthogonal_energy, active_count, state)

        correction_count = 0
        for _ in range(MAX_ITERATIONS):
            combine_rows(gram, active_atoms, active_count, atom_count, workspace, _COEFFICIENT, _FITTED_CORRELATION)
            max_gradient = 0.0
            for i in range(active_count):
                active_atom = active_atoms[i]
                residual_correlation = signal_correlations[active_atom] - workspace[_FITTED_CORRELATION, active_atom]
                workspace[_RIGHT_HAND_SIDE, i] = residual_correlation - penalty * workspace[_SIGN, i]
                max_gradient = max(max_gradient, abs(workspace[_RIGHT_HAND_SIDE, i]))
            if max_gradient > tolerance and correction_count < MAX_NEWTON_CORRECTIONS:
                active_count = _apply_newton_correction(active_count, state)
                correction_count += 1
                continue
            correction_count = 0
            threshold = penalty + tolerance
            candidate_count = _select_candidates(signal_correlations, workspace, is_active, threshold, candidates)
            if candidate_count == 0:
                break
            active_count = _add_to_active_set(
                gram, signal_correlations, penalty, tolerance, candidates[:candidate_count], active_count, state
            )

        # Store the code, and reset the state for the next signal.
        for i in range(active_count):
            coefficients[row_offsets[signal] + i] = workspace[_COEFFICIENT, i]
            atom_indices[row_offsets[signal] + i] = active_atoms[i]
            is_active[active_atoms[i]] = False
            for column in range(0, active_count, LANES):
                store_vector(inverse_factor, i, column, broadcast_scalar(0.0))
        row_offsets[signal + 1] = row_offsets[signal] + active_count
    return coefficients[: row_offsets[-1]].copy(), atom_indices[: row_offsets[-1]].copy(), row_offsets


@compile_kernel
def _select_candidates(
    correlations: np.ndarray, workspace: np.ndarray, is_active: np.ndarray, threshold: float, candidates: np.ndarray
) -> int:
    """Fill `candidates` and return their number.

    Each of CANDIDATE_COUNT groups of atoms supplies its inactive atom of largest absolute correlation with the
    residual, if that exceeds `threshold`.
    """
    atom_count = len(correlations)
    group_size = (atom_count + CANDIDATE_COUNT - 1) // CANDIDATE_COUNT
    candidate_count = 0
    for group_start in range(0, atom_count, group_size):
        best_atom = -1
        best_magnitude = np.float32(threshold)
        for atom in range(np.uint64(group_start), np.uint64(min(group_start + group_size, atom_count))):
            magnitude = abs(correlations[atom] - workspace[_FITTED_CORRELATION, atom])
            if magnitude > best_magnitude and not is_active[atom]:
                best_atom = int(atom)
                best_magnitude = magnitude
        if best_atom >= 0:
            candidates[candidate_count] = best_atom
            candidate_count += 1
    return candidate_count


@compile_kernel
def _add_to_active_set(
    gram: np.ndarray,
    correlations: np.ndarray,
    penalty: float,
    tolerance: float,
    candidates: np.ndarray,
    active_count: int,
    state: _SolverState,
) -> int:
    """Activate `candidates` in order of KKT violation, and return the new `active_count`.

    The code stays optimal over the active set after each addition.
    """
    _, workspace, candidate_gram, active_atoms, is_active, row_indices = state
    cached_row_count = 0
    min_violation = tolerance / 2
    for _ in range(len(candidates)):
        for i in range(cached_row_count, active_count):
            for j in range(len(candidates)):
                candidate_gram[i, j] = gram[np.uint32(active_atoms[i]), np.uint32(candidates[j])]
        combine_rows(
            candidate_gram, row_indices, active_count, BLOCK_WIDTH, workspace, _COEFFICIENT, _FITTED_CORRELATION
        )
        entering_atom = -1
        violation = min_violation
        sign = 0.0
        for j in range(len(candidates)):
            residual_correlation = correlations[candidates[j]] - workspace[_FITTED_CORRELATION, j]
            if abs(residual_correlation) - penalty > violation and not is_active[candidates[j]]:
                entering_atom = candidates[j]
                violation = abs(residual_correlation) - penalty
                sign = np.sign(residual_correlation)
        if entering_atom < 0:
            break
        min_violation = max(min_violation, RESELECTION_RATIO * violation)
        magnitude = 0.0
        while True:
            # Increase the entering atom's coefficient; remove any active atom whose coefficient reaches zero first.
            orthogonal_energy = max(
                _project_atom(gram, entering_atom, active_count, state),
                MIN_ORTHOGONAL_FRACTION * gram[entering_atom, entering_atom],
            )
            step_size, leaving_index = _step_coefficients(workspace, active_count, -sign, violation / orthogonal_energy)
            magnitude += step_size
            violation = max(violation - step_size * orthogonal_energy, 0.0)
            if leaving_index < 0:
                break
            active_count = _remove_active_atom(leaving_index, active_count, state)
        cached_row_count = active_count
        active_count = _append_active_atom(entering_atom, sign * magnitude, orthogonal_energy, active_count, state)
    return active_count


@compile_kernel
def _apply_newton_correction(active_count: int, state: _SolverState) -> int:
    """Zero the negative gradient in workspace[_RIGHT_HAND_SIDE], and return the new `active_count`.

    An atom whose coefficient would change sign is removed, and the Newton step is recomputed.
    """
    workspace = state.workspace
    while True:
        _apply_inverse_gram(active_count, state)
        step_size, leaving_index = _step_coefficients(workspace, active_count, 1.0, 1.0)
        if leaving_index < 0:
            return active_count
        for i in range(active_count):
            workspace[_RIGHT_HAND_SIDE, i] *= 1 - step_size
        active_count = _remove_active_atom(leaving_index, active_count, state)


@compile_kernel
def _step_coefficients(
    workspace: np.ndarray, active_count: int, direction: float, step_size: float
) -> tuple[float, int]:
    """Move the coefficients along direction * workspace[_SOLUTION], by `step_size` or until one reaches zero.

    Returns the step size taken, and the position in the active set of the coefficient that reached zero, or -1.
    """
    leaving_index = -1
    for i in range(active_count):
        magnitude = workspace[_COEFFICIENT, i] * workspace[_SIGN, i]
        shrink_rate = -direction * workspace[_SOLUTION, i] * workspace[_SIGN, i]
        if step_size * shrink_rate > max(magnitude, 0.0):
            step_size = max(magnitude, 0.0) / shrink_rate
            leaving_index = i
    signed_step = broadcast_scalar(direction * step_size)
    for column in range(0, active_count, LANES):
        coefficients = load_vector(workspace, _COEFFICIENT, column)
        update = signed_step * load_vector(workspace, _SOLUTION, column)
        store_vector(workspace, _COEFFICIENT, column, coefficients + update)
    return step_size, leaving_index


@compile_kernel
def _project_atom(gram: np.ndarray, atom: int, active_count: int, state: _SolverState) -> float:
    """Write the least-squares fit of `atom` by the active set to workspace[_SOLUTION]; return the residual energy."""
    workspace = state.workspace
    active_atoms = state.active_atoms
    for i in range(active_count):
        workspace[_RIGHT_HAND_SIDE, i] = gram[np.uint32(active_atoms[i]), np.uint32(atom)]
    return gram[atom, atom] - _apply_inverse_gram(active_count, state)


@compile_kernel
def _apply_inverse_gram(active_count: int, state: _SolverState) -> float:
    """Set workspace[_SOLUTION] = inverse Gram matrix @ workspace[_RIGHT_HAND_SIDE]; return the rows' inner product."""
    inverse_factor = state.inverse_factor
    workspace = state.workspace
    inner_product = 0.0
    for i in range(active_count):
        lane_sums = broadcast_scalar(0.0)
        for column in range(0, active_count, LANES):
            lane_sums += load_vector(inverse_factor, i, column) * load_vector(workspace, _RIGHT_HAND_SIDE, column)
        row_product = reduce_sum(lane_sums)
        workspace[_INTERMEDIATE, i] = row_product
        inner_product += row_product * row_product
    combine_rows(inverse_factor, state.row_indices, active_count, active_count, workspace, _INTERMEDIATE, _SOLUTION)
    return inner_product


@compile_kernel
def _append_active_atom(
    atom: int, coefficient: float, orthogonal_energy: float, active_count: int, state: _SolverState
) -> int:
    """Activate `atom`, which must be the last one passed to `_project_atom`, and return the new `active_count`."""
    inverse_factor, workspace, _, active_atoms, is_active, _ = state
    inverse_norm = 1 / np.sqrt(orthogonal_energy)
    for column in range(0, active_count, LANES):
        factor_row = broadcast_scalar(-inverse_norm) * load_vector(workspace, _SOLUTION, column)
        store_vector(inverse_factor, active_count, column, factor_row)
    inverse_factor[active_count, active_count] = inverse_norm
    workspace[_COEFFICIENT, active_count] = coefficient
    workspace[_SIGN, active_count] = 1 if coefficient > 0 else -1
    active_atoms[active_count] = atom
    is_active[atom] = True
    return active_count + 1


@compile_kernel
def _remove_active_atom(leaving_index: int, active_count: int, state: _SolverState) -> int:
    """Deactivate the atom at position `leaving_index` in the active set, and return the new `active_count`.

    A Householder reflection confines that column of the inverse factor to the last row, which is then dropped. The last
    active atom moves to `leaving_index`.
    """
    inverse_factor, workspace, candidate_gram, active_atoms, is_active, row_indices = state
    last_index = active_count - 1
    column_energy = 0.0
    for i in range(active_count):
        workspace[_INTERMEDIATE, i] = inverse_factor[i, leaving_index]
        column_energy += inverse_factor[i, leaving_index] * inverse_factor[i, leaving_index]
    signed_norm = np.sqrt(column_energy) if workspace[_INTERMEDIATE, last_index] > 0 else -np.sqrt(column_energy)
    workspace[_INTERMEDIATE, last_index] += signed_norm
    combine_rows(inverse_factor, row_indices, active_count, active_count, workspace, _INTERMEDIATE, _SOLUTION)
    householder_scale = 1 / (signed_norm * workspace[_INTERMEDIATE, last_index])
    for i in range(last_index):
        weight = broadcast_scalar(householder_scale * workspace[_INTERMEDIATE, i])
        for column in range(0, active_count, LANES):
            reflected = load_vector(inverse_factor, i, column) - weight * load_vector(workspace, _SOLUTION, column)
            store_vector(inverse_factor, i, column, reflected)
    for i in range(last_index):
        inverse_factor[i, leaving_index] = inverse_factor[i, last_index]
        inverse_factor[i, last_index] = 0
    for column in range(0, active_count, LANES):
        store_vector(inverse_factor, last_index, column, broadcast_scalar(0.0))
    for column in range(0, CANDIDATE_COUNT, LANES):
        store_vector(candidate_gram, leaving_index, column, load_vector(candidate_gram, last_index, column))
    for row in (_COEFFICIENT, _SIGN, _RIGHT_HAND_SIDE):
        workspace[row, leaving_index] = workspace[row, last_index]
    is_active[active_atoms[leaving_index]] = False
    active_atoms[leaving_index] = active_atoms[last_index]
    return last_index
