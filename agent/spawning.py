"""Which shape each event has. When every hypothesis is rejected, its glimpse spawns a new one."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from saccade.agent.agreement import Events
from saccade.agent.arrays import Doubles, Flags, Floats, Ints, compiled
from saccade.agent.outline import Outliner
from saccade.agent.trace import Trace, Window
from saccade.memory.graph import content_id
from saccade.memory.shapes import KnownShape, ShapeIndex

MICROSACCADES = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -6, 6, -8, 8])
"""The shifts at which an event is tried against each shape, in ticks."""
FIRST_TRIES = 3
PLAINLY = 0.6
"""Within this share of the threshold, a shape is confirmed without microsaccades."""
MOST_SIGHTINGS = 32
"""A shape in use follows about this many of its latest sightings, so that it can drift."""
FORGOTTEN_TICKS = 3_000_000
"""A shape unseen for this long is no longer tried."""
FIRST_SPAWNS = 40
TICKS_A_SPAWN = 50_000
"""Beyond the first few, spawns are rationed by time: noise must not fill the memory."""

_COUNT, _FAVOUR, _LAST_SEEN, _LEAD = range(4)
_RECENT = 9


class Match(IntEnum):
    SEEN = 0
    """It has a shape that this recording showed before."""
    RECALLED = 1
    """Its shape is new to this recording, but the memory knows it."""
    SPAWNED = 2
    UNCLEAR = 3
    """It fits no shape and was too noisy to spawn one; it is counted with the nearest."""


@dataclass(frozen=True, eq=False)
class Shapes:
    """The shapes that one recording has shown so far."""

    ids: tuple[str, ...]
    known: tuple[KnownShape | None, ...]
    """What the memory holds of each; None for those spawned here."""
    templates: Floats
    totals: Doubles
    """The sum of each shape's outlines."""
    ledger: Doubles
    misfits: Floats
    """The latest distances to the nearest shape: a measure of the noise."""

    @classmethod
    def none(cls, outliner: Outliner) -> "Shapes":
        return cls.of_width(len(outliner.edges))

    @classmethod
    def of_width(cls, width: int) -> "Shapes":
        empty = np.zeros((0, width))
        noise = np.zeros(_RECENT, np.float32)
        return cls((), (), empty.astype(np.float32), empty, np.zeros((0, 4)), noise)

    @property
    def counts(self) -> Ints:
        return self.ledger[:, _COUNT].astype(np.int64)


@dataclass(frozen=True, eq=False)
class Matches:
    """For each event."""

    shape: Ints
    match: Ints
    shift: Ints
    """The microsaccade that aligned it with its shape."""
    distance: Floats
    expected: Ints
    """The shape that was most likely beforehand; -1 before there was any."""
    miss: Floats
    """The distance to that one."""


def match_shapes(
    shapes: Shapes, memory: ShapeIndex, outliner: Outliner, window: Window, events: Events
) -> tuple[Shapes, Matches]:
    """The memory supplies a new shape's identity only, so what it has learned alters no result."""
    places = events.lead * window.trace.width + events.columns
    ticks = events.columns + window.origin
    glimpses = _outlines(outliner, window.trace, places)
    shapes, matches = match_outlines(
        shapes, memory, glimpses, ticks, events.lead, events.clean, outliner.threshold
    )
    return shapes, replace(matches, shift=MICROSACCADES[matches.shift])


def _outlines(outliner: Outliner, trace: Trace, places: Ints) -> Floats:
    """By event and microsaccade. An event that plainly repeats a recent one gets only the least."""
    tries = places[:, None] + MICROSACCADES
    first = outliner.outline(trace, tries[:, :FIRST_TRIES].ravel()).reshape(
        len(places), FIRST_TRIES, -1
    )
    glimpses = np.empty((*tries.shape, first.shape[2]), np.float32)
    glimpses[:, :FIRST_TRIES], glimpses[:, FIRST_TRIES:] = first, first[:, :1]
    odd = _odd(first, PLAINLY * outliner.threshold).nonzero()[0]
    further = outliner.outline(trace, tries[odd, FIRST_TRIES:].ravel())
    glimpses[odd, FIRST_TRIES:] = further.reshape(len(odd), -1, first.shape[2])
    return glimpses


