"""The text that `bwe compare` prints."""

from bwe.evaluate.comparison import SIGNIFICANCE_LEVEL, Comparison
from bwe.report.markup import render_terminal
from bwe.report.tsv_format import P_VALUE_FORMAT, WER_FORMAT

SYSTEM_NAMES = ("HYP1", "HYP2")
# A smaller value may have underflowed to 0.
MIN_P_VALUE = 1e-300


def format_comparison(comparison: Comparison, word_count: int) -> str:
    """List at most `word_count` of the words on which the systems differ."""
    first = comparison.first
    lines = [
        *(f"{name}: {result.format_lines()[0]}" for name, result in zip(SYSTEM_NAMES, (first, comparison.second))),
        f"HYP1 - HYP2: {comparison.difference:{WER_FORMAT}} points; {_format_interval(comparison)}",
        f"Matched-pairs test: {_format_p_value(comparison.p_value)}; {_format_verdict(comparison)}",
        first.format_lines()[-1],
    ]
    table = [
        {
            first.unit: entry.word,
            "in REF": str(entry.reference_count),
            "HYP1 errors": str(entry.first_error_count),
            "HYP2 errors": str(entry.second_error_count),
            "HYP1 - HYP2": f"{entry.difference:+d}",
        }
        for entry in comparison.word_differences[:word_count]
    ]
    return "\n".join([*lines, "", render_terminal(table)] if table else lines)


def _format_interval(comparison: Comparison) -> str:
    if comparison.bounds is None:
        return f"no interval, since every {comparison.resampling_unit} has that difference"
    lower_bound, upper_bound = comparison.bounds
    bounds = f"{lower_bound:{WER_FORMAT}} to {upper_bound:{WER_FORMAT}}"
    return f"95% interval {bounds} ({comparison.resampling_unit}s resampled)"


def _format_p_value(p_value: float) -> str:
    return f"p < {MIN_P_VALUE:g}" if p_value < MIN_P_VALUE else f"p = {p_value:{P_VALUE_FORMAT}}"


def _format_verdict(comparison: Comparison) -> str:
    level = f"at the {SIGNIFICANCE_LEVEL:.0%} level"
    if comparison.better_index is None:
        return f"no significant difference {level}"
    return f"{SYSTEM_NAMES[comparison.better_index]} is better {level}"
