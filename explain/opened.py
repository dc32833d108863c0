"""One event of a walked block, as narratives and pictures need it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saccade.agent.arrays import Floats
from saccade.agent.signals.cycles import Cycles
from saccade.agent.signals.eye import SignalWalk
from saccade.agent.signals.story import story_of
from saccade.agent.signals.trace import Window
from saccade.agent.story import Story
from saccade.agent.walk import Study
from saccade.explain.intervals import intervals_ms
from saccade.explain.parse_tree import Wave, known
from saccade.ingest.scene import Lead
from saccade.memory.plan import Plan

BARE_TICKS = 10
"""Half the width given to a wave that has no onset or offset."""


@dataclass(frozen=True, eq=False)
class Fired:
    """A prototype at the scene's tick where it fired, after a microsaccade of `shift` ticks."""

    indicator: str
    vector: Floats
    tick: float
    shift: float
    gain: float
    """The signal's size there, which the vector is relative to."""


@dataclass(frozen=True, eq=False)
class Opened:
    """One event of a walked block."""

    walked: SignalWalk
    event: int
    leads: Sequence[Lead]

    @property
    def study(self) -> Study[Cycles]:
        assert self.walked.study is not None
        return self.walked.study

    @property
    def found(self) -> Cycles:
        return self.study.found

    @property
    def window(self) -> Window:
        return self.walked.sight.window

    @property
    def plan(self) -> Plan:
        return self.walked.state.plan

    @property
    def row(self) -> int:
        return int(self.found.main[self.event])

    @property
    def seconds(self) -> float:
        return float(self.found.ticks[self.row, 0]) / self.plan.rate_hz

    @property
    def outline(self) -> Floats:
        outline: Floats = self.found.comparison.outlines[self.row]
        return outline

    @property
    def lead(self) -> int:
        return int(self.found.done.rows.lead[self.row])

    @cached_property
    def rows(self) -> list[int]:
        """One for each lead that was read, the event's own first."""
        rows = np.flatnonzero(self.found.done.rows.event == self.event).tolist()
        return sorted(rows, key=lambda row: row != self.row)

    @cached_property
    def waves(self) -> dict[int, Wave]:
        """By the step of each wave's peak."""
        present = self.found.present[self.row]
        return {
            index: _wave(self, index)
            for index, step in enumerate(self.plan.steps)
            if index == 0 or (step.searched and present[step.parent])
        }

    def story(self) -> Story:
        """With the intervals of its row in the beats table."""
        columns = intervals_ms(self.found, self.plan)
        intervals = {name: known(column[self.event], 1) for name, column in columns.items()}
        return story_of(self.walked, self.event, self.leads) | {"intervals": intervals}

    def shape(self, expected: bool = False) -> Fired | None:
        """The one that it matched, or the one that was expected, as the block left it."""
        matches, shapes = self.study.matches, self.walked.state.shapes
        shape = (matches.expected if expected else matches.shape)[self.event]
        if shape < 0:
            return None
        anchor, shift = self.found.done.rows.anchor[self.row], self.found.shifts[self.event]
        return self._fired(shapes.ids[shape], shapes.templates[shape], anchor, shift)

    def fired(self, index: int) -> Fired:
        """The nearest of the voters at this step."""
        own = self.found.done.own[index]
        voter, place = (
            self.plan.steps[index].bank.voters[own.voters[self.row, 0]],
            own.place[self.row],
        )
        return self._fired(voter.id, voter.vector, place, place - own.aimed[self.row])

    def _fired(self, indicator: str, vector: Floats, place: float, shift: float) -> Fired:
        places = np.array([round(place)])
        tick, gain = self.window.ticks(places)[0], self.window.trace.gain(places)[0]
        return Fired(indicator, vector, float(tick), float(shift), float(gain))


def beats_of(walked: SignalWalk, leads: Sequence[Lead], start: float, stop: float) -> list[Opened]:
    """Those between two ticks of the scene."""
    if not (found := walked.found):
        return []
    ticks = found.ticks[found.main, 0]
    events = np.flatnonzero((ticks >= start) & (ticks <= stop)).tolist()
    return [Opened(walked, event, leads) for event in events]


def attached_to(plan: Plan, index: int) -> list[int]:
    return [i for i, step in enumerate(plan.steps) if step.parent == index and not step.searched]


def _wave(beat: Opened, index: int) -> Wave:
    ticks, present = beat.found.ticks[beat.row], bool(beat.found.present[beat.row, index])
    offsets = [
        ticks[part] - ticks[index] if present else beat.plan.steps[part].aim
        for part in attached_to(beat.plan, index)
    ]
    first = min((each for each in offsets if each <= 0), default=-BARE_TICKS)
    last = max((each for each in offsets if each > 0), default=BARE_TICKS)
    name = beat.plan.steps[index].family.name.removesuffix("_peak")
    start, stop = round(ticks[index] + first), round(ticks[index] + last)
    return Wave(name if present else f"absent {name}", start, stop, present)
