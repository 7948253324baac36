"""The phone table and the HMM topology. A unit is one HMM state of one phone; units are numbered phone by phone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np


@dataclass(frozen=True)
class PhoneSet:
    names: list[str]  # by phone id; names[0] is <eps>
    num_states: list[int]  # HMM states, by phone id
    silence_phones: list[int]
    pauses: list[int]  # phones allowed between words: the optional silence, then the short pause if there is one
    root_sets: list[list[int]]  # the phones of a set share a tree root for each HMM state
    extra_questions: list[list[int]]

    def to_json(self) -> dict[str, Any]:
        """Return the form stored in models and lang.json."""
        return {
            "names": self.names,
            "num_states": self.num_states,
            "silence": self.silence_phones,
            "pauses": self.pauses,
            "sets": self.root_sets,
            "questions": self.extra_questions,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> PhoneSet:
        return cls(
            names=stored["names"],
            num_states=stored["num_states"],
            silence_phones=stored["silence"],
            pauses=stored["pauses"],
            root_sets=stored["sets"],
            extra_questions=stored["questions"],
        )

    @property
    def optional_silence(self) -> int:
        return self.pauses[0]

    @property
    def unit_count(self) -> int:
        return len(self.unit_phone)

    @cached_property
    def first_unit(self) -> np.ndarray:
        """Shape (phones + 1,). The units of phone p are first_unit[p] : first_unit[p + 1]."""
        return np.concatenate([[0], np.cumsum(self.num_states)]).astype(np.int32)

    @cached_property
    def unit_phone(self) -> np.ndarray:
        """The phone id of each unit."""
        return np.repeat(np.arange(len(self.names), dtype=np.int32), self.num_states)

    @cached_property
    def unit_state(self) -> np.ndarray:
        """The index of each unit within its phone's HMM."""
        return np.arange(self.unit_count, dtype=np.int32) - self.first_unit[self.unit_phone]

    @cached_property
    def is_silence(self) -> np.ndarray:
        return self.create_phone_mask(self.silence_phones)

    def create_phone_mask(self, phone_ids: list[int]) -> np.ndarray:
        """Return a boolean array of shape (phones,) that is true at `phone_ids`."""
        return np.isin(np.arange(len(self.names)), phone_ids)

    @cached_property
    def unit_root(self) -> np.ndarray:
        """The tree root of each unit, which is also its pdf in a monophone model."""
        roots = np.zeros(self.unit_count, np.int32)
        root_count = 0
        for phone_ids in self.root_sets:
            is_member = np.isin(self.unit_phone, phone_ids)
            roots[is_member] = root_count + self.unit_state[is_member]
            root_count += self.num_states[phone_ids[0]]
        middle_silence_unit = self.first_unit[self.optional_silence] + self.num_states[self.optional_silence] // 2
        for short_pause in self.pauses[1:]:
            roots[self.first_unit[short_pause]] = roots[middle_silence_unit]
        return roots

    @cached_property
    def successor_ranges(self) -> np.ndarray:
        """Shape (units, 2): the half-open range of HMM states that may follow each unit; empty for a last state.

        Speech phones are left-to-right. Silence has Kaldi's topology, in which the inner states are fully connected.
        """
        state = self.unit_state
        state_count = np.array(self.num_states)[self.unit_phone]
        is_ergodic = self.is_silence[self.unit_phone] & (state_count > 2)
        first_successor = np.where(is_ergodic, 1, state + 1)
        end_successor = np.where(is_ergodic, state_count - (state == 0), state + 2)
        ranges = np.stack([first_successor, end_successor], 1)
        ranges[state == state_count - 1] = 0
        return ranges.astype(np.int32)
