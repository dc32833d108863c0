"""Following the controls from each root (IV-C to IV-E).

The regions are searched on averaged events, where noise has cancelled: one average for each shape,
lead and epoch. Each event is then tested where its average led, and keeps its own landmarks. Where
that test fails, the event gets a search of its own.
"""

from dataclasses import dataclass, replace

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints, compiled
from saccade.agent.rhythm import Rhythm
from saccade.agent.saccades import Fixations, View, centre, scan
from saccade.agent.trace import TILE, Trace, Window
from saccade.agent.vote import vote
from saccade.memory.plan import Plan, Step

AVERAGE_WIDTH = 5 * TILE
CLEAR_TICKS = 12
"""Half the width over which the size and the noise of a wave are measured."""
STRAY_MARGIN = 3.0
"""Log odds by which an event's own search must beat the place that its average gave."""
SCOUT_EVERY = 7
"""A prime, so that bigeminy and trigeminy do not keep step with it."""
OFTEN_ABSENT = 0.15
MOST_PRIOR = 1.4
"""In log odds, for a landmark that is absent at least that often."""
OVERLAP_TICKS = 3
SWAY = 1.0
"""Without a context, the most that an average adds to the log odds of one event."""
CONTEXT = (
    *("evidence", "evidence in the average", "evidence in its neighbours", "their scatter"),
    *("distance from theirs", "neighbours", "irregularity", "coherence", "size", "noise"),
    *("offset", "interval before", "interval after", "more like the average than like nothing"),
    "smaller than the average",
)


