"""Failures and progress, on a small task graph."""

import logging

import pytest

from bwe.errors import InputError
from bwe.experiment.failures import read_failures, require_no_failures
from bwe.experiment.layout import ExperimentLayout
from bwe.experiment.progress import Progress
from bwe.experiment.task_runner import run_stage_tasks
from bwe.experiment.tasks import Task, TaskCost
from tests.support.commands import write_files


class TaskGraph:
    """Stage 1 has `shared` and `extend`, and stage 2 the rows `first` and `second`, which needs `extend`."""

    def __init__(self, work_directory):
        self.layout = ExperimentLayout(work_directory)
        self.errors = {}
        self.completed_titles = []
        shared = self.create_task("shared", 1)
        self.rows = [
            self.create_task("first", 2, shared),
            self.create_task("second", 2, self.create_task("extend", 0, shared)),
        ]

    def create_task(self, title, stage, *dependencies):
        def run_action():
            if title in self.errors:
                raise self.errors[title]
            self.completed_titles.append(title)

        cost = TaskCost("decode" if stage == 2 else title, 100, ("test",))
        return Task(title, run_action, self.layout.work_directory / title, cost, dependencies, stage)

    def run_stages(self, *stages):
        self.completed_titles.clear()
        for stage in stages:
            run_stage_tasks(self.layout, self.rows, stage)
        return self.completed_titles


@pytest.fixture
def graph(tmp_path):
    return TaskGraph(tmp_path)


@pytest.mark.parametrize("error", [InputError("cause"), ZeroDivisionError("cause")])
def test_failure_loses_only_its_rows_until_they_run_again(graph, error):
    graph.errors["extend"] = error
    assert graph.run_stages(1, 2) == ["shared", "first"]
    with pytest.raises(InputError, match=r"^1 of 2 rows.*:\n  extend: .*cause[^\n]*$"):
        require_no_failures(graph.layout, graph.rows)
    require_no_failures(graph.layout, graph.rows[:1])

    graph.errors.clear()
    assert graph.run_stages(1) == ["shared", "extend"]
    with pytest.raises(InputError, match="second: did not run, because 'extend' failed"):
        require_no_failures(graph.layout, graph.rows)
    assert graph.run_stages(2) == ["first", "second"]
    assert not read_failures(graph.layout)


@pytest.mark.parametrize(("title", "error"), [("shared", InputError("cause")), ("extend", OSError("cause"))])
def test_error_that_affects_every_row_ends_the_stage(graph, title, error):
    graph.errors[title] = error
    with pytest.raises(type(error), match="cause"):
        graph.run_stages(1)


def test_status_counts_tasks_across_stages_and_omits_existing_outputs(graph, tmp_path, caplog):
    write_files(tmp_path / "data/test", utt2spk="a b\n" * 3000)
    write_files(tmp_path, extend="")
    pending_tasks = dict.fromkeys(("shared", "extend", "first", "second"), ("", 0))
    Progress(4, pending_tasks, {"decode": (1e6, 2e6)}).write_file(graph.layout)
    caplog.set_level(logging.INFO, "bwe")
    graph.run_stages(1, 2)
    # Each of three tasks is estimated at 300 s, and has been measured to take twice its estimate.
    assert caplog.messages[:3] == [
        "[1/4, about 30 min left] shared",
        "[2/4, about 20 min left] extend",
        "[3/4, about 20 min left] first",
    ]
