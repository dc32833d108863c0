"""The graph that a walk follows: landmarks in the order of time, controls, and composites."""

import numpy as np

from saccade.explain.pictures import drawing
from saccade.explain.pictures.drawing import FAINT, GAZE, INK, MUTED, WIDTH, Frame, marks, words
from saccade.explain.pictures.picture import Picture
from saccade.memory.graph import Control, Graph
from saccade.memory.plan import Plan

LEVEL = 96
HALF_HEIGHT = 12
ARCH = 26
"""The height of a control between two nodes of one level."""
FILLS = {"taught": "#e3eefb", "discovered": "#e0f3ef", "spawned": "#fcf0da"}
_COMPOSITES = ("context", "classes", "structure")


def graph_picture(structure: Graph, plan: Plan) -> Picture:
    nodes = {node.id: node for node in structure.indicators}
    rank, depth = np.argsort(np.argsort(plan.offsets, kind="stable")), [0]
    for step in plan.steps[1:]:
        depth.append(depth[step.parent] + 1)
    room = WIDTH / len(plan.steps)
    places = {
        step.family.id: ((rank[i] + 0.5) * room, -float(LEVEL * depth[i]))
        for i, step in enumerate(plan.steps)
    }
    halves = dict.fromkeys(places, min(0.45 * room, 70))
    parts = [link for link in structure.links if link.kind == "PART_OF"]

    def middle(key: str) -> float:
        xs = [
            places[link.source][0] for link in parts if link.target == key and link.source in places
        ]
        return float(np.mean(xs)) if xs else WIDTH / 2

    # A composite of composites lies above its parts.
    waiting, height = [key for key, node in nodes.items() if node.role in _COMPOSITES], 0.0
    while waiting:
        above = {link.target for link in parts if link.source in waiting}
        row = sorted([key for key in waiting if key not in above] or waiting, key=middle)
        waiting, height = [key for key in waiting if key not in row], height + LEVEL
        for column, key in enumerate(row):
            places[key] = ((column + 0.5) * WIDTH / len(row), height)
            halves[key] = min(0.46 * WIDTH / len(row), 100)

    def edge(source: str, target: str) -> tuple[drawing.Point, drawing.Point]:
        (x, y), (x2, y2) = places[source], places[target]
        if source == target:
            return (x - 16, y + HALF_HEIGHT), (x + 16, y + HALF_HEIGHT)
        leaving, arriving = (1, 1) if y == y2 else (np.sign(y2 - y), np.sign(y - y2))
        return (x + (x2 - x) * 0.08, y + leaving * HALF_HEIGHT), (x2, y2 + arriving * HALF_HEIGHT)

    controls = [c for c in structure.controls if c.source in places and c.target in places]
    ends = np.reshape([edge(each.source, each.target) for each in controls], (-1, 2, 2))
    level = ends[:, 0, 1] == ends[:, 1, 1]
    captions = 0.35 * ends[:, 0] + 0.65 * ends[:, 1]
    captions[level] = ends[level].mean(axis=1) + np.array([0, ARCH + 16])
    texts = [_caption(each) for each in controls]
    joins = [
        edge(link.source, link.target)
        for link in parts
        if {link.source, link.target} <= set(places)
    ]
    x, y = np.array(list(places.values())).T
    half = np.array(list(halves.values()))
    names = [nodes[key].name for key in places]
    notes = [f"{nodes[key].name}: {nodes[key].origin}" for key in places]
    frame = Frame((0, WIDTH), (y.min() - 16, y.max() + 60), WIDTH, np.ptp(y) + 76)
    layers = [
        drawing.lines([tuple(np.transpose(join)) for join in joins], FAINT, 1.2, strokeDash=[4, 3]),
        *frame.arrows(ends[~level].tolist(), GAZE, 0),
        *(
            layer
            for end in ends[level]
            for layer in frame.arrows([end.tolist()], GAZE, ARCH / np.ptp(end[:, 0]) ** 0.5)
        ),
        *(
            words(
                captions[:, 0],
                captions[:, 1],
                texts,
                INK,
                fontSize=10,
                lineBreak="\n",
                dy=-5,
                **halo,
            )
            for halo in ({"stroke": "white", "strokeWidth": 5}, {})
        ),
        marks(
            "rect",
            {"cornerRadius": HALF_HEIGHT, "stroke": MUTED, "strokeWidth": 0.8},
            **{"x": x - half, "x2": x + half, "y": y - HALF_HEIGHT, "y2": y + HALF_HEIGHT},
            fill=[FILLS[nodes[key].origin] for key in places],
            tooltip=notes,
        ),
        marks(
            "text",
            {"color": INK, "limit": {"expr": "datum.room"}},
            x=x,
            y=y,
            text=names,
            tooltip=notes,
            room=2 * half - 10,
        ),
    ]
    note = (
        "Arrows: controls, with offset, spread and how often they held. Dashes: parts of a "
        "composite. Blue was taught, and green discovered."
    )
    return Picture.of(frame.panel(layers) | drawing.heading("The graph", [note]), "The graph")


def _caption(control: Control) -> str:
    held = control.trials.confirmed / max(control.trials.tried, 1)
    return f"{control.offset_ms:+.0f} ± {control.spread_ms:.0f} ms\n{held:.1%}"
