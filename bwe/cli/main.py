"""The `bwe` command: runs one command, and turns errors into short messages and an exit status."""

import atexit
import gc
import logging
import os
import runpy
import signal
import sys
from collections.abc import Callable
from pathlib import Path

from bwe import __version__
from bwe.cli.arguments import invoke_command
from bwe.cli.commands import COMMANDS, COMMANDS_BY_HEADING
from bwe.cli.kaldi_options import KALDI_OPTIONS, translate_arguments
from bwe.errors import InputError, check_input
from bwe.jobs import cluster_connections
from bwe.runtime.fingerprints import source_directories
from bwe.runtime.logs import STANDARD_OUTPUT, create_terminal_handlers, log_to_file
from bwe.runtime.staging import annotate_os_error
from bwe.runtime.termination import exit_by_signal, install_signal_handlers, open_cleanup_stack

log = logging.getLogger("bwe")

BROKEN_PIPE_STATUS = 128 + signal.SIGPIPE


def main() -> None:
    # Jobs already use every core, and multithreaded BLAS rounds differently for each thread count.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # Imports allocate many objects and create no garbage.
    gc.set_threshold(100_000)
    # Freeing a block this large raises glibc's mmap threshold, so that smaller arrays are reused and not remapped.
    bytes(30 << 20)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    install_signal_handlers()
    status = run(sys.argv[1:])
    atexit._run_exitfuncs()  # os._exit skips them, and libraries release semaphores and temporary files there
    if status == BROKEN_PIPE_STATUS:
        exit_by_signal(signal.SIGPIPE)
    os._exit(status)  # unloading numba takes longer than many commands do


def run(arguments: list[str]) -> int:
    """Run one command and return its exit status."""
    program = " ".join(["bwe", *arguments[:1]])
    with open_cleanup_stack() as cleanup:
        cleanup.callback(cluster_connections.close)
        log.setLevel(logging.DEBUG)
        for handler in create_terminal_handlers():
            log.addHandler(handler)
            cleanup.callback(log.removeHandler, handler)
        try:
            if stage_log := os.environ.get("BWE_LOG"):
                cleanup.enter_context(log_to_file(Path(stage_log)))
            log.debug("bwe %s", arguments)
            _run_and_flush(arguments)
        except BrokenPipeError:
            return BROKEN_PIPE_STATUS
        except InputError as error:
            log.error("%s: %s", program, error)
        except OSError as error:
            log.error("%s: %s", program, f"{error.filename}: {error.strerror}" if error.filename else error)
        except MemoryError as error:
            context = " ".join(["out of memory", *getattr(error, "__notes__", [])])
            log.error("%s: %s; cut long recordings with a segments file, lower --nj, or add memory", program, context)
        else:
            return 0
    return 1


def _run_and_flush(arguments: list[str]) -> None:
    try:
        if arguments[:1] == ["--version"]:
            log.info("%s", __version__)
        elif not arguments or arguments[0] in ("-h", "--help"):
            log.info("%s", _format_overview())
        else:
            _dispatch_command(arguments[0], arguments[1:])
    finally:
        with annotate_os_error(STANDARD_OUTPUT):
            sys.stdout.flush()


def _dispatch_command(name: str, arguments: list[str]) -> None:
    del source_directories[1:]
    if name == "run":
        check_input(arguments, "specify a script, such as local/demo/prepare.py")
        invoke_command(_load_script(Path(arguments[0])), arguments[0], arguments[1:])
        return
    check_input(name in COMMANDS, "no such command; see bwe --help")
    arguments = translate_arguments(name, arguments)
    invoke_command(COMMANDS[name].load_function(arguments), f"bwe {name}", arguments, KALDI_OPTIONS.get(name, {}))


def _load_script(script_path: Path) -> Callable[..., object]:
    """Return the script's main(). If it is below a directory named local, it can import the package `local`."""
    script_path = script_path.resolve()
    if local_directory := next((parent for parent in script_path.parents if parent.name == "local"), None):
        sys.path.append(str(local_directory.parent))
        source_directories.append(local_directory)
    namespace = runpy.run_path(str(script_path))
    check_input("main" in namespace, f"{script_path} has no main() to run; add one")
    return namespace["main"]


def _format_overview() -> str:
    lines = ["usage: bwe COMMAND [options] ARGUMENTS    (bwe COMMAND --help lists its options)"]
    for heading, commands in COMMANDS_BY_HEADING.items():
        lines += ["", f"{heading}:"]
        for name, command in commands.items():
            lines.append(f"  {name:<20}{command.summary}")
    return "\n".join([*lines, f"  {'run':<20}Run the main() of a script in local/"])
