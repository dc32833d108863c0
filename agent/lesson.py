"""What a walk taught, gathered block by block into one lesson."""

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from saccade.agent.arrays import Flags, Floats, Ints
from saccade.agent.outline import outliner_of
from saccade.agent.spawning import Match
from saccade.agent.story import Story, story_of
from saccade.agent.walk import Found, State, Walked
from saccade.ingest.scene import Lead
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

ANOTHER_DAY = 1.33
"""A shape differs more between recordings than within one, so it is stored with more room."""
SURPRISING_BITS = 5.0
MOST_SURPRISES = 100
"""Besides those that spawned a shape, a recording keeps only its greatest surprises."""


class Notebook:
    def __init__(self, state: State, leads: Sequence[Lead]) -> None:
        self._state, self._leads = state, leads
        self._spawning: list[Story] = []
        self._greatest: list[tuple[float, int, Story]] = []
        self._fired: dict[str, int] = defaultdict(int)
        self._trials: dict[tuple[str, str], Ints] = defaultdict(lambda: np.zeros(4, np.int64))

    def note(self, walked: Walked) -> None:
        self._state = walked.state
        if found := walked.found:
            self._note_surprises(walked, found)
            self._note_controls(found)

    def lesson(self, recording: Recording, discovered: Graph) -> Lesson:
        plan, shapes = self._state.plan, self._state.shapes
        totals, counts = defaultdict(list), dict(self._fired)
        for key, total, count in zip(shapes.ids, shapes.totals, shapes.counts, strict=True):
            totals[key].append(total)
            counts[key] = counts.get(key, 0) + int(count)
        means = {key: (sum(sums) / counts[key]).astype(np.float32) for key, sums in totals.items()}  # type: ignore[union-attr]
        assert plan.root is not None
        threshold = ANOTHER_DAY * outliner_of(plan.root).threshold
        spawned = [
            spawned_shape(key, plan.root.name, recording.id, threshold, means[key])
            for key in dict.fromkeys(story["shape"]["found"] for story in self._spawning)
        ]
        # A control discovered in this recording takes its trials from the walk, like any other.
        new = {(control.source, control.target): control for control in discovered.controls}
        tried = [Trials(*ends, *map(int, sums)) for ends, sums in self._trials.items() if sums[0]]
        controls = [
            replace(new.get((each.source, each.target), Control(each, "spawned")), trials=each)
            for each in tried
        ]
        stories = [*self._spawning, *(story for _, _, story in self._greatest)]
        links = [Link("VARIANT_OF", node.id, plan.root.id) for node in spawned]
        return Lesson(
            Graph(spawned, controls, links).joined(discovered),
            recording,
            [
                Firing(key, n, means[key]) if key in means else Firing(key, n)
                for key, n in counts.items()
                if n
            ],
            [_surprise(story, recording) for story in sorted(stories, key=lambda s: s["beat"])],
        )

    def _note_surprises(self, walked: Walked, found: Found) -> None:
        spawned, bits = found.matches.match == Match.SPAWNED, found.costs.bits
        for event in np.flatnonzero(spawned).tolist():
            self._spawning.append(story_of(walked, event, self._leads, votes=False))
        others = np.flatnonzero(~spawned & (bits >= SURPRISING_BITS))
        for event in others[np.argsort(-bits[others], kind="stable")].tolist():
            full = len(self._greatest) == MOST_SURPRISES
            if full and bits[event] <= self._greatest[0][0]:
                break
            entry = (
                bits[event],
                found.first + event,
                story_of(walked, event, self._leads, votes=False),
            )
            (heapq.heapreplace if full else heapq.heappush)(self._greatest, entry)

    def _note_controls(self, found: Found) -> None:
        plan, ids = self._state.plan, self._state.shapes.ids
        present, ticks = found.present[found.main], found.ticks[found.main]
        clear = found.matches.match != Match.UNCLEAR
        for index, step in enumerate(plan.steps):
            self._fired[step.family.id] += int(present[:, index].sum())
            if step.control is None:
                continue
            offsets = ticks[:, index] - ticks[:, step.parent] if index else found.intervals
            tried = present[:, step.parent] if index else ~np.isnan(offsets)
            held = tried & present[:, index]
            ms = np.rint(np.where(held, offsets, 0) * 1000 / plan.rate_hz).astype(np.int64)
            self._trials[step.control.source, step.family.id] += _sums(tried, held, ms)
            if step.parent == 0:
                for shape in np.unique(found.matches.shape).tolist():
                    mine = clear & (found.matches.shape == shape)
                    self._trials[ids[shape], step.family.id] += _sums(
                        tried[mine], held[mine], ms[mine]
                    )
        for composite in plan.composites:
            parts = [plan.index(family) for family in composite.settings["landmarks"]]
            if None not in parts:
                self._fired[composite.id] += int(present[:, np.array(parts)].all(axis=1).sum())


def spawned_shape(key: str, name: str, source: str, threshold: float, vector: Floats) -> Indicator:
    return Indicator(
        *(key, name, "prototype", "spawned", "shape"),
        state="provisional",
        source=source,
        threshold=threshold,
        vector=vector,
    )


def _sums(tried: Flags, held: Flags, ms: Ints) -> Ints:
    return np.array([np.count_nonzero(tried), np.count_nonzero(held), ms.sum(), ms @ ms])


def _surprise(story: Story, recording: Recording) -> Surprise:
    """It is linked to the indicator whose test cost the most."""
    shape, (root, *others) = story["shape"], story["fixations"]
    spawned = shape["found"] if shape["match"] == "spawned" else ""
    tests = [(np.inf if spawned else shape["bits"], shape["expected"] or root["family"])]
    tests += [(story["interval"]["bits"], root["family"])]
    tests += [(fixation["bits"], fixation["family"]) for fixation in others]
    key = content_id("surprise", recording.id, story["beat"])
    return Surprise(
        key, story["bits"], story["seconds"], story["lead"], max(tests)[1], spawned, story
    )
