"""A real `saccade serve` process, and signals to give it. The benchmarks use these too."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache

import httpx
import numpy as np
import psutil
from websockets.sync.client import connect

from saccade.daemon import presence
from saccade.ingest import open_scene

SACCADE = [sys.executable, "-m", "saccade"]
PATIENCE_S = 300
"""Covers compiling the walk on a busy machine."""
RATE_HZ = 360


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextmanager
def paused(*pids):
    processes = [psutil.Process(pid) for pid in pids]
    try:
        for process in processes:
            process.suspend()
        until(lambda: all(process.status() == psutil.STATUS_STOPPED for process in processes))
        yield
    finally:
        for process in (each for each in processes if not has_ended(each)):
            process.resume()


def drop(path, content):
    """At once, so that a watcher sees all of it or none, however slow this process is."""
    (hidden := path.with_name(".dropping")).write_bytes(content)
    hidden.replace(path)


@cache
def samples_of(record):
    """A column for each lead."""
    samples = np.concatenate([np.stack(chunk, axis=1) for chunk in open_scene(record).chunks()])
    samples.flags.writeable = False
    return samples


def excerpt(record, start_s, seconds=20):
    """Of the first lead of an MIT-BIH record."""
    return samples_of(record)[RATE_HZ * start_s : RATE_HZ * (start_s + seconds), 0]


def as_csv(samples):
    rows = (f"{index / RATE_HZ:.6f},{value:.3f}\n" for index, value in enumerate(samples))
    return "".join(["time (s),II (mV)\n", *rows]).encode()


class Served:
    def __init__(self, home, *options):
        self.home, self.options = home, options
        self.log = home.with_name(f"{home.name}.log")
        self.process = self.http = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    def launch(self):
        command = [*SACCADE, "serve", "--port", "0", "--memory", self.home, *self.options]
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(list(map(str, command)), stderr=log)

    def start(self):
        self.launch()
        try:
            return self.connect()
        except BaseException:
            self.kill()
            raise

    def connect(self):
        until(lambda: self.process.poll() is not None or presence.find(self.home))
        assert self.process.poll() is None, self.log.read_text()
        found = presence.find(self.home)
        self.url, self.headers = found.url, {"Authorization": f"Bearer {found.token}"}
        self.http = self.client(self.headers)
        self.http.get("/health")
        return self

    def client(self, headers=None):
        return httpx.Client(base_url=self.url, headers=headers, timeout=PATIENCE_S, trust_env=False)

    def kill(self):
        self.process.kill()
        return self._ended()

    def stop(self):
        self.process.terminate()
        return self._ended()

    def _ended(self):
        if self.http:
            self.http.close()
        return self.process.wait(PATIENCE_S)

    def get(self, path, **parameters):
        return self.http.get(path, params=parameters).raise_for_status().json()

    def post(self, path, **body):
        return self.http.post(path, json=body).raise_for_status().json()

    def rows(self, cypher, **parameters):
        return self.post("/query", cypher=cypher, parameters=parameters, limit=100_000)["rows"]

    def names(self):
        return sorted(name for (name,) in self.rows("MATCH (r:Recording) RETURN r.name"))

    def upload(self, files, **parameters):
        form = [("files", file) for file in files.items()]
        return self.http.post("/recordings", files=form, params=parameters)

    def learn(self, name, samples, **parameters):
        job = self.upload({f"{name}.csv": as_csv(samples)}, **parameters).raise_for_status()
        return self.done(job.json()["id"])

    def done(self, job):
        until(lambda: self.get(f"/jobs/{job}")["state"] not in ("waiting", "queued"))
        return self.get(f"/jobs/{job}")

    def job(self, name, state):
        """Waits for it."""
        return until(lambda: [j for j in self.get("/jobs", state=state) if j["name"] == name])[0]

    def socket_url(self, stream):
        return f"{self.url.replace('http', 'ws')}/streams/{stream}"

    def socket(self, stream, headers=None):
        return connect(
            self.socket_url(stream),
            additional_headers=self.headers if headers is None else headers,
            proxy=None,
            open_timeout=PATIENCE_S,
            ping_interval=None,
        )

    def send(self, stream, samples, **parameters):
        return self.http.post(
            f"/streams/{stream}/samples",
            content=np.asarray(samples, "<f4").tobytes(),
            headers={"Content-Type": "application/octet-stream"},
            params=parameters,
        )

    def events(self):
        """Without a last line that is still being written."""
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]
