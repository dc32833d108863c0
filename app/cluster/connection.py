"""Reaching a Dask cluster, or starting one on this machine."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from saccade.errors import InputError

LOOPBACK = "127.0.0.1:0"
_LOCAL = {
    # Dask always serves HTTP, which asks for no password: leave nothing there to read.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # Sampling stacks costs a walk several percent, and there is no dashboard to show them.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
    # Dask's own setting makes malloc hand every large array back, to be faulted in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": None,
}


@contextmanager
def connected(jobs: int | None, scheduler: str | None) -> Iterator[Any]:
    """Yields a `distributed.Client`."""
    if jobs and scheduler:
        raise InputError("give --jobs or --scheduler, not both: a cluster has its own workers")
    try:
        import dask
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise InputError(
            'workers need the cluster extra: pip install ".[cluster]" in the source folder'
        ) from error
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        address: Any = scheduler
        if jobs:
            stack.enter_context(dask.config.set(_LOCAL))
            scratch = stack.enter_context(TemporaryDirectory())
            address = stack.enter_context(
                LocalCluster(
                    n_workers=jobs,
                    threads_per_worker=1,
                    # Whoever can reach a worker can run code in it, other users here included.
                    security=True,
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": LOOPBACK},
                    local_directory=scratch,
                    memory_limit=0,
                    silence_logs=logging.CRITICAL,
                )
            )
        try:
            client = Client(address, set_as_default=False)
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot use the scheduler {scheduler}: {error}") from error
        with client:
            yield client
