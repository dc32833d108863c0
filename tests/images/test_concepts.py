from dataclasses import replace

import numpy as np
import pytest

import saccade
from benchmarks import shape_scenes as scenes
from benchmarks.images_shapes import matched, overlaps, tracking, write
from benchmarks.shape_scenes import Instance, draw
from saccade.agent.images.discovery import discover
from saccade.agent.images.eye import image_state, seen_in
from saccade.agent.walk import walk
from saccade.ingest.images import array_image
from saccade.memory.graph import Graph
from saccade.memory.snapshot import Snapshot
from tests.memory.conftest import address, folder, own_environment, running_server, server

__all__ = ["address", "folder", "own_environment", "running_server", "server"]

BLANK = image_state(Snapshot.of(Graph()))
SPAWNED = "MATCH (s:Surprise)-[:SPAWNED]->(i) RETURN s.bits AS bits, i.id AS id, i.state AS state"


def images(truth, side=128):
    return [array_image(draw(instances, side)) for instances in truth]


def test_fresh_instances_are_grouped_posed_and_redrawn(shapes, tmp_path):
    random = np.random.default_rng(5)
    truth = [scenes.scene(random) for _ in range(40)]
    found = saccade.annotate_images(write(tmp_path / "fresh", truth), memory=shapes)
    pairs = matched(found, truth)
    assert len(found) == len(pairs)
    assert (pairs.label == pairs["true shape"]).all()
    assert overlaps(tmp_path / "fresh", shapes).min() > 0.9
    tracked = tracking(pairs)
    assert (tracked[["x", "y", "scale", "|shear|"]] > 0.9).all(axis=None)
    assert tracked["rotation error"].max() < 3


def test_triangles_of_any_proportions_are_one_concept():
    truth = [
        [Instance("triangle", 60, 60, 14, 40 * shear, shear)] for shear in np.linspace(0, 1, 12)
    ]
    assert len(walk(BLANK, images(truth))[0].shapes.ids) == 1


def test_line_drawings_are_concepts_of_their_own(shapes, tmp_path):
    random = np.random.default_rng(2)
    truth = [scenes.scene(random) for _ in range(20)]
    drawings = write(tmp_path / "lines", truth, stroke=2)
    pairs = matched(saccade.learn_images(drawings, memory=shapes), truth)
    assert (pairs.groupby("true shape").label.nunique() == 1).all()
    assert len(set(pairs.label) - set(scenes.USUAL)) == 4
    assert overlaps(drawings, shapes).mean() > 0.8


def test_a_new_shape_surprises_spawns_fades_and_can_be_forgotten(shapes, tmp_path):
    random = np.random.default_rng(0)
    stars = write(tmp_path / "stars", [[scenes.anywhere(random, "star")] for _ in range(20)])
    (stars / "00000.png").rename(first := tmp_path / "first.png")
    foreseen = saccade.annotate_images(first, memory=shapes).iloc[0]
    seen = saccade.learn_images(first, memory=shapes).iloc[0]
    assert (seen.match, seen.label) == ("spawned", foreseen.label)
    spawned = saccade.query(SPAWNED, memory=shapes).set_index("id").loc[seen.label]
    assert (spawned.bits, spawned.state) == (seen.surprise_bits, "provisional")
    with saccade.Memory(shapes) as memory:
        assert seen.label in memory.forget("first.png")["removed"]["indicators"]
    later = saccade.learn_images(stars, memory=shapes)
    assert later.label.nunique() == 1
    assert later.surprise_bits.iloc[-1] < 2 < 5 < later.surprise_bits.iloc[0]


def test_a_figure_cut_by_the_edge_spawns_nothing(shapes):
    found = saccade.learn_images(draw([Instance("star", 2, 60, 16)]), memory=shapes)
    assert found.match.tolist() == ["unclear"]
    assert len(saccade.query(SPAWNED, memory=shapes)) == 4


