import json
from zipfile import ZipFile

import networkx as nx
import pytest

from saccade.errors import InputError, SaccadeError, StoreError
from saccade.memory import portable
from saccade.memory.backups import KEPT
from tests.memory.lessons import lesson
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


def test_a_bad_file_is_refused_and_nothing_is_lost(learned, tmp_path):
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


def test_an_export_that_cannot_be_written(embedded, folder, tmp_path):
    with pytest.raises(StoreError, match="No such file"):
        embedded.export(tmp_path / "nowhere" / "out.saccade")
    with pytest.raises(InputError, match="own folder"):
        embedded.export(folder / "graph.lbug")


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


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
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
    ],
)
def test_check_finds_damage(learned, damage, fault):
    tamper(learned, damage)
    assert fault in "\n".join(learned.check())
