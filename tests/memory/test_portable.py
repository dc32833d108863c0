import json
import os
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import networkx as nx
import pytest

from saccade import migrations
from saccade.errors import SaccadeError, StoreError
from saccade.memory import checking, portable, tables
from saccade.memory.backups import EVERY_S, KEPT
from saccade.memory.graph import Graph, Lesson
from saccade.memory.memory import Memory
from tests.memory.lessons import family, lesson
from tests.memory.probes import exported, tamper


def test_import_replaces_only_when_asked_and_backs_up_first(learned, starter):
    before = exported(learned)
    with pytest.raises(StoreError, match="already"):
        learned.restore(starter)
    learned.restore(starter, replace=True)
    assert exported(learned) == starter.read_bytes() and not learned.snapshot().shapes
    [backup] = learned.status()["backups"]
    learned.restore(backup, replace=True)
    assert exported(learned) == before
    assert learned.commit(lesson("d")) and learned.check() == []


def test_a_bad_file_is_refused_and_nothing_is_lost(learned, tmp_path, monkeypatch):
    monkeypatch.setattr("saccade.memory.ladybug_statements.COPY_FROM_ROWS", 20)
    before = exported(learned)
    good, bad = tmp_path / "good.saccade", tmp_path / "bad.saccade"
    good.write_bytes(before)

    def refused(cause):
        with pytest.raises(SaccadeError, match=cause) as raised:
            learned.restore(bad, replace=True)
        assert "\n" not in str(raised.value)

    refused("No such file")
    middle = len(before) // 2
    for content in (b"", before[:middle], before[:middle] + b"??" + before[middle + 2 :]):
        bad.write_bytes(content)
        refused("not a whole Saccade export")
    with ZipFile(bad, "w") as archive:
        archive.writestr("manifest.json", json.dumps({"kind": "saccade-memory", "version": 99}))
    refused("format 99")
    whole = portable.read(good)
    for table, alter, cause in [
        ("Recording", lambda rows: rows[1:], "FIRED_IN|primary key"),
        ("Indicator", lambda rows: rows + rows, "already exists|duplicated"),
        ("FIRED_IN", lambda rows: rows[1:], "damaged"),
        ("Surprise", lambda rows: [row | {"bits": None} for row in rows], "missing values"),
    ]:

        def altered(name, table=table, alter=alter):
            return map(alter, whole(name)) if name == table else whole(name)

        portable.write(bad, altered, 1)
        refused(cause)
    assert exported(learned) == before


def test_pages_miss_no_id_in_any_script(learned):
    names = ["Z", "z", "é", "心", "\uff21", "\U0001f493", "a b", "a"]
    learned.commit(Lesson(Graph([family(name) for name in names])))
    table = replace(migrations.tables()["Indicator"], page=3)
    found = learned._store.read(lambda tx: [r["id"] for p in tables.scan(tx, table) for r in p])
    assert found == sorted(found) and set(names) < set(found)


def test_a_memory_loaded_in_bulk_is_the_same(embedded, tmp_path, monkeypatch):
    monkeypatch.setattr("saccade.memory.ladybug_statements.COPY_FROM_ROWS", 1)
    with Memory(tmp_path / "copy") as copy:
        copy.restore(embedded.backup())
        assert exported(copy) == exported(embedded)


def test_an_export_that_cannot_be_written(embedded, tmp_path):
    with pytest.raises(StoreError, match="No such file"):
        embedded.export(tmp_path / "nowhere" / "out.saccade")
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(StoreError, match="not a regular file"):
        embedded.export(pipe)
    assert pipe.is_fifo()


def test_graphml_holds_the_networkx_graph(learned, tmp_path):
    learned.commit(lesson("bell\a"))
    graph = learned.to_networkx()
    assert graph.nodes["normal"]["count"] == 18 and graph.nodes["rec-a"]["type"] == "Recording"
    assert graph.edges["normal", "rec-c", "FIRED_IN"]["count"] == 6
    assert set(graph["normal"]["QRS_peak"]) == {"CONTROL", "VARIANT_OF"}
    learned.export(tmp_path / "out.graphml")
    read = nx.read_graphml(tmp_path / "out.graphml")
    assert (len(read), read.size()) == (len(graph), graph.size())
    assert read.nodes["normal"] == graph.nodes["normal"]


def test_backups_rotate(learned):
    taken = [learned.backup() for _ in range(KEPT + 2)]
    assert learned.status()["backups"] == [str(path) for path in taken[2:]]
    assert taken[-1].read_bytes() == exported(learned)


def test_the_backup_of_a_replaced_memory_never_rotates_away(learned, starter):
    before = exported(learned)
    learned.restore(starter, replace=True)
    taken = [learned.backup() for _ in range(KEPT + 1)]
    replaced, *routine = map(Path, learned.status()["backups"])
    assert (replaced.read_bytes(), routine) == (before, taken[1:])


def test_a_writer_backs_up_once_a_day_unless_the_memory_is_damaged(embedded, folder):
    def backups_after(name, age_s):
        os.utime(folder / "backups", (time.time() - age_s,) * 2)
        embedded.commit(lesson(name))
        embedded.close()
        return embedded.status()["backups"]

    embedded.close()
    assert backups_after("d", EVERY_S / 2) == []
    [backup] = backups_after("e", EVERY_S)
    assert (folder / backup).read_bytes() == exported(embedded)
    tamper(embedded, "MATCH (i:Indicator {id: 'odd'}) SET i.count = 7")
    assert backups_after("f", EVERY_S) == [backup]


DAMAGE = [
    ("MATCH (i:Indicator {id: 'odd'}) SET i.count = 7", "counts 7 sightings"),
    ("MATCH (i:Indicator {id: 'odd'}) SET i.name = NULL", "have no name"),
    ("MATCH (i:Indicator {id: 'odd'}) SET i.settings = '{'", "unreadable"),
    ("MATCH (i:Indicator {id: 'odd'}) SET i.threshold = 9.0", "shape index differs"),
    ("MATCH ()-[e:MERGED_INTO]->() DELETE e", "merged into 0"),
    ("MATCH (:Surprise {id: 'a-s0'})-[e:SEEN_IN]->() DELETE e", "belong to no recording"),
    ("MATCH (x:SaccadeLedger {id: 'rec-b'}) DELETE x", "rec-b is partial"),
    ("MATCH (:Indicator {id: 'wide'})-[c:CONTROL]->() DELETE c", "is missing"),
    ("MATCH ()-[c:CONTROL]->() SET c.offset_ms = 1.0", "offset or spread"),
    ("MATCH (a)-[:PART_OF]->(b) CREATE (a)-[:PART_OF]->(b)", "repeated PART_OF"),
]


def test_check_finds_damage(learned):
    class Undone(Exception):
        pass

    def faults_after(damage, tx):
        tx.run(damage)
        raise Undone(checking.faults(tx) or checking.index_faults(tx, index, None))

    index = learned.snapshot().shapes
    for damage, fault in DAMAGE:
        with pytest.raises(Undone, match=fault):
            learned._store.write(partial(faults_after, damage))
    assert learned.check() == []
    tamper(learned, DAMAGE[0][0])
    assert learned.check() == ["indicator odd counts 7 sightings, but its firings make 1"]
