"""Semi-coupled dictionary learning (SCDL). Equation numbers refer to Sreeram and Sinha's bandwidth extension paper.

The source and the target domain each have a dictionary, and a linear map from their codes to the other domain's. With
signals, atoms and codes in rows, each domain contributes to the objective (equation 2)

    |signals - codes @ atoms|² + coupling |paired_codes - codes @ map|² + penalty |codes|₁ + ridge |map|²,

where `paired_codes` are the other domain's, subject to an atom norm of at most 1.
"""

import logging
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import linalg
from scipy.sparse import csr_array

from bwe.jobs import ALL_CORES, Jobs, show_progress
from bwe.runtime.jit import compile_kernel
from bwe.sparse.lasso import Lasso
from bwe.sparse.padded_matrices import CHUNK_SIZE

log = logging.getLogger(__name__)

# The atom update stops when no atom moves by ATOM_TOLERANCE in a sweep, or after MAX_ATOM_SWEEPS.
ATOM_TOLERANCE = 1e-3
MAX_ATOM_SWEEPS = 10

# (source, target)
type SignalPair = tuple[np.ndarray, np.ndarray]
type CodePair = tuple[csr_array, csr_array]
# (data, indices, indptr)
type CsrArrays = tuple[np.ndarray, np.ndarray, np.ndarray]


class ObjectiveWeights(NamedTuple):
    """The weights of the objective's terms: the paper's η, ζx, ζy and ζT."""

    coupling: float
    source_penalty: float
    target_penalty: float
    ridge: float


@dataclass(frozen=True)
class DomainDictionary:
    """The dictionary of one domain, and the map from its codes to the other domain's."""

    atoms: np.ndarray  # (atom_count, dimension)
    map: np.ndarray  # (atom_count, atom_count)
    penalty: float
    coupling: float

    def encode_uncoupled(self, signals: np.ndarray) -> csr_array:
        """Return the lasso codes, (signal_count, atom_count), of `signals`, without the coupling term."""
        return self._uncoupled_solver.solve_codes(signals @ self.atoms.T)

    def encode_coupled(
        self, signals: np.ndarray, paired_codes: csr_array, initial_codes: csr_array | None
    ) -> csr_array:
        """Return the codes of `signals` with the other domain's `paired_codes` fixed (equation 3)."""
        correlations = signals @ self.atoms.T + paired_codes @ self._weighted_map_transpose
        return self._coupled_solver.solve_codes(correlations, initial_codes)

    # `Lasso` halves the squared error and the paper does not, so the penalty is halved too.
    @cached_property
    def _uncoupled_solver(self) -> Lasso:
        return Lasso(self.atoms @ self.atoms.T, self.penalty / 2)

    @cached_property
    def _coupled_solver(self) -> Lasso:
        return Lasso(self.atoms @ self.atoms.T + self.map @ self._weighted_map_transpose, self.penalty / 2)

    @cached_property
    def _weighted_map_transpose(self) -> np.ndarray:
        return np.ascontiguousarray(self.coupling * self.map.T)


class SemiCoupledDictionaries:
    """The semi-coupled dictionaries of both domains. `atoms` and `maps` are each [source, target]."""

    def __init__(self, atoms: list[np.ndarray], maps: list[np.ndarray], weights: ObjectiveWeights) -> None:
        self.source = DomainDictionary(atoms[0], maps[0], weights.source_penalty, weights.coupling)
        self.target = DomainDictionary(atoms[1], maps[1], weights.target_penalty, weights.coupling)

    def update_codes(self, signals: SignalPair, codes: CodePair) -> CodePair:
        """Apply equation 3 once to each domain: first the target, then the source."""
        source_signals, target_signals = signals
        source_codes, target_codes = codes
        target_codes = self.target.encode_coupled(target_signals, source_codes, target_codes)
        source_codes = self.source.encode_coupled(source_signals, target_codes, source_codes)
        return source_codes, target_codes

    def predict_targets(self, source_signals: np.ndarray, iteration_count: int) -> np.ndarray:
        """Map (signal_count, source_dimension) to (signal_count, target_dimension) float32, by algorithm 2."""
        target_signals = np.empty((len(source_signals), self.target.atoms.shape[1]), np.float32)
        for start in range(0, len(source_signals), CHUNK_SIZE):
            chunk = slice(start, start + CHUNK_SIZE)
            target_signals[chunk] = self._predict_chunk(source_signals[chunk], iteration_count)
        return target_signals

    def _predict_chunk(self, source_signals: np.ndarray, iteration_count: int) -> np.ndarray:
        source_codes = self.source.encode_uncoupled(source_signals)
        target_codes = None
        target_signals = source_codes @ self._mapped_target_atoms
        for _ in range(iteration_count):
            if target_codes is not None:
                source_codes = self.source.encode_coupled(source_signals, target_codes, source_codes)
            target_codes = self.target.encode_coupled(target_signals, source_codes, target_codes)
            target_signals = target_codes @ self.target.atoms  # equation 8
        return target_signals

    @cached_property
    def _mapped_target_atoms(self) -> np.ndarray:
        return self.source.map @ self.target.atoms


