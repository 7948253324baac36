"""A grammar that the user compiled with Kaldi's and OpenFst's programs."""

from pathlib import Path

import kaldifst

from bwe.asr.graph.fst import Fst, from_openfst
from bwe.asr.graph.lang import Lang
from bwe.errors import InputError, check_input


def read_kaldi_grammar(path: Path, lang: Lang) -> Fst:
    """Read a binary FST whose labels are the ids in the words.txt of `lang`."""
    openfst = kaldifst.StdFst.read(str(path))
    if openfst is None:
        raise InputError(f"{path} is not a binary FST with standard arcs; rebuild it, or use utils/format_lm.sh")
    trimmed_fst = kaldifst.StdVectorFst(openfst)
    kaldifst.connect(trimmed_fst)
    check_input(trimmed_fst.num_states, f"{path} accepts no sentence; rebuild it, or use utils/format_lm.sh")
    grammar = from_openfst(trimmed_fst)
    input_labels = grammar.arcs["input_label"]
    output_labels = grammar.arcs["output_label"]
    check_input(
        input_labels.max(initial=0) <= lang.backoff_word_id and output_labels.max(initial=0) < lang.backoff_word_id,
        f"{path} has labels for <s> or </s>, outputs #0, or is for another words.txt; compile it with "
        f"arpa2fst --disambig-symbol=#0 --read-symbol-table={path.parent / 'words.txt'}, or use utils/format_lm.sh",
    )
    return grammar
