"""Marks that the agent makes for itself: a wave seen in an average, found again in each event."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.signals.eye import signal_state
from saccade.agent.signals.optics import Optics
from saccade.agent.signals.teaching.course import Course, Effort
from saccade.agent.signals.teaching.excerpts import FINE, Excerpt
from saccade.agent.signals.teaching.landmarks import teach_landmarks
from saccade.agent.signals.teaching.variation import Variation
from saccade.agent.signals.trace import BORDER, Trace
from saccade.agent.walk import walk
from saccade.ingest.marks import Landmark
from saccade.memory.graph import Control, Graph, Indicator, Origin

SURROUNDINGS_TICKS = 2**15
"""How much of a recording the agent studies by itself: two minutes of ECG."""
HALF_WIDTH = 16
SEARCH_TICKS = 8
ALIKE = 0.5
"""The correlation with the average at which a wave counts as there."""
LEEWAY = 0.45
"""In another recording a wave may lie this share of its offset nearer or further."""
SELF_TAUGHT = Effort(events=4000, most_copies=400, prototypes=4)
"""One recording must stand for many, so it is varied often and boldly."""
BOLD = Variation(boldness=1.7)


@dataclass(frozen=True, eq=False)
class Study:
    """One lead, with the roots found in it."""

    excerpt: Excerpt
    trace: Trace
    roots: Ints
    """Places of the roots of the commonest shape, clear of the ends."""


def lone_excerpt(name: str, values: Floats, root: str, roots: Doubles) -> Excerpt:
    marked = (0, len(values) // FINE)
    return Excerpt(name, values, [Landmark(root)], {root: roots}, np.array([]), marked, exact=True)


def self_course(held: Graph, optics: Optics, origin: Origin, source: str = "") -> Course:
    return Course(held, optics, BOLD, SELF_TAUGHT, origin, source)


def study(course: Course, name: str, values: Floats) -> Study | None:
    state = signal_state(course.snapshot)
    assert state.plan.root is not None
    excerpt = lone_excerpt(name, values, state.plan.root.id, np.zeros(0))
    walked = walk(state, excerpt.block(course.optics))[1]
    if walked.study is None:
        return None
    ticks, shapes = walked.study.found.ticks[:, 0], walked.study.matches.shape
    usual = (
        (shapes == np.bincount(shapes).argmax()) & (ticks > 100) & (ticks < excerpt.length - 130)
    )
    places = np.rint(ticks[usual]).astype(np.int64) + BORDER
    return Study(
        replace(excerpt, ticks={state.plan.root.id: ticks}), walked.sight.window.trace, places
    )


def detrended(spans: Floats) -> Floats:
    """Along the last axis, less the straight line that fits best."""
    line = np.vander(np.arange(spans.shape[-1]), 2).astype(np.float32)
    return spans - spans @ (line @ np.linalg.pinv(line)).astype(np.float32)


def find_again(trace: Trace, places: Ints) -> Doubles:
    """Where each event has the wave that their average shows at `places`; NaN where it has not."""
    spans = trace.cut(places, HALF_WIDTH + SEARCH_TICKS)
    tries = detrended(sliding_window_view(spans, 2 * HALF_WIDTH + 1, axis=1))
    tries /= np.linalg.norm(tries, axis=2, keepdims=True) + 1e-9
    events, best = np.arange(len(places)), np.full(len(places), SEARCH_TICKS)
    for _ in range(2):
        template = tries[events, best].mean(axis=0)
        likeness = tries @ (template / (np.linalg.norm(template) + 1e-9))
        best = likeness.argmax(axis=1)
    return np.where(likeness[events, best] > ALIKE, places + best - np.median(best), np.nan)


def teach_wave(
    course: Course,
    seen: Study,
    family: Indicator | str,
    parent: Indicator,
    marks: Doubles,
    parents: Doubles,
    width: float,
) -> Control:
    """Teach a searched landmark from its places, and its parent's, in the study's events."""
    root = seen.excerpt.landmarks[0]
    name = family if isinstance(family, str) else family.id
    events = np.abs(seen.excerpt.roots[:, None] + BORDER - seen.roots).argmin(axis=0)
    side = int(np.sign(np.nanmedian(marks - parents)))
    landmark = Landmark(name, parent.id, searched=True, side=side)
    ticks, landmarks = dict(seen.excerpt.ticks), [root, landmark]
    if parent.id != root.name:
        landmarks.insert(1, Landmark(parent.id, root.name, searched=True))
    for key, places in ((name, marks), (parent.id, parents)):
        if key != root.name:
            ticks[key] = np.full(len(seen.excerpt.roots), np.nan)
            ticks[key][events] = places - BORDER
    # Only the longest run of studied events is taught: of the others nothing is known.
    runs = np.split(events, np.flatnonzero(np.diff(events) > 1) + 1)
    first, last = seen.excerpt.roots[max(runs, key=len)[[0, -1]]]
    if len(max(runs, key=len)) < 3:
        first, last = seen.excerpt.roots[events[[0, -1]]]
    excerpt = replace(
        seen.excerpt, landmarks=landmarks, ticks=ticks, widths={name: width}, marked=(first, last)
    )
    excerpt = excerpt.part(max(int(first) - 200, 0), min(int(last) + 200, int(first) + 4096))
    course.variation = replace(course.variation, absence={name: 0.2})
    return teach_landmarks(course, [excerpt], [landmark], LEEWAY)[0]
