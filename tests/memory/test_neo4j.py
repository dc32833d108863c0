import logging
import socket
import traceback
from concurrent.futures import ThreadPoolExecutor

import neo4j
import pytest

from saccade.errors import StoreError
from saccade.memory.memory import Memory
from tests.memory import writer
from tests.memory.lessons import history, lesson, nudged, vector
from tests.memory.probes import exported, node
from tests.memory.server import PASSWORD


@pytest.fixture
def remote(server, starter):
    with Memory(server.address, starter) as memory:
        yield memory


def test_both_stores_learn_and_forget_alike(embedded, remote):
    for one in history():
        remote.commit(one)
    assert exported(remote) == exported(embedded)
    theirs, ours = remote.forget("a"), embedded.forget("a")
    assert set(theirs.pop("beyond_reach")) > set(ours.pop("beyond_reach")) and theirs == ours
    assert exported(remote) == exported(embedded)


def test_a_memory_goes_to_neo4j_and_back_exactly(embedded, server, tmp_path):
    embedded.export(tmp_path / "there.saccade")
    with Memory(server.address.replace("bolt", "neo4j")) as routed:
        routed.restore(tmp_path / "there.saccade")
        routed.export(tmp_path / "back.saccade")
    with Memory(tmp_path / "home") as home:
        home.restore(tmp_path / "back.saccade")
        assert exported(home) == (tmp_path / "there.saccade").read_bytes()


def test_other_data_is_left_alone(server, remote, starter):
    server.run("CREATE (:Patient {id: 'rec-a'})-[:PART_OF]->(:Ward {id: 'normal'})")
    for one in history():
        remote.commit(one)
    remote.forget("a")
    assert remote.check() == []
    remote.restore(starter, replace=True)
    assert exported(remote) == starter.read_bytes()
    assert server.run("MATCH (a:Patient)-->(b:Ward) RETURN a.id, b.id") == [["rec-a", "normal"]]


def test_a_database_that_uses_our_labels_is_refused(server, remote):
    server.run("CREATE (:Recording {title: 'Kind of Blue'})")
    with pytest.raises(StoreError, match="Recording nodes of its own"):
        remote.commit(lesson("a"))
    assert server.run("MATCH (n) RETURN n.title") == [["Kind of Blue"]]


def test_an_interrupted_import_leaves_no_memory_and_can_be_repeated(
    server, embedded, remote, monkeypatch
):
    def interrupt(*_):
        raise KeyboardInterrupt

    backup = embedded.backup()
    with monkeypatch.context() as patch:
        patch.setattr("saccade.memory.checking.faults", interrupt)
        with pytest.raises(KeyboardInterrupt):
            remote.restore(backup)
    assert server.run("MATCH (n) RETURN n") == []
    server.run("CREATE (:SaccadeUnfinished {id: 'killed'}), (:Recording {id: 'rec-a'})")
    assert not remote.exists()
    remote.restore(backup)
    assert exported(remote) == backup.read_bytes()
    assert server.run("MATCH (n:SaccadeUnfinished) RETURN n") == []


def test_two_writers_that_both_find_no_memory_make_one(server, starter):
    def learn(n):
        with Memory(server.address, starter) as memory:
            return memory.commit(writer.numbered(n))

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(learn, range(3)))
    with Memory(server.address) as memory:
        assert writer.whole_numbers(memory) == {0, 1, 2}


def test_two_writers_lose_no_update(server, remote):
    remote.create()
    with writer.start(server.address, 0, 10) as one, writer.start(server.address, 5, 15) as two:
        assert sorted(map(int, [*one.stdout, *two.stdout])) == list(range(15))
    assert writer.whole_numbers(remote) == set(range(15))


def test_a_shape_that_two_writers_found_becomes_one(server, remote):
    remote.commit(lesson("a"))
    with Memory(server.address) as other:
        other.commit(lesson("b", {"theirs": (vector(1), 2)}))
    remote.commit(lesson("c", {"ours": (nudged(1, 0.1), 2)}))
    assert node(remote, "ours").state == "merged"
    assert remote.snapshot().shapes.recall(vector(1)[None]).count == 4


def test_a_commit_outlives_a_restart_of_the_server(server, remote):
    remote.create()
    remote.close()
    with writer.start(server.address, 0, 12) as process:
        lines = [process.stdout.readline() for _ in range(3)]
        server.kill()
        server.start()
        assert list(map(int, [*lines, *process.stdout])) == list(range(12))
    assert writer.whole_numbers(remote) == set(range(12))


@pytest.fixture
def closed_port():
    """Held but not listened on, so that no other test's server can take it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def test_no_password_reaches_a_message_or_a_log(server, closed_port, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    with Memory(server.address) as memory:
        memory.exists()
    secret = "hunter2" * 2
    monkeypatch.setenv("NEO4J_PASSWORD", secret)
    for address, cause in [
        (server.address, "refused NEO4J_USERNAME"),
        (server.address.replace("//", f"//neo4j:{secret}@"), "NEO4J_PASSWORD"),
        (f"{server.address}?password={secret}", "HOST"),
        (f"bolt://127.0.0.1:{closed_port}", "cannot use"),
    ]:
        with pytest.raises(StoreError, match=cause) as raised, Memory(address) as memory:
            memory.status()
        assert "\n" not in str(raised.value)
        assert secret not in "".join(traceback.format_exception(raised.value))
    assert caplog.text and secret not in caplog.text and PASSWORD not in caplog.text


def test_reading_needs_no_write_access(server, remote, starter, tmp_path, monkeypatch):
    """The server itself refuses each write, as it does in a session that may only read."""
    for one in history():
        remote.commit(one)
    before = exported(remote)
    monkeypatch.setattr(neo4j.Session, "execute_write", neo4j.Session.execute_read)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "another user"))
    with Memory(server.address, starter) as reader:
        assert len(reader.snapshot().shapes) == 3
        assert (reader.check(), exported(reader)) == ([], before)
        with pytest.raises(StoreError, match="read-only"):
            reader.commit(lesson("d"))


def test_a_reader_that_may_not_lock_reads_again_after_a_commit(server, remote, monkeypatch):
    def count(tx):
        counts.append(tx.run("MATCH (r:Recording) RETURN count(r) AS n")[0]["n"])
        if len(counts) == 1:
            server.run("MATCH (m:SaccadeMemory) SET m.commit_id = 'next' CREATE (:Recording)")
        return counts[-1]

    remote.create()
    counts = []
    monkeypatch.setattr(neo4j.Session, "execute_write", neo4j.Session.execute_read)
    assert (remote._store.read_steadily(count), counts) == (1, [0, 1])
