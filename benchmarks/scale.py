"""Time and memory of a large system: 2,500 leaves, 20,000 Gaussians and a trigram over 20,000 words.

Usage: python -m benchmarks.scale DATA SCRATCH

DATA is WORK/data of the speechocean762 recipe, after stage 2. The system is trained on its adults, and then on
ten copies of them at different speeds. The extra words and the trigram's extra text are synthetic, so only time and
memory mean anything.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

from benchmarks.timing import time_command, write_wav_copies
from tests.support.commands import ROOT

WORDS, SENTENCES = 20_000, 40_000


def write_language(data, work):
    """New words join the start of one real pronunciation to the end of another. Their frequencies follow Zipf's law."""
    generator = np.random.default_rng(0)
    entries = [line.split() for line in (data / "local/lexicon.txt").read_text().splitlines()]
    words = list(dict.fromkeys(entry[0] for entry in entries))
    for index, (first, second) in enumerate(generator.integers(len(entries), size=(WORDS - len(words), 2))):
        words.append(f"W{index}")
        entries.append([words[-1], *entries[first][1:4], *entries[second][1:][-3:]])
    (work / "lexicon.txt").write_text("".join(" ".join(entry) + "\n" for entry in entries))
    zipf_weights = 1 / np.arange(1, WORDS + 1)
    sentences = generator.choice(words, (SENTENCES, 10), p=zipf_weights / zipf_weights.sum())
    (work / "text").write_text("".join(f"s{index} {' '.join(sentence)}\n" for index, sentence in enumerate(sentences)))


def main(data, work):
    def time_step(title, program, *arguments):
        seconds, peak = time_command(program if program == "bwe" else ROOT / program, *arguments, cwd=work)
        print(f"{title:8}{arguments[0] if program == 'bwe' else program:32}{seconds:8.1f} s{peak:8.0f} MB", flush=True)

    def time_features(title, name):
        time_step(title, "steps/make_mfcc.sh", name)
        time_step(title, "steps/compute_cmvn_stats.sh", name)

    work.mkdir(parents=True)
    write_language(data, work)
    time_step("", "bwe", "prepare-dict", "lexicon.txt", "dict")
    time_step("", "utils/prepare_lang.sh", "dict", "<UNK>", "tmp", "lang")
    time_step("", "bwe", "train-lm", "--order", 3, "lexicon.txt", "lm.arpa", "text", data / "train_adult/text")
    time_step("", "utils/format_lm.sh", "lang", "lm.arpa", "lexicon.txt", "lang_test")
    print((work / "lm.arpa").read_text().partition("\n\n")[0].split())
    write_wav_copies(data / "test_child", work / "test", 1)
    time_features("test", "test")
    for copies in (1, 10):
        name = f"x{copies}"
        write_wav_copies(data / "train_adult", work / name, copies)
        time_features(name, name)
        shutil.rmtree(work / name / "wav")
        time_step(name, "steps/train_mono.sh", name, "lang", f"{name}_mono")
        time_step(name, "steps/align_si.sh", name, "lang", f"{name}_mono", f"{name}_ali")
        time_step(name, "steps/train_deltas.sh", 2500, 20000, name, "lang", f"{name}_ali", f"{name}_tri")
    time_step("x10", "utils/mkgraph.sh", "lang_test", "x10_tri", "graph")
    time_step("x10", "steps/decode.sh", "graph", "test", "x10_tri/decode")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
