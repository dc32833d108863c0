import resource
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from saccade.errors import InputError, StoreError
from saccade.memory import tables
from saccade.memory.memory import Memory
from saccade.memory.store import Busy
from tests.memory import writer
from tests.memory.lessons import lesson, vector
from tests.memory.probes import ask, exported, files


def test_a_memory_reads_as_the_starter_until_something_is_written(memory, starter, folder):
    assert len(memory.snapshot().structure.indicators) == memory.status()["indicators"] == 28
    assert ask(memory, "MATCH (:Indicator)-[c:CONTROL]->() RETURN count(*)") == [[8]]
    assert memory.check() == [] and exported(memory) == starter.read_bytes()
    with pytest.raises(InputError):
        memory.forget("a")
    with pytest.raises(StoreError, match="no memory"):
        memory.backup()
    assert not memory.exists() and not folder.exists()
    memory.commit(lesson("a", {"s": (vector(1), 1)}))
    assert memory.exists() and memory.status()["indicators"] == 29
    with pytest.raises(StoreError, match="already"):
        memory.create(blank=True)


def test_the_default_address(monkeypatch, tmp_path):
    assert "saccade" in Memory().address
    monkeypatch.setenv("SACCADE_MEMORY", str(tmp_path))
    assert Memory().address == str(tmp_path)


def test_what_is_not_a_memory_is_refused_untouched(tmp_path, starter):
    (tmp_path / "thesis.txt").write_text("mine")
    for address in (tmp_path, tmp_path / "thesis.txt"):
        with Memory(address, starter) as memory:
            for use in (memory.snapshot, memory.create, lambda m=memory: m.commit(lesson("a"))):
                with pytest.raises(StoreError, match=tmp_path.name):
                    use()
    assert files(tmp_path) == {tmp_path / "thesis.txt": b"mine"}
    with pytest.raises(StoreError, match="a folder, or a neo4j"):
        Memory("postgres://127.0.0.1/memory")


def test_a_second_process_is_refused_while_the_first_goes_on_writing(folder, starter, monkeypatch):
    monkeypatch.setattr("saccade.memory.embedded.PATIENCE_S", 0.05)
    with Memory(folder, starter) as memory:
        memory.create()
    with writer.start(folder, 0, 10_000) as process, Memory(folder) as second:
        try:
            process.stdout.readline()
            with pytest.raises(Busy, match="in use by another process"):
                second.snapshot()
        finally:
            process.kill()


def test_short_commands_take_turns(embedded, folder):
    embedded.close()
    with writer.start(folder, 0, 10) as one, writer.start(folder, 5, 15) as two:
        assert sorted(map(int, [*one.stdout, *two.stdout])) == list(range(15))
    assert writer.whole_numbers(embedded) == set(range(15))


def test_a_fresh_volume_counts_as_empty(folder, starter):
    (folder / "lost+found").mkdir(parents=True)
    with Memory(folder, starter) as memory:
        assert memory.commit(lesson("a"))


def test_only_the_owner_can_read_a_memory_or_its_exports(embedded, folder, tmp_path):
    embedded.backup()
    exports = [tmp_path / "out.saccade", tmp_path / "out.graphml"]
    for path in exports:
        embedded.export(path)
    embedded.close()
    assert [p for p in (folder, *folder.rglob("*"), *exports) if p.stat().st_mode & 0o077] == []


def test_a_reader_sees_nothing_of_a_commit_under_way(learned, monkeypatch):
    def surprises():
        return ask(learned, "MATCH (:Recording {name: 'n0'})<-[:SEEN_IN]-(s) RETURN count(*)")

    def last_statement(*arguments, set_head=tables.set_head):
        set_head(*arguments)
        seen.append(pool.submit(surprises).result())

    seen = []
    monkeypatch.setattr(tables, "set_head", last_statement)
    with ThreadPoolExecutor(1) as pool:
        assert learned.commit(writer.numbered(0))
    assert (seen, surprises()) == ([[[0]]], [[12]])


def test_threads_share_a_memory(learned):
    def learn(n):
        return learned.commit(writer.numbered(n)) and learned.snapshot().shapes

    with ThreadPoolExecutor(3) as pool:
        for n, known in enumerate(pool.map(learn, range(12))):
            assert f"own-{n}" in {shape.id for shape in known}
    assert writer.whole_numbers(learned) == set(range(12))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
def test_it_opens_under_a_limit_on_address_space(embedded, folder):
    embedded.close()
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (12 << 30, 12 << 30))
    with writer.start(folder, 0, 1, preexec_fn=limit) as process:
        assert process.stdout.read() == "0\n"
    assert process.returncode == 0
    assert embedded.has_recording("rec-n0")
