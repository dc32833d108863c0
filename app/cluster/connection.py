"""Reaching a Dask cluster, or starting one on this machine."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from saccade.errors import InputError

LOOPBACK = "127.0.0.1:0"
CONNECT_S = 10
"""How long a scheduler may take to answer, at first or after the connection has broken."""
_FORKING = os.name == "posix"
_LOCAL: dict[str, Any] = {
    "distributed.worker.multiprocessing-method": "forkserver" if _FORKING else "spawn",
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
    if jobs and _FORKING:
        _preload()
    try:
        import dask
        from distributed import Client, LocalCluster
    except ImportError as error:
        raise InputError(
            'workers need the cluster extra: pip install ".[cluster]" in the source folder'
        ) from error
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with ExitStack() as stack:
        address: Any = scheduler
        if jobs:
            stack.enter_context(dask.config.set(_LOCAL))
            scratch = stack.enter_context(TemporaryDirectory())
            address = stack.enter_context(
                LocalCluster(  # type: ignore[no-untyped-call]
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
            client = Client(address, timeout=CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot use the scheduler {scheduler}: {error}") from error
        with client:
            yield client


def _preload() -> None:
    """One process does the workers' imports while this one starts the scheduler."""
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["saccade.cluster.workers", "distributed.nanny", "pandas"])
    forkserver.ensure_running()
