"""The phonetic decision tree, which maps an HMM state in triphone context to a pdf."""

import hashlib
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bwe.asr.hmm.topology import PhoneSet
from bwe.runtime.jit import compile_kernel

# Columns of Tree.nodes. Position 0, 1 or 2 tests the left, central or right phone.
POSITION_COLUMN, QUESTION_COLUMN, YES_COLUMN, NO_COLUMN = range(4)
# A leaf is the row (LEAF, pdf, 0, 0).
LEAF = -1
PDF_COLUMN = 1


class Tree(NamedTuple):
    unit_roots: np.ndarray  # (units,): indices into `nodes`
    nodes: np.ndarray  # (nodes, 4); the roots come first
    questions: np.ndarray  # (questions, phones), true for yes

    @classmethod
    def create_monophone(cls, phones: PhoneSet) -> Tree:
        nodes = np.array([(LEAF, pdf, 0, 0) for pdf in range(phones.unit_root.max() + 1)], np.int32)
        return cls(phones.unit_root, nodes, np.zeros((0, len(phones.names)), bool))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Return the arrays stored in a model file."""
        return {"roots": self.unit_roots, "nodes": self.nodes, "questions": self.questions}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Tree:
        return cls(unit_roots=arrays["roots"], nodes=arrays["nodes"], questions=arrays["questions"])

    @property
    def pdf_count(self) -> int:
        return int(np.count_nonzero(self.nodes[:, POSITION_COLUMN] == LEAF))

    @property
    def is_context_dependent(self) -> bool:
        return self.pdf_count < len(self.nodes)

    def compute_digest(self) -> str:
        """Return the hash by which a stored graph identifies its tree."""
        return hashlib.sha256(b"".join(array.tobytes() for array in self.to_arrays().values())).hexdigest()

    def find_pdfs(self, contexts: np.ndarray) -> np.ndarray:
        """Return the pdf of each (left phone, phone, right phone, unit) row of `contexts`."""
        return _find_pdfs(self, np.ascontiguousarray(contexts, np.int32))


@compile_kernel
def find_pdf(tree: Tree, triphone: tuple[int, int, int], unit: int) -> int:
    node = tree.unit_roots[unit]
    while tree.nodes[node, POSITION_COLUMN] != LEAF:
        phone = triphone[tree.nodes[node, POSITION_COLUMN]]
        is_yes = tree.questions[tree.nodes[node, QUESTION_COLUMN], phone]
        node = tree.nodes[node, YES_COLUMN if is_yes else NO_COLUMN]
    return tree.nodes[node, PDF_COLUMN]


@compile_kernel
def _find_pdfs(tree: Tree, contexts: np.ndarray) -> np.ndarray:
    pdfs = np.empty(len(contexts), np.int32)
    for row in range(len(contexts)):
        pdfs[row] = find_pdf(tree, (contexts[row, 0], contexts[row, 1], contexts[row, 2]), contexts[row, 3])
    return pdfs
