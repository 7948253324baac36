"""One ordered parallel map, on local threads or a cluster, with a progress bar."""

import importlib.util
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Any

from bwe.errors import check_input
from bwe.runtime.options import require_positive
from bwe.runtime.queues import parse_queue_spec
from bwe.runtime.termination import GRACE_SECONDS, unfinished_futures

LOCAL_RUNNERS = ("local", "run.pl", "utils/run.pl")
DASK_PREFIX = "dask:"
# Jobs that may be submitted ahead of the consumer, for each worker. It bounds the memory of waiting results.
PREFETCH_FACTOR = 2

# Closing this disconnects from clusters, and cancels the queue jobs that this process submitted.
cluster_connections = ExitStack()


@dataclass(frozen=True)
class Jobs:
    """Where work runs. Results never depend on it: callers partition their work without reading `nj`."""

    nj: Annotated[int, "parallel jobs; 0 is one for each core"] = 0
    cmd: Annotated[str, "local (or run.pl), dask:ADDRESS, or slurm, sge or pbs with NAME=VALUE options"] = "local"

    def __post_init__(self) -> None:
        require_positive(self, "nj", or_zero=True)
        if self.cmd in LOCAL_RUNNERS:
            return
        if not self.cmd.startswith(DASK_PREFIX):
            parse_queue_spec(self.cmd)
        has_dask = importlib.util.find_spec("dask_jobqueue")
        check_input(has_dask, f"--cmd '{self.cmd}' needs Dask; run: pip install '.[cluster]'")

    def map_items[Item, Result](
        self, function: Callable[[Item], Result], items: Sequence[Item], title: str = ""
    ) -> Iterator[Result]:
        """Yield `function(item)` in the order of `items`, with a progress bar if there is a `title`.

        `function` may run in another process, and more than once: it must pickle, and change nothing but files.
        """
        results = self.map_iterable(function, items)
        return iter(show_progress(results, title, len(items))) if title else results

    def map_iterable[Item, Result](self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """`map_items` without a progress bar, for `items` that are generated on demand."""
        submit_item, worker_count = self._create_submitter(function)
        pending_futures: deque[Any] = deque()
        try:
            for item in items:
                pending_futures.append(submit_item(item))
                if len(pending_futures) > PREFETCH_FACTOR * worker_count:
                    yield pending_futures.popleft().result()
            while pending_futures:
                yield pending_futures.popleft().result()
        finally:
            for future in pending_futures:
                future.cancel()
            # The caller is about to remove its staging directory, which a job that has just started would recreate.
            wait(unfinished_futures.intersection(pending_futures), GRACE_SECONDS)

    def _create_submitter(self, function: Callable[[Any], Any]) -> tuple[Callable[[Any], Any], int]:
        """Return a function that submits one item and returns its future, and the number of workers."""
        worker_count = self.nj or count_usable_cores()
        if self.cmd in LOCAL_RUNNERS:
            return partial(_submit_to_thread, worker_count, function), worker_count
        from bwe.runtime.cluster import create_submitter

        client = _get_dask_client(self.cmd, worker_count)
        cluster_thread_count = sum(client.nthreads().values())
        return create_submitter(client, function), self.nj or max(cluster_thread_count, worker_count)


ALL_CORES = Jobs()


def count_usable_cores() -> int:
    """The cores that this process may use, which under a queue are fewer than the machine's."""
    return os.process_cpu_count() or 1


def show_progress[Item](items: Iterable[Item], title: str, total: int | None = None) -> Iterable[Item]:
    if not sys.stderr.isatty():
        return items
    from tqdm import tqdm

    return tqdm(items, title, total, leave=False)


def split_batches[Item](items: Sequence[Item], batch_size: int) -> list[Sequence[Item]]:
    return [items[start : start + batch_size] for start in range(0, len(items), batch_size)]


def _submit_to_thread(worker_count: int, function: Callable[[Any], Any], item: Any) -> Future[Any]:
    future = _get_thread_pool(worker_count).submit(function, item)
    unfinished_futures.add(future)
    future.add_done_callback(unfinished_futures.discard)
    return future


@cache
def _get_thread_pool(worker_count: int) -> Executor:
    from concurrent.futures import ThreadPoolExecutor

    # Threads suffice because the kernels release the GIL, and they need no copies of models or imports.
    return ThreadPoolExecutor(worker_count)


@cache
def _get_dask_client(cmd: str, worker_count: int) -> Any:
    from bwe.runtime import cluster

    cluster_connections.callback(_get_dask_client.cache_clear)
    if cmd.startswith(DASK_PREFIX):
        return cluster.connect_to_scheduler(cmd.removeprefix(DASK_PREFIX), cluster_connections)
    return cluster.start_queue_cluster(parse_queue_spec(cmd), worker_count, cluster_connections)
