"""From a teacher's marks and pointers to specimens."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.agent.images.examples import Specimen
from saccade.agent.images.figures import Figure, figure_at
from saccade.agent.images.lattice import SPAN
from saccade.agent.images.outline import THRESHOLD, Outline
from saccade.agent.images.sighting import LEAST_PIXELS
from saccade.agent.images.teaching import teach_kind
from saccade.agent.lesson import spawned_shape
from saccade.agent.spawning import shape_id
from saccade.errors import InputError
from saccade.ingest.image_files import Mark
from saccade.ingest.images import ImageScene
from saccade.memory.graph import Graph, Indicator, Lesson, Link
from saccade.memory.shapes import ShapeIndex

SMALLEST = 6
"""Pixels across. The retina's cells are then about a pixel wide."""


def specimen_of(scene: ImageScene, marks: Sequence[Mark]) -> Specimen:
    """A mark without a point is the largest figure, and one without a size has its figure's."""
    places = []
    for mark in marks:
        point, size = _point(scene, mark), mark.size and mark.size / scene.step
        if point is None or size is None:
            figure = _figure(scene, point)
            point, size = figure.moments[0] if point is None else point, size or figure.extent
        places.append([*point, np.log(np.clip(size, SMALLEST, max(*scene.size, SMALLEST)) / SPAN)])
    return Specimen(scene.ink, np.array(places))


def pointed_at(scene: ImageScene, mark: Mark) -> tuple[Specimen, Figure | None]:
    """The figure at the pointer or, given a size, all within it. The rest is left out."""
    point = _point(scene, mark)
    assert point is not None
    figure = _figure(scene, point)
    size = mark.size / scene.step if mark.size else figure.extent
    if figure.gap(point) > size / 2 or size < SMALLEST:
        raise InputError(
            f"{scene.name}: nothing of {SMALLEST * scene.step} pixels or more stands out from the "
            f"background at {point[0] * scene.step:g},{point[1] * scene.step:g}"
        )
    if mark.size:
        size = min(size, max(scene.size))
        low, high = (np.rint(point + side * size / 2).clip(0).astype(int) for side in (-1, 1))
        ink, centre = scene.ink[low[1] : high[1], low[0] : high[0]], point - low
    else:
        ink, centre = (
            np.rint(255 * figure.cover).astype(np.uint8),
            figure.moments[0] - figure.corner,
        )
    margin = round(size / 2)
    specimen = Specimen(np.pad(ink, margin), np.array([[*centre + margin, np.log(size / SPAN)]]))
    shaped = not mark.size and figure.whole and figure.area >= LEAST_PIXELS
    return specimen, figure if shaped else None


def teach_pointer(
    root: Indicator,
    known: ShapeIndex,
    name: str,
    specimen: Specimen,
    figure: Figure | None,
    zooms: bool,
) -> Lesson:
    """A family finds it upright among clutter. A figure is also a concept, found in any pose."""
    manner: dict[str, object] = {"zooms": zooms, "alone": False, "most": 1}
    if figure is None:
        return Lesson(teach_kind(root, name, [specimen], manner))
    glimpses, nodes = Outline.of(figure).glimpses(), []
    if recalled := known.recall(glimpses):
        key = recalled.id
    else:
        node = spawned_shape(key := shape_id(glimpses[0]), name, THRESHOLD, glimpses[0])
        nodes = [replace(node, origin="taught", count=1)]
    graph = teach_kind(root, name, [specimen], manner | {"shape": key})
    concept = Graph(nodes, links=[Link("VARIANT_OF", key, root.id)])
    return Lesson(graph.joined(concept), revisions={key: {"name": name, "state": "established"}})


def _point(scene: ImageScene, mark: Mark) -> Doubles | None:
    if mark.point is None:
        return None
    point: Doubles = np.array(mark.point) / scene.step
    if not ((point >= 0) & (point <= scene.size)).all():
        width, height = np.multiply(scene.size, scene.step)
        raise InputError(
            f"{scene.name}: {mark.point[0]:g},{mark.point[1]:g} lies outside its "
            f"{width} by {height} pixels"
        )
    return point


def _figure(scene: ImageScene, point: Doubles | None) -> Figure:
    if figure := figure_at(scene.ink, point):
        return figure
    raise InputError(f"{scene.name}: the image is blank, so there is nothing to teach from")
