"""Finding the root indicator in each lead alone (the paper's initial indicator, IV-F).

Salience proposes where to look. The root's prototypes say what is there and centre it; the
prototypes of its context then weigh that against the shapes and the rhythm around it.
"""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.saccades import Glance, centre
from saccade.agent.signals.retina import retina_of
from saccade.agent.signals.surroundings import CONTEXT, CORE, describe
from saccade.agent.signals.trace import BORDER, TILE, Trace, Window
from saccade.agent.vote import vote
from saccade.memory.plan import Step

SALIENCE_TICKS = 16
STRIDE = 4
CAPTURE_TICKS = 16
"""A root's prototypes answer for a target this near the gaze."""
FAR_TICKS = 2.5
"""A longer microsaccade is followed by a second look."""
LOUD = 0.9
"""Salience at which something could be, or could hide, an event."""
HOPELESS = -4.0
"""Log odds below which a candidate gets no second look."""
SURE = 4.5


@dataclass(frozen=True, eq=False)
class Sightings:
    """Candidates, in the order of their places."""

    places: Ints
    evidence: Floats
    cores: Floats
    contexts: Floats | None = None
    """Once judged, the glimpse that each verdict came from."""


@dataclass(frozen=True, eq=False)
class _Sweep:
    """The field of the root's first tests, when no neighbour is known that could bound them."""

    trace: Trace

    def take(self, rows: Ints) -> "_Sweep":
        return self

    def glance(self, step: Step, aimed: Doubles, parent: Doubles) -> Glance:
        gaze = aimed.astype(np.int64)
        votes = vote(step.bank, retina_of(step.family).glimpse(self.trace, gaze))
        shift = votes.shift
        moving = (np.abs(shift) > FAR_TICKS) & _is_hopeful(self.trace, gaze, votes.evidence)
        place = aimed + np.rint(shift.clip(-CAPTURE_TICKS, CAPTURE_TICKS))
        return Glance(gaze, votes, place, moving)


def propose(window: Window, floor: float) -> tuple[Ints, Floats]:
    """Places where the trace moves more than anywhere nearby, and by how much."""
    trace = window.trace
    return _salient(trace.sums, trace.gains, window.blind.reshape(-1), trace.width, floor)


def salience(trace: Trace, places: Ints) -> Floats:
    half = SALIENCE_TICKS // 2
    travel = trace.sums[places + half, 1] - trace.sums[places - half, 1]
    return (travel / trace.gain(places)).astype(np.float32)  # type: ignore[no-any-return]


def sight(root: Step, trace: Trace, proposals: Ints) -> Sightings:
    aimed = proposals.astype(np.float64)
    found = centre(root, _Sweep(trace), aimed, aimed, 2)
    hopeful = (found.looks > 1) | _is_hopeful(trace, proposals, found.evidence)
    places, evidence = found.place[hopeful].astype(np.int64), found.evidence[hopeful]
    order = np.argsort(places, kind="stable")
    kept = order[strongest(places[order], evidence[order], CAPTURE_TICKS)]
    return Sightings(places[kept], evidence[kept], CORE.outline(trace, places[kept]))


def judge(root: Step, trace: Trace, sightings: Sightings) -> Sightings:
    """The doubtful are judged twice, so that their verdicts can build on those around them."""
    if root.context is None:
        return sightings
    contexts = context_glimpses(trace, sightings)[1]
    verdicts = vote(root.context, contexts).evidence
    rows, glimpses = context_glimpses(trace, sightings, verdicts)
    if len(rows):
        verdicts[rows], contexts[rows] = vote(root.context, glimpses).evidence, glimpses
    return Sightings(sightings.places, verdicts, sightings.cores, contexts)


def context_glimpses(
    trace: Trace, sightings: Sightings, verdicts: Floats | None = None
) -> tuple[Ints, Floats]:
    """Candidates to judge, and for each the columns that CONTEXT names and a final 1.

    These are all the candidates or, given first verdicts, the doubtful ones.
    """
    places, own = sightings.places, sightings.evidence.clip(-8, 10)
    rows = np.arange(len(places)) if verdicts is None else np.flatnonzero(np.abs(verdicts) < SURE)
    glimpses = np.ones((len(rows), len(CONTEXT) + 1), np.float32)
    if len(rows):
        evidence = own if verdicts is None else verdicts.clip(-8, 10)
        glimpses[:, 0], glimpses[:, 1] = (
            evidence[rows],
            np.log(salience(trace, places[rows]) + 0.01),
        )
        glimpses[:, -3], glimpses[:, -2] = own[rows], verdicts is not None
        describe(trace, places, evidence, sightings.cores, rows, glimpses)
    return rows, glimpses


def _is_hopeful(trace: Trace, places: Ints, evidence: Floats) -> Flags:
    return evidence > np.where(salience(trace, places) > LOUD, 2 * HOPELESS, HOPELESS)


@compiled
def strongest(places: Ints, evidence: Floats, reach: int) -> Flags:
    """Which sorted places stand when each, strongest first, silences those within its reach."""
    kept, silenced = np.zeros(len(places), np.bool_), np.zeros(len(places), np.bool_)
    start = 0
    while start < len(places):
        stop = start + 1
        while stop < len(places) and places[stop] - places[stop - 1] <= reach:
            stop += 1
        while True:
            best = -1
            for i in range(start, stop):
                if not silenced[i] and (best < 0 or evidence[i] > evidence[best]):
                    best = i
            if best < 0:
                break
            kept[best] = True
            for i in range(start, stop):
                silenced[i] |= abs(places[i] - places[best]) <= reach
        start = stop
    return kept


@compiled
def _salient(
    sums: Doubles, gains: Floats, blind: Flags, width: int, floor: float
) -> tuple[Ints, Floats]:
    points, half, near = width // STRIDE, SALIENCE_TICKS // 2, 3
    places = np.empty(len(blind) // (STRIDE * near) + 1, np.int64)
    heights, travel = np.empty(len(places), np.float32), np.zeros(points, np.float32)
    rival = np.zeros(points, np.float32)
    first, last, count = BORDER // STRIDE, points - BORDER // STRIDE, 0
    for row in range(0, len(blind), width):
        for point in range(first - near, last + near):
            place = np.uint64(row + point * STRIDE)
            travel[point] = sums[place + np.uint64(half), 1] - sums[place - np.uint64(half), 1]
        for point in range(np.uint64(first), np.uint64(last)):
            at = np.uint64(point - near)
            before = max(travel[at], travel[at + np.uint64(1)], travel[at + np.uint64(2)])
            after = max(
                travel[at + np.uint64(4)], travel[at + np.uint64(5)], travel[at + np.uint64(6)]
            )
            rival[point] = max(before * np.float32(1.00001), after)
        for point in range(first, last):
            if travel[point] >= rival[point]:
                gaze = row + point * STRIDE
                height = travel[point] / gains[gaze // TILE]
                if height > floor and not blind[gaze]:
                    places[count], heights[count] = gaze, height
                    count += 1
    return places[:count], heights[:count]
