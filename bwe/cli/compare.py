"""The command that tests two recognisers' outputs against each other."""

import logging
from pathlib import Path
from typing import Annotated

from bwe.cli.measure import IdsOption, NormaliserOption, UnitOption
from bwe.data.normalisation import DEFAULT_NORMALISER
from bwe.errors import check_input, log_item_warning

log = logging.getLogger(__name__)


def run_compare(
    ref: Annotated[Path, "references: Kaldi text, trn, CTM or plain lines, or a data directory"],
    hyp1: Annotated[Path, "the first recogniser's hypotheses, in one of those forms, or a decode directory"],
    hyp2: Annotated[Path, "the second recogniser's"],
    *,
    utt2spk: Annotated[Path | None, "speakers for the interval to resample (default: the utt2spk beside REF)"] = None,
    words: Annotated[int, "how many words to list"] = 10,
    normaliser: NormaliserOption = DEFAULT_NORMALISER,
    unit: UnitOption = None,
    ids: IdsOption = None,
) -> None:
    """Print both WERs, their difference with its 95% interval, p, and the words on which they differ most.

    p is from NIST's matched-pairs test. A missing hypothesis counts as deletions.
    """
    from bwe.evaluate.comparison import compare_files
    from bwe.report.comparison_format import format_comparison

    check_input(words >= 0, f"--words must be 0 or more, not {words}")
    comparison = compare_files(ref, hyp1, hyp2, utt2spk=utt2spk, normaliser=normaliser, unit=unit, has_ids=ids)
    for path, result in ((hyp1, comparison.first), (hyp2, comparison.second)):
        log_item_warning(f"utterances missing from {path}, scored as deletions", result.missing_utterances)
    log.info("%s", format_comparison(comparison, words))
