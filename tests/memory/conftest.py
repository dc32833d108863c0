import os

import pytest

from saccade.memory.memory import Memory
from tests.memory import lessons
from tests.memory.server import PASSWORD, Server


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("NEO4J_PASSWORD", PASSWORD)
    for name in ("SACCADE_MEMORY", "NEO4J_USERNAME", "NEO4J_DATABASE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="package")
def running_server(tmp_path_factory):
    if not os.environ.get("SACCADE_NEO4J"):
        pytest.skip("set SACCADE_NEO4J=1 to test on a real Neo4j; it needs Java 17 and Maven")
    server = Server(tmp_path_factory.mktemp("neo4j"))
    try:
        server.start()
        yield server
    finally:
        server.kill()


@pytest.fixture
def server(running_server):
    running_server.run("MATCH (n) DETACH DELETE n")
    return running_server


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "memory"


@pytest.fixture(params=["embedded", "neo4j"])
def address(request, folder):
    return folder if request.param == "embedded" else request.getfixturevalue("server").address


@pytest.fixture(scope="session")
def starter(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("starter")
    with Memory(scratch / "memory") as memory:
        memory.create(blank=True)
        memory.commit(lessons.teaching())
        memory.export(scratch / "starter.saccade")
    return scratch / "starter.saccade"


@pytest.fixture
def memory(address, starter):
    """Not yet created, on each store in turn."""
    with Memory(address, starter) as opened:
        yield opened


@pytest.fixture
def learned(memory):
    for lesson in lessons.history():
        memory.commit(lesson)
    return memory


@pytest.fixture
def embedded(folder, starter):
    with Memory(folder, starter) as opened:
        for lesson in lessons.history():
            opened.commit(lesson)
        yield opened
