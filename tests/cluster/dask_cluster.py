"""Real `dask scheduler` and `dask worker` processes on loopback. The benchmarks use them too."""

import json
import subprocess
import sys

from tests.daemon.served import PATIENCE_S, until

DASK = [sys.executable, "-m", "dask"]
PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder, workers):
        self._folder, self._size = folder, workers
        self._processes, self.workers, self.client = [], [], None

    def __enter__(self):
        try:
            self.mend()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.client:
            self.client.close()
        for process in self._processes:
            process.kill()
            process.wait()

    def mend(self):
        """Brings it to its size, with no task left and no dead worker still counted."""
        if not self.client:
            self._start_scheduler()
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        until(lambda: len(self.client.nthreads()) == len(self.workers))
        self.add_workers(self._size - len(self.workers))
        until(lambda: not any(self.client.processing().values()))

    def _start_scheduler(self):
        from distributed import Client

        notice = self._folder / "scheduler.json"
        notice.unlink(missing_ok=True)
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", notice)
        until(lambda: notice.exists() and notice.read_text().endswith("}"))
        self.address = json.loads(notice.read_text())["address"]
        self.client = Client(self.address, timeout=PATIENCE_S, set_as_default=False)

    def add_workers(self, count):
        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self._folder]
        self.workers += [self._start("worker", self.address, *options) for _ in range(count)]
        until(lambda: len(self.client.nthreads()) == len(self.workers))

    def _start(self, *words):
        with (self._folder / "dask.log").open("ab") as log:
            command = [*DASK, *map(str, words), *PRIVATE]
            self._processes.append(subprocess.Popen(command, cwd=self._folder, stderr=log))
        return self._processes[-1]
