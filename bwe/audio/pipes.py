"""Running the shell command of a wav.scp entry."""

import signal
import subprocess

from bwe.errors import InputError

MAX_STDERR_CHARACTERS = 500
SIGPIPE_STATUS = 128 + signal.SIGPIPE
_STATUS_MARKER = "PIPESTATUS="


def run_pipe(command: str) -> bytes:
    """Return the output of `command`, which ends in `|`.

    Any stage of its pipeline that fails raises InputError, unless the cause is that a later stage stopped reading.
    """
    script = f'{command.removesuffix("|")}\necho "{_STATUS_MARKER}${{PIPESTATUS[*]}}" >&2'
    arguments = ["bash", "-o", "pipefail", "-c", script]
    process = subprocess.run(arguments, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    stderr_text, _, status_text = process.stderr.decode(errors="replace").partition(_STATUS_MARKER)
    # There is no marker if the command ended the shell.
    statuses = [int(status) for status in status_text.partition("\n")[0].split()] or [process.returncode]
    # A program that ignores SIGPIPE, such as ffmpeg, reports EPIPE and exits with a status of its choice.
    if "Broken pipe" in stderr_text:
        statuses = statuses[-1:]
    for status in statuses:
        if status not in (0, SIGPIPE_STATUS):
            error_message = stderr_text.strip()[-MAX_STDERR_CHARACTERS:]
            raise InputError(f"the command '{command}' failed with status {status}: {error_message}")
    return process.stdout
