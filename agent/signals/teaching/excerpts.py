"""Marked stretches of single leads, in the one form that all teaching starts from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.signals.blocks import Block
from saccade.agent.signals.optics import CYCLE, Optics, focus
from saccade.agent.signals.trace import Piece, Window, window_of
from saccade.agent.signals.view import REACH_TICKS
from saccade.ingest.marks import Landmark, Marks
from saccade.ingest.scene import Scene

FINE = 2
"""An excerpt holds this many samples a tick, so that it can be stretched without loss."""
MOST_TICKS = 2**19
"""Only this much of each lead is taught from: 35 minutes of ECG."""
UNMARKED_CYCLES = 5
"""A gap of this many typical intervals between marks is taken as left unmarked."""


@dataclass(frozen=True, eq=False)
class Excerpt:
    """All times are in ticks from its start."""

    recording: str
    values: Floats
    landmarks: Sequence[Landmark]
    ticks: Mapping[str, Doubles]
    """For each landmark, its tick in each event; NaN where it is absent."""
    classes: NDArray[np.str_]
    marked: tuple[float, float]
    """Within this span, what is not marked is not there."""
    exact: bool
    widths: Mapping[str, float] = field(default_factory=dict)
    """Half the width of each landmark's wave, where no attached landmarks bound it."""

    @property
    def roots(self) -> Doubles:
        return self.ticks[self.landmarks[0].name]

    @property
    def length(self) -> int:
        return len(self.values) // FINE

    @property
    def delineated(self) -> bool:
        return len(self.landmarks) > 1

    def part(self, start: int, stop: int) -> "Excerpt":
        inside = (self.roots >= start) & (self.roots < stop)
        return replace(
            self,
            values=self.values[start * FINE : stop * FINE],
            ticks={name: ticks[inside] - start for name, ticks in self.ticks.items()},
            classes=self.classes[inside] if len(self.classes) else self.classes,
            marked=(max(self.marked[0], start) - start, min(self.marked[1], stop) - start),
        )

    def block(self, optics: Optics) -> Block:
        piece = Piece(self.values, 0, FINE * optics.rate_hz)
        return Block([piece], 0, 0, self.length, self.length)

    def window(self, optics: Optics) -> Window:
        return window_of(self.block(optics).pieces, optics, 0, self.length)


def wiped_key(name: str) -> str:
    """Under this key, a varied copy's `ticks` say where the landmark was before it was wiped."""
    return f"wiped {name}"


def fine_leads(
    scene: Scene, rate_hz: float, first: int = 0, ticks: int = MOST_TICKS
) -> list[Floats]:
    """Each lead at FINE samples a tick, for at most this many ticks from the first."""
    per_tick = [lead.rate_hz / rate_hz for lead in scene.leads]
    spans = [(int(first * each), int((first + ticks) * each)) for each in per_tick]
    optics = Optics(FINE * rate_hz, 0.3 * FINE * rate_hz, ())
    leads = []
    for samples, span, lead in zip(scene.between([spans])[0], spans, scene.leads, strict=True):
        leads.append(np.zeros(int(len(samples) * optics.rate_hz / lead.rate_hz), np.float32))
        if len(samples):
            focus(samples, span[0], lead.rate_hz, optics, FINE * first, leads[-1])
    return leads


def excerpts_of(scene: Scene, marks: Sequence[Marks | None], rate_hz: float) -> Iterator[Excerpt]:
    for values, marked in zip(fine_leads(scene, rate_hz), marks, strict=True):
        if marked is None or not values.any():
            continue
        ticks = {name: seconds * rate_hz for name, seconds in marked.seconds.items()}
        events = _by_event(marked.landmarks, ticks)
        length = len(values) // FINE
        whole = Excerpt(
            scene.name,
            values,
            marked.landmarks,
            events,
            np.array(marked.classes),
            (0, length),
            marked.exact,
        )
        skipped = np.array(marked.skipped).reshape(-1, 2) * rate_hz
        for first, last in _marked_spans(
            np.concatenate(list(ticks.values())), whole.roots, skipped
        ):
            if first < length:
                start, stop = max(int(first) - 2 * CYCLE, 0), min(int(last) + 2 * CYCLE, length)
                yield replace(whole, marked=(first - 1, last + 1)).part(start, stop)


def _by_event(landmarks: Sequence[Landmark], ticks: Mapping[str, Doubles]) -> dict[str, Doubles]:
    """Give each parent the nearest mark on the landmark's side, unless another parent is nearer."""
    events = {landmarks[0].name: ticks[landmarks[0].name]}
    roots = events[landmarks[0].name]
    for landmark in landmarks[1:]:
        assert landmark.parent is not None
        side, parents = landmark.side, events[landmark.parent]
        marks = np.append(np.sort(side * ticks[landmark.name]), np.inf)
        nearest = marks[np.searchsorted(marks, side * parents).clip(max=len(marks) - 1)]
        beyond = np.append(np.sort(side * roots), np.inf)
        limit = beyond[np.searchsorted(beyond, side * roots, side="right")]
        near = (nearest < limit) & (nearest - side * parents < REACH_TICKS)
        events[landmark.name] = np.where(near, side * nearest, np.nan)
    return events


def _marked_spans(marks: Doubles, roots: Doubles, skipped: Doubles) -> list[tuple[float, float]]:
    if len(roots) < 2:
        return []
    marks = np.sort(marks)
    long = np.diff(marks) > UNMARKED_CYCLES * np.median(np.diff(roots))
    long |= np.diff(np.searchsorted(np.sort(skipped[:, 0]), marks)) > 0
    cuts: Ints = np.concatenate([[0], np.flatnonzero(long) + 1, [len(marks)]])
    return [(marks[start], marks[stop - 1]) for start, stop in pairwise(cuts) if stop - start > 1]
