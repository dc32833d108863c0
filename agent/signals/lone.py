"""Where a root failed to come, look for the landmark that should have led up to it."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.signals.averages import Followed
from saccade.agent.signals.rhythm import Rhythm
from saccade.agent.signals.sighting import strongest
from saccade.agent.signals.trace import TILE
from saccade.memory.plan import Plan

OVERDUE = 1.4
"""A root is missing when the interval is this many times the last or the usual one."""
LONG_TICKS = 300
"""Or when it is this long, since every second root may be missing."""
EARLY, MADE_UP = 0.85, 1.6
"""In usual intervals: a wait that only makes up for an early root lacks none."""
HALF_WIDTH = 18
THRESHOLD = 0.4
"""The relative distance from the recording's own average of the landmark."""
APART_TICKS = 60


@dataclass(frozen=True, eq=False)
class Lone:
    step: int
    rows: Ints
    """The row of the event before each, which gives its lead."""
    places: Doubles
    distance: Doubles
    voters: Ints
    """The prototype that fired on the average that it was matched to."""

    def __len__(self) -> int:
        return len(self.rows)


def find_lone(
    plan: Plan, done: Followed, usual: Ints, rhythm: Rhythm, open_after: Flags, ends: Doubles
) -> Lone:
    """`open_after` says, by event, that all is readable up to the next; `ends` closes each row."""
    step, rows, trace = plan.leading, done.rows, done.view.trace
    overdue = np.minimum(OVERDUE * np.minimum(rhythm.usual, rhythm.before), LONG_TICKS)
    held = np.bincount(rows.average, done.verdicts[step] > 0) > 0.5 * rows.members
    made_up = (rhythm.before < EARLY * rhythm.usual) & (rhythm.after < MADE_UP * rhythm.usual)
    waiting = open_after & (rhythm.after > overdue) & ~made_up & (step > 0)
    tried = (held[usual] & waiting[rows.event]).nonzero()[0]
    if not len(tried):
        return Lone(step, tried, np.zeros(0), np.zeros(0), tried)
    events, firsts, event = np.unique(rows.event[tried], return_index=True, return_inverse=True)
    there = np.rint(done.averaged[step].place[usual[tried]]).astype(np.int64)
    lead_in = np.maximum.reduceat(done.averages.root[usual[tried]] - there, firsts)
    spent = np.bincount(event, ends[tried] - rows.anchor[tried]) / np.bincount(event)
    start = spent.astype(np.int64) + HALF_WIDTH // 2
    counts = ((rhythm.after[events] - lead_in).astype(np.int64) - APART_TICKS - start).clip(0)
    starts, averages = rows.anchor[tried] + start[event], done.averages.trace.values
    # The searches lie end to end, far enough apart not to silence one another.
    edges = np.concatenate([[0], np.cumsum(counts + APART_TICKS + 1)])
    distance = np.full(edges[-1], np.inf, np.float32)
    for each in counts.nonzero()[0].tolist():
        mine = slice(firsts[each], firsts[each + 1] if each + 1 < len(firsts) else None)
        distance[edges[each] : edges[each] + counts[each]] = _distances(
            trace.values, trace.gains, starts[mine], counts[each], averages, there[mine]
        )
    near = (distance < THRESHOLD).nonzero()[0]
    near = near[strongest(near, -distance[near], APART_TICKS)]
    search = np.searchsorted(edges, near, side="right") - 1
    wave, row = (search[:, None] == event).nonzero()
    places = (starts[row] + (near - edges[search])[wave]).astype(np.float64)
    voters = done.averaged[step].voters[usual[tried[row]], 0]
    return Lone(step, tried[row], places, distance[near[wave]].astype(np.float64), voters)


@compiled
def _distances(
    values: Floats, gains: Floats, starts: Ints, count: int, averages: Floats, there: Ints
) -> Floats:
    """The relative, detrended distance to the averages at each shift, over all leads."""
    width = 2 * HALF_WIDTH + 1
    ramp = (np.arange(width) - HALF_WIDTH).astype(np.float32)
    moment = HALF_WIDTH * (HALF_WIDTH + 1) * width / 3
    squares = np.zeros(count + 1, np.float32)
    for lead in range(len(starts)):
        wave = averages[there[lead] - HALF_WIDTH :]
        for shift in range(count + 1):  # the last pass measures the wave against nothing
            own = values[starts[lead] + shift - HALF_WIDTH :]
            scale = np.float32(shift < count) / gains[starts[lead] // TILE]
            total, tilt, square = np.float32(0), np.float32(0), np.float32(0)
            for tick in range(width):
                value = wave[tick] - wave[0] - (own[tick] - own[0]) * scale
                total += value
                tilt += value * ramp[tick]
                square += value * value
            squares[shift] += max(square - total**2 / width - tilt**2 / moment, 0)
    return np.sqrt(squares[:-1] / (squares[-1] + np.float32(1e-9)))  # type: ignore[no-any-return]
