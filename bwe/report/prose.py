"""Counts, lists and ranges in generated sentences."""

from collections.abc import Collection, Iterable


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def join_words(words: Iterable[str]) -> str:
    """Return `a`, `a and b`, or `a, b and c`."""
    words = list(words)
    return " and ".join(filter(None, (", ".join(words[:-1]), *words[-1:])))


def format_range(values: Collection[float]) -> str:
    """Return `12 to 18`, or `15` if all `values` are displayed alike."""
    return " to ".join(dict.fromkeys(f"{value:g}" for value in (min(values), max(values))))
