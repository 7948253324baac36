"""SIGINT, SIGTERM and SIGHUP: stop the process tree, remove temporary files, and die of the same signal.

The handler cleans up by itself and raises nothing: an exception would be lost if it arrived in a libsndfile callback.
"""

import os
import signal
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

TERMINATION_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
GRACE_SECONDS = 1.0

# Jobs that have been submitted to a local thread and have not finished.
unfinished_futures: set[Future[Any]] = set()
_cleanup_stacks: list[ExitStack] = []
_deferred_signal_lists: list[list[int]] = []


def install_signal_handlers() -> None:
    """A signal that the parent process ignores, as under nohup, stays ignored."""
    for signal_number in TERMINATION_SIGNALS:
        if signal.getsignal(signal_number) != signal.SIG_IGN:
            signal.signal(signal_number, _handle_signal)


@contextmanager
def open_cleanup_stack() -> Iterator[ExitStack]:
    """An ExitStack that is also closed when a signal terminates the process."""
    cleanup = ExitStack()
    _cleanup_stacks.append(cleanup)
    try:
        with cleanup:
            yield cleanup
    finally:
        _cleanup_stacks.remove(cleanup)


@contextmanager
def defer_signals() -> Iterator[None]:
    """Postpone termination to the end of the block."""
    deferred_signals: list[int] = []
    _deferred_signal_lists.append(deferred_signals)
    try:
        yield
    finally:
        _deferred_signal_lists.pop()
        if deferred_signals:
            signal.raise_signal(deferred_signals[0])


def exit_by_signal(signal_number: int) -> NoReturn:
    """A shell stops its loop only if the command dies of the signal; an exit status of 130 is not enough."""
    signal.signal(signal_number, signal.SIG_DFL)
    signal.raise_signal(signal_number)
    os._exit(128 + signal_number)  # the default action does not apply to process 1 of a container


def _handle_signal(signal_number: int, _frame: object) -> None:
    if _deferred_signal_lists:
        _deferred_signal_lists[-1].append(signal_number)
        return
    _deferred_signal_lists.append([])  # a second signal must not interrupt the cleanup
    running_futures = [future for future in unfinished_futures.copy() if not future.cancel()]
    _terminate_descendants()
    wait(running_futures, GRACE_SECONDS)
    for cleanup in reversed(_cleanup_stacks):
        with suppress(Exception):
            cleanup.close()
    _terminate_descendants()  # a running job may have started another program
    exit_by_signal(signal_number)


def _terminate_descendants() -> None:
    import psutil

    descendants = psutil.Process().children(recursive=True)
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        for process in descendants:
            with suppress(psutil.Error):
                process.send_signal(signal_number)
        _, descendants = psutil.wait_procs(descendants, GRACE_SECONDS / 2)
