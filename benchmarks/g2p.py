"""WER with a tenth of the lexicon's words removed, before and after `bwe g2p` restores them.

Usage: python -m benchmarks.g2p [--seed 0] [--retrain] WORK SCRATCH

WORK is the speechocean762 recipe's work directory, and is only read. Each lexicon gets its own bigram, and is decoded
with WORK's tri1 and weights; --retrain trains mono and tri1 with that lexicon instead.
"""

import argparse
import logging
import random
from pathlib import Path

from bwe.asr.steps.decoding import decode_data
from bwe.asr.steps.graphs import format_lm, make_graph, prepare_lang
from bwe.asr.steps.training import align_si, train_deltas, train_mono
from bwe.data.dictionary import UNKNOWN_WORD, format_lexicon, read_lexicon
from bwe.data.g2p_steps import propose_pronunciations
from bwe.data.language_steps import prepare_dict, train_lm
from bwe.evaluate.steps import score_files
from bwe.evaluate.wer import score
from bwe.experiment.config_files import apply_config
from bwe.runtime.text import write_lines
from tests.support.commands import ROOT

REMOVED_SHARE = 0.1
TRAINING_SETS = ("train_adult", "train_child")
TEST_SETS = ("test_child", "test_adult")
LEAF_COUNT = 1000
GAUSSIAN_COUNT = 8000


def write_lexicons(work_directory, scratch_directory, seed):
    """Return name -> path, and print the accuracy of the proposals."""
    full_path = work_directory / "data/local/lexicon.txt"
    lexicon = read_lexicon(full_path)
    removed_words = random.Random(seed).sample(list(lexicon), round(REMOVED_SHARE * len(lexicon)))
    paths = {name: scratch_directory / f"{name}.txt" for name in ("reduced", "g2p_all_words", "g2p_training_text")}
    write_lines(paths["reduced"], format_lexicon({word: lexicon[word] for word in lexicon.keys() - set(removed_words)}))
    word_list_path = scratch_directory / "removed_words.txt"
    write_lines(word_list_path, removed_words)
    propose_pronunciations(paths["reduced"], paths["g2p_all_words"], word_list_path)
    training_directories = [work_directory / "data" / name for name in TRAINING_SETS]
    propose_pronunciations(paths["reduced"], paths["g2p_training_text"], *training_directories)

    proposals = read_lexicon(paths["g2p_all_words"])
    results = [score_proposal(lexicon[word], next(iter(proposals.get(word, [()])))) for word in removed_words]
    wrong_share = sum(result.wer > 0 for result in results) / len(results)
    phone_error_rate = sum(result.errors[0] for result in results) / sum(result.word_counts[0] for result in results)
    print(f"{len(removed_words)} of {len(lexicon)} words: {wrong_share:.1%} wrong, {phone_error_rate:.1%} of phones")
    return {"full": full_path} | paths


def score_proposal(pronunciations, proposed_phones):
    """Score against the nearest of the word's pronunciations."""
    results = [score({"word": phones}, {"word": proposed_phones}, "none") for phones in pronunciations]
    return min(results, key=lambda result: result.errors[0])


def measure_wers(work_directory, lexicon_path, output_directory, retrain):
    data_root = work_directory / "data"
    lang, test_lang, arpa = (output_directory / name for name in ("lang", "lang_test", "lm.arpa"))
    train_lm(lexicon_path, arpa, *(data_root / name / "text" for name in TRAINING_SETS))
    prepare_dict(lexicon_path, output_directory / "dict")
    prepare_lang(output_directory / "dict", UNKNOWN_WORD, output_directory / "unused", lang)
    format_lm(lang, arpa, lexicon_path, test_lang)
    model_directory = work_directory / "exp/tri1"
    decode_step = apply_config(decode_data, ROOT / "conf/decode.conf", model_directory / "weights.conf")
    if retrain:
        inputs = (data_root / "train_adult", lang)
        model_directory = output_directory / "tri1"
        train_mono(*inputs, output_directory / "mono")
        align_si(*inputs, output_directory / "mono", output_directory / "mono_ali")
        train_deltas(LEAF_COUNT, GAUSSIAN_COUNT, *inputs, output_directory / "mono_ali", model_directory)
    make_graph(test_lang, model_directory, output_directory / "graph")
    for name in TEST_SETS:
        decode_directory = output_directory / f"decode_{name}"
        decode_step(output_directory / "graph", data_root / name, decode_directory, model=model_directory / "final.mdl")
        yield score_files(data_root / name, decode_directory).wer


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work_directory", type=Path)
    parser.add_argument("scratch_directory", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--retrain", action="store_true")
    parser.add_argument("--lexicons", nargs="+", help="those to decode with (default: all four)")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    paths = write_lexicons(arguments.work_directory, arguments.scratch_directory, arguments.seed)
    print("lexicon", *TEST_SETS, sep="\t")
    for name in arguments.lexicons or paths:
        output_directory = arguments.scratch_directory / name
        wers = measure_wers(arguments.work_directory, paths[name], output_directory, arguments.retrain)
        print(name, *(f"{wer:.2f}" for wer in wers), sep="\t", flush=True)


if __name__ == "__main__":
    main()
