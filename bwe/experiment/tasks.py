"""A study's work as a graph of tasks, each of which is one or a few cached steps."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple


class TaskCost(NamedTuple):
    """An estimate for the time left. Tasks of one `kind` are assumed to differ from it by the same factor."""

    kind: str
    seconds: float  # for 1,000 utterances on two cores
    set_names: tuple[str, ...]  # the sets whose utterances it processes


@dataclass(frozen=True, eq=False)
class Task:
    title: str  # unique; it names the task in messages, in the journal and among the failures
    action: Callable[[], object]
    output_path: Path  # exists once the task has run
    cost: TaskCost
    dependencies: tuple[Task, ...] = ()
    first_stage: int = 0  # it runs in this stage, or in the last stage of its dependencies
    setting_names: tuple[str, ...] = ()  # the journal's settings that it reads, beyond those of its stage

    @cached_property
    def stage(self) -> int:
        return max([self.first_stage, *(task.stage for task in self.dependencies)])


def sort_tasks(targets: Iterable[Task]) -> list[Task]:
    """Return `targets` and all that they depend on, once each, with every task after its dependencies."""
    tasks: dict[str, Task] = {}

    def add_task(task: Task) -> None:
        if task.title not in tasks:
            for dependency in task.dependencies:
                add_task(dependency)
            tasks[task.title] = task

    for target in targets:
        add_task(target)
    return list(tasks.values())
