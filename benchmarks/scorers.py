"""The errors in each row of a recipe's wer.tsv, beside those that Kaldi's compute-wer and NIST's sclite count.

Usage: python -m benchmarks.scorers WORK    (Kaldi's programs in KALDI_BIN or on PATH)
"""

import sys
from pathlib import Path

from bwe.data.tables import read_transcripts
from bwe.experiment.layout import ExperimentLayout
from bwe.report.file_names import WER_FILE
from bwe.report.tsv_format import read_wer_rows
from tests.support.external_tools import run_compute_wer, run_sclite


def main(work_directory):
    layout = ExperimentLayout(work_directory)
    print("set", "condition", "model", "words", "bwe", "compute-wer", "sclite", sep="\t")
    for row in read_wer_rows(layout.results_directory / WER_FILE):
        condition = row.condition
        references = read_transcripts(layout.get_set_directory(condition.test_set) / "text")
        hypotheses = read_transcripts(work_directory / row.hypotheses_path)
        word_count, *operation_counts = row.estimate.counts
        error_counts = (
            sum(operation_counts),
            run_compute_wer(references, hypotheses)[0],
            run_sclite(references, hypotheses)[0],
        )
        print(condition.test_set, condition.name, condition.model, word_count, *error_counts, sep="\t")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
