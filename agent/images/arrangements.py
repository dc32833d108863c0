"""Controls between concepts: discovering the characteristic ones, and following them (IV-C to E).

A nose is found by a steady shift from an eye, and a tree is not. A shift may be steady in pixels,
in units of the part that it leaves, or in that part's whole pose; the best of these frames is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles, Ints
from saccade.agent.beliefs import MOST_OFFSETS, MOST_OUTCOMES
from saccade.agent.discovery import FEWEST_EVENTS, MOST_EVENTS, by_chance, is_characteristic
from saccade.agent.images.things import Group, Test, Thing
from saccade.agent.surprise import offset_bits, outcome_bits
from saccade.memory.graph import Control, Graph, Indicator, Link, Trials, content_id

FRAMES = ("pixels", "sizes", "pose")
SHARES = np.array([0.4, 0.65, 0.9])
"""A control is sought that holds for about one of these shares of its origin's sightings."""
FINEST = 0.75
"""Pixels. No region is taken to be tighter."""
REACH = 4.0
"""A control's region, in spreads."""
PLAINER_BITS = 0.5
"""What a frame must save beyond a plainer one."""

Points = NDArray[np.complex128]


@dataclass(frozen=True, eq=False)
class Layout:
    """The groups in one image."""

    groups: Sequence[Group]
    size: tuple[int, int]


@dataclass(frozen=True, eq=False)
class _Pairs:
    """Every origin with every target in its image, in one frame."""

    origin: Ints
    origins: int
    starts: Points
    ends: Points
    extents: Points
    """The width and height of the image."""
    backs: Doubles
    """From pixels to the frame."""
    symmetry: int


def follow(controls: Sequence[Control], groups: Sequence[Group]) -> tuple[list[Group], list[Test]]:
    """Test each control from each sighting of its source, and join what it finds."""
    groups, tests = list(groups), []
    for control in controls:
        route, trials = control.settings, control.trials
        aim, found = complex(*route["offset"]), {}
        origins = [group for group in groups if group.indicator == control.source]
        targets = [group for group in groups if group.indicator == control.target]
        for origin, target in product(origins, targets):
            if origin is not target:
                back, symmetry = _frame(route["frame"], origin.things[0])
                shift = _through(back[None], np.array([_place(target) - _place(origin)]))
                found[origin, target] = float(_apart(shift, np.array(aim), symmetry)[0])
        share = min(MOST_OUTCOMES / max(trials.tried, 1), 1)
        held, total = share * trials.confirmed + 0.5, share * trials.tried + 1
        for (origin, target), error in sorted(found.items(), key=lambda pair: pair[1]):
            if error <= REACH * route["spread"] and origin in groups and target in groups:
                groups = [group for group in groups if group not in (origin, target)]
                groups.append(Group(route["makes"], origin.things + target.things))
                known = min(trials.confirmed + 1, MOST_OFFSETS)
                bits = outcome_bits(*np.array([held, total]))
                bits += offset_bits(*np.array([error, route["spread"], known]))
                pixels = error * _unit(_frame(route["frame"], origin.things[0])[0])
                tests.append(Test(control, origin, target, pixels, held / total, float(bits)))
        missed = float(outcome_bits(*np.array([total - held, total])))
        tests += [
            Test(control, origin, None, np.nan, held / total, missed)
            for origin in origins
            if origin in groups
        ]
    return groups, tests


def discover(layouts: Sequence[Layout], known: Graph) -> Graph:
    """New controls and composites among groups that the known controls have left apart."""
    found = Graph()
    while best := _best_control(layouts, known.joined(found)):
        found = found.joined(_composed(best, known.joined(found)))
        layouts = [
            replace(each, groups=follow(found.controls[-1:], each.groups)[0]) for each in layouts
        ]
    return found


def routes_of(structure: Graph) -> list[Control]:
    """The controls between concepts, in the order of their discovery."""
    routes = [control for control in structure.controls if "makes" in control.settings]
    return sorted(routes, key=lambda control: control.settings["rank"])


def _best_control(layouts: Sequence[Layout], known: Graph) -> Control | None:
    seen = [group.indicator for layout in layouts for group in layout.groups]
    parts = {group.indicator: len(group.things) for each in layouts for group in each.groups}
    common = [key for key in dict.fromkeys(seen) if seen.count(key) >= 2 * FEWEST_EVENTS]
    taken = {(control.source, control.target) for control in known.controls}
    options = []
    for source, target in product(common, common):
        if (source, target) not in taken:
            for rank, frame in enumerate(FRAMES):
                if pairs := _pairs(layouts, source, target, frame):
                    bits, row, radius = _steadiest(pairs)
                    if is_characteristic(bits, 0):
                        merit = parts[source], bits - rank * PLAINER_BITS  # wholes grow first
                        options.append((merit, source, target, frame, bits, row, radius, pairs))
    for _, source, target, frame, bits, row, radius, pairs in sorted(options, reverse=True):

        def saved(random: np.random.Generator, pairs: _Pairs = pairs) -> float:
            across, down = random.random((2, len(pairs.ends)))
            anywhere = across * pairs.extents.real + 1j * down * pairs.extents.imag
            return _steadiest(replace(pairs, ends=anywhere))[0]

        if is_characteristic(bits, by_chance(saved)):
            return _control(pairs, (source, target), frame, bits, row, radius)
    return None


