"""Names of the files that one step writes and another reads. Importing this costs nothing."""

from pathlib import Path

from bwe.runtime.step_functions import StrPath

MODEL_FILE = "final.mdl"
# The copy of a speaker-adapted model that serves before a speaker's transform is known.
UNADAPTED_MODEL_FILE = "final.alimdl"
ALIGNMENT_FILE = "ali.npz"
TRANSFORM_FILE = "trans.npz"
LANG_FILE = "lang.json"
GRAMMAR_FILE = "G.npz"
GRAPH_FILE = "HCLG.npz"
WEIGHTS_FILE = "weights.conf"
# Every pair of weights that was tried, with its development WER.
WEIGHT_TRIALS_FILE = "weights.tsv"
HYPOTHESES_FILE = "hyp.txt"
# The utterances whose search ended in no final state.
NONFINAL_FILE = "nonfinal.txt"
EXTENDER_FILE = "extender.npz"
# The value that a likelihood search chose for each utterance.
CHOICES_FILE = "choices.tsv"


def is_speaker_adapted(model_directory: StrPath) -> bool:
    return Path(model_directory, UNADAPTED_MODEL_FILE).exists()
