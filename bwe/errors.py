"""The exception for errors that the user can correct, and helpers for messages."""

import logging
from collections.abc import Iterable

log = logging.getLogger(__name__)


class InputError(Exception):
    """Bad input or options. The message names the file and the remedy; commands print it without a traceback."""


def check_input(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def format_truncated_list(items: Iterable[object], limit: int = 5) -> str:
    """Join the first `limit` items, and count the others."""
    names = [str(item) for item in items]
    remainder = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + remainder


def log_item_warning(description: str, items: Iterable[object]) -> None:
    """Warn with the number of `items` and the first three, if there are any. The step's log gets them all."""
    if names := sorted(map(str, items)):
        log.warning("%s: %d (%s)", description, len(names), format_truncated_list(names, 3))
        log.debug("%s: %s", description, " ".join(names))
