"""The verdict of `bwe compare` on every pair of a test set's rows in wer.tsv, beside that of SCTK's sc_stats.

Usage: python -m benchmarks.sc_stats WORK TEST_SET
"""

import itertools
import sys
from pathlib import Path

from bwe.data.tables import read_transcripts
from bwe.evaluate.comparison import compare_files
from bwe.experiment.layout import ExperimentLayout
from bwe.report.file_names import WER_FILE
from bwe.report.tsv_format import read_wer_rows
from tests.support.sc_stats import run_sc_stats

VERDICTS = {0: "first", 1: "second", None: "neither"}


def main(work_directory, test_set):
    layout = ExperimentLayout(work_directory)
    rows = [row for row in read_wer_rows(layout.results_directory / WER_FILE) if row.condition.test_set == test_set]
    reference_path = layout.get_set_directory(test_set) / "text"
    pairs = list(itertools.combinations([row.hypotheses_path for row in rows], 2))
    agreement_count = 0
    print("first", "second", "bwe", "p", "sc_stats", "p", sep="\t")
    for pair in pairs:
        paths = [reference_path, *(work_directory / path for path in pair)]
        comparison = compare_files(*paths)
        better_index, p_value = run_sc_stats(*map(read_transcripts, paths))
        agreement_count += better_index == comparison.better_index
        results = (VERDICTS[comparison.better_index], f"{comparison.p_value:.3f}", VERDICTS[better_index], p_value)
        print(*(path.parent for path in pair), *results, sep="\t")
    print(f"the same verdict for {agreement_count} of {len(pairs)} pairs")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
