"""Weighted finite-state transducers as arrays, and conversion to and from OpenFst."""

import struct
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import kaldifst
import numpy as np

EPSILON = 0

# The layout of OpenFst's ConstFst files, which transfer a whole graph faster than a call for each arc.
ARC = np.dtype([("input_label", "i4"), ("output_label", "i4"), ("cost", "f4"), ("next_state", "i4")])
_STATE = np.dtype(
    [
        ("final_cost", "f4"),
        ("first_arc", "u4"),
        ("arc_count", "u4"),
        ("input_epsilon_count", "u4"),
        ("output_epsilon_count", "u4"),
    ]
)
_HEADER = struct.Struct("=ii5si8siiQqqq")
_MAGIC_NUMBER = 2125659606
_FILE_VERSION = 2
_EXPANDED_PROPERTY = 1

# ARC with the field names that stored files use.
_STORED_ARC = np.dtype([("label", "i4"), ("word", "i4"), ("cost", "f4"), ("to", "i4")])


class Fst(NamedTuple):
    start_states: np.ndarray
    arc_offsets: np.ndarray  # the arcs of state s are arcs[arc_offsets[s] : arc_offsets[s + 1]]
    arcs: np.ndarray  # of dtype ARC
    final_costs: np.ndarray  # by state; infinite if the state is not final

    @classmethod
    def from_arcs(
        cls, start_states: np.ndarray, source_states: np.ndarray, arcs: np.ndarray, final_costs: np.ndarray
    ) -> Fst:
        arc_counts = np.bincount(source_states, minlength=len(final_costs))
        arc_offsets = np.concatenate([[0], np.cumsum(arc_counts)])
        sorted_arcs = arcs[np.argsort(source_states, kind="stable")]
        return cls(start_states.astype(np.int64), arc_offsets, sorted_arcs, final_costs)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays stored in a grammar file."""
        return {
            "starts": self.start_states,
            "first_arc": self.arc_offsets,
            "arcs": self.arcs.astype(_STORED_ARC),
            "finals": self.final_costs,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Fst:
        return cls(
            start_states=arrays["starts"],
            arc_offsets=arrays["first_arc"],
            arcs=arrays["arcs"].astype(ARC),
            final_costs=arrays["finals"],
        )

    @property
    def state_count(self) -> int:
        return len(self.final_costs)

    @property
    def source_states(self) -> np.ndarray:
        """The source state of each arc."""
        return np.repeat(np.arange(self.state_count), np.diff(self.arc_offsets))


class FstBuilder:
    def __init__(self) -> None:
        self.final_costs: dict[int, float] = {}
        self._start_states: list[int] = []
        self._source_states: list[int] = []
        self._arcs: list[tuple[int, int, float, int]] = []
        self._state_count = 0

    def add_state(self) -> int:
        self._state_count += 1
        return self._state_count - 1

    def add_start_state(self) -> int:
        self._start_states.append(self.add_state())
        return self._start_states[-1]

    def add_path(
        self, source: int, target: int, input_labels: Sequence[int], output_label: int = EPSILON, cost: float = 0.0
    ) -> None:
        """Add a chain of arcs from `source` to `target`, with `output_label` and `cost` on the first."""
        for position, input_label in enumerate(input_labels, 1):
            next_state = target if position == len(input_labels) else self.add_state()
            self._source_states.append(source)
            self._arcs.append((input_label, output_label, cost, next_state))
            source = next_state
            output_label = EPSILON
            cost = 0.0

    def build_fst(self) -> Fst:
        final_costs = np.full(self._state_count, np.inf, np.float32)
        final_costs[list(self.final_costs)] = list(self.final_costs.values())
        source_states = np.array(self._source_states, int)
        return Fst.from_arcs(np.array(self._start_states), source_states, np.array(self._arcs, ARC), final_costs)


def to_openfst(fst: Fst) -> kaldifst.StdVectorFst:
    states = np.zeros(fst.state_count, _STATE)
    states["final_cost"] = fst.final_costs
    states["first_arc"] = fst.arc_offsets[:-1]
    states["arc_count"] = np.diff(fst.arc_offsets)
    for side in ("input", "output"):
        is_epsilon = fst.arcs[f"{side}_label"] == EPSILON
        states[f"{side}_epsilon_count"] = np.bincount(fst.source_states[is_epsilon], minlength=fst.state_count)
    # Each string is preceded by its length.
    format_fields = (_MAGIC_NUMBER, 5, b"const", 8, b"standard", _FILE_VERSION, 0, _EXPANDED_PROPERTY)
    with tempfile.NamedTemporaryFile() as file:
        file.write(_HEADER.pack(*format_fields, fst.start_states[0], fst.state_count, len(fst.arcs)))
        file.write(states.tobytes() + fst.arcs.tobytes())
        file.flush()
        return kaldifst.StdVectorFst(kaldifst.StdConstFst.read(file.name))


def from_openfst(fst: kaldifst.StdFst) -> Fst:
    with tempfile.NamedTemporaryFile() as file:
        kaldifst.StdConstFst(fst).write(file.name)
        content = Path(file.name).read_bytes()
    *_, start_state, state_count, arc_count = _HEADER.unpack_from(content)
    states = np.frombuffer(content, _STATE, state_count, _HEADER.size)
    arcs = np.frombuffer(content, ARC, arc_count, _HEADER.size + states.nbytes)
    arc_offsets = np.append(states["first_arc"].astype(int), arc_count)
    return Fst(np.array([start_state]), arc_offsets, arcs.copy(), states["final_cost"].copy())


def optimise_fst(fst: kaldifst.StdVectorFst) -> Fst:
    """Determinise in the log semiring, which preserves stochasticity, and minimise, as Kaldi does."""
    kaldifst.determinize_star(fst, use_log=True)
    kaldifst.minimize_encoded(fst)
    return from_openfst(fst)
