"""The command that writes the error analysis of a work directory."""

from pathlib import Path
from typing import Annotated

from bwe.errors import check_input
from bwe.experiment.layout import ExperimentLayout
from bwe.jobs import Jobs
from bwe.report.analysis_selection import FigureScope
from bwe.report.analysis_steps import write_error_analysis
from bwe.report.file_names import WER_FILE
from bwe.report.tsv_format import read_conditions


def run_error_analysis(work: Annotated[Path, "a recipe's work directory"], *, scope: FigureScope, jobs: Jobs) -> None:
    """Write errors by pitch and phone class, confusions, and the utterances that changed most, to WORK/results.

    The tables cover every row of wer.tsv, and the figures one test set, channel and model.
    """
    layout = ExperimentLayout(work)
    wer_path = layout.results_directory / WER_FILE
    check_input(wer_path.exists(), f"{wer_path} does not exist; run a recipe or bwe wer-table first")
    write_error_analysis(layout, read_conditions(wer_path), jobs, scope)
