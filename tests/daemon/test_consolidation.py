from saccade.daemon.consolidation import consolidation
from saccade.memory.memory import Memory
from tests.memory.lessons import lesson, nudged, teaching, vector


def test_only_a_rare_shape_that_an_established_one_covers_is_merged(tmp_path):
    rare = {"covered": nudged(1, 0.9), "apart": nudged(1, -1.1), "lone": vector(2)}
    with Memory(tmp_path / "memory") as memory:
        memory.create(blank=True)
        memory.commit(teaching())
        memory.commit(lesson("a", {"usual": (vector(1), 9)}))
        memory.commit(lesson("b", {key: (glimpse, 1) for key, glimpse in rare.items()}))
        assert memory.commit(consolidation(memory))
        states = [node.state for node in memory.indicators(["usual", *rare])]
        assert states == ["established", "merged", "provisional", "provisional"]
        assert memory.indicators(["usual"])[0].count == 10
        assert not consolidation(memory).revisions
        assert memory.check() == []
