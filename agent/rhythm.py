"""The timing of each event against those around it."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from saccade.agent.arrays import Doubles, Flags, Floats, Ints, running_mean, runs_of
from saccade.agent.optics import CYCLE

NEAR = 6
FAR = 14
"""Intervals on each side that set the usual interval, and the slow one and the irregularity."""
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
    irregularity = _irregularity(known)[nearest]
    intervals = np.where(timed, known[nearest], usual)
    earlier = np.concatenate([usual[:1], intervals[:-1]])
    fields = intervals[:-1], intervals[1:], earlier[:-1], usual[:-1], slow[:-1], irregularity[:-1]
    return Rhythm(*fields, timed[:-1])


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


def _irregularity(intervals: Floats) -> Floats:
    """A pattern such as bigeminy repeats at some short lag; true irregularity repeats at none."""
    logs = np.log(intervals)
    changes = np.abs(logs - logs.take(np.arange(len(logs)) - np.arange(1, 4)[:, None], mode="wrap"))
    return _running_quantile(changes, FAR, 0.5).min(axis=0)  # type: ignore[no-any-return]


def _running_quantile(values: Floats, reach: int, share: float) -> Floats:
    """Along the last axis. Near the ends, the nearest full window stands in."""
    count = values.shape[-1]
    size = min(2 * reach + 1, count)
    shape = (*values.shape[:-1], count - size + 1, size)
    windows = as_strided(values, shape, (*values.strides, values.strides[-1]), writeable=False)
    quantiles = np.sort(windows)[..., int(share * size)]
    return quantiles[..., (np.arange(count) - reach).clip(0, count - size)]
