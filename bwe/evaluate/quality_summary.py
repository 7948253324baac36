"""The names of the quality measures, and their means over recordings. This module does not import NumPy."""

import importlib.util
import logging
import math
from collections.abc import Iterable
from dataclasses import dataclass

from bwe.evaluate.measure_files import Measures
from bwe.runtime.utterances import UtteranceResults

log = logging.getLogger(__name__)

VOICING_MEASURES = ("lsd_voiced", "lsd_unvoiced", "llr_voiced", "llr_unvoiced", "segsnr_voiced", "segsnr_unvoiced")
QUALITY_MEASURES = ("lsd", "llr", "segsnr", "pesq", "lsd_full", *VOICING_MEASURES)


@dataclass(frozen=True)
class QualitySummary:
    means: dict[str, float | None]  # for each of QUALITY_MEASURES; None if no recording has a value
    measured_count: int
    failed_count: int
    pesq_count: int


def summarize_quality(results: UtteranceResults[Measures]) -> QualitySummary:
    """Average each measure over the recordings for which it is finite."""
    finite_values = {name: _collect_finite_values(results.values.values(), name) for name in QUALITY_MEASURES}
    means = {name: sum(values) / len(values) if values else None for name, values in finite_values.items()}
    return QualitySummary(means, len(results.values), len(results.errors), len(finite_values["pesq"]))


def has_pesq() -> bool:
    return importlib.util.find_spec("pesq") is not None


def warn_if_pesq_missing(summaries: Iterable[QualitySummary]) -> None:
    if any(summary.pesq_count == 0 for summary in summaries) and not has_pesq():
        log.warning("PESQ was not measured, because the package is not installed; run: pip install pesq")


def _collect_finite_values(recordings: Iterable[Measures], measure_name: str) -> list[float]:
    return [measures[measure_name] for measures in recordings if math.isfinite(measures[measure_name])]
