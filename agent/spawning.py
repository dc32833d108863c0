"""Which shape each event has. When every hypothesis is rejected, its glimpse spawns a new one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.memory.graph import content_id
from saccade.memory.shapes import KnownShape, ShapeIndex

FIRST_TRIES = 3
"""The microsaccades that are tried first, against the likeliest shape."""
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
_NO_LEAD = -1
"""Of a named shape, which no outline is compared with."""


class Match(IntEnum):
    SEEN = 0
    """It has a shape that this walk met before."""
    RECALLED = 1
    """Its shape is one that the memory knows."""
    SPAWNED = 2
    UNCLEAR = 3
    """It fits no shape and was too noisy to spawn one; it is counted with the nearest."""
    TAUGHT = 4
    """The family that sighted it says what it is."""


@dataclass(frozen=True, eq=False)
class Named:
    """What an event was known to be as soon as it was sighted."""

    known: KnownShape
    match: Match
    outline: Floats | float = 0.0


@dataclass(frozen=True, eq=False)
class Outlines:
    """How some consecutive events look. The arrays leave out those that are named."""

    glimpses: Floats
    """By event and microsaccade: a shift in a signal, a turn in an image."""
    tries: Ints
    """How many of its microsaccades were made."""
    ticks: Ints
    leads: Ints
    """Only outlines of one lead are compared."""
    clean: Flags
    """Whether it is clear enough to spawn a shape."""
    threshold: float
    noisy: bool
    """Whether noise is expected: it then widens the threshold, and a lead's first event spawns
    however unclear it is."""
    named: Mapping[int, Named] = field(default_factory=dict)
    """By event."""


@dataclass(frozen=True, eq=False)
class Shapes:
    """The shapes that one walk has met so far."""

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
    def none(cls, width: int) -> "Shapes":
        empty = np.zeros((0, width))
        noise = np.zeros(_RECENT, np.float32)
        return cls((), (), empty.astype(np.float32), empty, np.zeros((0, 4)), noise)

    def mean(self, row: int) -> Floats:
        return np.asarray(self.totals[row] / self.ledger[row, _COUNT], np.float32)

    def widened(self, rows: int) -> "Shapes":
        """A copy of the arrays, with blank rows for further shapes."""
        blank = np.zeros((rows, self.templates.shape[1]), np.float32)
        templates = np.concatenate([self.templates, blank])
        totals = np.concatenate([self.totals, blank])
        ledger = np.concatenate([self.ledger, np.zeros((rows, 4))])
        return Shapes(self.ids, self.known, templates, totals, ledger, self.misfits.copy())


@dataclass(frozen=True, eq=False)
class Matches:
    """For each event."""

    shape: Ints
    """Its row; -1 for an unclear event that has none to be counted with."""
    match: Ints
    shift: Ints
    """Which microsaccade aligned it with its shape."""
    distance: Floats
    expected: Ints
    """The shape that was most likely beforehand; -1 before there was any."""
    miss: Floats
    """The distance to that one."""
    outlines: Floats
    """As aligned."""

    @classmethod
    def blank(cls, count: int, width: int) -> "Matches":
        shape, match, shift, expected = np.zeros((4, count), np.int64)
        distance, miss = np.zeros((2, count), np.float32)
        return cls(
            shape, match, shift, distance, expected - 1, miss, np.zeros((count, width), "f4")
        )


def match_shapes(
    shapes: Shapes, memory: ShapeIndex, batches: Iterable[Outlines]
) -> tuple[Shapes, Matches]:
    """The memory supplies a new shape's identity only, so what it has learned alters no match."""
    parts = []
    for outlines in batches:
        shapes, matches = _compare(shapes, memory, outlines)
        if outlines.named:
            shapes, matches = _with_named(shapes, matches, outlines.named)
        parts.append(vars(matches).values())
    return shapes, Matches(*map(np.concatenate, zip(*parts, strict=True)))


def shape_id(outline: Floats) -> str:
    return content_id("shape", outline.round(3))