def match_outlines(
    shapes: Shapes,
    memory: ShapeIndex,
    glimpses: Floats,
    ticks: Ints,
    leads: Ints,
    clean: Flags,
    threshold: float,
) -> tuple[Shapes, Matches]:
    """`glimpses` are by event and microsaccade. A match's shift is the index of the best one."""
    count, width, old = len(glimpses), glimpses.shape[2], len(shapes.ids)
    room = min(max(FIRST_SPAWNS + int(ticks.max(initial=0)) // TICKS_A_SPAWN - old, 1) + 1, count)
    templates = np.concatenate([shapes.templates, np.zeros((room, width), "f4")])
    totals = np.concatenate([shapes.totals, np.zeros((room, width))])
    ledger = np.concatenate([shapes.ledger, np.zeros((room, 4))])
    shape, match, shift, expected = (np.zeros(count, np.int64) for _ in range(4))
    distance, miss = np.zeros(count, np.float32), np.zeros(count, np.float32)
    misfits = shapes.misfits.copy()
    total = _track(
        *(glimpses, ticks, leads, clean, threshold),
        *(old, templates, totals, ledger, misfits),
        *(shape, match, shift, expected),
        *(distance, miss),
    )

    ids, known = list(shapes.ids), list(shapes.known)
    for event in np.flatnonzero(match == Match.SPAWNED):
        known.append(memory.recall(np.r_[glimpses[event], templates[None, shape[event]]]))
        if recalled := known[-1]:
            match[event], distance[event] = Match.RECALLED, recalled.distance
        ids.append(recalled.id if recalled else content_id("shape", glimpses[event, 0].round(3)))
    shapes = Shapes(
        tuple(ids), tuple(known), templates[:total], totals[:total], ledger[:total], misfits
    )
    return shapes, Matches(shape, match, shift, distance, expected, miss)


@compiled
def _nearest(glimpses: Floats, tries: int, template: Floats) -> tuple[float, int]:
    best, chosen = np.float32(np.inf), 0
    for attempt in range(tries):
        square = np.float32(0)
        for cell in range(len(template)):
            square += (glimpses[attempt, cell] - template[cell]) ** 2
        if square < best:
            best, chosen = square, attempt
    return np.sqrt(best), chosen


@compiled
def _odd(glimpses: Floats, within: float) -> Flags:
    odd = np.ones(len(glimpses), np.bool_)
    for event in range(len(glimpses)):
        for other in range(max(event - 3, 0), event):
            odd[event] &= _nearest(glimpses[event], 1, glimpses[other, 0])[0] > within
    return odd


@compiled
def _track(
    glimpses: Floats,
    ticks: Ints,
    leads: Ints,
    clean: Flags,
    threshold: float,
    count: int,
    templates: Floats,
    totals: Doubles,
    ledger: Doubles,
    misfits: Floats,
    shape: Ints,
    match: Ints,
    shift: Ints,
    expected: Ints,
    distance: Floats,
    miss: Floats,
) -> int:
    for event in range(len(ticks)):
        seen, likeliest = glimpses[event], -1
        for row in range(count):
            ledger[row, _FAVOUR] *= 0.97
            better = likeliest < 0 or ledger[row, _FAVOUR] > ledger[likeliest, _FAVOUR]
            if ledger[row, _LEAD] == leads[event] and better:
                likeliest = row
        best, chosen, aligned = np.inf, likeliest, 0
        if likeliest >= 0:
            best, aligned = _nearest(seen, FIRST_TRIES, templates[likeliest])
            if best > PLAINLY * threshold:
                best, aligned = _nearest(seen, len(seen), templates[likeliest])
        expected[event], miss[event] = likeliest, best
        if best > PLAINLY * threshold:
            for row in range(count):
                recent = ticks[event] - ledger[row, _LAST_SEEN] < FORGOTTEN_TICKS
                if row != likeliest and ledger[row, _LEAD] == leads[event] and recent:
                    gap, attempt = _nearest(seen, len(seen), templates[row])
                    if gap < best:
                        best, chosen, aligned = gap, row, attempt

        noise = 0.0  # the median of the latest misfits, by rank
        for misfit in misfits:
            lower = 0
            for other in misfits:
                lower += other < misfit
            if lower <= _RECENT // 2:
                noise = max(noise, misfit)
        fits = best * best <= threshold * threshold + 2 * noise * noise
        rationed = count >= FIRST_SPAWNS + ticks[event] // TICKS_A_SPAWN
        if likeliest >= 0:
            for slot in range(_RECENT - 1):
                misfits[slot] = misfits[slot + 1]
            misfits[-1] = best
        if not fits and (count == 0 or ((likeliest < 0 or clean[event]) and not rationed)):
            chosen, aligned, best, count = count, 0, 0.0, count + 1
            ledger[chosen, _LEAD], match[event] = leads[event], Match.SPAWNED
        elif not fits:
            chosen, match[event] = max(chosen, 0), Match.UNCLEAR
        shape[event], shift[event], distance[event] = chosen, aligned, best

        if match[event] != Match.UNCLEAR:
            ledger[chosen, _COUNT] += 1
            ledger[chosen, _FAVOUR] += 1
            ledger[chosen, _LAST_SEEN] = ticks[event]
            pace = 1 / min(ledger[chosen, _COUNT], MOST_SIGHTINGS)
            for cell in range(seen.shape[1]):
                totals[chosen, cell] += seen[aligned, cell]
                templates[chosen, cell] += pace * (seen[aligned, cell] - templates[chosen, cell])
    return count