def test_a_large_image_is_reported_in_its_own_pixels(shapes):
    pixels = np.zeros((900, 2500), np.uint8)
    pixels[300:500, 1800:2200] = 255
    found = saccade.annotate_images(pixels, memory=shapes).iloc[0]
    assert found.label == "rectangle"
    assert (found.x, found.y) == pytest.approx((2000, 400), abs=1)


def test_scattered_shapes_get_no_control(shapes):
    assert saccade.query("MATCH ()-[c:CONTROL]->() RETURN c", memory=shapes).empty


@pytest.mark.parametrize("turning", [False, True])
def test_a_face_becomes_a_composite_and_a_star_does_not(turning):
    random = np.random.default_rng(0)
    faces = images([scenes.face(random, turning=turning) for _ in range(50)], 160)
    state, walked = walk(BLANK, faces[:30])
    found = discover(seen_in(walked), Graph())
    assert len(found.controls) == 3

    def sizes(graph):
        knowing = replace(image_state(Snapshot.of(graph)), shapes=state.shapes)
        seens = seen_in(walk(knowing, faces[30:])[1])
        return [sorted(len(group.things) for group in seen.groups) for seen in seens]

    assert sizes(found).count([1, 4]) >= 18
    assert max(map(max, sizes(replace(found, controls=[])))) == 1


def test_either_store_keeps_a_composite_and_misses_its_part(address, tmp_path):
    random = np.random.default_rng(0)
    faces = write(tmp_path / "faces", [scenes.face(random) for _ in range(14)], 160)
    with saccade.Memory(address) as memory:
        memory.create(blank=True)
        saccade.learn_images(faces, memory=memory)
        composites = saccade.narrate(memory=memory).data["composites"]
        whole = max(composites, key=lambda each: len(each["name"]))["indicator"]
        saccade.label({whole: "face"}, memory=memory)
        found = saccade.annotate_images(faces / "00003.png", memory=memory)
        assert found.composite.fillna("").sort_values().tolist() == ["", *["face"] * 4]

        one_eyed = write(tmp_path / "one-eyed", [scenes.face(random)[1:]], 160)
        saccade.learn_images(one_eyed, memory=memory)
        assert "the lack of" in " ".join(saccade.narrate(one_eyed, memory=memory).text().split())
        tried = "MATCH ()-[c:CONTROL]->() RETURN sum(c.tried - c.confirmed) AS failed"
        failed = saccade.query(tried, memory=memory).failed[0]
        key = saccade.query("MATCH (r:Recording) WHERE r.ordinal = 15 RETURN r.id", memory=memory)
        memory.forget(key.iloc[0, 0])
        assert saccade.query(tried, memory=memory).failed[0] < failed
        assert memory.check() == []


def test_one_pointer_finds_its_shape_in_any_pose_and_no_other(empty, tmp_path):
    scene = draw([Instance("square", 30, 40, 14, 10), Instance("circle", 90, 80, 12)])
    saccade.teach_images(scene, at=(33, 36), name="box", memory=empty)
    random = np.random.default_rng(1)
    truth = [scenes.scene(random) for _ in range(25)]
    pairs = matched(saccade.annotate_images(write(tmp_path / "a", truth), memory=empty), truth)
    assert ((pairs.label == "box") == (pairs["true shape"] == "square")).all()


def test_a_pointer_with_a_size_finds_its_pattern_again(empty):
    def scene(x, y, scale):
        parts = [("circle", -1, 0), ("circle", 1, 0), ("triangle", 0, 1.3)]
        pattern = [Instance(s, x + scale * dx, y + scale * dy, 0.7 * scale) for s, dx, dy in parts]
        return draw([*pattern, Instance("rectangle", 40, 220, 20)], 256)

    saccade.teach_images(scene(80, 80, 20), at=(80, 88), size=70, name="mask", memory=empty)
    found = saccade.annotate_images(scene(170, 120, 22), memory=empty).query("label == 'mask'")
    assert found[["x", "y", "size"]].to_numpy() == pytest.approx(np.array([[170, 129, 77]]), abs=5)
