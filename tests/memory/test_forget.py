from dataclasses import replace

import numpy as np
import pytest

from saccade.memory import backups, portable, rows
from saccade.memory.graph import Firing, Graph, Indicator, Link
from saccade.memory.memory import Memory
from tests.memory.lessons import control, family, lesson, nudged, vector, voter
from tests.memory.probes import files, ids, node, shapes, trials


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


def test_backups_that_hold_the_recording_give_way_to_one_that_does_not(learned):
    innocent = learned.backup()
    learned.commit(lesson("d"))
    tainted = learned.backup()
    assert learned.forget("d")["removed"]["backups"] == [str(tainted)]
    older, newer = learned.status()["backups"]
    assert older == str(innocent) and not tainted.exists()
    [recordings] = portable.read(newer)("Recording")
    assert [row["name"] for row in recordings] == ["a", "b", "c"]


@pytest.mark.parametrize("interrupted", [False, True])
def test_no_byte_of_it_stays_in_the_folder(embedded, folder, monkeypatch, interrupted):
    traces = [b"Margaret", b"a private story", b"her beat table", vector(800).tobytes()]

    def found():
        return [t for t in traces if any(t in content for content in files(folder).values())]

    def interrupt(*_):
        raise KeyboardInterrupt

    new = {"hers": (vector(800), 5)}
    embedded.commit(lesson("Margaret", new, beats=traces[2], story=traces[1].decode()))
    backup = embedded.backup()
    embedded.close()
    assert found() == traces
    if interrupted:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(backups, "holding", interrupt)
            embedded.forget("Margaret")
        embedded.close()
        with Memory(folder) as reopened:
            reopened.snapshot()
    else:
        embedded.forget("Margaret")
    assert found() == [] and not backup.exists()
