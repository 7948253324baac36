"""WORK/.progress: the tasks that a run has left, and their estimated time, shared by the processes of its stages."""

import json
import logging
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Self

from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.study import Study
from bwe.experiment.tasks import Task, sort_tasks
from bwe.runtime.staging import write_atomically

log = logging.getLogger(__name__)

UTTERANCES_PER_COST = 1000
# The estimates count as confirmed by this much work, so that the first short tasks do not rescale the whole run.
PRIOR_SECONDS = 60


@dataclass
class Progress:
    """A task whose output exists is assumed to be up to date, and to take no time."""

    task_count: int = 0
    # Title -> kind and estimated seconds
    pending_tasks: dict[str, tuple[str, float]] = field(default_factory=dict)
    # Kind -> the sums of the estimated and of the measured seconds of its finished tasks, in this and earlier runs
    timings: dict[str, tuple[float, float]] = field(default_factory=dict)

    @classmethod
    def read_file(cls, layout: ExperimentLayout) -> Self:
        path = layout.progress_path
        return cls(**json.loads(path.read_bytes())) if path.exists() else cls()

    def write_file(self, layout: ExperimentLayout) -> None:
        with write_atomically(layout.progress_path) as staged_path:
            staged_path.write_text(json.dumps(asdict(self)))

    def estimate_tasks(self, layout: ExperimentLayout, tasks: Iterable[Task]) -> None:
        """Estimate the pending ones of `tasks`. That needs the sizes of the sets, which stage 1 determines."""

        @cache
        def count_utterances(set_name: str) -> int:
            path = layout.get_set_directory(set_name) / "utt2spk"
            return path.read_bytes().count(b"\n") if path.exists() else 0

        for task in tasks:
            if task.title in self.pending_tasks and not task.output_path.exists():
                utterance_count = sum(map(count_utterances, task.cost.set_names))
                seconds = task.cost.seconds * utterance_count / UTTERANCES_PER_COST
                self.pending_tasks[task.title] = (task.cost.kind, seconds)

    def finish_task(self, task: Task, measured_seconds: float | None) -> None:
        """`measured_seconds` is None for a task that failed or was skipped."""
        kind, estimated_seconds = self.pending_tasks.pop(task.title, ("", 0.0))
        if estimated_seconds and measured_seconds is not None:
            estimated_sum, measured_sum = self.timings.get(kind, (0.0, 0.0))
            self.timings[kind] = (estimated_sum + estimated_seconds, measured_sum + measured_seconds)

    def compute_seconds_left(self) -> float:
        """Scale each estimate by the measured speed of its kind or, until that is known, of all kinds."""
        ratios = {kind: measured / estimated for kind, (estimated, measured) in self.timings.items()}
        estimated_total = sum(estimated for estimated, _ in self.timings.values())
        measured_total = sum(measured for _, measured in self.timings.values())
        overall_ratio = (measured_total + PRIOR_SECONDS) / (estimated_total + PRIOR_SECONDS)
        return sum(seconds * ratios.get(kind, overall_ratio) for kind, seconds in self.pending_tasks.values())

    def format_status(self, task: Task) -> str:
        if task.title not in self.pending_tasks:
            return task.title
        position = self.task_count - len(self.pending_tasks) + 1
        seconds_left = self.compute_seconds_left()
        time_left = f", about {format_duration(seconds_left)} left" if seconds_left else ""
        return f"[{position}/{self.task_count}{time_left}] {task.title}"


def announce_run(study: Study, first_stage: int, last_stage: int) -> None:
    """Log the study's plan, and record the tasks of the stages that will run."""
    log.info("%s", "\n".join(study.format_plan()))
    if tasks := sort_tasks(study.create_row_tasks().values()):
        pending_tasks = {task.title: (task.cost.kind, 0.0) for task in tasks if first_stage <= task.stage <= last_stage}
        timings = Progress.read_file(study.layout).timings
        Progress(len(pending_tasks), pending_tasks, timings).write_file(study.layout)


def format_duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    minutes = round(seconds / 60)
    return f"{minutes} min" if minutes < 120 else f"{minutes / 60:.1f} h"
