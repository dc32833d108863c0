"""The field of a signal's tests: the room around each root, and the search of a region in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.saccades import Glance
from saccade.agent.signals.retina import retina_of
from saccade.agent.signals.trace import Trace
from saccade.agent.vote import Votes, vote
from saccade.memory.plan import Step

BEARINGS = (
    *("offset from the root", "offset from the last fixation"),
    *("interval before", "interval after", "room behind", "room ahead"),
)
"""What the agent knows of where it is looking. These follow the retina's values in a glimpse."""
GRID_TICKS = 7
LONGEST_MICROSACCADE = 20
SETTLED_TICKS = 1.6
"""A microsaccade this short needs no further look."""
CLEARANCE_TICKS = 20
"""A search stays this far from the neighbouring roots."""
REACH_TICKS = 220
"""No fixation lies further from its root."""


@dataclass(frozen=True, eq=False)
class View:
    """A batch of events in a trace: where each root is, and how far the neighbouring ones are."""

    trace: Trace
    root: Doubles
    before: Floats
    after: Floats

    @cached_property
    def bounds(self) -> tuple[Doubles, Doubles]:
        return _bounds(self.root, self.before, self.after)

    def take(self, rows: Ints | Flags) -> "View":
        return View(self.trace, self.root[rows], self.before[rows], self.after[rows])

    def glance(self, step: Step, aimed: Doubles, parent: Doubles) -> Glance:
        gaze = np.rint(aimed).astype(np.int64)
        votes = look(step, self, gaze, parent)
        return Glance(gaze, votes, *_microsaccades(gaze, votes.shift, *self.bounds))


def glimpse(step: Step, view: View, gaze: Ints, parent: Doubles) -> Floats:
    retina = retina_of(step.family)
    if step.parent < 0:
        return retina.glimpse(view.trace, gaze)
    return with_bearings(retina.glimpse(view.trace, gaze, len(BEARINGS)), view, gaze, parent)


def with_bearings(glimpses: Floats, view: View, gaze: Ints, parent: Doubles) -> Floats:
    _bearings(gaze, view.root, parent, view.before, view.after, glimpses)
    return glimpses


def look(step: Step, view: View, gaze: Ints, parent: Doubles) -> Votes:
    return vote(step.bank, glimpse(step, view, gaze, parent))


def scan(step: Step, view: View, parent: Doubles) -> tuple[Doubles, Floats]:
    """Test a grid over the control's region: where each point leads, and its evidence."""
    offsets = np.arange(step.region[0], step.region[1] + GRID_TICKS, GRID_TICKS)
    grid = np.rint(parent[:, None] + offsets)
    inside = (grid >= view.bounds[0][:, None]) & (grid <= view.bounds[1][:, None])
    rows = np.nonzero(inside)[0]
    votes = look(step, view.take(rows), grid[inside].astype(np.int64), parent[rows])
    evidence = np.full(grid.shape, -np.inf, np.float32)
    evidence[inside] = votes.evidence
    grid[inside] += votes.shift.clip(-GRID_TICKS, GRID_TICKS)
    return grid, evidence


@compiled
def _bounds(root: Doubles, before: Floats, after: Floats) -> tuple[Doubles, Doubles]:
    first, last = np.empty(len(root)), np.empty(len(root))
    for i in range(len(root)):
        first[i] = root[i] - min(before[i] - CLEARANCE_TICKS, REACH_TICKS)
        last[i] = root[i] + min(after[i] - CLEARANCE_TICKS, REACH_TICKS)
    return first, last


@compiled
def _microsaccades(
    gaze: Ints, shifts: Floats, first: Doubles, last: Doubles
) -> tuple[Doubles, Flags]:
    places, moving = np.empty(len(gaze)), np.empty(len(gaze), np.bool_)
    for i in range(len(gaze)):
        shift = min(max(shifts[i], -LONGEST_MICROSACCADE), LONGEST_MICROSACCADE)
        places[i] = min(max(gaze[i] + shift, first[i]), last[i])
        moving[i] = abs(places[i] - gaze[i]) > SETTLED_TICKS
    return places, moving


@compiled
def _bearings(
    gaze: Ints, root: Doubles, parent: Doubles, before: Floats, after: Floats, out: Floats
) -> None:
    first = out.shape[1] - 7
    for i in range(len(gaze)):
        offset = gaze[i] - root[i]
        out[i, first], out[i, first + 1] = offset / 25, (gaze[i] - parent[i]) / 25
        out[i, first + 2] = np.sqrt(min(before[i], 400) / 200)
        out[i, first + 3] = np.sqrt(min(after[i], 400) / 200)
        out[i, first + 4] = min(before[i] + offset, 160) / 100
        out[i, first + 5] = min(after[i] - offset, 160) / 100
