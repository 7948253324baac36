"""Where messages go: the terminal, and the log files of steps and stages."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bwe.runtime.staging import annotate_os_error

STANDARD_OUTPUT = Path("standard output")


class _ResultHandler(logging.StreamHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """A result that cannot be printed fails the command."""
        with annotate_os_error(STANDARD_OUTPUT):
            raise


def create_terminal_handlers() -> list[logging.Handler]:
    """Results go to standard output, and warnings and errors to standard error."""
    result_handler = _ResultHandler(sys.stdout)
    result_handler.addFilter(lambda record: record.levelno == logging.INFO)
    error_handler = logging.StreamHandler(sys.stderr)
    error_handler.setLevel(logging.WARNING)
    return [result_handler, error_handler]


class _LogFileHandler(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """Ignore a full disk here: writing the step's outputs reports it in one line."""
        if not isinstance(sys.exception(), OSError):
            super().handleError(record)


@contextmanager
def log_to_file(path: Path) -> Iterator[None]:
    handler = _LogFileHandler(path, encoding="utf-8", errors="backslashreplace")
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    logging.getLogger("bwe").addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger("bwe").removeHandler(handler)
        with suppress(OSError):
            handler.close()
