"""Jobs on Dask: a running scheduler, or workers that dask-jobqueue starts through Slurm, SGE or PBS.

As with Kaldi's queue.pl, workers need this installation and the same file system.
"""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import cloudpickle
import dask
from distributed import Client, Future

from bwe.errors import InputError
from bwe.runtime.queues import QueueSpec

log = logging.getLogger(__name__)

CONNECT_TIMEOUT_SECONDS = 10
# Silence two warnings: jobs carry large models, and queued workers can start late.
DASK_CONFIG = {"distributed.admin.large-graph-warning-threshold": "4GB", "distributed.deploy.lost-worker-timeout": "1h"}
# Queue systems require a resource request. Workers exit if the scheduler is gone for death_timeout seconds.
QUEUE_DEFAULTS = {"cores": 1, "memory": "2GB", "death_timeout": 60}


def connect_to_scheduler(address: str, cleanup: ExitStack) -> Client:
    cleanup.enter_context(dask.config.set(DASK_CONFIG))
    try:
        client = cleanup.enter_context(Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False))
    except OSError, ValueError:
        raise InputError(f"no Dask scheduler answers at {address}; start one with: dask scheduler") from None
    if not client.nthreads():
        log.warning("waiting for a worker; start one with: dask worker %s", address)
    return client


def start_queue_cluster(queue: QueueSpec, worker_count: int, cleanup: ExitStack) -> Client:
    """Start a scheduler in this process, and submit `worker_count` workers to the queue."""
    import dask_jobqueue

    cleanup.enter_context(dask.config.set(DASK_CONFIG))
    settings: dict[str, Any] = QUEUE_DEFAULTS | queue.options
    settings["job_extra_directives"] = [settings.pop("directive")] if "directive" in settings else []
    # Whoever reaches a scheduler can run code on its workers, so it binds to loopback by default.
    scheduler_options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    if "interface" not in settings:
        scheduler_options["host"] = "127.0.0.1"
    worker_arguments = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    try:
        cluster = cleanup.enter_context(
            getattr(dask_jobqueue, f"{queue.system.upper()}Cluster")(
                n_workers=worker_count,
                scheduler_options=scheduler_options,
                worker_extra_args=worker_arguments,
                **settings,
            )
        )
    except (RuntimeError, ValueError, OSError) as error:
        raise InputError(f"{queue.system} rejected the jobs: {' '.join(str(error).split())}") from None
    return cleanup.enter_context(Client(cluster, set_as_default=False))


def create_submitter(client: Client, function: Callable[[Any], Any]) -> Callable[[Any], Future]:
    """Return a function that submits `function(item)` to a worker."""
    # Sent as a task, because the scheduler can recompute a task, but not scattered data, when a worker dies.
    function_future = client.submit(cloudpickle.loads, cloudpickle.dumps(function), pure=False)
    return lambda item: client.submit(_run_job, function_future, cloudpickle.dumps(item), os.getcwd(), pure=False)


def _run_job(function: Callable[[Any], Any], pickled_item: bytes, working_directory: str) -> Any:
    with _enter_directory(working_directory):
        return function(cloudpickle.loads(pickled_item))


_directory_changed = threading.Condition()
# The working directory of each job that is running in this worker.
_active_directories: list[str] = []


@contextmanager
def _enter_directory(working_directory: str) -> Iterator[None]:
    """Paths in tables are relative to the caller's working directory. Jobs that need another one wait."""
    with _directory_changed:
        _directory_changed.wait_for(lambda: set(_active_directories) <= {working_directory})
        os.chdir(working_directory)
        _active_directories.append(working_directory)
    try:
        yield
    finally:
        with _directory_changed:
            _active_directories.pop()
            _directory_changed.notify_all()
