"""Each event's cycle: its landmarks in every lead, how it compares with the usual, its label."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from saccade.agent.answers import Answer
from saccade.agent.arrays import Doubles, Flags, Ints
from saccade.agent.routes import Findings
from saccade.agent.signals.agreement import Events, broken_intervals
from saccade.agent.signals.averages import Followed, Rows
from saccade.agent.signals.comparison import (
    WHOLE_DISTANCE,
    Comparison,
    Standing,
    compare,
    groups_of,
)
from saccade.agent.signals.follow import follow, own_half
from saccade.agent.signals.labels import Labels, label
from saccade.agent.signals.lone import Lone, find_lone
from saccade.agent.signals.optics import Stretch
from saccade.agent.signals.outline import Outliner
from saccade.agent.signals.rhythm import Rhythm, irregular_runs, rhythm_of
from saccade.agent.signals.shapes import MICROSACCADES, outlines_of
from saccade.agent.signals.tips import leave_the_fringe
from saccade.agent.signals.trace import Window
from saccade.agent.signals.weighing import presence, root_extent
from saccade.agent.spawning import Matches, Outlines
from saccade.memory.plan import Plan

USUAL_WITHIN = 0.6
"""Nearer than this to the usual outline, an event's interval counts towards the rhythm."""


@dataclass(frozen=True, eq=False)
class Roots:
    """The events of a block, among those of its whole window."""

    window: Window
    outliner: Outliner
    around: Events
    own: Ints
    faults: Sequence[Stretch]
    """All that is unreadable in the window."""
    unreadable: Sequence[Stretch]
    """The part of that which lies in the block."""
    last_tick: float
    """Of the event before these."""

    def __len__(self) -> int:
        return len(self.own)

    @cached_property
    def events(self) -> Events:
        return self.around.take(self.own)

    def outlines(self) -> list[Outlines]:
        return [outlines_of(self.outliner, self.window, self.events)]

    def rhythm(self) -> tuple[Rhythm, Flags]:
        """And whether the interval after each event is known."""
        ticks = self.window.ticks(self.around.columns)
        rhythm = rhythm_of(ticks, broken_intervals(ticks, self.faults))
        return rhythm.take(self.own), np.append(rhythm.timed[1:], False)[self.own]


@dataclass(frozen=True, eq=False)
class Cycles(Findings):
    """Route 0 is the interval, and the others are the plan's steps.

    `done.rows` says which event and lead each row is.
    """

    main: Ints
    """By event, the row of its own lead."""
    ticks: Doubles
    """By row and step, in the scene."""
    present: Flags
    shifts: Ints
    """By event, the ticks by which it was aligned with its shape."""
    rhythm: Rhythm
    done: Followed
    comparison: Comparison
    labels: Labels
    lone: Lone

    @property
    def intervals(self) -> Doubles:
        """By event, ticks since the last; NaN at the start and after an unreadable stretch."""
        return self.offsets[:, 0, 0]


def cycles_of(
    plan: Plan,
    roots: Roots,
    matches: Matches,
    standing: Standing,
    shape_ids: Sequence[str],
    answers: Sequence[Answer],
) -> tuple[Standing, Cycles]:
    window, events, shifts = roots.window, roots.events, MICROSACCADES[matches.shift]
    rhythm, open_after = roots.rhythm()
    when = events.columns + window.origin
    rows = Rows.of(window, events.columns + shifts, events.trust, groups_of(when, matches.shape))
    done = follow(plan, window.trace, rows, rhythm, events.evidence)
    present = presence(done, window)
    places = _in_order(plan, np.stack([own.place for own in done.own], axis=1), present)
    leave_the_fringe(window.trace.values, places[:, 0], *root_extent(plan, done.own))
    anchored = replace(done.view, root=rows.anchor.astype(np.float64))
    places[:, 0] = places[:, 0].clip(*own_half(anchored).bounds)
    ticks = window.ticks(places)
    main = np.flatnonzero(rows.lead == events.lead[rows.event])

    standing, comparison = compare(standing, plan, done, rhythm, when, matches.shape)
    lead_ins = present[main, plan.leading] if plan.leading else np.zeros(len(main), np.bool_)
    usual = comparison.glimpses[main, WHOLE_DISTANCE] < USUAL_WITHIN
    irregular = irregular_runs(rhythm, usual, lead_ins)
    seconds, groups = ticks[main, 0] / plan.rate_hz, matches.shape
    labels = label(plan, comparison, rows, main, seconds, irregular, groups, shape_ids, answers)
    ends = np.where(present, places, places[:, :1]).max(axis=1)
    lone = find_lone(plan, done, comparison.usual, rhythm, open_after, ends)
    findings = _findings(plan, ticks[main], present[main], rhythm.timed, roots.last_tick)
    return standing, Cycles(
        *findings, main, ticks, present, shifts, rhythm, done, comparison, labels, lone
    )


def _findings(
    plan: Plan, ticks: Doubles, present: Flags, timed: Flags, last_tick: float
) -> tuple[Flags, Doubles, dict[str, Flags]]:
    parents = [max(step.parent, 0) for step in plan.steps]
    offsets, tried = np.where(present, ticks - ticks[:, parents], np.nan), present[:, parents]
    intervals = np.diff(ticks[:, 0], prepend=last_tick)
    tried[:, 0] = timed & np.isfinite(intervals)
    offsets[:, 0] = np.where(tried[:, 0], intervals, np.nan)
    fired = {step.family.id: present[:, index] for index, step in enumerate(plan.steps)}
    for composite in plan.composites:
        if all(part in fired for part in composite.settings["landmarks"]):
            fired[composite.id] = np.all(
                [fired[p] for p in composite.settings["landmarks"]], axis=0
            )
    return tried, offsets[..., None], fired


def _in_order(plan: Plan, places: Doubles, present: Flags) -> Doubles:
    """Keep each attached landmark from crossing those that lie between it and the root."""
    offsets = plan.offsets
    for side in (-1, 1):
        inner = places[:, 0]
        beyond = np.flatnonzero(side * offsets > 0).tolist()
        for step in sorted(beyond, key=lambda i: side * offsets[i]):
            own, parent = side * places[:, step], plan.steps[step].parent
            if not plan.steps[step].searched:
                own = np.maximum(own, side * inner)
                if side * offsets[parent] > side * offsets[step]:
                    own = np.minimum(own, side * places[:, parent] - 1)
            places[:, step] = side * own
            inner = np.where(present[:, step], places[:, step], inner)
    return places
