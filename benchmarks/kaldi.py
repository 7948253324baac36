"""Audio to WER, side by side with Kaldi: the same WAV files, lexicon, language model, model size and two cores.

Usage: python -m benchmarks.kaldi [--copies 10] KALDI PEERS DATA WORK

KALDI is a Kaldi installation (conda-forge's). PEERS holds kaldi_baseline.py, which drives Kaldi's binaries, with
lexicon.txt and bigram.arpa. DATA is the data/ directory of the speechocean762 recipe, after stage 1.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import time_command, write_wav_copies
from bwe.data.tables import read_transcripts
from bwe.evaluate.significance import compute_matched_pairs_p
from bwe.evaluate.wer import score
from tests.support.commands import ROOT, run_script

SETS = ("train_adult", "dev_child", "test_child", "test_adult")
GROUPS = {
    "training": ("mono", "align", "tri"),
    "audio to WER": (
        "features train_adult",
        "mono",
        "align",
        "tri",
        "graph",
        "features test_child",
        "decode test_child",
    ),
}


def run_bwe(data, peers, work, leaves, gaussians):
    """Each stage's seconds, and the largest memory of any in MB."""
    seconds, peaks = {}, []

    def time_stage(name, *commands):
        runs = [
            time_command(program if program == "bwe" else ROOT / program, *arguments, cwd=work)
            for program, *arguments in commands
        ]
        seconds[name] = sum(elapsed for elapsed, _ in runs)
        peaks.extend(peak for _, peak in runs)

    for name in SETS:
        shutil.copytree(data / name, work / name, ignore=shutil.ignore_patterns("wav"))
        time_stage(f"features {name}", ["steps/make_mfcc.sh", name], ["steps/compute_cmvn_stats.sh", name])
    # Kaldi's lang directory is not timed either, but its G.fst is part of the graph's time.
    lexicon = peers / "lexicon.txt"
    time_stage(
        "lang", ["bwe", "prepare-dict", lexicon, "dict"], ["utils/prepare_lang.sh", "dict", "<UNK>", "tmp", "lang"]
    )
    time_stage("mono", ["steps/train_mono.sh", SETS[0], "lang", "mono"])
    time_stage("align", ["steps/align_si.sh", SETS[0], "lang", "mono", "ali"])
    time_stage("tri", ["steps/train_deltas.sh", leaves, gaussians, SETS[0], "lang", "ali", "tri1"])
    grammar = ["utils/format_lm.sh", "lang", peers / "bigram.arpa", lexicon, "lang_test"]
    time_stage("graph", grammar, ["utils/mkgraph.sh", "lang_test", "tri1", "graph"])
    time_stage("tuning", ["bwe", "tune-weights", "graph", SETS[1], "tri1"])
    for name in SETS[1:]:
        time_stage(
            f"decode {name}", ["steps/decode.sh", "--config", "tri1/weights.conf", "graph", name, f"tri1/{name}"]
        )
    return seconds, max(peaks)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("kaldi", "peers", "data", "work"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--copies", type=int, default=1, help="of the training speech")
    parser.add_argument("--leaves", default="1000")
    parser.add_argument("--gaussians", default="8000")
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    args.work.mkdir(parents=True)
    data = args.work / "data"
    for name in SETS:
        write_wav_copies(args.data / name, data / name, args.copies if name == SETS[0] else 1)
    # The first, small run only fills the compile cache.
    run_script("recipes/demo/run.sh", "--work", args.work / "warm", "--utterances", 2, "--stop-stage", 5)
    os.sync()
    bwe_seconds, peak = run_bwe(data, args.peers, args.work / "bwe", args.leaves, args.gaussians)
    runner = [sys.executable, args.peers / "kaldi_baseline.py", "--leaves", args.leaves, "--gaussians", args.gaussians]
    inputs = [args.peers / "lexicon.txt", args.peers / "bigram.arpa", *(data / name for name in SETS)]
    kaldi_seconds = json.loads(subprocess.check_output([*runner, args.kaldi, args.work / "kaldi", *inputs]))["seconds"]

    print(f"{'seconds':24}{'Kaldi':>8}{'bwe':>8}{'ratio':>8}")
    for title, stages in ({name: (name,) for name in kaldi_seconds} | GROUPS).items():
        kaldi_total, bwe_total = (sum(seconds[name] for name in stages) for seconds in (kaldi_seconds, bwe_seconds))
        print(f"{title:24}{kaldi_total:8.1f}{bwe_total:8.1f}{kaldi_total / bwe_total:7.1f}x")
    print(f"bwe's peak memory: {peak:.0f} MB\n{'WER':24}{'Kaldi':>8}{'bwe':>8}{'p':>8}")
    # Kaldi's dev_child hypotheses are those of the last weight that it tried, not of the best.
    for name in SETS[2:]:
        files = (args.work / "kaldi" / name / "hyp", args.work / "bwe/tri1" / name / "hyp.txt")
        kaldi_score, bwe_score = (
            score(read_transcripts(data / name / "text"), read_transcripts(file)) for file in files
        )
        print(
            f"{name:24}{kaldi_score.wer:8.2f}{bwe_score.wer:8.2f}{compute_matched_pairs_p(kaldi_score, bwe_score):8.2g}"
        )


if __name__ == "__main__":
    main()
