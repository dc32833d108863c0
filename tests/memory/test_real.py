from dataclasses import replace

import numpy as np

import saccade
from benchmarks.crashes import Undisturbed, kills
from saccade.memory import lifecycle, rows
from saccade.memory.graph import ESTABLISHED_AFTER, Lesson
from saccade.memory.memory import Memory
from saccade.reading import Request, read_through
from saccade.sources import Choice, scenes_of
from tests.memory.probes import ask, exported


def short_records(data, count):
    return sorted((data / "ludb").glob("*.hea"))[:count]


def test_real_recordings_give_the_same_graph_and_annotations_on_both_stores(data, server, folder):
    records = [*short_records(data, 3), data / "mitdb" / "119"]
    results = []
    for address in (folder, server.address):
        saccade.learn(records, memory=address)
        with Memory(address) as memory:
            assert memory.status()["shapes"]["established"] and memory.check() == []
            results.append((exported(memory), saccade.annotate(data / "mitdb/208", memory=address)))
    (ours, annotated), (theirs, remotely) = results
    assert ours == theirs
    assert annotated.beats.equals(remotely.beats) and annotated.waves.equals(remotely.waves)


def test_learn_survives_kills(data, tmp_path):
    reference = Undisturbed.of(short_records(data, 10), tmp_path / "undisturbed")
    assert kills(reference, tmp_path, 3)["kills"] == 3


def test_the_life_cycle_of_real_shapes(data, folder, monkeypatch):
    monkeypatch.setattr(lifecycle, "RETIRED_AFTER", 3)
    with Memory(folder) as memory:
        structure = memory.snapshot().structure
        memory.create(blank=True)
        memory.commit(Lesson(structure))
        # Two halves of a recording, walked at once, find the same shapes.
        before, whole = memory.snapshot(), Choice().open("203", str(data / "mitdb" / "203.hea"))
        for half in np.array_split(np.concatenate([chunk[0] for chunk in whole.chunks()]), 2):
            [scene] = scenes_of(half, Choice(360))
            [outcome] = read_through(scene, before, Request(lesson=True))
            memory.commit(outcome.lesson)
        saccade.learn(short_records(data, 2), memory=memory)
        cypher = (
            "MATCH (r:Recording)<-[:SEEN_IN]-(:Surprise)-[:SPAWNED]->(s:Indicator) "
            "WHERE r.id = s.source RETURN DISTINCT s.id"
        )
        graph = memory.graph()
        spawned = [n for n in graph.indicators if (n.role, n.origin) == ("shape", "spawned")]
        assert {n.id for n in spawned} == {key for [key] in ask(memory, cypher)}
        assert {n.state for n in spawned} == {"provisional", "established", "merged", "retired"}
        controlling = {edge.source for edge in graph.controls}
        recalled = {shape.id for shape in memory.snapshot().shapes}
        for shape in spawned:
            assert (shape.state == "established") == (shape.count >= ESTABLISHED_AFTER)
            assert (shape.state == "established") == (shape.id in controlling)
            assert (shape.state in rows.LIVE) == (shape.id in recalled)
        assert memory.check() == []


def test_a_signal_is_prepared_as_the_memory_says(data, tmp_path):
    def blurred(node):
        optics = node.settings.get("optics")
        settings = {**node.settings, "optics": optics | {"cutoff_hz": 15}} if optics else None
        return replace(node, settings=settings or node.settings)

    [record] = short_records(data, 1)
    with Memory(tmp_path / "memory") as memory:
        usual, graph = saccade.annotate(record, memory=memory), memory.graph()
        graph = replace(graph, indicators=[blurred(node) for node in graph.indicators])
        memory.create(blank=True)
        memory.commit(Lesson(graph))
        changed = saccade.annotate(record, memory=memory)
    assert len(changed.beats) and not changed.waves["sample"].equals(usual.waves["sample"])
