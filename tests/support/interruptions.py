"""Running the demo so that it can be interrupted."""

import os
import signal
import subprocess
from contextlib import contextmanager, suppress

from tests.support.commands import ENV, ROOT

DEMO = "recipes/demo/run.sh"


@contextmanager
def start_demo(work_directory, *options):
    """The demo in a process group of its own, which gets SIGKILL at the end of the block."""
    with subprocess.Popen(
        [ROOT / DEMO, "--work", work_directory, *map(str, options)],
        env=ENV,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
        # A background job inherits SIG_IGN for SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.stdout.read()  # returns when the last process of the group has exited and released its locks


def read_result_tables(work_directory):
    return [(work_directory / "results" / name).read_bytes() for name in ("wer.tsv", "quality.tsv")]
