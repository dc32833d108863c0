"""Events beside their averages: one for each shape, lead and epoch."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.saccades import Fixations
from saccade.agent.signals.trace import TILE, Trace, Window
from saccade.agent.signals.view import View

AVERAGE_WIDTH = 5 * TILE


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

    @property
    def middles(self) -> Ints:
        """Where each average is anchored in the trace of averages."""
        return np.arange(len(self.members)) * AVERAGE_WIDTH + AVERAGE_WIDTH // 2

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


def averages_of(view: View, rows: Rows) -> View:
    """The averages end to end in a trace of their own, each with its anchor in its middle."""
    trace, count = view.trace, len(rows.members)
    sums = _sums(trace.values, trace.gains, rows.anchor, rows.average, count)
    sums /= rows.members[:, None]
    middles = rows.middles.astype(np.float64)
    return View(Trace.of(sums), middles, rows.pool(view.before), rows.pool(view.after))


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
