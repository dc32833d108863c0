"""Where a root failed to come, look for the landmark that should have led up to it."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints, compiled
from saccade.agent.follow import Followed
from saccade.agent.rhythm import Rhythm
from saccade.agent.sighting import strongest
from saccade.agent.trace import TILE
from saccade.memory.plan import Plan

OVERDUE = 1.4
"""A root is missing when the interval is this many times the last or the usual one."""
LONG_TICKS = 300
"""Or when it is this long, since every second root may be missing."""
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
    found: list[tuple[int, float, float, int]] = []
    step = plan.leading
    overdue = np.minimum(OVERDUE * np.minimum(rhythm.usual, rhythm.before), LONG_TICKS)
    rows, trace, shared = done.rows, done.view.trace, done.averaged[step]
    held = np.bincount(rows.average, done.verdicts[step] > 0) > 0.5 * rows.members
    eligible = held[usual] & (open_after & (rhythm.after > overdue) & (step > 0))[rows.event]
    for event in np.unique(rows.event[eligible]):
        first, last = np.searchsorted(rows.event, [event, event + 1])
        mine = first + np.flatnonzero(eligible[first:last])
        there = np.rint(shared.place[usual[mine]]).astype(np.int64)
        lead_in = (done.averages.root[usual[mine]] - there).max()
        start = int((ends[mine] - rows.anchor[mine]).mean()) + HALF_WIDTH // 2
        count = int(rhythm.after[event] - lead_in) - APART_TICKS - start
        if count <= 0:
            continue
        starts = rows.anchor[mine] + start
        averages = done.averages.trace.values
        distance = _distances(trace.values, trace.gains, starts, count, averages, there)
        near = np.flatnonzero(distance < THRESHOLD)
        for tick in near[strongest(near, -distance[near], APART_TICKS)]:
            voters = shared.voters[usual[mine], 0]
            found += zip(mine, starts + tick, [distance[tick]] * len(mine), voters, strict=True)
    table = np.array(found).reshape(-1, 4).T
    return Lone(step, table[0].astype(np.int64), table[1], table[2], table[3].astype(np.int64))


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
