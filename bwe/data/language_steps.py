"""Steps that write dict directories and language models."""

from itertools import chain
from pathlib import Path
from typing import Annotated

from bwe.data.arpa import read_arpa, write_arpa
from bwe.data.dictionary import DICT_FILES, UNKNOWN_WORD, Dictionary, read_lexicon
from bwe.data.kneser_ney import create_word_loop, train_kneser_ney
from bwe.data.normalisation import match_lexicon_words
from bwe.data.transcript_formats import IdsOption, TranscriptFile
from bwe.data.words import Vocabulary
from bwe.errors import check_input
from bwe.runtime.step_cache import StepOutput, StepResult, require_distinct, run_cached_step
from bwe.runtime.step_functions import declare_step


@declare_step
def prepare_dict(
    lexicon_path: Annotated[Path, "file of 'word phone phone ...' lines"],
    dict_dir: Annotated[Path, "dict directory to create"],
    *,
    whole_words: Annotated[bool, "model each word as a single phone"] = False,
) -> StepResult:
    """Make a dict directory from a lexicon, adding SIL, and <UNK> pronounced as SPN."""
    require_distinct(dict_dir / "lexicon.txt", lexicon_path)

    def write_outputs(output: StepOutput) -> str:
        lexicon = read_lexicon(lexicon_path)
        if whole_words:
            lexicon = {word: {(word,): 1.0} for word in lexicon}
        Dictionary.from_lexicon(lexicon).write_directory(output.directory)
        return f"{dict_dir}: {len(lexicon)} words"

    return run_cached_step(write_outputs, dict_dir, "dict", [lexicon_path], whole_words, displaced_names=DICT_FILES)


@declare_step
def train_lm(
    lexicon_path: Annotated[Path, "lexicon whose words are the vocabulary"],
    arpa_path: Annotated[Path, "model to write; .gz compresses it"],
    *text_paths: Annotated[Path, "Kaldi text files, trn files or plain lines"],
    order: Annotated[int, "n-gram order; 0 is a loop of the text's words, all equally likely"] = 2,
    normalise: Annotated[bool, "remove the punctuation and tags that the lexicon lacks"] = True,
    ids: IdsOption = None,
) -> StepResult:
    """Train a Kneser-Ney language model. Words outside the lexicon count as <UNK>."""
    check_input(text_paths, "specify at least one text file")
    require_distinct(arpa_path, lexicon_path, *text_paths)

    def write_outputs(output: StepOutput) -> str:
        lexicon_words = read_lexicon(lexicon_path).keys() - {UNKNOWN_WORD}
        vocabulary = Vocabulary([*lexicon_words, UNKNOWN_WORD])
        sentences = []
        for text_path in text_paths:
            for text in TranscriptFile.read_file(text_path).parse_sentences(vocabulary, ids):
                words = match_lexicon_words(text, vocabulary) if normalise else text.split()
                sentences.append([vocabulary.find_word(word) or UNKNOWN_WORD for word in words])
        word_count = sum(map(len, sentences))
        oov_count = sum(sentence.count(UNKNOWN_WORD) for sentence in sentences)
        check_input(oov_count < word_count, f"no word of {text_paths[0]} is in {lexicon_path}; check both files")
        if order == 0:
            model = create_word_loop(chain.from_iterable(sentences))
        else:
            model = train_kneser_ney(sentences, order, lexicon_words)
        write_arpa(output.directory / arpa_path.name, model)
        ngram_counts = " + ".join(str(len(table)) for table in model)
        return f"{arpa_path}: {ngram_counts} n-grams from {word_count} words, {oov_count} of them outside the lexicon"

    inputs = [lexicon_path, *text_paths]
    settings = (order, normalise, ids)
    return run_cached_step(write_outputs, arpa_path.parent, arpa_path.name, inputs, settings, shares_directory=True)


@declare_step
def copy_lm(
    input_path: Annotated[Path, "ARPA model, plain or .gz"], output_path: Annotated[Path, "model to write"]
) -> StepResult:
    """Validate an ARPA model, and write a copy in canonical form."""
    require_distinct(output_path, input_path)

    def write_outputs(output: StepOutput) -> str:
        write_arpa(output.directory / output_path.name, read_arpa(input_path))
        return f"{output_path}: a copy of {input_path}"

    return run_cached_step(write_outputs, output_path.parent, output_path.name, [input_path], shares_directory=True)
