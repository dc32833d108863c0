"""What a walk taught, gathered block by block into one lesson."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Generic

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.spawning import Match
from saccade.agent.story import Story
from saccade.agent.walk import Block, Found, Sight, State, Study, Walked
from saccade.memory.graph import (
    Control,
    Firing,
    Graph,
    Indicator,
    Lesson,
    Link,
    Recording,
    Surprise,
    Trials,
    content_id,
)

MOST_SURPRISES = 100
"""Besides those that spawned a shape, a recording keeps only its greatest surprises."""

_Noted = tuple[float, int, Story]
"""An event's bits, its number in the recording, and its story."""


class Notebook(Generic[Block, Sight, Found]):
    """Of one recording or image. `tell` gives the story of one event of a block."""

    def __init__(
        self,
        state: State[Block, Sight, Found],
        tell: Callable[[Walked[Block, Sight, Found], int], Story],
    ) -> None:
        self._state, self._tell, self._events = state, tell, 0
        self._spawning: list[_Noted] = []
        self._greatest: list[_Noted] = []
        self._fired: Counter[str] = Counter()
        self._outlines: dict[str, Doubles] = {}
        """The sum for each shape."""
        self._trials: dict[tuple[str, str], Ints] = defaultdict(lambda: np.zeros(4, np.int64))

    def note(self, walked: Walked[Block, Sight, Found], events: Ints | None = None) -> None:
        """`events` are those of the block that belong to this recording; by default, all."""
        self._state = walked.state
        if study := walked.study:
            events = np.arange(len(study.found)) if events is None else events
            self._note_surprises(walked, study, events)
            self._note_tests(study, events)
            self._events += len(events)

    def lesson(self, recording: Recording, discovered: Graph) -> Lesson:
        """It brings each shape that the memory lacked, and all that was `discovered`."""
        state, shapes = self._state, self._state.shapes
        spawned = [
            state.eye.spawned(state.plan, key, shapes.mean(row))
            for row, key in enumerate(shapes.ids)
            if key in self._outlines and shapes.known[row] is None
        ]
        nodes = [replace(node, source=recording.id) for node, _ in spawned]
        links = [Link("VARIANT_OF", node.id, root) for node, root in spawned]
        # A control discovered in this recording takes its trials from the walk, like any other.
        new = {(control.source, control.target): control for control in discovered.controls}
        tried = [Trials(*ends, *map(int, sums)) for ends, sums in self._trials.items() if sums[0]]
        controls = [
            replace(new.get((each.source, each.target), Control(each, "spawned")), trials=each)
            for each in tried
        ]
        firings = [
            Firing(key, count, (self._outlines[key] / count).astype(np.float32))
            if key in self._outlines
            else Firing(key, count)
            for key, count in self._fired.items()
            if count
        ]
        noted = sorted([*self._spawning, *self._greatest], key=lambda each: each[1])
        surprises = [_surprise(recording, number, story) for _, number, story in noted]
        graph = Graph(nodes, controls, links).joined(discovered)
        return Lesson(graph, recording, firings, surprises)

    def _note_surprises(
        self, walked: Walked[Block, Sight, Found], study: Study[Found], events: Ints
    ) -> None:
        spawned, bits = study.matches.match[events] == Match.SPAWNED, study.costs.bits[events]

        def noted(row: int) -> _Noted:
            return bits[row], self._events + row, self._tell(walked, int(events[row]))

        self._spawning += map(noted, np.flatnonzero(spawned).tolist())
        others = np.flatnonzero(~spawned & (bits >= self._state.eye.surprising_bits))
        for row in others[np.argsort(-bits[others], kind="stable")].tolist():
            full = len(self._greatest) == MOST_SURPRISES
            if full and bits[row] <= self._greatest[0][0]:
                break
            (heapq.heapreplace if full else heapq.heappush)(self._greatest, noted(row))

    def _note_tests(self, study: Study[Found], events: Ints) -> None:
        routes, found, matches = self._state.eye.routes, study.found, study.matches
        for key, fired in found.fired.items():
            self._fired[key] += int(np.count_nonzero(fired[events]))
        tried = found.tried[events]
        held = tried & found.held[events]
        ms = np.where(held, found.offsets[events, :, 0], 0) * [route.ms for route in routes]
        tests = _columns(tried, held, np.rint(ms).astype(np.int64))
        for route, sums in zip(routes, tests.sum(axis=0), strict=True):
            if route.stored:
                self._trials[route.source, route.target] += sums

        match = matches.match[events]
        shape = np.where(
            (match == Match.UNCLEAR) | (match == Match.TAUGHT), -1, matches.shape[events]
        )
        for row in np.unique(shape[shape >= 0]).tolist():
            key, mine = self._state.shapes.ids[row], np.flatnonzero(shape == row)
            self._fired[key] += len(mine)
            outlines = matches.outlines[events[mine]].sum(axis=0, dtype=np.float64)
            self._outlines[key] = self._outlines.get(key, 0) + outlines
            for route, sums in zip(routes, tests[mine].sum(axis=0), strict=True):
                if route.by_shape:
                    self._trials[key, route.target] += sums


def spawned_shape(key: str, name: str, threshold: float, vector: Floats) -> Indicator:
    return Indicator(
        *(key, name, "prototype", "spawned", "shape"),
        state="provisional",
        threshold=threshold,
        vector=vector,
    )


def _columns(tried: Flags, held: Flags, ms: Ints) -> Ints:
    """By event and route, what it adds to each of the sums in `Trials`."""
    return np.stack([tried, held, ms, ms * ms], axis=2)


def _surprise(recording: Recording, number: int, story: Story) -> Surprise:
    """It is linked to the indicator whose test cost the most."""
    shape, (root, *others) = story["shape"], story["fixations"]
    spawned = shape["found"] if shape["match"] == "spawned" else ""
    tests = [(np.inf if spawned else shape["bits"], shape["expected"] or root["family"])]
    tests += [(story["interval"]["bits"], root["family"])] if "interval" in story else []
    tests += [(fixation["bits"], fixation["family"]) for fixation in others]
    key = content_id("surprise", recording.id, number)
    when = story.get("seconds", 0), story.get("lead", "")
    return Surprise(key, story["bits"], *when, max(tests)[1], spawned, story)
