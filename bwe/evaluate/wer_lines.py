"""Parsing the %WER lines of Kaldi's compute-wer, as `grep WER` prints them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

_WER_LINE_PATTERN = re.compile(r"(?:(?P<file_name>.*):)?(?P<text>%WER (?P<wer>\d+\.?\d*) .*)")


class WerLine(NamedTuple):
    wer: float  # percent
    text: str  # from "%WER" to the end of the line
    file_name: str  # the prefix that grep adds; empty if there is none


def find_best_wer(lines: Iterable[str]) -> WerLine | None:
    """Return the first %WER line with the lowest WER, or None if `lines` has none."""
    matches = filter(None, (_WER_LINE_PATTERN.fullmatch(line.strip()) for line in lines))
    wer_lines = [WerLine(float(match["wer"]), match["text"], match["file_name"] or "") for match in matches]
    return min(wer_lines, key=lambda line: line.wer, default=None)
