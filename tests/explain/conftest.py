import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pytest

import saccade
from benchmarks.explanations import samples_of
from saccade.ingest import open_scene
from tests.explain.browser import chromium

RATE_HZ = 360
HOSTILE = "</script><script>window.ran=1</script><img src=x onerror=window.ran=1>"


@pytest.fixture(scope="session")
def mitdb(data):
    """The samples of a record, or of its first seconds."""

    def read(name, seconds=None):
        return samples_of(open_scene(str(data / "mitdb" / name)))[: seconds and seconds * RATE_HZ]

    return read


@pytest.fixture(scope="session")
def ectopic(mitdb):
    """A minute of 208, with its V and fusion beats, and with three seconds missing."""
    samples = mitdb("208", 60)
    samples[30 * RATE_HZ : 33 * RATE_HZ] = np.nan
    return samples


@pytest.fixture(scope="session")
def pointed(mitdb, tmp_path_factory):
    """A memory that began blank, was shown one beat, and discovered the rest from this signal."""
    samples = mitdb("100", 120)
    with saccade.Memory(tmp_path_factory.mktemp("pointed") / "memory") as memory:
        memory.create(blank=True)
        saccade.teach(samples, RATE_HZ, at=1.03, name="R", memory=memory)
        saccade.learn(samples, RATE_HZ, memory=memory)
        yield samples, memory


@pytest.fixture
def memory(tmp_path):
    with saccade.Memory(tmp_path / "memory") as memory:
        yield memory


def write_csv(path, samples):
    rows = np.c_[np.arange(len(samples)) / RATE_HZ, samples]
    np.savetxt(path, rows, "%.5f", ",", header="time (s),MLII (mV),V1 (mV)", comments="")
    return path


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """Fails the test if a script fails, injected markup runs or the page's policy is broken."""
    context = browser.new_context(viewport={"width": 1300, "height": 900})
    context.set_default_timeout(60_000)
    page, faults = context.new_page(), []
    page.requested = []
    page.on("request", lambda request: page.requested.append(request.url))
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    yield page
    assert page.evaluate("window.ran") is None
    assert [fault for fault in faults if "status of 4" not in str(fault)] == []
    context.close()


def run(*arguments):
    command = [sys.executable, "-m", "saccade", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@contextmanager
def serving(folder):
    """Gives the address of the page, with its token."""
    command = [sys.executable, "-m", "saccade", "serve", "--port", "0", "--memory", folder]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as daemon:
        try:
            while not (folder / "daemon.json").exists():
                assert daemon.poll() is None
                time.sleep(0.05)
            yield run("page", "--memory", folder).stdout.strip()
        finally:
            daemon.terminate()
