"""WORK/.failures: the error of each task whose last run failed. It carries failures from one stage to the next."""

import json
from collections.abc import Collection, Iterable, Mapping

from bwe.errors import check_input
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.tasks import Task, sort_tasks
from bwe.runtime.staging import write_atomically

# Task title -> message
type Failures = Mapping[str, str]


def read_failures(layout: ExperimentLayout) -> Failures:
    path = layout.failures_path
    return json.loads(path.read_bytes()) if path.exists() else {}


def write_failures(layout: ExperimentLayout, failures: Failures) -> None:
    """The file exists only while there is a failure."""
    if not failures:
        layout.failures_path.unlink(missing_ok=True)
        return
    with write_atomically(layout.failures_path) as staged_path:
        staged_path.write_text(json.dumps(failures))


def select_failures(tasks: Iterable[Task], failures: Failures) -> Failures:
    """Return the failures among `tasks` and all that they depend on."""
    if not failures:
        return {}
    return {task.title: failures[task.title] for task in sort_tasks(tasks) if task.title in failures}


def require_no_failures(layout: ExperimentLayout, row_tasks: Collection[Task]) -> None:
    """Raise InputError with the failures that are not the consequence of another."""
    failures = read_failures(layout)
    causes = [
        f"\n  {task.title}: {failures[task.title]}"
        for task in sort_tasks(row_tasks)
        if task.title in failures and not select_failures(task.dependencies, failures)
    ]
    lost_count = sum(bool(select_failures([task], failures)) for task in row_tasks)
    check_input(
        not causes,
        f"{lost_count} of {len(row_tasks)} rows of the WER and quality tables are missing; the others are kept. "
        f"Correct these failures and run again:{''.join(causes)}",
    )
