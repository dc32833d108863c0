"""Discovery of the characteristic controls between concepts, and of their composites.

A nose is found by a steady shift from an eye, and a tree is not. The frame in which the shift is
steadiest is kept.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from saccade.agent.arrays import Doubles, Ints
from saccade.agent.characteristic import FEWEST_EVENTS, MOST_EVENTS, by_chance, is_characteristic
from saccade.agent.images.follow import follow
from saccade.agent.images.frames import FRAMES, Points, apart, frame_of, through, turned_to, unit_of
from saccade.agent.images.sighting import Seen
from saccade.memory.graph import Control, Graph, Indicator, Link, Trials, content_id

SHARES = np.array([0.4, 0.65, 0.9])
"""A control is sought that holds for about one of these shares of its origin's sightings."""
FINEST = 0.75
"""Pixels. No region is taken to be tighter."""
PLAINER_BITS = 0.5
"""What a frame must save beyond a plainer one."""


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


def discover(layouts: Sequence[Seen], known: Graph) -> Graph:
    """New controls and composites among groups that the known controls have left apart."""
    found = Graph()
    while best := _best_control(layouts, known.joined(found)):
        found = found.joined(_composed(best, known.joined(found)))
        layouts = [
            replace(each, groups=follow(found.controls[-1:], each.groups)[0]) for each in layouts
        ]
    return found


def _best_control(layouts: Sequence[Seen], known: Graph) -> Control | None:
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


def _pairs(layouts: Sequence[Seen], source: str, target: str, frame: str) -> _Pairs | None:
    origins = [(g, each) for each in layouts for g in each.groups if g.indicator == source]
    origins = origins[:: -(-len(origins) // MOST_EVENTS)]
    rows = [
        (number, origin.place, other.place, complex(*layout.scene.size), *frame_of(frame, anchor))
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
    shifts, unit = through(pairs.backs, pairs.ends - pairs.starts), unit_of(pairs.backs)
    aims = shifts[:: -(-len(shifts) // (2 * MOST_EVENTS))]
    gaps = apart(shifts[None], aims[:, None], pairs.symmetry)
    firsts = np.flatnonzero(np.diff(pairs.origin, prepend=-1))
    nearest = np.sort(np.minimum.reduceat(gaps, firsts, axis=1), axis=1)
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
    return float(bits[aim, level]), int(gaps[aim].argmin()), float(radius[aim, level])


def _control(
    pairs: _Pairs, ends: tuple[str, str], frame: str, bits: float, row: int, radius: float
) -> Control:
    shifts = through(pairs.backs, pairs.ends - pairs.starts)
    aim = shifts[row]
    shifts = shifts * turned_to(aim, shifts, pairs.symmetry)
    near = np.abs(shifts - aim) <= 1.5 * radius
    aim = shifts[near].mean()
    spread = max(float(shifts[near].std()) / np.sqrt(2), FINEST / unit_of(pairs.backs))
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
