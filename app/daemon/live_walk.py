"""The walk of a live signal, which answers once a second and never takes an answer back.

A beat is judged against the averages of the beats in its block, so a block of one second would
leave it nothing to differ from. Each step therefore walks the recent past again as one block, from
a state that was kept there, and tells only what is new.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from saccade.agent.answers import answers_for
from saccade.agent.arrays import Floats
from saccade.agent.signals.agreement import REFRACTORY_TICKS
from saccade.agent.signals.blocks import Block, Cutter, Pace
from saccade.agent.signals.eye import SignalState, SignalWalk, signal_state
from saccade.agent.spawning import Match
from saccade.agent.walk import walk
from saccade.explain.tables import Source, beats_table
from saccade.memory.plan import plan_of
from saccade.memory.snapshot import Snapshot

STEP_TICKS = 250
"""A second of an ECG, so that messages of a second, or an even part of one, add no delay."""
AHEAD_TICKS = 150
"""A beat is told once this much has followed it: enough to hold its T wave."""
PAST_TICKS = 1000
"""Between one and two times this much is walked again: more costs time for little gain."""
PACE = Pace(block=STEP_TICKS, behind=2 * PAST_TICKS + 1000, ahead=0)
SAME_TICKS = REFRACTORY_TICKS / 2
"""Two walks may place one beat this far apart."""

Row = dict[str, Any]


@dataclass(frozen=True)
class News:
    beats: list[Row]
    surprises: list[Row]
    unreadable: list[Row]


@dataclass(frozen=True)
class _Kept:
    tick: int
    state: SignalState


class LiveWalk:
    def __init__(self, source: Source, snapshot: Snapshot, subject: str) -> None:
        self._source, self._subject = source, subject
        state = signal_state(snapshot, answers_for(plan_of(snapshot.structure), subject))
        self._rate_hz = state.plan.rate_hz
        self._cutter = Cutter([lead.rate_hz for lead in source.leads], self._rate_hz, PACE)
        self._older = self._newer = _Kept(0, state)
        self._structure, self._answers = snapshot.structure, state.answers
        self._block: Block | None = None
        self._told_until = self._judged_until = self._beats = 0
        self._last_beat = -np.inf
        self._founders: dict[float, str] = {}
        """The shapes that began since the older state, by the tick of their first beat."""

    def feed(self, frames: Floats) -> News:
        news = News([], [], [])
        for block in self._cutter.feed(list(frames.T.copy())):
            # What is unreadable shows best in hindsight, so it is told a step later.
            self._step(block, block.stop - AHEAD_TICKS, self._told_until, news)
        return news

    def end(self) -> News:
        news = News([], [], [])
        for block in list(self._cutter.finish()) or filter(None, [self._block]):
            self._step(block, block.stop, block.stop, news)
        return news

    def heed(self, latest: Snapshot) -> None:
        """A reviewer's answers about this subject take effect at the next beat."""
        if self._subject and latest.structure is not self._structure:
            self._structure = latest.structure
            self._answers = answers_for(plan_of(latest.structure), self._subject)

    def _step(self, block: Block, stop: int, judged_until: int, news: News) -> None:
        state = replace(self._older.state, answers=self._answers)
        walked = self._named(walk(state, replace(block, start=self._older.tick, stop=stop))[1])
        self._tell_beats(walked, news)
        news.unreadable.extend(self._unreadable(walked, judged_until))
        self._block, self._told_until, self._judged_until = block, stop, judged_until
        if stop - self._newer.tick >= PAST_TICKS:
            self._older, self._newer = self._newer, _Kept(stop, walked.state)
            since = self._older.tick - SAME_TICKS
            self._founders = {at: key for at, key in self._founders.items() if at >= since}

    def _named(self, walked: SignalWalk) -> SignalWalk:
        """A shape keeps its first id, though each walk sees its first beat a little differently."""
        study, shapes = walked.study, walked.state.shapes
        if not study or len(shapes.ids) == len(self._older.state.shapes.ids):
            return walked
        ids, found, matches = list(shapes.ids), study.found, study.matches
        for event in np.flatnonzero(np.isin(matches.match, (Match.SPAWNED, Match.RECALLED))):
            tick, shape = found.ticks[found.main[event], 0], matches.shape[event]
            at = next((at for at in self._founders if abs(at - tick) < SAME_TICKS), tick)
            ids[shape] = self._founders.setdefault(at, ids[shape])
        return replace(walked, state=replace(walked.state, shapes=replace(shapes, ids=tuple(ids))))

    def _tell_beats(self, walked: SignalWalk, news: News) -> None:
        if not (study := walked.study):
            return
        ticks = study.found.ticks[study.found.main, 0]
        since = max(self._told_until - SAME_TICKS, self._last_beat + SAME_TICKS)
        if (first := int(ticks.searchsorted(since))) == len(ticks):
            return
        rows = beats_table(walked, self._source).slice(first).to_pylist()
        for beat, match in zip(rows, study.matches.match[first:].tolist(), strict=True):
            beat["beat"], self._beats = self._beats, self._beats + 1
            news.beats.append(beat)
            bits, spawned = beat["surprise_bits"], match == Match.SPAWNED
            if spawned or bits >= walked.state.eye.surprising_bits:
                where = {name: beat[name] for name in ("beat", "seconds", "indicator")}
                news.surprises.append(where | {"bits": bits, "spawned": spawned})
        self._last_beat = ticks[-1]

    def _unreadable(self, walked: SignalWalk, until: int) -> Iterator[Row]:
        for stretch in walked.sight.unreadable:
            start, stop = max(stretch.start, self._judged_until), min(stretch.stop, until)
            if start < stop:
                yield {
                    "start_seconds": round(float(start) / self._rate_hz, 4),
                    "stop_seconds": round(float(stop) / self._rate_hz, 4),
                    "cause": stretch.cause,
                }
