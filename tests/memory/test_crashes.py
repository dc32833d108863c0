import random
import resource
import shutil
import time
from dataclasses import replace

import pytest

from saccade.errors import StoreError
from saccade.memory.embedded import GRAPH, LOG, TORN_LOG
from saccade.memory.ladybug_statements import Statements
from saccade.memory.memory import Memory
from tests.memory import writer
from tests.memory.lessons import lesson
from tests.memory.probes import exported, files


def killed(address, first, pause_s):
    """The numbers that a writer acknowledged before it was killed, at any moment after one."""
    with writer.start(address, first, first + 1000) as process:
        line = process.stdout.readline()
        time.sleep(pause_s)
        process.kill()
        return set(map(int, [line, *process.stdout]))


def test_a_kill_loses_no_acknowledged_lesson_and_leaves_none_partial(learned, address):
    moments, acknowledged = random.Random(0), set()
    for round_ in range(2):
        learned.close()
        acknowledged |= killed(address, 1000 * round_, moments.uniform(0, 0.1))
        assert writer.whole_numbers(learned) >= acknowledged
        assert {f"own-{n}" for n in acknowledged} <= {s.id for s in learned.snapshot().shapes}


def test_a_torn_log_is_set_aside_and_its_whole_commits_recovered(embedded, folder, tmp_path):
    embedded.close()
    for n in range(3):
        embedded.commit(writer.numbered(n))
    crashed = shutil.copytree(folder, tmp_path / "crashed")
    torn = (crashed / LOG).read_bytes()[:-1000] + bytes(300)
    (crashed / LOG).write_bytes(torn)
    with Memory(crashed) as memory:
        assert writer.whole_numbers(memory) == {0, 1}
        assert (crashed / TORN_LOG).read_bytes() == torn
        assert memory.commit(writer.numbered(500))
        memory.close()
        assert writer.whole_numbers(memory) == {0, 1, 500}


@pytest.mark.parametrize("largest_file", [40_000, 400_000], ids=["values", "log"])
def test_a_failed_write_loses_nothing_and_learning_resumes(embedded, folder, largest_file):
    embedded.close()
    with writer.start(folder, 0, 500, largest_file) as process:
        acknowledged = set(map(int, process.stdout))
    assert process.returncode == 0
    assert len(set(range(max(acknowledged))) - acknowledged) == 2
    assert writer.whole_numbers(embedded) == acknowledged


def test_no_write_starts_on_a_disk_that_is_nearly_full(embedded, monkeypatch):
    before = exported(embedded)
    with monkeypatch.context() as patch:
        patch.setattr("saccade.memory.embedded.SPARE_BYTES", 1 << 62)
        with pytest.raises(StoreError, match="disk is full"):
            embedded.commit(lesson("d"))
        assert exported(embedded) == before
    assert embedded.commit(lesson("d"))


def bulky(name):
    """Large enough to set off a checkpoint."""
    one, details = lesson(name), {"note": name * 20_000_000}
    return replace(one, recording=replace(one.recording, details=details))


def test_a_commit_whose_checkpoint_fails_is_a_commit(embedded):
    writer.limit_files(30_000_000)
    try:
        assert embedded.commit(bulky("x")) and embedded.commit(bulky("y"))
        assert embedded._store._database.failed
    finally:
        writer.limit_files(resource.RLIM_INFINITY)
    assert embedded.commit(lesson("z"))
    embedded.close()
    assert embedded.recording("y") == bulky("y").recording
    assert embedded.status()["recordings"] == 6 and embedded.check() == []


def test_check_finds_a_damaged_value(embedded, folder):
    [values] = folder.glob("values-*")
    values.write_bytes(values.read_bytes().replace(b'{"told":"b"}', b'{"told":"x"}'))
    assert "is damaged at byte" in embedded.check()[0]
    with pytest.raises(StoreError, match="damaged"):
        embedded.surprises("rec-b")


def test_a_file_of_mostly_unused_space_is_rewritten(embedded, folder, monkeypatch):
    for n in range(12):
        one = lesson(str(n))
        details = {"note": random.Random(n).randbytes(300_000).hex()}
        embedded.commit(replace(one, recording=replace(one.recording, details=details)))
        embedded.close()
    monkeypatch.setattr("saccade.memory.embedded.TOLERATED_WASTE_BYTES", 1 << 20)
    embedded.commit(lesson("last"))
    before, size = exported(embedded), (folder / GRAPH).stat().st_size
    embedded.close()
    assert (folder / GRAPH).stat().st_size < size / 2 and len(list(folder.glob("values-*"))) == 1
    assert embedded._store.sealed_commit() and exported(embedded) == before


def test_a_reader_that_holds_up_a_checkpoint_does_not_fail_the_commit(embedded):
    big = bulky("x")
    assert embedded._store.read(lambda _: embedded.commit(big))
    assert not embedded._store._database.failed
    assert embedded.recording("x") == big.recording


def test_an_interrupted_create_leaves_no_memory(folder, starter, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with Memory(folder, starter) as memory:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Statements, "load", interrupt)
            memory.create()
        assert not memory.exists()
    (folder / "staged.lbug").write_bytes(b"what a kill leaves")
    with Memory(folder, starter) as memory:
        memory.create()
        assert exported(memory) == starter.read_bytes()


@pytest.mark.parametrize("kept_bytes", [0, 5000])
def test_a_ruined_file_is_reported_and_a_backup_replaces_it(embedded, folder, kept_bytes):
    backup = embedded.backup()
    embedded.close()
    (folder / GRAPH).write_bytes((folder / GRAPH).read_bytes()[:kept_bytes])
    before = files(folder)
    with pytest.raises(StoreError, match=GRAPH):
        embedded.check()
    assert files(folder) == before
    embedded.restore(backup, replace=True)
    assert exported(embedded) == backup.read_bytes()
