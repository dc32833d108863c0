"""The eye that looks along time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TypeAlias

import numpy as np

from saccade.agent.answers import Answer
from saccade.agent.arrays import Floats
from saccade.agent.lesson import spawned_shape
from saccade.agent.routes import Route
from saccade.agent.signals.agreement import REFRACTORY_TICKS, Events, find_events
from saccade.agent.signals.blocks import Block
from saccade.agent.signals.comparison import Standing
from saccade.agent.signals.cycles import Cycles, Roots, cycles_of
from saccade.agent.signals.optics import CYCLE, optics_of
from saccade.agent.signals.outline import outliner_of
from saccade.agent.signals.trace import window_of
from saccade.agent.spawning import Matches, Shapes
from saccade.agent.walk import State, Walked
from saccade.errors import InputError
from saccade.memory.graph import Indicator
from saccade.memory.plan import Plan, plan_of
from saccade.memory.snapshot import Snapshot

OWN_SPREAD = 0.6
"""One recording's offsets scatter by about this share of the control's spread."""
ANOTHER_DAY = 1.33
"""A shape differs more between recordings than within one, so it is stored with more room."""

SignalState: TypeAlias = State[Block, Roots, Cycles]
SignalWalk: TypeAlias = Walked[Block, Roots, Cycles]


def signal_state(snapshot: Snapshot, answers: Sequence[Answer] = ()) -> SignalState:
    """The state from which the walk of a recording sets out."""
    plan = plan_of(snapshot.structure)
    plan.require_signals()
    if plan.root is None:
        raise InputError("the memory is blank: give it a pointer or annotations with `teach`")
    eye = SignalEye(_routes_of(plan), Standing(np.zeros(0)))
    shapes = Shapes.none(len(outliner_of(plan.root).edges))
    return State(snapshot, plan, eye, shapes, answers)


@dataclass(frozen=True, eq=False)
class SignalEye:
    routes: Sequence[Route]
    standing: Standing
    last_tick: float = -np.inf
    surprising_bits = 5.0

    def sight(self, state: SignalState, block: Block) -> tuple["SignalEye", Roots]:
        plan = state.plan
        assert plan.root is not None
        window = window_of(block.pieces, optics_of(plan.root), block.first, block.last)
        events, faults = find_events(plan.steps[0], window) if plan.steps else (Events.none(), [])
        ticks = window.ticks(events.columns)
        # An event on the seam may be placed a tick differently from either side of it.
        since = max(block.start - REFRACTORY_TICKS / 2, self.last_tick + REFRACTORY_TICKS * 0.6)
        own = np.flatnonzero((ticks >= since) & (ticks < block.stop))
        inside = [
            replace(each, start=max(each.start, block.start), stop=min(each.stop, block.stop))
            for each in faults
            if each.start < block.stop and each.stop > block.start
        ]
        roots = Roots(window, outliner_of(plan.root), events, own, faults, inside, self.last_tick)
        return replace(self, last_tick=ticks[own[-1]]) if len(own) else self, roots

    def follow(
        self, state: SignalState, sight: Roots, matches: Matches
    ) -> tuple["SignalEye", Cycles]:
        standing, cycles = cycles_of(
            state.plan, sight, matches, self.standing, state.shapes.ids, state.answers
        )
        return SignalEye(self.routes, standing, cycles.ticks[cycles.main[-1], 0]), cycles

    def spawned(self, plan: Plan, key: str, vector: Floats) -> tuple[Indicator, str]:
        assert plan.root is not None
        threshold = ANOTHER_DAY * outliner_of(plan.root).threshold
        return spawned_shape(key, plan.root.name, threshold, vector), plan.root.id


@lru_cache(maxsize=4)
def _routes_of(plan: Plan) -> list[Route]:
    """One for each step. The root's leads to the next root."""
    routes, ms = [], 1000 / plan.rate_hz
    for step in plan.steps:
        control, target = step.control, step.family.id
        if step.parent < 0:
            aim = control.settings["interval"] if control else CYCLE
            routes.append(Route(target, target, (aim,), 0, 1, False, bool(control), ms=ms))
        elif control:
            expected = (step.aim,), OWN_SPREAD * step.spread, step.chance, step.searched
            routes.append(Route(control.source, target, *expected, by_shape=not step.parent, ms=ms))
    return routes
