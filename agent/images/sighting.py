"""The things in a block of images: the taught kinds, and the figures that they leave."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.agent.images.canvas import Canvas, batches_of
from saccade.agent.images.figures import figures_of
from saccade.agent.images.outline import THRESHOLD, TURNS, WIDTH, Outline
from saccade.agent.images.poses import Pose
from saccade.agent.images.search import Searched, search
from saccade.agent.images.things import Group, Test, Thing
from saccade.agent.images.verdicts import Claim, claims_of, overlap, things_of
from saccade.agent.spawning import TICKS_A_SPAWN, Match, Named, Outlines
from saccade.ingest.images import ImageScene
from saccade.memory.plan import Plan
from saccade.memory.shapes import ShapeIndex

LEAST_PIXELS = 48
"""A smaller figure has too few pixels to show a shape."""
MOST_FIGURES = 64
"""In one image. The largest are looked at."""
THINGS_A_SPAWN = 20
"""Images take no time, so it is things that earn the ration of spawns."""
AT_ONCE = 256
"""A figure's glimpses take 100 kB."""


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
    first: int = 0
    """Which of the block's events its first thing is."""
    groups: Sequence[Group] = ()
    tests: Sequence[Test] = ()

    @property
    def events(self) -> range:
        return range(self.first, self.first + len(self.things))


@dataclass(frozen=True, eq=False)
class Things:
    """The events of a block are its things, image after image."""

    seen: Sequence[Seen]
    earlier: int
    """The events of the walk before these."""

    @cached_property
    def all(self) -> list[Thing]:
        return [thing for seen in self.seen for thing in seen.things]

    def __len__(self) -> int:
        return len(self.all)

    def outlines(self) -> Iterator[Outlines]:
        """A figure that the image's edge cuts may fit a shape, but spawns none."""
        for start in range(0, len(self), AT_ONCE):
            things = list(enumerate(self.all[start : start + AT_ONCE]))
            new = {row: thing.outline for row, thing in things if thing.outline and not thing.named}
            glimpses = np.array([outline.glimpses() for outline in new.values()], np.float32)
            events = self.earlier + start + np.array(list(new), np.int64)
            yield Outlines(
                glimpses.reshape(-1, TURNS, WIDTH),
                tries=np.full_like(events, TURNS),
                ticks=events * (TICKS_A_SPAWN // THINGS_A_SPAWN),
                leads=np.zeros_like(events),
                clean=np.array([outline.whole for outline in new.values()], np.bool_),
                threshold=THRESHOLD,
                noisy=False,
                named={row: thing.named for row, thing in things if thing.named},
            )


def sight(plan: Plan, memory: ShapeIndex, scenes: Sequence[ImageScene], most: int) -> list[Seen]:
    """`most` bounds the fixations in search of taught kinds."""
    seens, first = [], 0
    for seen in _search(plan, scenes, most):
        seens.append(replace(_with_figures(plan, memory, seen), first=first))
        first += len(seens[-1].things)
    return seens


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


def _with_figures(plan: Plan, memory: ShapeIndex, seen: Seen) -> Seen:
    """What the taught kinds leave unexplained, and what a pointer's concept can judge better.

    A kind that was taught from whole scenes knows all else in them as background. Where there are
    such kinds, figures matter only if none was found, and only those that were fixated.
    """
    families = [step.family for step in plan.rivals]
    alone = {family.id for family in families if family.settings["alone"]}
    if any(thing.kind in alone for thing in seen.things):
        return seen
    pointed = {each.id: each.settings["shape"] for each in families if "shape" in each.settings}
    figures = sorted(figures_of(seen.scene.ink, LEAST_PIXELS), key=lambda figure: -figure.area)
    taught, others, fixations, glimpses = seen.things, [], list(seen.fixations), seen.glimpses
    for figure in figures[:MOST_FIGURES]:
        fixated = any(figure.gap(place) == 0 for place in seen.fixations)
        if alone and not fixated:
            continue
        outline = Outline.of(figure)
        fixations, glimpses = fixations + [outline.centre] * (not fixated), glimpses + TURNS
        named = _recalled(memory, outline)
        claimed = [
            thing
            for thing in taught
            if overlap(Pose(outline.centre[0], outline.centre[1], 0), thing.pose)
        ]
        plain = (
            figure.enclosed.solid
            and figure.whole
            and all(thing.kind in pointed for thing in claimed)
        )
        if not claimed or plain or (named and named.known.id in pointed.values()):
            others.append(Thing(Pose.of(outline.centre, outline.frame), named, outline=outline))
            taught = [thing for thing in taught if thing not in claimed]
    places = np.reshape(fixations, (-1, 2))
    return replace(seen, things=[*taught, *others], fixations=places, glimpses=glimpses)


def _recalled(memory: ShapeIndex, outline: Outline) -> Named | None:
    """The memory is asked first, so that what it knows is found whatever else the block holds."""
    glimpses = outline.glimpses()
    if (known := memory.recall(glimpses)) is None:
        return None
    turn = ((glimpses - known.vector) ** 2).sum(axis=1).argmin()
    return Named(known, Match.RECALLED, glimpses[turn].copy())
