"""A test that changes anything has a daemon of its own, so none depends on those before it."""

from contextlib import contextmanager
from itertools import count

import pytest

from tests.daemon.served import Served, excerpt

LIMITS = ("--max-upload", 3, "--max-streams", 3, "--idle", 3600)


@contextmanager
def _faultless(home, *options):
    with Served(home, *LIMITS, *options) as served:
        yield served
        assert served.stop() == 0
    assert [event for event in served.events() if event["level"] == "error"] == []


@pytest.fixture(autouse=True)
def the_default_memory_is_the_starter(tmp_path, monkeypatch):
    monkeypatch.setenv("SACCADE_MEMORY", str(tmp_path / "default"))


@pytest.fixture
def watched(tmp_path):
    (folder := tmp_path / "watched").mkdir()
    return folder.resolve()


@pytest.fixture
def daemon(tmp_path, watched):
    with _faultless(tmp_path / "memory", "--watch", watched, "--settle", 0) as served:
        yield served


@pytest.fixture(scope="session")
def _shared(tmp_path_factory):
    with _faultless(tmp_path_factory.mktemp("shared") / "memory") as served:
        yield served


@pytest.fixture
def untouched(_shared):
    """One daemon for the tests that only read or are refused. It must be left holding nothing."""
    yield _shared
    status = _shared.get("/status")
    assert (status["recordings"], status["daemon"]["streams"]) == (0, 0)
    assert (_shared.get("/jobs"), list(_shared.home.glob("inbox/*"))) == ([], [])


@pytest.fixture
def fresh(data):
    """Each call gives the next 20 s of a record with bigeminy, from its start."""
    starts = count(0, 20)
    return lambda: excerpt(data / "mitdb/119", next(starts))
