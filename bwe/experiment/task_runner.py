"""Running one stage's tasks, so that a failure loses only the rows that depend on it."""

import logging
import time
from collections.abc import Sequence

from bwe.errors import InputError
from bwe.experiment.failures import read_failures, select_failures, write_failures
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.progress import Progress
from bwe.experiment.tasks import Task, sort_tasks

log = logging.getLogger(__name__)


def run_stage_tasks(layout: ExperimentLayout, targets: Sequence[Task], stage: int) -> None:
    """Run the tasks of `stage` that `targets` need, and record the failures.

    An error is raised at once if every target depends on a failed task, or if it is an OSError, such as a full disk.
    """
    tasks = sort_tasks(targets)
    failures = dict(read_failures(layout))
    progress = Progress.read_file(layout)
    progress.estimate_tasks(layout, tasks)
    for task in tasks:
        if task.stage != stage:
            continue
        if causes := select_failures(task.dependencies, failures):
            # Its output from an earlier run is stale, even after the cause is corrected.
            failures[task.title] = f"did not run, because '{next(iter(causes))}' failed"
            write_failures(layout, failures)
            progress.finish_task(task, None)
            continue
        log.info("%s", progress.format_status(task))
        start_time = time.monotonic()
        try:
            task.action()
        except OSError:
            raise
        except Exception as error:
            failures[task.title] = str(error) if isinstance(error, InputError) else repr(error)
            write_failures(layout, failures)
            if all(select_failures([target], failures) for target in targets):
                raise
            log.debug("%s failed", task.title, exc_info=True)
            log.warning("%s failed, and the other rows continue: %s", task.title, failures[task.title])
            progress.finish_task(task, None)
        else:
            if failures.pop(task.title, None) is not None:
                write_failures(layout, failures)
            progress.finish_task(task, time.monotonic() - start_time)
    progress.write_file(layout)
