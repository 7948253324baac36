"""The queue systems that --cmd can name, and their options."""

import shlex
import shutil
from typing import NamedTuple

from bwe.errors import InputError, check_input
from bwe.runtime.options import parse_setting

SUBMIT_PROGRAMS = {"slurm": "sbatch", "sge": "qsub", "pbs": "qsub"}
OPTION_TYPES = dict.fromkeys(("queue", "account", "memory", "walltime", "interface", "log_directory", "directive"), str)


class QueueSpec(NamedTuple):
    system: str
    options: dict[str, str]


def parse_queue_spec(cmd: str) -> QueueSpec:
    """Parse `SYSTEM NAME=VALUE ...`, and check that the system's submit program is installed."""
    try:
        system, *settings = shlex.split(cmd) or [""]
        choices = f"local, run.pl, dask:ADDRESS, {', '.join(SUBMIT_PROGRAMS)}"
        check_input(system in SUBMIT_PROGRAMS, f"use {choices}; only the last three take options")
        options: dict[str, str] = {}
        for setting in settings:
            options |= parse_setting(setting, OPTION_TYPES)
        program = SUBMIT_PROGRAMS[system]
        check_input(shutil.which(program), f"{program} is not on PATH; run this where {system} jobs are submitted")
    except (InputError, ValueError) as error:
        raise InputError(f"--cmd '{cmd}': {error}") from None
    return QueueSpec(system, options)