def _pairs(layouts: Sequence[Layout], source: str, target: str, frame: str) -> _Pairs | None:
    origins = [(g, each) for each in layouts for g in each.groups if g.indicator == source]
    origins = origins[:: -(-len(origins) // MOST_EVENTS)]
    rows = [
        (number, _place(origin), _place(other), complex(*layout.size), *_frame(frame, anchor))
        for number, (origin, layout) in enumerate(origins)
        for anchor in origin.things[:1]
        for other in layout.groups
        if other.indicator == target and other is not origin
    ]
    if len(rows) < FEWEST_EVENTS:
        return None
    owner, starts, ends, extents, backs, symmetry = map(np.array, zip(*rows, strict=True))
    return _Pairs(owner, len(origins), starts, ends, extents, backs, int(symmetry[0]))


def _steadiest(pairs: _Pairs) -> tuple[float, int, float]:
    """The bits that the best shift saves against an arbitrary one, its pair, and its radius."""
    shifts, unit = _through(pairs.backs, pairs.ends - pairs.starts), _unit(pairs.backs)
    aims = shifts[:: -(-len(shifts) // (2 * MOST_EVENTS))]
    apart = _apart(shifts[None], aims[:, None], pairs.symmetry)
    firsts = np.flatnonzero(np.diff(pairs.origin, prepend=-1))
    nearest = np.sort(np.minimum.reduceat(apart, firsts, axis=1), axis=1)
    held = np.unique((SHARES * pairs.origins).astype(np.int64).clip(FEWEST_EVENTS))
    held = held[held <= len(firsts)]
    if not len(held):
        return 0, 0, 0
    radius = nearest[:, held - 1].clip(FINEST / unit)
    area = np.pi * radius * np.minimum(pairs.symmetry * radius, 4 * np.abs(aims)[:, None] + radius)
    crowding = (1 / (pairs.extents.real * pairs.extents.imag)).sum() / pairs.origins
    share = held / pairs.origins
    bits = share * np.log2(share / np.minimum(crowding * area * unit**2, 1))
    aim, level = np.unravel_index(bits.argmax(), bits.shape)
    return float(bits[aim, level]), int(apart[aim].argmin()), float(radius[aim, level])


def _control(
    pairs: _Pairs, ends: tuple[str, str], frame: str, bits: float, row: int, radius: float
) -> Control:
    shifts = _through(pairs.backs, pairs.ends - pairs.starts)
    aim, sector = shifts[row], 2 * np.pi / pairs.symmetry
    shifts = shifts * np.exp(-1j * sector * np.rint(np.angle(shifts * aim.conjugate()) / sector))
    near = np.abs(shifts - aim) <= 1.5 * radius
    aim = shifts[near].mean()
    spread = max(float(shifts[near].std()) / np.sqrt(2), FINEST / _unit(pairs.backs))
    route = {
        "frame": frame,
        "offset": [round(float(aim.real), 3), round(float(aim.imag), 3)],
        "spread": round(float(spread), 3),
    }
    trials = Trials(*ends, pairs.origins, len(set(pairs.origin[near])), 0, 0)
    return Control(trials, "discovered", round(bits, 3), route)


def _composed(control: Control, known: Graph) -> Graph:
    """The control with its composite, and a family for each concept that it joins."""
    composites = {node.id: node for node in known.indicators if node.role == "structure"}
    nodes: list[Indicator] = []
    landmarks: list[str] = []
    for end in (control.source, control.target):
        landmarks += composites[end].settings["landmarks"] if end in composites else [end]
        if end not in composites and end not in (node.id for node in nodes):
            nodes.append(Indicator(end, end, "family", "discovered", "landmark"))
    key = content_id("composite", control.source, control.target)
    nodes.append(
        Indicator(
            key, key, "composite", "discovered", "structure", settings={"landmarks": landmarks}
        )
    )
    route = {**control.settings, "makes": key, "rank": len(composites)}
    links = [Link("PART_OF", end, key) for end in {control.source, control.target}]
    return Graph(nodes, [replace(control, settings=route)], links)


def _frame(name: str, anchor: Thing) -> tuple[Doubles, int]:
    """The matrix from pixels to the frame, and how many turns of the frame look alike."""
    assert anchor.concept is not None
    if name == "pose":
        return anchor.concept.upright @ np.linalg.inv(anchor.pose.matrix), anchor.concept.symmetry
    return np.eye(2) / (anchor.pose.size if name == "sizes" else 1), 1


def _unit(backs: Doubles) -> float:
    """The frame's unit in pixels."""
    return float(np.mean(np.linalg.det(backs) ** -0.5))


def _place(group: Group) -> complex:
    return complex(group.things[0].pose.x, group.things[0].pose.y)


def _through(backs: Doubles, shifts: Points) -> Points:
    across, down = (
        backs[:, row, 0] * shifts.real + backs[:, row, 1] * shifts.imag for row in (0, 1)
    )
    return np.asarray(across + 1j * down)


def _apart(first: Points, second: Points, symmetry: int) -> Doubles:
    """The distance, at the nearest of the turns that look alike."""
    sector = 2 * np.pi / symmetry
    angle = (np.angle(first) - np.angle(second) + sector / 2) % sector - sector / 2
    near, far = np.abs(first), np.abs(second)
    return np.asarray(np.sqrt((near - far) ** 2 + 4 * near * far * np.sin(angle / 2) ** 2))
