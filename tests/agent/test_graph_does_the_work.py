from dataclasses import replace

import pyarrow as pa
import pytest

import saccade
from saccade.ingest import array_scene
from saccade.reading import Request, read_through
from tests.signals import RATE_HZ, beat_times, ecg

SCENE = array_scene(ecg(beat_times()), RATE_HZ)
ALL = {f"{wave}_{point}" for wave in ("P", "QRS", "T") for point in ("on", "peak", "off")}


@pytest.fixture(scope="module")
def starter():
    with saccade.Memory() as memory:
        return memory.snapshot()


def table(name, snapshot, **cut):
    snapshot, parts = replace(snapshot, structure=replace(snapshot.structure, **cut)), []
    read_through(SCENE, snapshot, Request(frozenset({name})), lambda _, rows: parts.append(rows))
    return pa.concat_tables(parts).to_pandas()


def test_the_whole_starter_gives_nine_landmarks(starter):
    assert set(table("waves", starter)["landmark"]) == ALL


@pytest.mark.parametrize(
    ("target", "lost"), [("T_peak", "T_"), ("P_peak", "P_"), ("T_off", "T_of")]
)
def test_without_its_control_a_landmark_is_gone(starter, target, lost):
    controls = [control for control in starter.structure.controls if control.target != target]
    waves = table("waves", starter, controls=controls)
    assert set(waves["landmark"]) == {name for name in ALL if not name.startswith(lost)}
    beats = table("beats", starter, controls=controls)
    assert beats["pr_ms" if target == "P_peak" else "qt_ms"].isna().all()


@pytest.mark.parametrize("name", ["waves", "beats", "peaks"])
def test_without_qrs_prototypes_there_are_no_beats(starter, name):
    graph = starter.structure
    gone = {n.id for n in graph.indicators if n.kind == "prototype" and n.name == "QRS_peak"}
    indicators = [node for node in graph.indicators if node.id not in gone]
    links = [link for link in graph.links if link.source not in gone]
    assert len(table(name, starter)) > 0
    assert table(name, starter, indicators=indicators, links=links).empty


def test_every_indicator_in_the_output_is_a_node(starter):
    nodes = {node.id: node.name for node in starter.structure.indicators}
    waves = table("waves", starter)
    assert waves["indicator"].map(nodes).equals(waves["landmark"])
