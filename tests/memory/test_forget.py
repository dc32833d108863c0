from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from saccade.errors import InputError
from saccade.memory import backups, rows
from saccade.memory.graph import Firing, Graph, Indicator, Lesson, Link
from saccade.memory.memory import Memory
from tests.memory.lessons import (
    answer,
    beat_table,
    control,
    family,
    lesson,
    merger,
    nudged,
    vector,
    voter,
)
from tests.memory.probes import exported, files, ids, node, shapes, tamper, trials


def tables(memory):
    contents = rows.graph_contents(memory.graph())
    return [contents(name) for name in ("Indicator", "CONTROL", *rows.LINKS)]


def test_forgetting_the_last_lesson_undoes_it(learned):
    before, known = tables(learned), shapes(learned.snapshot())
    new = {"own": (vector(8), 6), "alias": (nudged(3, 0.1), 1)}
    learned.commit(lesson("d", new, {"odd": (vector(2), 5), "normal": (vector(1), 2)}, 3))
    report = learned.forget("d")
    removed = {"surprises": 5, "indicators": ["alias", "own"], "controls": 18, "backups": []}
    assert report["removed"] == removed and report["rederived"] == []
    assert tables(learned) == before and shapes(learned.snapshot()) == known
    assert not learned.has_recording("rec-d") and learned.status()["surprises"] == 7
    assert learned.check() == []
    assert learned.commit(lesson("d", new))


def test_a_shared_shape_is_derived_again_from_what_remains(learned):
    assert learned.forget("a")["rederived"] == ["normal"]
    normal = node(learned, "normal")
    assert (normal.count, normal.source, trials(learned, "normal")["T_on"].tried) == (9, "rec-b", 9)
    assert normal.vector == pytest.approx(nudged(1, (3 * 0.5 - 6 * 0.25) / 9), abs=1e-6)
    learned.forget("c")
    assert np.array_equal(node(learned, "normal").vector, nudged(1, 0.5))
    assert learned.check() == []
    learned.forget("b")
    assert learned.status()["shapes"] == {} and trials(learned, "QRS_peak")["T_on"].tried == 10
    assert learned.check() == []


def discovery(name, voted_by):
    """A lesson that finds a U wave, a composite with it and a question."""
    base, source = lesson(name), f"rec-{name}"
    nodes = [
        family("U", source=source),
        voter(voted_by, source=source),
        Indicator("TuU", "TuU", "composite", "discovered", "structure", source=source),
        Indicator(f"ask-{name}", "ask", "composite", "spawned", "question", source=source),
    ]
    links = [Link("VARIANT_OF", voted_by, "U"), Link("PART_OF", "U", "TuU")]
    edges = [control("T_peak", "U", 4, origin="discovered")]
    firings = [Firing("U", 4), Firing("TuU", 4), Firing("ask-a", 1)]
    return replace(base, graph=Graph(nodes, edges, links), firings=firings)


def test_a_discovered_landmark_stays_only_while_it_has_a_voter(memory):
    taught = ids(memory)
    memory.commit(discovery("a", "first"))
    memory.commit(discovery("b", "second"))
    user = Graph(controls=[control("T_peak", "U", 4)])
    memory.commit(replace(lesson("c"), graph=user, firings=[Firing("U", 4), Firing("TuU", 4)]))
    report = memory.forget("a")
    assert report["removed"]["indicators"] == ["ask-a", "first"]
    assert report["remaining"] == ["TuU", "U"] and node(memory, "U").source == "rec-b"
    assert memory.check() == []
    memory.forget("b")
    assert ids(memory) == taught and trials(memory, "T_peak") == {}
    assert memory.check() == []
    memory.forget("c")
    assert memory.check() == []


def test_a_discovered_control_that_others_use_is_said_to_remain(memory):
    rhythm = Graph(controls=[control("QRS_peak", "QRS_peak", 4, origin="discovered")])
    for name in "abc":
        memory.commit(replace(lesson(name), graph=rhythm))
    remaining = [memory.forget(name)["remaining"] for name in "bac"]
    assert remaining == [[], ["QRS_peak -> QRS_peak"], []]
    assert "QRS_peak" not in trials(memory, "QRS_peak")


def test_a_discovered_landmark_that_a_teacher_added_to_stays(memory):
    memory.commit(discovery("a", "first"))
    memory.commit(Lesson(Graph([voter("pointed")], links=[Link("VARIANT_OF", "pointed", "U")])))
    memory.forget("a")
    assert {"U", "pointed"} <= ids(memory) and "first" not in ids(memory)
    assert memory.check() == []