def learn_dictionaries(
    source_signals: np.ndarray,
    target_signals: np.ndarray,
    initial_atoms: list[np.ndarray],
    weights: ObjectiveWeights,
    iteration_count: int,
    jobs: Jobs = ALL_CORES,
) -> tuple[SemiCoupledDictionaries, list[float]]:
    """Train by algorithm 1, from identity maps and `initial_atoms`: [source, target], each (atom_count, dimension).

    The rows of `source_signals` and `target_signals`, each (signal_count, dimension), correspond. Returns the
    dictionaries, and the objective per signal, summed over both domains, after each iteration.
    """
    signal_count = len(source_signals)
    atom_count = len(initial_atoms[0])
    atoms = initial_atoms
    pair = SemiCoupledDictionaries(atoms, [np.eye(atom_count, dtype=np.float32)] * 2, weights)
    objective_history: list[float] = []
    if signal_count == 0:
        return pair, objective_history
    chunks = [
        (source_signals[start : start + CHUNK_SIZE], target_signals[start : start + CHUNK_SIZE])
        for start in range(0, signal_count, CHUNK_SIZE)
    ]
    chunk_codes: list[CodePair | None] = [None] * len(chunks)
    signal_energy = sum(np.square(signals).sum(dtype=np.float64) for chunk in chunks for signals in chunk)
    map_ridge = weights.ridge / weights.coupling
    for iteration in show_progress(range(iteration_count), "SCDL"):
        statistics = _CodeStatistics(atom_count, source_signals.shape[1], target_signals.shape[1])
        tasks = list(zip(chunks, chunk_codes))
        for chunk_index, codes in enumerate(jobs.map_items(partial(_encode_chunk, pair), tasks)):
            chunk_codes[chunk_index] = codes
            statistics.accumulate_chunk(chunks[chunk_index], codes)
        atoms = [
            update_atoms(domain_atoms, code_gram, signal_product)
            for domain_atoms, code_gram, signal_product in zip(atoms, statistics.code_grams, statistics.signal_products)
        ]
        maps = [
            update_map(code_gram, cross_product, map_ridge)
            for code_gram, cross_product in zip(statistics.code_grams, statistics.cross_products)
        ]
        pair = SemiCoupledDictionaries(atoms, maps, weights)
        objective = float(signal_energy + statistics.compute_objective(pair, weights.ridge)) / signal_count
        objective_history.append(objective)
        log.debug(
            "SCDL iteration %d: objective %.6g, %.1f source and %.1f target atoms per signal",
            iteration + 1,
            objective,
            *(nonzero_count / signal_count for nonzero_count in statistics.nonzero_counts),
        )
    return pair, objective_history


def update_atoms(atoms: np.ndarray, code_gram: np.ndarray, signal_product: np.ndarray) -> np.ndarray:
    """Return the new `atoms`, (atom_count, dimension): equation 4, solved by block coordinate descent.

    `code_gram` is codes.T @ codes, and `signal_product` is codes.T @ signals. Unused atoms are unchanged.
    """
    atoms = atoms.copy()
    code_gram = code_gram.astype(np.float32)
    for _ in range(MAX_ATOM_SWEEPS):
        previous_atoms = atoms.copy()
        for k in np.flatnonzero(code_gram.diagonal() > 0):
            atom = atoms[k] + (signal_product[k] - code_gram[k] @ atoms) / code_gram[k, k]
            atoms[k] = atom / max(1, np.sqrt(atom @ atom))
        if np.linalg.norm(atoms - previous_atoms, axis=1).max() < ATOM_TOLERANCE:
            break
    return atoms


