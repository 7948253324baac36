"""A small demo is resumed after each kind of failure, and must give the tables of an uninterrupted run."""

import os
import random
import resource
import signal
import time

import pytest

from tests.support.commands import run_script
from tests.support.interruptions import DEMO, read_result_tables, start_demo

SMALL_OPTIONS = ("--utterances", 2, "--methods", "fold", "--models", "tri1", "--leaves", 100, "--gaussians", 300)


def wait_for_stage(process, stage):
    assert any(line.startswith(f"== Stage {stage}:") for line in process.stdout)


def run_with_file_size_limit(work_directory, stage, max_bytes):
    """A limit on the size of files makes writes fail midway, as a full disk does."""

    def set_limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes))

    output = run_script(
        DEMO, "--work", work_directory, *SMALL_OPTIONS, "--stage", stage, status=1, preexec_fn=set_limit
    )
    assert str(work_directory) in output.splitlines()[-1]


def test_results_are_unchanged_by_sigkill_sigint_full_disk_and_concurrent_run(tmp_path):
    work_directory = tmp_path / "my work"
    generator = random.Random(0)
    run_script(DEMO, "--work", tmp_path / "uninterrupted", *SMALL_OPTIONS)

    def kill_during_stage(stage):
        with start_demo(work_directory, *SMALL_OPTIONS) as process:
            wait_for_stage(process, stage)
            time.sleep(generator.uniform(0.05, 0.4))
        assert process.returncode == -signal.SIGKILL

    run_with_file_size_limit(work_directory, 1, 100)
    kill_during_stage(1)
    kill_during_stage(4)
    run_with_file_size_limit(work_directory, 4, 50_000)
    with start_demo(work_directory, *SMALL_OPTIONS) as process:
        wait_for_stage(process, 5)
        assert "another run is writing to" in run_script(DEMO, "--work", work_directory, *SMALL_OPTIONS, status=1)
        os.killpg(process.pid, signal.SIGINT)
        assert "Traceback" not in process.stdout.read()
        assert process.wait() in (130, -signal.SIGINT)
        with pytest.raises(ProcessLookupError):
            os.killpg(process.pid, 0)
    run_with_file_size_limit(work_directory, 5, 50_000)
    kill_during_stage(6)
    run_script(DEMO, "--work", work_directory, *SMALL_OPTIONS)
    assert read_result_tables(work_directory) == read_result_tables(tmp_path / "uninterrupted")
    assert not list(work_directory.rglob(".backup"))
