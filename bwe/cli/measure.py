"""Commands that score hypotheses."""

import logging
import sys
from pathlib import Path
from typing import Annotated

from bwe.data.normalisation import DEFAULT_NORMALISER, Normaliser
from bwe.data.transcript_formats import IdsOption
from bwe.errors import InputError
from bwe.evaluate.steps import score_files
from bwe.evaluate.units import ScoringUnit
from bwe.evaluate.wer_lines import find_best_wer

log = logging.getLogger(__name__)

NormaliserOption = Annotated[Normaliser, "caseless, cased, none (as Kaldi), or auto: cased if letter case is spelling"]
UnitOption = Annotated[ScoringUnit | None, "word or character (default: character for a script without spaces)"]


def run_score(
    ref: Annotated[Path, "references: Kaldi text, trn, CTM or plain lines, or a data directory"],
    hyp: Annotated[Path, "hypotheses, in one of those forms, or a decode directory"],
    *,
    normaliser: NormaliserOption = DEFAULT_NORMALISER,
    unit: UnitOption = None,
    ids: IdsOption = None,
) -> None:
    """Print Kaldi's %WER line. A missing hypothesis counts as deletions; punctuation and noise tags are not words."""
    result = score_files(ref, hyp, normaliser=normaliser, unit=unit, has_ids=ids)
    log.info("%s", "\n".join(result.format_lines()))


def run_best_wer() -> None:
    """Print the lowest %WER line on standard input, with the file name that grep put first moved to the end."""
    best_line = find_best_wer(sys.stdin)
    if best_line is None:
        raise InputError("no %WER line on standard input; try: grep WER <decode-dir>/wer_* | utils/best_wer.sh")
    log.info("%s", f"{best_line.text} {best_line.file_name}".strip())
