"""The command `g2p`."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from bwe.data.dictionary import Lexicon, format_lexicon, has_probabilities, read_lexicon
from bwe.data.normalisation import count_unknown_words
from bwe.data.transcript_formats import IdsOption, TranscriptFile
from bwe.data.words import Vocabulary
from bwe.errors import check_input, log_item_warning
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import declare_step
from bwe.runtime.text import write_lines


@declare_step
def propose_pronunciations(
    lexicon_path: Annotated[Path, "lexicon to learn from"],
    output_path: Annotated[Path, "lexicon to write: the proposals, then the entries of LEXICON-PATH"],
    *text_paths: Annotated[Path, "training text or word lists: Kaldi text, trn, plain lines, or data directories"],
    ids: IdsOption = None,
) -> StepResult:
    """Propose pronunciations for the words of some text that a lexicon lacks, in that lexicon's language and phones.

    The proposals come first in the output, most frequent first, for you to correct. Do not pass test text: every word
    of a lexicon enters the language model that train-lm makes.
    """
    check_input(text_paths, "specify at least one text file")
    file_paths = [path / "text" if path.is_dir() else path for path in text_paths]
    require_distinct(output_path, lexicon_path, *file_paths)

    def write_outputs(output: StepOutput) -> str:
        lexicon = read_lexicon(lexicon_path)
        vocabulary = Vocabulary(lexicon)
        texts = [
            text for path in file_paths for text in TranscriptFile.read_file(path).parse_sentences(vocabulary, ids)
        ]
        unknown_counts, word_count = count_unknown_words(texts, vocabulary)
        check_input(word_count, f"{file_paths[0]} contains no words; check the file, and --ids")
        proposal_lines, unpronounced_words = _format_proposals(lexicon, unknown_counts)
        lexicon_lines = format_lexicon(lexicon, has_probabilities(lexicon))
        write_lines(output.directory / output_path.name, [*proposal_lines, *lexicon_lines])
        log_item_warning("words with digits, symbols or unknown letters, for you to complete", unpronounced_words)
        remaining_count = sum(unknown_counts[word] for word in unpronounced_words)
        return (
            f"{output_path}: {len(unknown_counts) - len(unpronounced_words)} pronunciations proposed; unknown words "
            f"fall from {unknown_counts.total() / word_count:.1%} to {remaining_count / word_count:.1%} of the text"
        )

    inputs = [lexicon_path, *file_paths]
    return run_cached_step(write_outputs, output_path.parent, output_path.name, inputs, ids, shares_directory=True)


def _format_proposals(lexicon: Lexicon, unknown_counts: Counter[str]) -> tuple[list[str], list[str]]:
    """Return a lexicon line for each unknown word, and the words without a proposal, whose lines are comments."""
    if not unknown_counts:
        return [], []
    from bwe.data.g2p import PronunciationModel

    model = PronunciationModel(lexicon)
    convert_case = _choose_letter_case(lexicon)
    lines = []
    unpronounced_words = []
    for word, count in unknown_counts.most_common():
        if phones := model.predict_phones(word):
            lines.append(f"{convert_case(word)} {' '.join(phones)} # proposed; count {count}")
        else:
            lines.append(f"# {convert_case(word)} # no proposal; count {count}")
            unpronounced_words.append(word)
    return lines, unpronounced_words


def _choose_letter_case(lexicon: Lexicon) -> Callable[[str], str]:
    """Return a function that writes a word in the lexicon's letter case, if it has only one."""
    letters = "".join(word for word in lexicon if word[0].isalpha())
    if letters.isupper():
        return str.upper
    return str.lower if letters.islower() else str
