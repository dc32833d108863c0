"""The walk of images: `(state, scenes) -> (state, results)`. It is pure, like that of signals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.agent.beliefs import shape_prior
from saccade.agent.images import arrangements, concepts
from saccade.agent.images.canvas import Canvas, batches_of
from saccade.agent.images.figures import figures_of
from saccade.agent.images.outline import TURNS, Outline
from saccade.agent.images.poses import Concept, Pose
from saccade.agent.images.search import FIXATIONS, Searched, search
from saccade.agent.images.things import Group, Test, Thing, groups_of
from saccade.agent.images.verdicts import Claim, claims_of, overlap, things_of
from saccade.agent.surprise import outcome_bits
from saccade.ingest.images import ImageScene
from saccade.memory.graph import Graph
from saccade.memory.plan import Plan, plan_of
from saccade.memory.shapes import KnownShape, Shape, ShapeIndex
from saccade.memory.snapshot import Snapshot

LEAST_PIXELS = 48
"""A smaller figure has too few pixels to show a shape."""
MOST_FIGURES = 64
"""In one image. The largest are looked at."""
ROUNDS = 3
"""A run of new shapes passes for noise at first, so those left over get further chances."""


@dataclass(frozen=True, eq=False)
class State:
    """All that a walk carries from one block of images to the next."""

    plan: Plan
    structure: Graph
    index: ShapeIndex
    shapes: Mapping[str, Shape]
    counts: Mapping[str, int]
    """The sightings of each taught family and each concept."""

    @classmethod
    def first(cls, snapshot: Snapshot) -> "State":
        plan = plan_of(snapshot.structure)
        plan.require_images()
        shapes = {shape.id: shape for shape in snapshot.shapes}
        counts = {step.family.id: step.family.count for step in plan.rivals}
        counts |= {key: shape.count for key, shape in shapes.items()}
        return cls(plan, snapshot.structure, snapshot.shapes, shapes, counts)


@dataclass(frozen=True, eq=False)
class Seen:
    """The walk of one image."""

    scene: ImageScene
    fixations: Doubles
    """Their x and y."""
    glimpses: int
    things: Sequence[Thing]
    claims: Sequence[Claim] = ()
    searched: Searched | None = None
    groups: Sequence[Group] = ()
    tests: Sequence[Test] = ()


def walk(
    state: State, scenes: Sequence[ImageScene], most: int = FIXATIONS, discover: bool = False
) -> tuple[State, list[Seen]]:
    """`most` bounds the fixations in search of taught kinds. `discover` seeks new controls."""
    searches = list(_search(state.plan, scenes, most))
    looked = [_look_at_figures(state, seen) for seen in searches]
    state, figures = _recognise(state, [each for _, outlines in looked for each in outlines])
    counts, seens = dict(state.counts), []
    for seen, outlines in looked:
        things = [*seen.things, *(next(figures) for _ in outlines)]
        seens.append(replace(seen, things=[_expected(thing, counts) for thing in things]))

    structure = state.structure
    if discover:
        layouts = [
            arrangements.Layout(_arranged(seen, structure).groups, seen.scene.size)
            for seen in seens
        ]
        structure = structure.joined(arrangements.discover(layouts, structure))
    state = replace(state, structure=structure, counts=counts)
    return state, [_arranged(seen, structure) for seen in seens]


def _search(plan: Plan, scenes: Sequence[ImageScene], most: int) -> Iterator[Seen]:
    if not plan.rivals:
        yield from (Seen(scene, np.zeros((0, 2)), 0, ()) for scene in scenes)
        return
    for batch in batches_of(scenes):
        searched = search(plan, Canvas.of([scene.ink for scene in batch]), most)
        by_scene = claims_of(searched)
        for number, scene in enumerate(batch):
            claims = by_scene.get(number, [])
            fixations = searched.fixations[searched.scenes == number, :2]
            glimpses = len(fixations) + sum(claim.looks for claim in claims)
            things = things_of(plan, searched, claims)
            yield Seen(scene, fixations, glimpses, things, claims, searched)


def _look_at_figures(state: State, seen: Seen) -> tuple[Seen, list[Outline]]:
    """What the taught kinds leave unexplained, and what a pointer's concept can judge better.

    A kind that was taught from whole scenes knows all else in them as background. Where there are
    such kinds, figures matter only if none was found, and only those that were fixated.
    """
    families = [step.family for step in state.plan.rivals]
    alone = {family.id for family in families if family.settings["alone"]}
    if any(thing.kind in alone for thing in seen.things):
        return seen, []
    pointed = {each.id: each.settings["shape"] for each in families if "shape" in each.settings}
    figures = sorted(figures_of(seen.scene.ink, LEAST_PIXELS), key=lambda figure: -figure.area)
    outlines: list[Outline] = []
    things, fixations, glimpses = seen.things, list(seen.fixations), seen.glimpses
    for figure in figures[:MOST_FIGURES]:
        fixated = any(figure.gap(place) == 0 for place in seen.fixations)
        if alone and not fixated:
            continue
        outline = Outline.of(figure)
        fixations, glimpses = fixations + [outline.centre] * (not fixated), glimpses + TURNS
        pose = Pose(outline.centre[0], outline.centre[1], 0)
        claimed = [thing for thing in things if overlap(pose, thing.pose)]
        if claimed and not (
            figure.solid and figure.whole and all(thing.kind in pointed for thing in claimed)
        ):
            own = state.index.recall(outline.glimpses())
            if own is None or own.id not in pointed.values():
                continue
        outlines.append(outline)
        things = [thing for thing in things if thing not in claimed]
    places = np.reshape(fixations, (-1, 2))
    return replace(seen, things=things, fixations=places, glimpses=glimpses), outlines


def _recognise(state: State, outlines: Sequence[Outline]) -> tuple[State, Iterator[Thing]]:
    """Figures that fit no concept spawn new ones, unless the image's edge cuts them."""
    known = [state.index.recall(each.glimpses()) for each in outlines]
    index, shapes = state.index, dict(state.shapes)
    for _ in range(ROUNDS):
        strangers = [row for row, own in enumerate(known) if outlines[row].whole and not own]
        shapes |= (grown := concepts.grow([outlines[row] for row in strangers]))
        index = index.advanced(grown)
        for row in (row for row, own in enumerate(known) if grown and not own):
            known[row] = index.recall(outlines[row].glimpses())
    concept = cache(lambda key: Concept(shapes[key].vector))

    def thing(outline: Outline, own: KnownShape | None) -> Thing:
        if own is None:
            return Thing("", "", "unclear", Pose.of(outline.centre, outline.frame))
        pose, glimpse = concept(own.id).fit(outline, outline.glimpses())
        threshold = shapes[own.id].threshold
        return Thing(
            *(own.id, own.id, "recalled", pose, own.distance, threshold),
            concept=concept(own.id),
            glimpse=glimpse,
        )

    return replace(state, index=index, shapes=shapes), map(thing, outlines, known)


def _expected(thing: Thing, counts: dict[str, int]) -> Thing:
    """With what it cost in surprise. It is counted, so the next of its kind costs less."""
    if not thing.kind:
        return thing
    count = counts.get(thing.kind, 0)
    prior, total = _prior(count), 1 + sum(map(_prior, counts.values()))
    bits = float(outcome_bits(*np.array([prior, total])))
    match = thing.match if thing.kind in counts else "spawned"
    counts[thing.kind] = count + 1
    return replace(thing, match=match, chance=prior / total, bits=bits)


def _prior(count: int) -> float:
    return shape_prior(KnownShape("", count, 0, {}))


def _arranged(seen: Seen, structure: Graph) -> Seen:
    if not (groups := groups_of(seen.things)):
        return seen
    joined, tests = arrangements.follow(arrangements.routes_of(structure), groups)
    return replace(seen, groups=joined, tests=tests)
