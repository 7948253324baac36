"""Word error rate. Every count and report derives from one alignment, computed by kaldialign."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import kaldialign
import numpy as np

from bwe.data.datadir import DataDir
from bwe.data.normalisation import DEFAULT_NORMALISER, Normaliser, choose_normaliser, get_comparison_key, normalise_text
from bwe.errors import check_input, format_truncated_list
from bwe.evaluate.units import ScoringUnit, choose_unit, split_characters

# Utterance id -> a list of words, or a string of words separated by whitespace
Transcripts = Mapping[str, Sequence[str]]
# (operation, reference word, hypothesis word). The operation is C (correct), S (substitution), D (deletion) or
# I (insertion), and an absent word is EPSILON_WORD.
type WordAlignment = list[tuple[str, str, str]]

EPSILON_WORD = ""
# The memory for one alignment is proportional to the product of its two word counts.
MAX_WORD_COUNT = 10_000


@dataclass(frozen=True)
class Score:
    alignments: dict[str, WordAlignment]
    missing_utterances: list[str]  # those without a hypothesis; their words count as deletions
    normaliser: Normaliser = "none"  # the one that was applied, so never "auto"
    unit: ScoringUnit = "word"  # with "character", every count is of characters, and `wer` is the CER

    @cached_property
    def counts(self) -> np.ndarray:
        """Reference words, substitutions, deletions and insertions, (utterances, 4)."""
        rows = [_count_operations(alignment) for alignment in self.alignments.values()]
        return np.array(rows, int).reshape(-1, 4)

    @property
    def word_counts(self) -> np.ndarray:
        """Reference words, (utterances,)."""
        return self.counts[:, 0]

    @property
    def errors(self) -> np.ndarray:
        """The sum of substitutions, deletions and insertions, (utterances,)."""
        return self.counts[:, 1:].sum(axis=1)

    @property
    def wer(self) -> float:
        """The word error rate in percent."""
        return float(100 * self.errors.sum() / self.word_counts.sum())

    def select_utterances(self, utterances: Sequence[str]) -> "Score":
        alignments = {utterance: self.alignments[utterance] for utterance in utterances}
        missing_utterances = [utterance for utterance in self.missing_utterances if utterance in alignments]
        return replace(self, alignments=alignments, missing_utterances=missing_utterances)

    def format_lines(self) -> list[str]:
        """Return the three lines of Kaldi's compute-wer, and one that names the normaliser and the unit."""
        word_count, substitution_count, deletion_count, insertion_count = self.counts.sum(axis=0)
        sentence_count = len(self.errors)
        sentence_error_count = np.count_nonzero(self.errors)
        operation_counts = f"{insertion_count} ins, {deletion_count} del, {substitution_count} sub"
        markers = " [PARTIAL]" if self.missing_utterances else ""
        if self.unit == "character":
            markers += " [CER]"
        return [
            f"%WER {self.wer:.2f} [ {self.errors.sum()} / {word_count}, {operation_counts} ]{markers}",
            f"%SER {100 * sentence_error_count / sentence_count:.2f} [ {sentence_error_count} / {sentence_count} ]",
            f"Scored {sentence_count} sentences, {len(self.missing_utterances)} not present in hyp.",
            f"Normaliser: {self.normaliser}. Unit: {self.unit}.",
        ]


def score(
    references: Transcripts,
    hypotheses: Transcripts,
    normaliser: Normaliser = DEFAULT_NORMALISER,
    unit: ScoringUnit | None = None,
) -> Score:
    """Align transcripts by utterance id. The words of a missing hypothesis count as deletions.

    The references alone resolve the normaliser `auto` and the default `unit`, so all systems are scored alike.
    """
    reference_texts = list(map(_join_words, references.values()))
    normaliser = choose_normaliser(reference_texts, normaliser)
    unit = unit or ("word" if normaliser == "none" else choose_unit(reference_texts))
    references = _split_transcripts(references, normaliser, unit)
    hypotheses = _split_transcripts(hypotheses, normaliser, unit)
    check_input(any(references.values()), "the references hold no words, so there is no WER; check the reference file")
    unmatched_utterances = sorted(hypotheses.keys() - references.keys())
    check_input(
        not unmatched_utterances,
        f"hypotheses without a reference: {format_truncated_list(unmatched_utterances)}; "
        "check that both files are for the same set",
    )
    transcripts = [*references.items(), *hypotheses.items()]
    overlong_utterances = [utterance for utterance, words in transcripts if len(words) > MAX_WORD_COUNT]
    check_input(
        not overlong_utterances,
        f"over {MAX_WORD_COUNT} {unit}s in {format_truncated_list(overlong_utterances)}; score shorter utterances",
    )
    alignments = {
        utterance: align_words(references[utterance], hypotheses.get(utterance, ()), normaliser)
        for utterance in sorted(references)
    }
    return Score(alignments, sorted(references.keys() - hypotheses.keys()), normaliser, unit)


def align_words(
    reference: Sequence[str], hypothesis: Sequence[str], normaliser: Normaliser = "caseless"
) -> WordAlignment:
    """Return a minimum-edit-distance alignment. Words are compared by `get_comparison_key`, and keep their spelling."""
    reference_words = iter(reference)
    hypothesis_words = iter(hypothesis)
    reference_keys = [get_comparison_key(word, normaliser) for word in reference]
    hypothesis_keys = [get_comparison_key(word, normaliser) for word in hypothesis]
    alignment = []
    for reference_key, hypothesis_key in kaldialign.align(reference_keys, hypothesis_keys, EPSILON_WORD):
        if reference_key == EPSILON_WORD:
            alignment.append(("I", EPSILON_WORD, next(hypothesis_words)))
        elif hypothesis_key == EPSILON_WORD:
            alignment.append(("D", next(reference_words), EPSILON_WORD))
        else:
            operation = "C" if reference_key == hypothesis_key else "S"
            alignment.append((operation, next(reference_words), next(hypothesis_words)))
    return alignment


def get_references(data: DataDir) -> dict[str, list[str]]:
    """Return every line of `text`, including the utterances that an earlier step skipped and removed from utt2spk."""
    return {utterance: line.split() for utterance, line in data.get_complete_table("text").items()}


def _count_operations(alignment: WordAlignment) -> tuple[int, int, int, int]:
    operations = [operation for operation, _, _ in alignment]
    insertion_count = operations.count("I")
    return len(operations) - insertion_count, operations.count("S"), operations.count("D"), insertion_count


def _join_words(transcript: Sequence[str]) -> str:
    return transcript if isinstance(transcript, str) else " ".join(transcript)


def _split_transcripts(transcripts: Transcripts, normaliser: Normaliser, unit: ScoringUnit) -> Transcripts:
    """Return utterance id -> the normalised words or characters."""
    return {
        utterance: _split_text(_join_words(transcript), normaliser, unit)
        for utterance, transcript in transcripts.items()
    }


# Tuning and result tables score the same references, and mostly the same hypotheses, many times.
@lru_cache(1 << 14)
def _split_text(text: str, normaliser: Normaliser, unit: ScoringUnit) -> Sequence[str]:
    words = normalise_text(text, normaliser)
    return tuple(words if unit == "word" else split_characters(words, normaliser))
