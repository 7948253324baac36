"""Conversion between a semi-coupled dictionary pair and an extender's options and model arrays."""

import numpy as np

from bwe.extend.options import CouplingOptions
from bwe.jobs import Jobs
from bwe.sparse.scdl import ObjectiveWeights, SemiCoupledDictionaries, learn_dictionaries


def train_pair_arrays(
    source_signals: np.ndarray,
    target_signals: np.ndarray,
    initial_atoms: list[np.ndarray],
    options: CouplingOptions,
    jobs: Jobs,
) -> dict[str, np.ndarray]:
    """Train a pair on row-aligned signals, (signals, dimension), from `initial_atoms`, [source, target]."""
    pair, _ = learn_dictionaries(
        source_signals, target_signals, initial_atoms, _get_weights(options), options.iterations, jobs
    )
    return {
        "source_atoms": pair.source.atoms,
        "source_map": pair.source.map,
        "target_atoms": pair.target.atoms,
        "target_map": pair.target.map,
    }


def build_pair(
    arrays: dict[str, np.ndarray], options: CouplingOptions, key_prefix: str = ""
) -> SemiCoupledDictionaries:
    """Rebuild a pair from the result of `train_pair_arrays`, stored with `key_prefix` before each key."""
    atoms = [arrays[f"{key_prefix}source_atoms"], arrays[f"{key_prefix}target_atoms"]]
    maps = [arrays[f"{key_prefix}source_map"], arrays[f"{key_prefix}target_map"]]
    return SemiCoupledDictionaries(atoms, maps, _get_weights(options))


def _get_weights(options: CouplingOptions) -> ObjectiveWeights:
    return ObjectiveWeights(options.coupling, options.source_penalty, options.target_penalty, options.ridge)
