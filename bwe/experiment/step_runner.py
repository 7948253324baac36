"""Calling step functions one after another in one process."""

import gc
import logging
from collections.abc import Callable
from functools import partial

from bwe.errors import InputError
from bwe.jobs import cluster_connections

log = logging.getLogger(__name__)


def run_logged_step[**Parameters, Result](
    step: Callable[Parameters, Result], /, *arguments: Parameters.args, **keywords: Parameters.kwargs
) -> Result:
    """Log the call, run it, release its cluster workers and its memory, and return its result."""
    step_name = (step.func if isinstance(step, partial) else step).__name__
    log.debug("%s %s %s", step_name, [*map(str, arguments)], keywords)
    try:
        result = step(*arguments, **keywords)
    except InputError as error:
        raise InputError(f"{step_name}: {error}") from None
    finally:
        # A queue's workers would hold their slots, and use up their walltime, during steps that run elsewhere.
        cluster_connections.close()
    gc.collect()
    return result
