import pickle
import subprocess
import sys

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from saccade.memory import shapes as shapes_module
from saccade.memory.graph import Graph, Lesson, Trials
from saccade.memory.memory import Memory
from saccade.memory.shapes import Shape, ShapeIndex
from saccade.memory.snapshot import Snapshot
from tests.memory.lessons import control, family, lesson, nudged, vector
from tests.memory.probes import shapes


def test_the_advanced_the_cached_and_the_pickled_snapshot_equal_a_fresh_one(learned, address):
    fresh = Snapshot.of(learned.graph())
    assert set(shapes(fresh)) == {"normal", "odd", "wide"}
    assert shapes(learned.snapshot()) == shapes(fresh)
    learned.close()
    with Memory(address) as reopened:
        cached = reopened.snapshot()
    assert isinstance(cached.shapes.packed.vectors.base, np.memmap)
    for snapshot in (cached, pickle.loads(pickle.dumps(cached))):
        assert shapes(snapshot) == shapes(fresh)
        assert snapshot.structure.controls == fresh.structure.controls
        assert snapshot.structure.links == fresh.structure.links
        counts = [[(n.id, n.count) for n in s.structure.indicators] for s in (snapshot, fresh)]
        assert counts[0] == counts[1]


def test_the_structure_keeps_its_identity_until_it_changes(learned):
    before = learned.snapshot()
    learned.commit(lesson("d", {"new": (vector(9), 5)}))
    after = learned.snapshot()
    assert after.structure is before.structure and after.commit != before.commit
    assert before.shapes.recall(vector(9)[None]) is None
    assert after.shapes.recall(nudged(9, 0.9)[None]).controls["T_on"].tried == 5
    for change in (
        Lesson(Graph([family("U_peak")])),
        Lesson(Graph(controls=[control("T_peak", "U_peak", 1)])),
        Lesson(revisions={"U_peak": {"name": "U"}}),
        Lesson(revisions={"U_peak": {"state": "retired"}}),
    ):
        before = learned.snapshot()
        learned.commit(change)
        assert learned.snapshot().structure is not before.structure
    assert "U_peak" not in {node.id for node in learned.snapshot().structure.indicators}


def test_new_counts_reach_the_cache_without_a_reading_of_the_graph(learned, monkeypatch):
    learned.snapshot()
    learned.commit(lesson("d"))
    assert learned.check() == []
    with monkeypatch.context() as patch:
        patch.delattr("saccade.memory.reading.structure")
        learned.close()
    cached, fresh = learned.snapshot().structure, Snapshot.of(learned.graph()).structure
    assert cached.controls == fresh.controls
    assert [node.count for node in cached.indicators] == [node.count for node in fresh.indicators]


def test_a_current_cache_is_read_without_the_lock_or_the_database(embedded, folder):
    embedded.close()
    embedded.status()
    script = (
        "import sys; from saccade.memory.memory import Memory\n"
        "assert len(Memory(sys.argv[1]).snapshot().shapes) == 3\n"
        "assert not {'ladybug', 'neo4j', 'networkx', 'pandas'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, folder], check=True)


def test_a_broken_cache_is_rebuilt(embedded, folder):
    expected = shapes(embedded.snapshot())
    embedded.close()
    [vectors] = folder.glob("snapshot/*/vectors.npy")
    vectors.write_bytes(vectors.read_bytes()[:100])
    with Memory(folder) as reopened:
        assert shapes(reopened.snapshot()) == expected
    assert np.load(vectors).shape == (3, 32)


def test_check_finds_an_index_that_differs_from_the_graph(embedded, folder):
    embedded.close()
    [vectors] = folder.glob("snapshot/*/vectors.npy")
    np.save(vectors, np.load(vectors) + 1)
    with Memory(folder) as reopened:
        assert "the shape index differs" in reopened.check()[0]
        assert reopened.snapshot().shapes.recall(vector(1)[None]).id == "normal"
        assert reopened.check() == []


def test_an_older_database_file_put_back_is_not_hidden_by_the_cache(embedded, folder):
    embedded.close()
    older = (folder / "graph.lbug").read_bytes()
    embedded.commit(lesson("d", {"new": (vector(9), 5)}))
    embedded.close()
    (folder / "graph.lbug").write_bytes(older)
    with Memory(folder) as reopened:
        assert "new" not in shapes(reopened.snapshot())


@given(st.lists(st.dictionaries(st.integers(0, 40), st.integers(0, 3), max_size=25), max_size=6))
def test_the_index_recalls_as_brute_force_does_through_any_changes(commits):
    def shape(n, count):
        key = "s" * (n % 3) + str(n)
        controls = {f"t{t}": Trials(key, f"t{t}", count, n, t, 0) for t in range(n % 4)}
        return key, Shape(key, count, 0.5 + n % 2, vector(n, 3), controls) if count else None

    index, live = ShapeIndex.of([], []), {}
    for number, commit in enumerate(commits):
        changes = dict(shape(n, count) for n, count in commit.items())
        index = index.advanced(changes)
        if number == 1:
            index = ShapeIndex(index.repacked())
        live = {key: one for key, one in (live | changes).items() if one}
        assert len(index) == len(live) and [one.id for one in index] == sorted(live)
        for seed in range(100, 105):
            glimpses = vector(seed, 6).reshape(2, 3)
            far = {k: np.linalg.norm(glimpses - s.vector, axis=1).min() for k, s in live.items()}
            best = live.get(min(far, key=far.get, default=None))
            found = index.recall(glimpses)
            if best and far[best.id] <= best.threshold:
                assert (found.id, found.count) == (best.id, best.count)
                assert found.controls == best.controls
            else:
                assert found is None


def test_many_changes_are_packed_again():
    keys = map(str, range(shapes_module.REPACK_AFTER + 1))
    index = ShapeIndex.of([], []).advanced({k: Shape(k, 1, 1, vector(int(k)), {}) for k in keys})
    assert not index.changed and index.recall(vector(77)[None]).id == "77"


def test_whatever_writes_leaves_a_cache(embedded, folder, starter):
    for write in (lambda: embedded.forget("a"), lambda: embedded.restore(starter, replace=True)):
        write()
        embedded.close()
        [cached] = folder.glob("snapshot/*")
        assert cached.name == embedded.snapshot().commit
