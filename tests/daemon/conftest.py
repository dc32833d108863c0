from itertools import count

import pytest

from tests.daemon.served import Served, excerpt

_STARTS = count(0, 20)


@pytest.fixture(scope="session")
def watched(tmp_path_factory):
    return tmp_path_factory.mktemp("watched").resolve()


@pytest.fixture(scope="session")
def daemon(tmp_path_factory, watched):
    """Shared, since a start costs seconds: each test brings recordings of its own."""
    home = tmp_path_factory.mktemp("daemon") / "memory"
    options = ["--watch", watched, "--settle", 0.3, "--max-upload", 3, "--max-streams", 3]
    with Served(home, *options, "--idle", 3600) as served:
        yield served
        assert served.stop() == 0
    assert [event for event in served.events() if event["level"] == "error"] == []


@pytest.fixture
def fresh(data):
    """Gives 20 s of bigeminy that no other test has."""
    return lambda: excerpt(data / "mitdb/119", next(_STARTS))
