"""From a marked excerpt, the glimpses that each bank is fitted to, with the right answers."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.fit import Examples
from saccade.agent.signals import sighting
from saccade.agent.signals.cycles import Cycles
from saccade.agent.signals.retina import Retina
from saccade.agent.signals.teaching.excerpts import Excerpt, wiped_key
from saccade.agent.signals.trace import BORDER, Trace, Window
from saccade.agent.signals.view import BEARINGS, GRID_TICKS, View, with_bearings
from saccade.agent.vote import SHIFT_UNIT, vote
from saccade.ingest.marks import Landmark
from saccade.memory.bank import Bank
from saccade.memory.graph import Json
from saccade.memory.plan import Step

SAME_TICKS = 25
"""A landmark this near its mark is that mark."""


def root_examples(
    excerpt: Excerpt, window: Window, retina: Retina, floor: float, random: Generator
) -> Examples:
    """What salience proposes, and the marks themselves, a little off centre."""
    marks = excerpt.roots + BORDER
    near = np.rint(marks + random.normal(0, 1, len(marks)) * random.choice([1.5, 5], len(marks)))
    proposals, heights = sighting.propose(window, floor)
    # A second look falls beside a proposal, and must be able to reject what is there too.
    astray = np.abs(_to_nearest(marks, proposals)) > SAME_TICKS
    loud = proposals[astray & (heights > sighting.LOUD)]
    beside = loud + random.integers(-12, 13, len(loud))
    gaze = np.concatenate([proposals, beside, near.astype(np.int64)])
    gaze = gaze[_marked(excerpt, gaze - BORDER)]
    shift = _to_nearest(marks, gaze)
    on, off = np.abs(shift) <= sighting.CAPTURE_TICKS, np.abs(shift) > SAME_TICKS
    weights = np.c_[on | off, on * (1.0 if excerpt.exact and excerpt.delineated else 0.1)]
    glimpses = retina.glimpse(_misjudged(window.trace, random, 0.35), gaze)
    return Examples(glimpses, np.c_[on, shift / SHIFT_UNIT], weights)


def root_context_examples(
    excerpt: Excerpt, window: Window, root: Step, first: Bank | None = None
) -> Examples:
    """With a bank for first verdicts, the second thoughts that follow from them as well."""
    proposals, _ = sighting.propose(window, root.family.settings["salience_floor"])
    seen = sighting.sight(root, window.trace, proposals)
    rows, glimpses = sighting.context_glimpses(window.trace, seen)
    if first:
        again = sighting.context_glimpses(window.trace, seen, vote(first, glimpses).evidence)
        rows, glimpses = np.r_[rows, again[0]], np.r_[glimpses, again[1]]
    places = seen.places[rows]
    distance = np.abs(_to_nearest(excerpt.roots + BORDER, places))
    # A second sighting of one event is not wrong, and will be silenced by the first.
    judged = _marked(excerpt, places - BORDER) & ((distance <= SAME_TICKS) | (distance > 38))
    return _yes_or_no(glimpses[judged], distance[judged] <= SAME_TICKS)


def landmark_examples(
    excerpt: Excerpt,
    window: Window,
    landmark: Landmark,
    route: Json,
    retina: Retina,
    random: Generator,
) -> Examples:
    assert landmark.parent is not None
    intervals = np.diff(excerpt.roots).astype(np.float32)
    view = View(
        _misjudged(window.trace, random, 0.2),
        excerpt.roots + BORDER + random.normal(0, 1, len(excerpt.roots)),
        np.r_[intervals[:1], intervals],
        np.r_[intervals, intervals[-1:]],
    )
    parent = excerpt.ticks[landmark.parent] + BORDER + random.normal(0, 1.5, len(view.root))
    if landmark.parent == excerpt.landmarks[0].name:
        parent = view.root
    mark = excerpt.ticks[landmark.name] + BORDER
    present = np.flatnonzero(~np.isnan(mark))
    if landmark.searched:
        judged = np.flatnonzero(judged_events(excerpt, landmark))
        events = np.r_[present, present, present, judged, judged, judged]
        scatter = np.repeat([1.5, GRID_TICKS / 2, 1.3 * GRID_TICKS], len(present))
        anywhere = np.tile(parent[judged], 3) + random.uniform(
            route["from"], route["to"], 3 * len(judged)
        )
        likely = parent[judged] + random.normal(route["aim"], route["spread"], len(judged))
        anywhere[: len(judged)] = likely
        gaze = np.r_[
            np.tile(mark[present], 3) + scatter * random.normal(size=len(scatter)), anywhere
        ]
        # The hardest thing to reject is the very place where the landmark should have been.
        was = excerpt.ticks.get(wiped_key(landmark.name), np.full(len(mark), np.nan)) + BORDER
        wiped = np.tile(np.flatnonzero(~np.isnan(was)), 3)
        events, gaze = np.r_[events, wiped], np.r_[gaze, random.normal(was[wiped], 3)]
    else:
        events = np.tile(present, 3)
        gaze = np.r_[parent[present] + route["aim"], mark[present], mark[present]]
        scatter = np.repeat(np.array([0.25, 0.15, 0.5]) * route["spread"] + 1, len(present))
        gaze += scatter * random.normal(size=len(gaze))
    inside = (gaze >= view.bounds[0][events]) & (gaze <= view.bounds[1][events])
    events, places = events[inside], np.rint(gaze[inside]).astype(np.int64)
    glimpses = retina.glimpse(view.trace, places, len(BEARINGS))
    with_bearings(glimpses, view.take(events), places, parent[events])
    shift = np.nan_to_num(mark[events] - places, nan=1000)
    on, off = np.abs(shift) <= 0.8 * GRID_TICKS, np.abs(shift) > 1.3 * GRID_TICKS
    weights = np.c_[on | off, np.abs(shift) < 2 * GRID_TICKS] if landmark.searched else [[0, 1]]
    targets = np.c_[on, shift / SHIFT_UNIT]
    return Examples(glimpses, targets, np.broadcast_to(weights, targets.shape))


def judged_events(excerpt: Excerpt, landmark: Landmark) -> Flags:
    """The events in which the teacher would have marked the landmark, had it been there."""
    assert landmark.parent is not None
    parents = excerpt.ticks[landmark.parent]
    return ~np.isnan(excerpt.ticks[landmark.name]) | _marked(excerpt, parents + landmark.side * 100)


def context_examples(excerpt: Excerpt, landmark: Landmark, step: int, found: Cycles) -> Examples:
    events, rows = matched(excerpt, found)
    judged = judged_events(excerpt, landmark)[events]
    events, rows = events[judged], rows[judged]
    right = np.abs(excerpt.ticks[landmark.name][events] - found.ticks[rows, step]) <= SAME_TICKS
    return _yes_or_no(found.done.contexts[step][rows], right)


def matched(excerpt: Excerpt, found: Cycles) -> tuple[Ints, Ints]:
    """The marked events that a walk of one lead found, and their rows."""
    shift = _to_nearest(excerpt.roots, found.ticks[:, 0])
    rows = np.flatnonzero(np.abs(shift) <= SAME_TICKS)
    return np.searchsorted(excerpt.roots, found.ticks[rows, 0] + shift[rows] - 0.01), rows


def _yes_or_no(glimpses: Floats, answers: Flags) -> Examples:
    return Examples(
        glimpses, answers[:, None].astype(np.float32), np.ones((len(answers), 1), np.float32)
    )


def _marked(excerpt: Excerpt, ticks: Doubles | Ints) -> Flags:
    slack = sighting.CAPTURE_TICKS
    return (ticks >= excerpt.marked[0] - slack) & (ticks <= excerpt.marked[1] + slack)


def _to_nearest(marks: Doubles, places: Doubles | Ints) -> Doubles:
    marks = np.concatenate([[-1e6], marks, [1e9]])
    after = np.searchsorted(marks, places)
    ahead, behind = marks[after] - places, marks[after - 1] - places
    return np.where(ahead < -behind, ahead, behind)


def _misjudged(trace: Trace, random: Generator, spread: float) -> Trace:
    """The trace with its gain somewhat wrong, as it is beside events of another size."""
    return replace(trace, gains=trace.gains * np.float32(np.exp(spread * random.standard_t(5))))