@pytest.fixture
def merged(learned):
    """`d` has a beat of the shape that `a` spawned, an answer on it, and that shape is merged."""
    learned.commit(lesson("d", seen={"odd": (vector(2), 1)}, beats=beat_table("odd")))
    learned.commit(answer("d", "odd"))
    learned.commit(merger("odd", "wide"))
    return learned


def test_an_alias_stays_for_as_long_as_a_beat_table_names_it(merged):
    assert "odd" not in merged.forget("a")["removed"]["indicators"]
    assert (node(merged, "odd").source, node(merged, "odd").vector.size) == ("rec-d", 0)
    assert node(merged, "ask-d").label == "V"
    assert merged.check() == []
    assert merged.forget("d")["removed"]["indicators"] == ["ask-d", "odd"]
    assert merged.check() == []


def test_an_alias_stays_if_another_recordings_alias_leads_through_it(learned):
    learned.commit(lesson("d", {"near": (nudged(2, 0.1), 1)}))
    learned.commit(merger("odd", "wide"))
    learned.forget("a")
    assert [node(learned, key).state for key in ("near", "odd")] == ["merged", "merged"]
    assert learned.check() == []


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        ("DETACH DELETE i", "the answer ask-d, given on recording rec-d, is lost"),
        ("SET i.label = ''", "the answer ask-d, given on recording rec-d, is lost"),
        ("SET i.subject = 'x'", "the answer ask-d has another subject than recording rec-d"),
    ],
)
def test_check_notices_a_lost_answer(merged, damage, fault):
    tamper(merged, f"MATCH (i:Indicator {{id: 'ask-d'}}) {damage}")
    assert merged.check() == [fault]


def test_check_puts_back_a_shape_that_a_beat_table_names(merged, tmp_path):
    tamper(merged, "MATCH (i:Indicator {id: 'odd'}) DETACH DELETE i")
    with Memory(tmp_path / "copy") as copy:
        copy.restore(merged.backup())  # release 0.1.0 left such memories, and they must open
    [fault] = merged.check()
    assert "rec-d have the shape odd, which is missing" in fault
    assert (merged.check(), node(merged, "odd").state) == ([], "retired")


def test_a_backup_loses_the_recording_and_nothing_else(learned):
    innocent = learned.backup()
    untouched = innocent.read_bytes()
    learned.commit(lesson("d", {"own": (vector(8), 6)}, surprises=2))
    learned.commit(answer("b", "wide"))
    holding = learned.backup()
    assert learned.forget("d")["removed"]["backups"] == [str(holding)]
    assert learned.status()["backups"] == [str(innocent), str(holding)]
    assert (innocent.read_bytes(), holding.read_bytes()) == (untouched, exported(learned))


def test_a_replaced_memory_keeps_its_other_recordings(learned, tmp_path):
    learned.export(tmp_path / "abc.saccade")
    learned.commit(lesson("d"))
    learned.restore(tmp_path / "abc.saccade", replace=True)
    learned.forget("a")
    assert [row["name"] for row in backups.recordings(learned.home)] == ["b", "c", "d"]
    assert learned.forget("d")["removed"]["backups"]  # which only the backup held
    with pytest.raises(InputError, match="no recording 'd'"):
        learned.forget("d")
    with Memory(tmp_path / "back") as back:
        back.restore(learned.status()["backups"][0])
        assert (back.status()["recordings"], back.check()) == (2, [])


def test_damaged_copies_are_kept_and_named(embedded, folder):
    (cut := embedded.backup()).write_bytes(cut.read_bytes()[:-100])
    (aside := folder / "damaged-1").mkdir()
    beyond = embedded.forget("a")["beyond_reach"]
    assert [Path(each.split()[-1]) for each in beyond[-2:]] == [cut, aside]
    assert cut.exists() and aside.exists()


@pytest.mark.parametrize("interrupted", [False, True])
def test_no_byte_of_it_stays_in_the_folder(embedded, folder, monkeypatch, interrupted):
    traces = [b"Margaret", b"a private story", b"her beat table", vector(800).tobytes()]

    def found():
        return [t for t in traces if any(t in content for content in files(folder).values())]

    def interrupt(*_):
        raise KeyboardInterrupt

    new = {"hers": (vector(800), 5)}
    embedded.commit(lesson("Margaret", new, beats=traces[2], story=traces[1].decode()))
    embedded.backup()
    embedded.close()
    assert found() == traces
    if interrupted:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(backups, "forget", interrupt)
            embedded.forget("Margaret")
        embedded.close()
        with Memory(folder) as reopened:
            reopened.snapshot()
    else:
        embedded.forget("Margaret")
    assert found() == []
    assert [row["name"] for row in backups.recordings(folder)] == ["a", "b", "c"]
