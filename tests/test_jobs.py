import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from bwe.data.datadir import DataDir
from bwe.errors import InputError
from bwe.jobs import Jobs, cluster_connections
from local.corpus_sets import resample_sets
from tests.support.commands import ENV, ROOT, run_script, write_files, write_noise, write_noise_data_dir

DASK = Path(sys.executable).with_name("dask")
needs_dask = pytest.mark.skipif(not DASK.exists(), reason="needs the cluster extra")
SMALL_DEMO_OPTIONS = ("--utterances", 2, "--methods", "fold", "--models", "tri1")


@contextmanager
def start_dask_process(*command):
    with subprocess.Popen([DASK, *command], env=ENV, stderr=subprocess.DEVNULL, cwd="/") as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def scheduler():
    """The address of a scheduler on loopback with two workers."""
    from distributed import Client

    with socket.create_server(("127.0.0.1", 0)) as free_socket:
        address = f"tcp://127.0.0.1:{free_socket.getsockname()[1]}"
    no_dashboard_options = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with (
        start_dask_process("scheduler", "--host", address, *no_dashboard_options),
        start_dask_process(
            "worker", address, "--host", "127.0.0.1", "--nworkers", "2", "--nthreads", "1", *no_dashboard_options
        ),
    ):
        with Client(address, timeout=60) as client:
            client.wait_for_workers(2, 60)
        yield address
        cluster_connections.close()


def test_results_are_ordered_and_prefetch_is_bounded():
    started = []

    def square_slowly(index):
        started.append(index)
        time.sleep(0.002 * (index % 3))
        return index * index

    results = Jobs(2).map_items(square_slowly, range(100))
    assert next(results) == 0
    time.sleep(0.05)
    assert len(started) <= 5
    assert list(results) == [index * index for index in range(1, 100)]


@pytest.mark.parametrize(
    ("cmd", "message"),
    [("queue.pl", "use local, run.pl, dask"), ("slurm gpus=1", "--gpus is not supported"), ("pbs 'a", "quotation")],
)
def test_unknown_runner_or_option_is_reported(cmd, message):
    with pytest.raises(InputError, match=message):
        Jobs(1, cmd)


@needs_dask
def test_jobs_run_on_workers_in_the_callers_directory(scheduler, tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, a="1", b="2"))
    results = list(Jobs(0, f"dask:{scheduler}").map_items(lambda name: (Path(name).read_text(), os.getpid()), "abba"))
    assert [text for text, _ in results] == list("1221")
    assert os.getpid() not in {pid for _, pid in results}


@needs_dask
def test_worker_error_reaches_the_user(scheduler, tmp_path, run_command):
    write_noise(tmp_path / "in/a.wav")
    assert "already has a band" in run_command(
        "extend", "--cmd", f"dask:{scheduler}", tmp_path / "in", tmp_path / "out", status=1
    )


@needs_dask
def test_corpus_preparation_runs_on_the_workers(scheduler, tmp_path, run_command):
    sets = {name: DataDir.read(write_noise_data_dir(tmp_path / name, rate=22050)) for name in ("train", "dev", "test")}
    lexicon, runner = write_files(tmp_path, lexicon="ONE W AH N\n") / "lexicon", f"dask:{scheduler}"
    resample_sets(sets, 8000, tmp_path / "8k", tmp_path / "8k", Jobs(cmd=runner), training_sets=["train"])
    assert len(list(tmp_path.glob("8k/wav/*.wav"))) == 3
    train, dev, test = (data.path for data in sets.values())
    run_command("run", ROOT / "local/custom/prepare.py", "--cmd", runner, train, dev, lexicon, tmp_path / "work", test)
    assert len(list(tmp_path.glob("work/data/*/wav/*.wav"))) == 9


@needs_dask
def test_wer_table_is_independent_of_job_count_and_worker_failure(scheduler, tmp_path):
    from distributed import Client

    for nj in (1, 2):
        run_script("recipes/demo/run.sh", *SMALL_DEMO_OPTIONS, "--work", tmp_path / f"nj{nj}", "--nj", nj)
    with Client(scheduler) as client:
        # From now on, the first worker dies when it has been given a few more jobs.
        def schedule_worker_kill(dask_worker):
            import signal
            import threading

            def kill_when_busy(limit=dask_worker.state.executed_count + 100):
                while dask_worker.state.executed_count < limit or not dask_worker.state.executing_count:
                    time.sleep(0.001)
                os.kill(os.getpid(), signal.SIGKILL)

            threading.Thread(target=kill_when_busy, daemon=True).start()

        killed_worker = min(client.nthreads())
        client.run(schedule_worker_kill, workers=[killed_worker])
        run_script(
            "recipes/demo/run.sh", *SMALL_DEMO_OPTIONS, "--work", tmp_path / "dask", "--cmd", f"dask:{scheduler}"
        )
        assert killed_worker not in client.nthreads()
    tables = {(tmp_path / name / "results/wer.tsv").read_text() for name in ("nj1", "nj2", "dask")}
    assert len(tables) == 1


@needs_dask
def test_adaptation_and_voice_search_on_dask_equal_local(scheduler, demo_work_directory, tmp_path, run_command):
    model, data = (
        shutil.copytree(demo_work_directory / "exp/tri1", tmp_path / "tri1"),
        demo_work_directory / "data/dev_child",
    )
    for name, cmd in (("local", "local"), ("dask", f"dask:{scheduler}")):
        run_command("decode-fmllr", "--cmd", cmd, model / "graph", data, model / name)
        run_command(
            "search-voice", "--cmd", cmd, "vtln_wide", model / "graph", data, model / name, model / f"search_{name}"
        )
    for file in ("{}/hyp.txt", "search_{}/choices.tsv"):
        assert (model / file.format("dask")).read_text() == (model / file.format("local")).read_text()


@needs_dask
def test_slurm_jobs_get_options_and_loopback_address_and_are_cancelled(tmp_path):
    """Mock sbatch and scancel programs run the job script on this machine."""
    programs = write_files(
        tmp_path / "bin",
        sbatch=f'#!/bin/bash\ncp "$1" {tmp_path}/job\nsetsid bash {tmp_path}/job &>/dev/null &\necho job $!\n',
        scancel=f'#!/bin/bash\necho "$1" >>{tmp_path}/cancelled\nkill -- "-$1"\n',
    )
    for program in programs.iterdir():
        program.chmod(0o755)
    write_noise(tmp_path / "in/a.wav")
    command = ["bwe", "narrowband", "--nj", "1", "--cmd", "slurm queue=short 'directive=--qos=low'", "in", "out"]
    subprocess.run(command, cwd=tmp_path, env=ENV | {"PATH": f"{programs}:{ENV['PATH']}"}, check=True)
    assert (tmp_path / "out/a.wav").exists()
    assert all(part in (tmp_path / "job").read_text() for part in ("-p short", "--qos=low", "tcp://127.0.0.1:"))
    assert len((tmp_path / "cancelled").read_text().split()) == 1
