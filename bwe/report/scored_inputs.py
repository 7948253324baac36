"""Checks that wer.tsv still matches the hypotheses and references, without scoring every row again."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from bwe.errors import check_input
from bwe.experiment.condition import Condition
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.result_rows import WerRow
from bwe.experiment.results import Scores, score_conditions
from bwe.report.file_names import WER_FILE
from bwe.runtime.fingerprints import fingerprint_file
from bwe.runtime.text import read_lines, write_lines

# A line for each row of wer.tsv, with its counts and the fingerprints of the files that they came from.
SCORED_INPUTS_FILE = ".scored"


def write_scored_inputs(output_directory: Path, layout: ExperimentLayout, rows: Iterable[WerRow]) -> None:
    write_lines(output_directory / SCORED_INPUTS_FILE, [_format_record(layout, row) for row in rows])


def score_and_check_rows(layout: ExperimentLayout, rows: Sequence[WerRow], conditions: set[Condition]) -> Scores:
    """Return the scores of at least `conditions`. Raises InputError if any of `rows` is out of date."""
    path = layout.results_directory / SCORED_INPUTS_FILE
    records = {line for _, line in read_lines(path)} if path.exists() else set()
    rows = [row for row in rows if row.condition in conditions or _format_record(layout, row) not in records]
    scores = score_conditions(layout, [row.condition for row in rows])
    for row in rows:
        check_input(
            row.estimate.counts == scores[row.condition].counts.sum(axis=0).tolist(),
            f"{layout.results_directory / WER_FILE} is out of date: {row.hypotheses_path} or its references have "
            "changed; rerun bwe wer-table",
        )
    return scores


def _format_record(layout: ExperimentLayout, row: WerRow) -> str:
    paths = (layout.get_set_directory(row.condition.test_set) / "text", layout.work_directory / row.hypotheses_path)
    return json.dumps([*row.estimate.counts, *map(fingerprint_file, paths)])
