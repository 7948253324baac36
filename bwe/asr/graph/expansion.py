"""Expansion of a phone transducer to HMM states with cross-word context: Kaldi's H and C in one pass."""

import numpy as np

from bwe.asr.graph.fst import ARC, EPSILON, Fst
from bwe.asr.hmm.topology import PhoneSet
from bwe.asr.hmm.tree import Tree, find_pdf
from bwe.runtime.jit import compile_kernel

# An HMM state's label is FIRST_HMM_LABEL + pdf * unit count + unit. Epsilon and disambiguation symbols are lower.
FIRST_HMM_LABEL = 1 << 20
# Kaldi's #-1, on an arc that makes a phone pending and expands none. Without it, a back-off arc before the phone
# and one after it would have the same input, and determinisation might not terminate.
CONTEXT_DISAMBIG_SYMBOL = 1
NO_PHONE = 0
FINAL_STATE = 0


def expand_phones(fst: Fst, phones: PhoneSet, tree: Tree, transition_scale: float) -> Fst:
    """Replace each phone by its HMM without self-loops, so that an arc stands for all frames of one state visit."""
    is_context_dependent = ~phones.is_silence & tree.is_context_dependent
    rows, state_count = _expand_arcs(
        fst,
        tree,
        phones.first_unit,
        phones.successor_ranges,
        is_context_dependent,
        phones.optional_silence,
        float(transition_scale),
    )
    arcs = np.zeros(len(rows), ARC)
    for column, field in enumerate(ARC.names or (), 1):
        arcs[field] = rows[:, column]
    final_costs = np.full(state_count, np.inf, np.float32)
    final_costs[FINAL_STATE] = 0
    start_states = np.arange(len(fst.start_states)) + 1
    return Fst.from_arcs(start_states, rows[:, 0].astype(int), arcs, final_costs)


@compile_kernel
def _expand_arcs(
    fst: Fst,
    tree: Tree,
    first_unit: np.ndarray,
    successor_ranges: np.ndarray,
    is_context_dependent: np.ndarray,
    boundary_phone: int,
    transition_scale: float,
) -> tuple[np.ndarray, int]:
    """Return (source state, input label, output label, cost, next state) rows, and the state count.

    A context-dependent phone is pending until its right context is known. The key of a new state is therefore
    (state of `fst`, last expanded phone, pending phone). The start states follow FINAL_STATE.
    """
    is_monophone = not sum(is_context_dependent)  # `any` would make numba import SciPy's linear algebra at each start
    unit_count = len(successor_ranges)
    final_key = (-1, NO_PHONE, NO_PHONE)
    stack = [(start_state, boundary_phone, NO_PHONE) for start_state in fst.start_states]
    state_ids = {key: index + 1 for index, key in enumerate(stack)}
    state_count = len(stack) + 1
    arcs: list[tuple] = [(0, 0, 0, 0.0, 0) for _ in range(0)]  # empty, with an element type that numba can infer
    while stack:
        state, left_phone, pending_phone = stack.pop()
        source = state_ids[(state, left_phone, pending_phone)]
        # (phone to expand, its right context, input label if there is no such phone, word, cost, next key)
        transitions: list[tuple] = [(0, 0, 0, 0, 0.0, (0, 0, 0)) for _ in range(0)]
        if pending_phone and not is_context_dependent[pending_phone]:
            transitions.append((pending_phone, boundary_phone, EPSILON, EPSILON, 0.0, (state, pending_phone, NO_PHONE)))
        else:
            final_cost = float(fst.final_costs[state])
            if final_cost < np.inf:
                transitions.append((pending_phone, boundary_phone, EPSILON, EPSILON, final_cost, final_key))
            for arc in fst.arcs[fst.arc_offsets[state] : fst.arc_offsets[state + 1]]:
                label = np.int64(arc.input_label)
                word = np.int64(arc.output_label)
                cost = np.float64(arc.cost)
                next_state = np.int64(arc.next_state)
                if label == EPSILON or label >= len(is_context_dependent):
                    transitions.append((NO_PHONE, NO_PHONE, label, word, cost, (next_state, left_phone, pending_phone)))
                elif is_context_dependent[label]:
                    key = (next_state, pending_phone if pending_phone else left_phone, label)
                    transitions.append((pending_phone, label, CONTEXT_DISAMBIG_SYMBOL, word, cost, key))
                elif pending_phone:
                    transitions.append((pending_phone, label, EPSILON, word, cost, (next_state, boundary_phone, label)))
                else:
                    next_left_phone = boundary_phone if is_monophone else label
                    transitions.append(
                        (label, boundary_phone, EPSILON, word, cost, (next_state, next_left_phone, NO_PHONE))
                    )
        for phone, right_phone, symbol, word, cost, next_key in transitions:
            is_final = next_key[0] < 0
            if not is_final and next_key not in state_ids:
                state_ids[next_key] = state_count
                state_count += 1
                stack.append(next_key)
            target = FINAL_STATE if is_final else state_ids[next_key]
            if phone == NO_PHONE:
                arcs.append((source, symbol, word, cost, target))
                continue
            initial_unit = first_unit[phone]
            last_unit = first_unit[phone + 1] - 1
            labels = [
                FIRST_HMM_LABEL + find_pdf(tree, (left_phone, phone, right_phone), unit) * unit_count + unit
                for unit in range(initial_unit, last_unit + 1)
            ]
            arcs.append((source, labels[0], word, cost, state_count if initial_unit < last_unit else target))
            for hmm_state in range(last_unit - initial_unit):
                first_successor = successor_ranges[initial_unit + hmm_state, 0]
                end_successor = successor_ranges[initial_unit + hmm_state, 1]
                successor_count = end_successor - first_successor - (first_successor <= hmm_state < end_successor)
                transition_cost = transition_scale * np.log(successor_count)
                for successor in range(first_successor, end_successor):
                    if successor != hmm_state:
                        arc_target = state_count + successor if initial_unit + successor < last_unit else target
                        arcs.append((state_count + hmm_state, labels[successor], EPSILON, transition_cost, arc_target))
            state_count += last_unit - initial_unit
    rows = np.empty((len(arcs), 5))
    for index, row in enumerate(arcs):
        rows[index, 0], rows[index, 1], rows[index, 2], rows[index, 3], rows[index, 4] = row
    return rows, state_count
