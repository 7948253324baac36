"""The files of the results directory."""

from collections.abc import Iterable

from bwe.experiment.groups import GROUPINGS

WER_FILE = "wer.tsv"
QUALITY_FILE = "quality.tsv"
GROUP_FILES = {grouping: f"wer_by_{grouping}.tsv" for grouping in GROUPINGS}
COMPACT_WER_FILE = "wer_compact.tex"
REPORT_FILE = "report.html"
SETUP_TEXT_FILE = "setup.txt"
SETUP_LATEX_FILE = "setup.tex"
PAPER_FILE = "paper.tex"
# What `write_report` writes.
REPORT_FILES = (REPORT_FILE, SETUP_TEXT_FILE, SETUP_LATEX_FILE, PAPER_FILE)

# Figure name -> caption, in the order of the report.
FIGURE_CAPTIONS = {
    "wer": (
        "Error rate, with 95% intervals. Dotted lines mark the baseline and any wideband speech. "
        "A diamond marks the method chosen on the development set, if any."
    ),
    "wer_grid": "Error rate by test set, channel and model, with 95% intervals. Dotted lines mark baselines.",
    "sweeps": "Error rate at each swept setting. A ring marks the one chosen on the development set.",
    "gain_rules": "The two gain rules (Sreeram and Sinha's Figure 2). Faint lines are unsmoothed.",
    "extenders": "The extenders on the same frame (Sreeram and Sinha's Figure 3). Faint lines are unsmoothed.",
    "spectrograms": "One utterance under each condition.",
    "distributions": "Pitch, rate and glottal quotients of adults, and of children before and after normalisation.",
    "pitch_by_group": "Children's pitch after normalisation, by their pitch before it.",
    "factors_by_age": "What the likelihood search chose, by age.",
    "warps": "The warps chosen for the children.",
    "self_loops": "Self-loop probabilities of the adults' and the children's models.",
    "likelihoods": "Each utterance's likelihood before and after normalisation.",
    "smooth_spectra": "The spectrum that the MFCCs describe, over the DFT of one voiced frame.",
}


def list_figure_files(figure_names: Iterable[str]) -> list[str]:
    """Return the names of the files that `save_figures` writes."""
    return [f"{name}.{suffix}" for name in figure_names for suffix in ("png", "pdf")]


FIGURE_FILES = list_figure_files(FIGURE_CAPTIONS)
