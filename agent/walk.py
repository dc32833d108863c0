"""The walk: `(state, block) -> (state, results)`. It is pure, and never touches the database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from saccade.agent import beliefs
from saccade.agent.agreement import (
    REFRACTORY_TICKS,
    Events,
    broken_intervals,
    find_events,
)
from saccade.agent.arrays import Doubles, Flags, Ints
from saccade.agent.averages import Followed, Rows
from saccade.agent.blocks import Block, blocks_of
from saccade.agent.comparison import WHOLE_DISTANCE, Comparison, Standing, compare, groups_of
from saccade.agent.follow import follow, own_half
from saccade.agent.labels import Labels, answers_for, label
from saccade.agent.lone import Lone, find_lone
from saccade.agent.optics import Stretch, optics_of
from saccade.agent.outline import outliner_of
from saccade.agent.rhythm import Rhythm, irregular_runs, rhythm_of
from saccade.agent.spawning import Matches, Shapes, match_shapes
from saccade.agent.tips import leave_the_fringe
from saccade.agent.trace import Window, window_of
from saccade.agent.weighing import presence, root_extent
from saccade.errors import InputError
from saccade.ingest.scene import Scene
from saccade.memory.graph import Indicator
from saccade.memory.plan import Plan, plan_of
from saccade.memory.snapshot import Snapshot


@dataclass(frozen=True, eq=False)
class State:
    """All that a walk carries from one block to the next."""

    snapshot: Snapshot
    plan: Plan
    answers: Sequence[Indicator]
    """The questions about this subject that a reviewer has answered."""
    shapes: Shapes
    beliefs: beliefs.Beliefs
    standing: Standing
    events: int = 0
    last_tick: float = -np.inf

    @classmethod
    def first(cls, snapshot: Snapshot, subject: str = "", recording: str = "") -> "State":
        plan = plan_of(snapshot.structure)
        plan.require_signals()
        if plan.root is None:
            raise InputError("the memory is blank: give it a pointer or annotations with `teach`")
        answers = answers_for(plan, subject, recording)
        shapes = Shapes.none(outliner_of(plan.root))
        return cls(
            snapshot, plan, answers, shapes, beliefs.Beliefs.first(plan), Standing(np.zeros(0))
        )


@dataclass(frozen=True, eq=False)
class Found:
    """The events of a block. `done.rows` says which event and lead each row is."""

    first: int
    """The number of the first event in the recording."""
    main: Ints
    """By event, the row of its own lead."""
    ticks: Doubles
    """By row and step, in the scene."""
    present: Flags
    intervals: Doubles
    """By event, ticks since the last; NaN at the start and after an unreadable stretch."""
    rhythm: Rhythm
    matches: Matches
    done: Followed
    comparison: Comparison
    costs: beliefs.Costs
    labels: Labels
    lone: Lone

    def __len__(self) -> int:
        return len(self.main)


@dataclass(frozen=True, eq=False)
class Walked:
    block: Block
    window: Window
    state: State
    """As the block left it."""
    unreadable: Sequence[Stretch]
    events: Events | None
    found: Found | None
    """None if the block has no events, or if only roots were sought."""

    def ticks(self, places: Doubles | Ints) -> Doubles:
        """The scene's ticks at places in the window's trace."""
        return (places % self.window.trace.width + self.window.origin).astype(np.float64)


def walk_scene(scene: Scene, state: State) -> Iterator[Walked]:
    for block in blocks_of(scene, state.plan.rate_hz):
        state, walked = walk(state, block)
        yield walked


def walk(state: State, block: Block, roots_only: bool = False) -> tuple[State, Walked]:
    plan = state.plan
    assert plan.root is not None
    window = window_of(block.pieces, optics_of(plan.root), block.first, block.last)
    own: Events | None = None
    found: Found | None = None
    unreadable: list[Stretch] = []
    if plan.steps:
        events, unreadable = find_events(plan.steps[0], window)
        ticks = (events.columns + window.origin).astype(np.float64)
        # An event on the seam may be placed a tick differently from either side of it.
        since = max(block.start - REFRACTORY_TICKS / 2, state.last_tick + REFRACTORY_TICKS * 0.6)
        mine = np.flatnonzero((ticks >= since) & (ticks < block.stop))
        own = events.take(mine) if len(mine) else None
        if own and roots_only:
            state = replace(state, events=state.events + len(own), last_tick=ticks[mine[-1]])
        elif own:
            rhythm = rhythm_of(ticks, broken_intervals(ticks, unreadable))
            open_after = np.append(rhythm.timed[1:], False)[mine]
            state, found = _study(state, window, own, rhythm.take(mine), open_after)
    inside = [
        replace(stretch, start=max(stretch.start, block.start), stop=min(stretch.stop, block.stop))
        for stretch in unreadable
        if stretch.start < block.stop and stretch.stop > block.start
    ]
    return state, Walked(block, window, state, inside, own, found)


def _study(
    state: State, window: Window, events: Events, rhythm: Rhythm, open_after: Flags
) -> tuple[State, Found]:
    plan = state.plan
    outliner = outliner_of(plan.steps[0].family)
    shapes, matches = match_shapes(state.shapes, state.snapshot.shapes, outliner, window, events)
    anchors = events.columns + matches.shift
    when = events.columns + window.origin
    rows = Rows.of(window, anchors, events.trust, groups_of(when, matches.shape))
    done = follow(plan, window.trace, rows, rhythm, events.evidence)
    present = presence(done, window)
    places = _in_order(plan, np.stack([own.place for own in done.own], axis=1), present)
    leave_the_fringe(window.trace.values, places[:, 0], *root_extent(plan, done.own))
    anchored = replace(done.view, root=rows.anchor.astype(np.float64))
    places[:, 0] = places[:, 0].clip(*own_half(anchored).bounds)
    ticks = places % window.trace.width + window.origin
    main = np.flatnonzero(rows.lead == events.lead[rows.event])

    intervals = np.where(rhythm.timed, np.diff(ticks[main, 0], prepend=state.last_tick), np.nan)
    intervals[np.isinf(intervals)] = np.nan
    parents = [max(step.parent, 0) for step in plan.steps]
    offsets = np.where(present[main], ticks[main] - ticks[main][:, parents], np.nan)
    offsets[:, 0] = intervals
    tested = present[main][:, parents]
    believed, costs = beliefs.update(state.beliefs, plan, shapes, matches.shape, offsets, tested)

    standing, comparison = compare(state.standing, plan, done, rhythm, when, matches.shape)
    lead_ins = present[main, plan.leading] if plan.leading else np.zeros(len(main), np.bool_)
    irregular = irregular_runs(rhythm, comparison.glimpses[main, WHOLE_DISTANCE] < 0.6, lead_ins)
    seconds = ticks[main, 0] / plan.rate_hz
    labels = label(plan, comparison, rows, main, seconds, irregular, state.answers)
    ends = np.where(present, places, places[:, :1]).max(axis=1)
    lone = find_lone(plan, done, comparison.usual, rhythm, open_after, ends)
    found = Found(
        *(state.events, main, ticks, present, intervals, rhythm),
        *(matches, done, comparison, costs, labels, lone),
    )
    state = replace(state, shapes=shapes, beliefs=believed, standing=standing)
    return replace(state, events=state.events + len(main), last_tick=ticks[main[-1], 0]), found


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


def amplitudes(walked: Walked, rows: Ints, ticks: Doubles) -> Doubles:
    """The signal at these ticks, above its level just before the root of each row sets in."""
    found, plan = walked.found, walked.state.plan
    assert found is not None
    onsets = [i for i, s in enumerate(plan.steps) if s.parent == 0 and not s.searched and s.aim < 0]
    rest = found.ticks[rows, onsets[0]] - 2 if onsets else found.ticks[rows, 0] - 20
    leads = found.done.rows.lead[rows]
    heights = np.empty(len(rows))
    for lead, piece in enumerate(walked.block.pieces):
        mine = np.flatnonzero(leads == lead)
        if len(mine):
            per_tick = piece.rate_hz / plan.rate_hz
            sample = np.rint(ticks[mine] * per_tick).astype(np.int64) - piece.first_sample
            calm = np.rint(rest[mine] * per_tick).astype(np.int64) - piece.first_sample
            around = np.rint(np.linspace(-2, 2, 5) * per_tick).astype(np.int64)
            level = sum(piece.samples.take(calm + shift, mode="clip") for shift in around) / 5
            heights[mine] = piece.samples.take(sample, mode="clip") - level
    return heights
