"""The part of an acoustic model that does not depend on how pdfs are scored."""

from dataclasses import dataclass

import numpy as np

from bwe.asr.hmm.topology import PhoneSet
from bwe.asr.hmm.tree import PDF_COLUMN, Tree
from bwe.errors import check_input


@dataclass(frozen=True)
class TransitionModel:
    """The HMM of each phone, the pdf of each HMM state in context, and the transition probabilities."""

    phones: PhoneSet
    tree: Tree
    self_loop_probabilities: np.ndarray  # (pdfs,)

    @property
    def pdf_count(self) -> int:
        return len(self.self_loop_probabilities)

    @property
    def is_silence_pdf(self) -> np.ndarray:
        """Shape (pdfs,). Silence is context-independent, so its tree roots are leaves."""
        is_silence_unit = self.phones.is_silence[self.phones.unit_phone]
        silence_roots = self.tree.unit_roots[is_silence_unit]
        is_silence = np.zeros(self.pdf_count, bool)
        is_silence[self.tree.nodes[silence_roots, PDF_COLUMN]] = True
        return is_silence

    def check_phones(self, phones: PhoneSet) -> None:
        """Raise InputError unless `phones` has the model's phone names and HMM state counts."""
        check_input(
            phones.names == self.phones.names and phones.num_states == self.phones.num_states,
            "the phones or HMM topology of the lang directory differ from the model's; "
            "run utils/prepare_lang.sh with the dict directory and options that the model was trained with",
        )
