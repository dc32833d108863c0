"""The timing of each event against those around it."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints, running_mean, runs_of
from saccade.agent.compiling import compiled
from saccade.agent.signals.optics import CYCLE

NEAR = 6
FAR = 14
"""Intervals on each side that set the usual interval, and the slow one and the irregularity."""
WIDE = 90
"""And those that set the settled interval, which outlasts a run of early events."""
FEWEST_INTERVALS = 6
IRREGULAR = 0.05
IRREGULAR_IF_LED_IN = 0.2
SHORTEST_RUN = 24


@dataclass(frozen=True, eq=False)
class Rhythm:
    """In ticks. An interval that is not known stands at the usual one."""

    before: Floats
    after: Floats
    earlier: Floats
    """The interval before `before`."""
    usual: Floats
    slow: Floats
    settled: Floats
    irregularity: Floats
    """The median relative change between intervals, at the lag that makes it least."""
    timed: Flags
    """Whether `before` is known."""

    def take(self, rows: Flags | Ints) -> "Rhythm":
        return Rhythm(*(field[rows] for field in vars(self).values()))


def rhythm_of(ticks: Doubles, broken: Flags) -> Rhythm:
    """`broken` says which intervals between the events span an unreadable stretch."""
    timed = np.concatenate([[False], ~broken, [False]])[: len(ticks) + 1]
    known = np.diff(ticks)[~broken].astype(np.float32)
    if not len(known):
        known = np.array([CYCLE], np.float32)
    nearest = (np.cumsum(timed) - 1).clip(0)
    # Means of pairs, so that a short interval and the long one that makes up for it cancel.
    pairs = (known + known[(np.arange(len(known)) + 1).clip(max=len(known) - 1)]) / 2
    usual = _running_quantile(pairs, NEAR, 0.5)[nearest]
    slow = _running_quantile(known, FAR, 0.8)[nearest]
    settled = _running_quantile(pairs, WIDE, 0.8)[nearest]
    irregularity = _irregularity(known)[nearest]
    intervals = np.where(timed, known[nearest], usual)
    earlier = np.concatenate([usual[:1], intervals[:-1]])
    around = earlier[:-1], usual[:-1], slow[:-1], settled[:-1], irregularity[:-1]
    return Rhythm(intervals[:-1], intervals[1:], *around, timed[:-1])


def irregular_runs(rhythm: Rhythm, usual: Flags, led_in: Flags) -> Flags:
    """The events in long runs that keep no time, and mostly lack the landmark that leads in.

    Only intervals between two events of the usual shape count: odd ones upset any rhythm.
    """
    plain = np.flatnonzero(usual & np.roll(usual, 1) & rhythm.timed)
    if len(plain) < FEWEST_INTERVALS:
        return np.zeros(len(usual), np.bool_)
    limit = IRREGULAR + (IRREGULAR_IF_LED_IN - IRREGULAR) * running_mean(led_in[plain], FAR) ** 2
    loose = running_mean(_irregularity(rhythm.before[plain]) > limit, FAR) > 0.5
    irregular = np.interp(np.arange(len(usual)), plain, loose) > 0.5
    for start, stop in runs_of(irregular):
        if stop - start < min(SHORTEST_RUN, len(irregular)):
            irregular[start:stop] = False
    return irregular


@compiled
def _irregularity(intervals: Floats) -> Floats:
    """A pattern such as bigeminy repeats at some short lag; true irregularity repeats at none."""
    logs = np.log(intervals)
    least, changes = np.full(len(logs), np.inf, np.float32), np.empty_like(logs)
    for lag in range(1, 4):
        for i in range(len(logs)):
            changes[i] = abs(logs[i] - logs[(i - lag) % len(logs)])
        medians = _running_quantile(changes, FAR, 0.5)
        for i in range(len(logs)):
            least[i] = min(least[i], medians[i])
    return least


@compiled
def _running_quantile(values: Floats, reach: int, share: float) -> Floats:
    """Near the ends, the nearest full window stands in."""
    count = len(values)
    size = min(2 * reach + 1, count)
    ranks, quantiles = np.zeros(count, np.int32), np.empty_like(values)
    wanted = np.int32(share * size)
    for stop in range(1, count + 1):  # each value's rank in the window is kept as the window moves
        start, newest = max(stop - size, 0), values[stop - 1]
        gone = values[start - 1] if start else np.float32(np.inf)
        near, rank = values[start : stop - 1], ranks[start : stop - 1]
        below = np.int32(0)
        for i in range(len(near)):
            rank[i] += np.int32(newest < near[i]) - np.int32(gone <= near[i])
            below += np.int32(near[i] <= newest)
        ranks[stop - 1] = below
        if stop >= size:
            near, rank, chosen = values[start:stop], ranks[start:stop], np.float32(0)
            for i in range(size):
                chosen += near[i] * np.float32(rank[i] == wanted)
            middle = start + reach
            quantiles[middle if start else 0 : middle + 1 if stop < count else count] = chosen
    return quantiles