@dataclass(frozen=True, eq=False)
class Rows:
    """One row for each event in each lead that is read there."""

    event: Ints
    lead: Ints
    trust: Floats
    anchor: Ints
    """The place by which the row is aligned with the others of its average."""
    average: Ints
    """The row of its average."""
    group: Ints
    """For each average, its shape and epoch, numbered from 0; the leads share these."""
    members: Floats
    """For each average, how many rows went into it."""

    @classmethod
    def of(cls, window: Window, columns: Ints, trust: Floats, groups: Ints) -> "Rows":
        event, lead = np.nonzero(trust)
        keys, average = np.unique(groups[event] * window.leads + lead, return_inverse=True)
        anchor = lead * window.trace.width + columns[event]
        members = np.bincount(average).astype(np.float32)
        return cls(event, lead, trust[event, lead], anchor, average, keys // window.leads, members)

    def pool(self, values: Doubles | Floats) -> Floats:
        """The mean for each average."""
        return (np.bincount(self.average, values) / self.members).astype(np.float32)

    def agreed(self, values: Doubles | Floats) -> Doubles:
        """The mean over the leads, by their trust, for each event."""
        return np.bincount(self.event, values * self.trust)  # type: ignore[return-value]


@dataclass(frozen=True, eq=False)
class Followed:
    """Lists are by step."""

    rows: Rows
    view: View
    averages: View
    own: list[Fixations]
    averaged: list[Fixations]
    contexts: dict[int, Floats]
    verdicts: list[Floats]
    """The log odds that the landmark is there, with the leads in agreement."""


def follow(plan: Plan, trace: Trace, rows: Rows, rhythm: Rhythm, evidence: Floats) -> Followed:
    """`rhythm` and the root's `evidence` are by event."""
    timing = rhythm.take(rows.event)
    view = View(trace, rows.anchor.astype(np.float64), timing.before, timing.after)
    middles = np.arange(len(rows.members)) * AVERAGE_WIDTH + AVERAGE_WIDTH // 2
    sums = _sums(trace.values, trace.gains, rows.anchor, rows.average, len(middles))
    averages = View(
        Trace.of(sums / rows.members[:, None]),
        middles.astype(np.float64),
        rows.pool(timing.before),
        rows.pool(timing.after),
    )
    shared = centre(plan.steps[0], averages, averages.root, averages.root, 3)
    aimed = view.root + (shared.place - averages.root)[rows.average]
    own = centre(plan.steps[0], view, aimed, aimed, 2)
    own.place[:] = summits(trace.values, own.place)
    view, averages = replace(view, root=own.place), replace(averages, root=shared.place)
    done = Followed(rows, view, averages, [own], [shared], {}, [evidence[rows.event]])
    for step in plan.steps[1:]:
        (_search if step.searched else _attach)(step, done, timing)
    _reject_overlaps(plan, done)
    return done


def _reject_overlaps(plan: Plan, done: Followed) -> None:
    """What was found inside the root's own extent is part of the root, and no thing beside it."""
    edges = [own.place for own, step in zip(done.own, plan.steps, strict=True) if step.of_root]
    first, last = np.minimum.reduce(edges), np.maximum.reduce(edges)
    for index, step in enumerate(plan.steps[1:], 1):
        place, verdict = done.own[index].place, done.verdicts[index]
        if step.searched:
            inside = (place > first - OVERLAP_TICKS) & (place < last + OVERLAP_TICKS)
            verdict[inside] = np.minimum(verdict[inside], -1)
        if step.parent:
            np.minimum(verdict, done.verdicts[step.parent], out=verdict)


def _attach(step: Step, done: Followed, timing: Rhythm) -> None:
    """A landmark that comes with its parent needs microsaccades only."""
    parent, shared_parent = done.own[step.parent].place, done.averaged[step.parent].place
    shared = centre(step, done.averages, shared_parent + step.aim, shared_parent, 4)
    aimed = parent + (shared.place - shared_parent)[done.rows.average]
    own = centre(step, done.view, aimed, parent, 2)
    side = np.sign(step.aim)
    own.place[:] = parent + side * np.maximum(side * (own.place - parent), 1)
    done.own.append(own)
    done.averaged.append(shared)
    done.verdicts.append(done.verdicts[step.parent])


def _search(step: Step, done: Followed, timing: Rhythm) -> None:
    rows, view, averages = done.rows, done.view, done.averages
    parent, shared_parent = done.own[step.parent].place, done.averaged[step.parent].place
    grid, evidence = scan(step, averages, shared_parent)
    best = _consensus(evidence, rows).argmax(axis=1)
    shared = centre(step, averages, grid[np.arange(len(best)), best], shared_parent, 3)
    aimed = rows.anchor + (shared.place % AVERAGE_WIDTH - AVERAGE_WIDTH // 2)[rows.average]
    own = centre(step, view, aimed, parent, 2)

    failed = (rows.agreed(own.evidence)[rows.event] < 0) & (rows.members[rows.average] > 1)
    # Where the average lacks the landmark too, a few events say if the rest are worth a search.
    scouts = failed & ((shared.evidence[rows.average] > 0) | (rows.event % SCOUT_EVERY == 0))
    strayed = _stray(step, view, own, parent, scouts.nonzero()[0])
    if len(strayed):
        group = rows.group[rows.average]
        hopeful = np.bincount(group[strayed], minlength=len(rows.group))[group] > 0
        _stray(step, view, own, parent, (failed & ~scouts & hopeful).nonzero()[0])

    context = _context_glimpses(done, own, shared, timing)
    verdict = own.evidence + shared.evidence[rows.average].clip(-SWAY, SWAY)
    if step.context is not None:
        verdict = vote(step.context, context).evidence
    toll, gain = pooling(step, rows)
    agreed = ((rows.agreed(verdict.clip(-7, 7)) - toll) * gain)[rows.event].astype(np.float32)
    done.contexts[len(done.own)] = context
    done.own.append(own)
    done.averaged.append(shared)
    done.verdicts.append(agreed)


def pooling(step: Step, rows: Rows) -> tuple[Doubles, Doubles]:
    """By event, a toll and a gain: the leads' verdict is their mean less the one, times the other.

    Each lead's verdict holds the same prior, so agreement amplifies only what lies beyond it.
    Where a landmark is often absent, many leads that only lean towards it therefore deny it.
    """
    plurality = 1 - rows.agreed(rows.trust)
    return plurality * MOST_PRIOR * min((1 - step.chance) / OFTEN_ABSENT, 1), 1 + plurality


def _stray(step: Step, view: View, own: Fixations, parent: Doubles, failed: Ints) -> Ints:
    """Give these rows a search of their own. Returns those in which it found a better place."""
    if not len(failed):
        return failed
    strays = view.take(failed)
    grid, evidence = scan(step, strays, parent[failed])
    best = grid[np.arange(len(failed)), evidence.argmax(axis=1)]
    found = centre(step, strays, best, parent[failed], 1)
    found.looks[:] += np.isfinite(evidence).sum(axis=1)
    better = found.evidence > np.maximum(own.evidence[failed] + STRAY_MARGIN, 1)
    own.put(failed, found, better)
    return failed[better]


def _consensus(evidence: Floats, rows: Rows) -> Floats:
    """Each lead's evidence along the grid, plus the mean of all the leads'."""
    if rows.group[-1] + 1 == len(rows.group):
        return evidence
    trust = rows.pool(rows.trust)[:, None]
    firsts = np.flatnonzero(np.diff(rows.group, prepend=-1))
    mean = np.add.reduceat(trust * evidence.clip(-5, 5), firsts) / np.add.reduceat(trust, firsts)
    return (evidence + mean[rows.group]).astype(np.float32)


def _context_glimpses(done: Followed, own: Fixations, shared: Fixations, timing: Rhythm) -> Floats:
    """One row for each row, with the columns that CONTEXT names and a final 1."""
    rows, trace = done.rows, done.view.trace
    evidence, distance = own.evidence.clip(-8, 8), np.minimum(np.abs(own.place - own.aimed), 15)
    here = np.rint(own.place).astype(np.int64)
    there = np.rint(shared.place).astype(np.int64)[rows.average]
    size, noise, own_size = _size_and_noise(
        trace.values, trace.gains, here, done.averages.trace.values, there
    ).T
    shared_noise = rows.pool(noise)[rows.average]
    columns = [
        evidence,
        shared.evidence.clip(-8, 8)[rows.average],
        rows.pool(evidence)[rows.average],
        np.sqrt(rows.pool(distance))[rows.average],
        np.sqrt(distance),
        np.log(np.minimum(rows.members, 8))[rows.average],
        np.sqrt(np.minimum(timing.irregularity, 0.3)),
        size / (size + shared_noise + 1e-4),
        np.log(size + 0.003),
        np.log(noise + 0.003),
        (own.place - done.view.root) / 25,
        np.log(timing.before / timing.usual).clip(-0.7, 0.7),
        np.log(timing.after / timing.usual).clip(-0.7, 0.7),
        np.tanh((own_size**2 - noise**2) / (4 * shared_noise**2 + 1e-6))
        * (rows.members > 2)[rows.average],
        np.log((own_size + 0.001) / (size + 0.001)).clip(-2, 0)
        * size
        / (size + shared_noise + 1e-4),
        np.ones(len(evidence)),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def presence(done: Followed, window: Window) -> Flags:
    """By row and step. A landmark that falls where its lead cannot be seen is not claimed."""
    places = np.rint(np.stack([own.place for own in done.own], axis=1)).astype(np.int64)
    return (np.stack(done.verdicts, axis=1) > 0) & ~window.blind.reshape(-1)[places]


@compiled
def _sums(values: Floats, gains: Floats, anchors: Ints, average: Ints, count: int) -> Floats:
    sums = np.zeros((count, AVERAGE_WIDTH), np.float32)
    for row in range(len(anchors)):
        anchor, total = anchors[row], sums[average[row]]
        span = values[anchor - AVERAGE_WIDTH // 2 : anchor + AVERAGE_WIDTH // 2]
        level, scale = values[anchor], np.float32(1) / gains[anchor // TILE]
        for tick in range(AVERAGE_WIDTH):
            total[tick] += (span[tick] - level) * scale
    return sums


@compiled
def summits(values: Floats, places: Doubles) -> Doubles:
    """The last microsaccade: to the tip of a turning point, if one lies within two ticks."""
    summits = places.copy()
    for row in range(len(places)):
        nearest, middle = 2.0, np.int64(places[row] + 0.5)
        for tick in range(middle - 2, middle + 3):
            rise, fall = values[tick] - values[tick - 1], values[tick] - values[tick + 1]
            if rise * fall > 0:
                tip = tick + 0.5 * (rise - fall) / (rise + fall)
                if abs(tip - places[row]) < nearest:
                    nearest, summits[row] = abs(tip - places[row]), tip
    return summits


@compiled
def _size_and_noise(
    values: Floats, gains: Floats, here: Ints, averages: Floats, there: Ints
) -> Floats:
    """How far the average strays from a line, the event from its average, and from a line."""
    out = np.empty((len(here), 3), np.float32)
    count = 2 * CLEAR_TICKS + 1
    moment = CLEAR_TICKS * (CLEAR_TICKS + 1) * count / 3
    for row in range(len(here)):
        own = values[here[row] - CLEAR_TICKS :]
        shared = averages[max(there[row] - CLEAR_TICKS, 0) :]
        scale = 1 / np.float64(gains[here[row] // TILE])
        for kind, (theirs, mine) in enumerate(((1.0, 0.0), (1.0, scale), (0.0, scale))):
            total, tilt, square = 0.0, 0.0, 0.0
            for tick in range(count):
                value = theirs * (shared[tick] - shared[0]) - mine * (own[tick] - own[0])
                total += value
                tilt += value * (tick - CLEAR_TICKS)
                square += value * value
            out[row, kind] = np.sqrt(max(square - total**2 / count - tilt**2 / moment, 0) / count)
    return out
