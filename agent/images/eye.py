"""The eye that looks across images. A block is some images, and each thing in them an event."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import TypeAlias

import numpy as np

from saccade.agent.arrays import Flags, Floats
from saccade.agent.images.follow import follow
from saccade.agent.images.outline import THRESHOLD, WIDTH
from saccade.agent.images.poses import Concept
from saccade.agent.images.search import FIXATIONS
from saccade.agent.images.sighting import Seen, Things, sight
from saccade.agent.images.things import ROOT, Thing, family_id, groups_of
from saccade.agent.lesson import spawned_shape
from saccade.agent.routes import Findings, Route
from saccade.agent.spawning import Match, Matches, Shapes
from saccade.agent.walk import State, Walked
from saccade.ingest.images import ImageScene
from saccade.memory.graph import Control, Indicator
from saccade.memory.plan import Plan, plan_of
from saccade.memory.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class Layouts(Findings):
    seen: Sequence[Seen]
    """With the concept and pose of each figure, and the groups that they make."""


ImageState: TypeAlias = State[Sequence[ImageScene], Things, Layouts]
ImageWalk: TypeAlias = Walked[Sequence[ImageScene], Things, Layouts]


def image_state(snapshot: Snapshot, fixations: int = FIXATIONS) -> ImageState:
    """The state from which a walk of images sets out."""
    plan = plan_of(snapshot.structure)
    plan.require_images()
    eye = ImageEye([_route(control) for control in plan.joints], fixations)
    return State(snapshot, plan, eye, Shapes.none(WIDTH))


def seen_in(walked: ImageWalk) -> Sequence[Seen]:
    return (walked.found or walked.sight).seen


@dataclass(frozen=True, eq=False)
class ImageEye:
    routes: Sequence[Route]
    fixations: int
    surprising_bits = 3.0
    """A thing has few tests. This is about what it costs to miss a part that nearly always came."""

    def sight(self, state: ImageState, block: Sequence[ImageScene]) -> tuple["ImageEye", Things]:
        seen = sight(state.plan, state.snapshot.shapes, block, self.fixations)
        return self, Things(seen, state.events)

    def follow(
        self, state: ImageState, sight: Things, matches: Matches
    ) -> tuple["ImageEye", Layouts]:
        things, seens = _posed(sight.all, state.shapes, matches), []
        for seen in sight.seen:
            own = [things[event] for event in seen.events]
            groups, tests = follow(state.plan.joints, groups_of(own))
            seens.append(replace(seen, things=own, groups=groups, tests=tests))
        return self, _layouts(state.plan, things, seens)

    def spawned(self, plan: Plan, key: str, vector: Floats) -> tuple[Indicator, str]:
        return spawned_shape(key, key, THRESHOLD, vector), ROOT


def _route(control: Control) -> Route:
    route, trials = control.settings, control.trials
    chance = (trials.confirmed + 0.5) / (trials.tried + 1)
    aim = tuple(route["offset"])
    return Route(control.source, control.target, aim, route["spread"], chance, searched=True)


def _posed(things: Sequence[Thing], shapes: Shapes, matches: Matches) -> list[Thing]:
    @cache
    def concept(row: int) -> Concept:
        known = shapes.known[row]
        return Concept(known.vector if known else shapes.mean(row))

    def posed(thing: Thing, row: int, match: int) -> Thing:
        if thing.outline is None or match == Match.UNCLEAR:
            return thing
        key, pose = shapes.ids[row], concept(row).pose_of(thing.outline)
        return replace(thing, pose=pose, kind=key, indicator=key, concept=concept(row))

    return list(map(posed, things, matches.shape.tolist(), matches.match.tolist()))


def _layouts(plan: Plan, things: Sequence[Thing], seens: Sequence[Seen]) -> Layouts:
    events = {thing: event for event, thing in enumerate(things)}
    tried = np.zeros((len(things), len(plan.joints)), np.bool_)
    offsets = np.full((*tried.shape, 2), np.nan)
    fired: dict[str, Flags] = defaultdict(lambda: np.zeros(len(things), np.bool_))
    joined = {end for control in plan.joints for end in (control.source, control.target)}
    for event, thing in enumerate(things):
        if thing.hypothesis:
            fired[thing.kind][event] = True
        elif family_id(thing.kind) in joined:
            fired[family_id(thing.kind)][event] = True
    for test in (test for seen in seens for test in seen.tests):
        event = events[test.origin.things[0]]
        tried[event, test.route] = True
        offsets[event, test.route] = test.offset.real, test.offset.imag
        fired[plan.joints[test.route].settings["makes"]][event] = test.found is not None
    return Layouts(tried, offsets, dict(fired), seens)