def _compare(shapes: Shapes, memory: ShapeIndex, outlines: Outlines) -> tuple[Shapes, Matches]:
    glimpses, old = outlines.glimpses, len(shapes.ids)
    ration = FIRST_SPAWNS + np.count_nonzero(shapes.ledger[:, _LEAD] == _NO_LEAD)
    allowed = ration + outlines.ticks // TICKS_A_SPAWN
    own = shapes.widened(min(max(allowed.max(initial=0) - old, 1) + 1, len(glimpses)))
    matches = Matches.blank(len(glimpses), glimpses.shape[2])
    events = glimpses, outlines.tries, outlines.ticks, outlines.leads, outlines.clean, allowed
    held = old, own.templates, own.totals, own.ledger, own.misfits
    total = _track(*events, outlines.threshold, outlines.noisy, *held, *vars(matches).values())

    spawned = np.flatnonzero(matches.match == Match.SPAWNED).tolist()
    known = memory.recall_each(
        [
            np.r_[glimpses[event, : outlines.tries[event]], own.templates[None, row]]
            for row, event in enumerate(spawned, old)
        ]
    )
    ids = list(shapes.ids)
    for event, recalled in zip(spawned, known, strict=True):
        if recalled:
            matches.match[event], matches.distance[event] = Match.RECALLED, recalled.distance
        ids.append(recalled.id if recalled else shape_id(glimpses[event, 0]))
    arrays = own.templates[:total], own.totals[:total], own.ledger[:total]
    return Shapes(tuple(ids), (*shapes.known, *known), *arrays, own.misfits), matches


def _with_named(
    shapes: Shapes, compared: Matches, named: Mapping[int, Named]
) -> tuple[Shapes, Matches]:
    known = {each.known.id: each.known for each in named.values()}
    fresh = {key: each for key, each in known.items() if key not in shapes.ids}
    grown = shapes.widened(len(fresh))
    grown.ledger[len(shapes.ids) :, _LEAD] = _NO_LEAD
    grown = replace(grown, ids=(*shapes.ids, *fresh), known=(*shapes.known, *fresh.values()))

    matches = Matches.blank(len(compared.shape) + len(named), shapes.templates.shape[1])
    others = np.delete(np.arange(len(matches.shape)), list(named))
    for name, values in vars(compared).items():
        getattr(matches, name)[others] = values
    rows = {key: row for row, key in enumerate(grown.ids)}
    for event, each in named.items():
        matches.shape[event], matches.match[event] = rows[each.known.id], each.match
        matches.distance[event], matches.outlines[event] = each.known.distance, each.outline
    return grown, matches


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
def unlike_the_last(glimpses: Floats, within: float) -> Flags:
    """Which events repeat none of the three before them."""
    odd = np.ones(len(glimpses), np.bool_)
    for event in range(len(glimpses)):
        for other in range(max(event - 3, 0), event):
            odd[event] &= _nearest(glimpses[event], 1, glimpses[other, 0])[0] > within
    return odd


@compiled
def _track(
    glimpses: Floats,
    tries: Ints,
    ticks: Ints,
    leads: Ints,
    clean: Flags,
    allowed: Ints,
    threshold: float,
    noisy: bool,
    count: int,
    templates: Floats,
    totals: Doubles,
    ledger: Doubles,
    misfits: Floats,
    shape: Ints,
    match: Ints,
    shift: Ints,
    distance: Floats,
    expected: Ints,
    miss: Floats,
    outlines: Floats,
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
                best, aligned = _nearest(seen, tries[event], templates[likeliest])
        expected[event], miss[event] = likeliest, best
        if best > PLAINLY * threshold:
            for row in range(count):
                recent = ticks[event] - ledger[row, _LAST_SEEN] < FORGOTTEN_TICKS
                if row != likeliest and ledger[row, _LEAD] == leads[event] and recent:
                    gap, attempt = _nearest(seen, tries[event], templates[row])
                    if gap < best:
                        best, chosen, aligned = gap, row, attempt

        noise = 0.0  # the median of the latest misfits, by rank
        for misfit in misfits:
            lower = 0
            for other in misfits:
                lower += other < misfit
            if noisy and lower <= _RECENT // 2:
                noise = max(noise, misfit)
        fits = best * best <= threshold * threshold + 2 * noise * noise
        first = noisy and likeliest < 0
        may_spawn = (first or clean[event]) and count < allowed[event]
        if likeliest >= 0:
            for slot in range(_RECENT - 1):
                misfits[slot] = misfits[slot + 1]
            misfits[-1] = best
        if not fits and may_spawn:
            chosen, aligned, best, count = count, 0, 0.0, count + 1
            ledger[chosen, _LEAD], match[event] = leads[event], Match.SPAWNED
        elif not fits:
            chosen, match[event] = max(chosen, 0) if noisy else chosen, Match.UNCLEAR
        shape[event], shift[event], distance[event] = chosen, aligned, best

        if match[event] != Match.UNCLEAR:
            ledger[chosen, _COUNT] += 1
            ledger[chosen, _FAVOUR] += 1
            ledger[chosen, _LAST_SEEN] = ticks[event]
            pace = 1 / min(ledger[chosen, _COUNT], MOST_SIGHTINGS)
            for cell in range(seen.shape[1]):
                outlines[event, cell] = seen[aligned, cell]
                totals[chosen, cell] += seen[aligned, cell]
                templates[chosen, cell] += pace * (seen[aligned, cell] - templates[chosen, cell])
    return count
