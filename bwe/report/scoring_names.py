"""Names for how rows were scored: by word or by character, and after which text normaliser."""

from collections.abc import Iterable, Sequence

from bwe.experiment.result_rows import WerRow
from bwe.report.grid import partition_items
from bwe.report.prose import join_words


def format_metric(rows: Iterable[WerRow]) -> str:
    """Return `WER`, `CER`, or `WER/CER` for a mixture."""
    return "/".join(f"{unit[0].upper()}ER" for unit in _list_units(rows))


def format_long_metric(rows: Iterable[WerRow]) -> str:
    return f"{' or '.join(_list_units(rows)).capitalize()} error rate"


def format_scoring(rows: Sequence[WerRow]) -> str:
    """Return a sentence that names the unit and the normaliser, for each test set if they differ."""
    rows_by_phrase = partition_items(rows, _format_scoring_phrase)
    if len(rows_by_phrase) == 1:
        return f"Scored {next(iter(rows_by_phrase))}."
    phrases = [
        f"{phrase} on {join_words(dict.fromkeys(row.condition.test_set for row in phrase_rows))}"
        for phrase, phrase_rows in rows_by_phrase.items()
    ]
    return f"Scored {'; '.join(phrases)}."


def format_resampling_units(rows: Iterable[WerRow]) -> str:
    return " or ".join(dict.fromkeys(f"{row.estimate.resampling_unit}s" for row in rows))


def _list_units(rows: Iterable[WerRow]) -> list[str]:
    return sorted({row.unit for row in rows}, reverse=True)


def _format_scoring_phrase(row: WerRow) -> str:
    return f"by {row.unit}" + (f" (normaliser: {row.normaliser})" if row.normaliser else "")