def update_map(code_gram: np.ndarray, cross_product: np.ndarray, ridge: float) -> np.ndarray:
    """Return the new map, (atom_count, atom_count) float32: the ridge regression of equation 6.

    `code_gram` is codes.T @ codes, and `cross_product` is codes.T @ paired_codes.
    """
    cholesky_factor = linalg.cho_factor(code_gram + ridge * np.eye(len(code_gram)))
    return np.ascontiguousarray(linalg.cho_solve(cholesky_factor, cross_product), np.float32)


def _encode_chunk(pair: SemiCoupledDictionaries, task: tuple[SignalPair, CodePair | None]) -> CodePair:
    signals, codes = task
    if codes is None:
        # The paper initialises both domains with the same codes.
        source_codes = pair.source.encode_uncoupled(signals[0])
        codes = (source_codes, source_codes)
    return pair.update_codes(signals, codes)


class _CodeStatistics:
    """Sufficient statistics for the atom update, the map update and the objective. Each list is [source, target]."""

    def __init__(self, atom_count: int, *dimensions: int) -> None:
        # codes.T @ codes
        self.code_grams = [np.zeros((atom_count, atom_count)) for _ in dimensions]
        # codes.T @ signals
        self.signal_products = [np.zeros((atom_count, dimension)) for dimension in dimensions]
        # codes.T @ paired_codes; the target's is a view of the source's.
        cross_product = np.zeros((atom_count, atom_count))
        self.cross_products = [cross_product, cross_product.T]
        self.l1_norms = [0.0, 0.0]
        self.nonzero_counts = [0, 0]

    def accumulate_chunk(self, signals: SignalPair, codes: CodePair) -> None:
        csr_arrays = [(matrix.data, matrix.indices, matrix.indptr) for matrix in codes]
        _accumulate_sparse_product(self.cross_products[0], csr_arrays[0], csr_arrays[1])
        for domain, domain_codes in enumerate(codes):
            _accumulate_sparse_product(self.code_grams[domain], csr_arrays[domain], csr_arrays[domain])
            self.signal_products[domain] += domain_codes.T @ signals[domain]
            self.l1_norms[domain] += float(np.abs(domain_codes.data).sum())
            self.nonzero_counts[domain] += domain_codes.nnz

    def compute_objective(self, pair: SemiCoupledDictionaries, ridge: float) -> float:
        """Return equation 2 summed over both domains, without the constant term |signals|²."""
        objective = 0.0
        for domain, dictionary in enumerate((pair.source, pair.target)):
            code_gram = self.code_grams[domain]
            objective += np.vdot(dictionary.atoms, code_gram @ dictionary.atoms - 2 * self.signal_products[domain])
            paired_code_energy = np.trace(self.code_grams[1 - domain])
            mapping_error = paired_code_energy + np.vdot(
                dictionary.map, code_gram @ dictionary.map - 2 * self.cross_products[domain]
            )
            objective += (
                dictionary.coupling * mapping_error
                + dictionary.penalty * self.l1_norms[domain]
                + ridge * np.vdot(dictionary.map, dictionary.map)
            )
        return objective


@compile_kernel
def _accumulate_sparse_product(product: np.ndarray, left: CsrArrays, right: CsrArrays) -> None:
    """Add left.T @ right to the dense matrix `product`."""
    left_data, left_indices, left_offsets = left
    right_data, right_indices, right_offsets = right
    for row in range(len(left_offsets) - 1):
        right_values = right_data[right_offsets[row] : right_offsets[row + 1]]
        right_columns = right_indices[right_offsets[row] : right_offsets[row + 1]]
        for entry in range(left_offsets[row], left_offsets[row + 1]):
            product_row = product[left_indices[entry]]
            left_value = np.float64(left_data[entry])
            for i in range(len(right_values)):
                product_row[np.uint32(right_columns[i])] += left_value * right_values[i]
