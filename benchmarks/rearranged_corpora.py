"""Check that speechocean762, rewritten in the WSJCAM0 and PF-STAR layouts, gives the same WER as its own recipe.

Usage: python -m benchmarks.rearranged_corpora SPEECHOCEAN762 SCRATCH
"""

import sys
from pathlib import Path

from bwe.runtime.tsv import read_tsv
from tests.support import mock_corpora
from tests.support.commands import run_script

RECIPE_OPTIONS = ("--methods", "nbi", "--adapt", "false")
COLUMNS = ("set", "condition", "wer", "words", "sub", "del", "ins")


def main(corpus_directory, scratch_directory):
    open_work = scratch_directory / "open"
    rearranged_work = scratch_directory / "rearranged"
    run_script("recipes/speechocean762/run.sh", *RECIPE_OPTIONS, "--corpus", corpus_directory, "--work", open_work)
    data_root = open_work / "data"
    source_sets = {name: data_root / name for name in mock_corpora.SYNTHETIC_SETS}
    run_script(
        "recipes/wsjcam0_pfstar/run.sh",
        *RECIPE_OPTIONS,
        *("--wsjcam0", mock_corpora.write_wsjcam0(scratch_directory / "wsjcam0", "download", source_sets)),
        *("--pfstar", mock_corpora.write_pfstar(scratch_directory / "pfstar", "flat", source_sets)),
        *("--lexicon", mock_corpora.write_beep(scratch_directory / "beep-1.0", data_root / "local/lexicon.txt")),
        *("--whole-lexicon", "true"),
        *("--lm-texts", data_root / "train_adult/text"),  # the open recipe's bigram includes the adults' text
        *("--work", rearranged_work),
    )
    for work_directory in (open_work, rearranged_work):
        print(work_directory.name)
        for row in (COLUMNS, *read_wer_rows(work_directory)):
            print(*row, sep="\t")
    if read_wer_rows(open_work) != read_wer_rows(rearranged_work):
        sys.exit("the two recipes differ")


def read_wer_rows(work_directory):
    return [[row[column] for column in COLUMNS] for row in read_tsv(work_directory / "results/wer.tsv")]


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
