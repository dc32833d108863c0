"""What reviewers have said, and which events of a recording it labels."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.memory.graph import Indicator, Recording
from saccade.memory.plan import Plan

Descriptions = NDArray[np.int8]
"""A row for each event: its shape, its timing and its taught label, in units of `QUANTUM`."""
Names = NDArray[Any]

QUANTUM = 1 / 48
REACH = 1.0
"""An answer spreads to the events whose descriptions lie within this distance of it."""
SAME_TICKS = 37
"""Two leads place one event within this of each other. Two events are further apart."""
PAIRS_AT_ONCE = 1 << 20
"""Of events and answers, so that their distances take the same memory in any recording."""


@dataclass(frozen=True, eq=False)
class Answer:
    """A label for the events near a description, for those of some shapes, or for one event."""

    id: str
    label: str
    description: Floats
    """Empty unless it answers a question of `review`."""
    irregular: bool
    """Whether that question's event lay in an irregular rhythm."""
    shapes: Sequence[str]
    seconds: Doubles
    """The events that it was said of. Empty if it was given on another recording."""
    order: int
    """Between a shape's label and any other that spreads, the higher prevails."""
    first_beats: Doubles | None = None
    """If given, the shapes are those of the events at these times, whatever their ids are now."""

    @property
    def spreads(self) -> bool:
        return bool(len(self.description) or self.shapes)


def answers_for(plan: Plan, subject: str, recordings: Collection[str] = ()) -> list[Answer]:
    """All that was said of these recordings, and what spreads from the subject's others."""
    answers = [
        _answer(node, node.source in recordings)
        for node in plan.questions
        if node.label and (node.source in recordings or node.subject == subject)
    ]
    return [answer for answer in answers if answer.spreads or len(answer.seconds)]


def answers_of(plan: Plan, recording: Recording) -> list[Answer]:
    """Those that apply to a recording, with the ones given on other leads of the same signal."""
    later = (e.id for e in plan.reviewed if recording.id in e.details.get("same_signal", ()))
    same = {recording.id, *recording.details.get("same_signal", ()), *later}
    return answers_for(plan, recording.subject, same)


def as_learned(answers: Sequence[Answer], recording: Recording) -> list[Answer]:
    """The answers for a new walk of a learned recording, so that it agrees with its beat table.

    Every walk groups the events alike, but a group may since have come to recall another shape.
    """
    if (first := recording.details.get("first_beats")) is None:
        return list(answers)
    return [
        replace(each, first_beats=np.sort([at for key in each.shapes for at in first.get(key, ())]))
        if each.shapes
        else each
        for each in answers
    ]


def _answer(node: Indicator, is_own: bool) -> Answer:
    """A question's `weights` are the milliseconds from each of its events to the next."""
    settings, seconds = node.settings, np.zeros(0)
    if is_own and "seconds" in settings:
        seconds = settings["seconds"] + np.r_[0, node.weights].cumsum(dtype=np.float64) / 1000
    irregular, shapes = settings.get("irregular", False), settings.get("shapes", ())
    order = settings.get("order", 0)
    return Answer(node.id, node.label, node.vector, irregular, shapes, seconds, order)


def answered(
    plan: Plan,
    taught: Names,
    descriptions: Descriptions,
    seconds: Doubles,
    irregular: Flags,
    shapes: Names,
    answers: Sequence[Answer],
    groups: Ints | None = None,
) -> tuple[Names, Ints]:
    """Each event's label after the answers, and the index of the answer that gave it, or -1.

    `shapes` has the id of each event's shape, and `groups` the walk's own number for it.
    """
    given = np.full(len(taught), -1)
    if not answers:
        return taught, given
    names = np.array([answer.label for answer in answers], object)
    orders = np.array([*(answer.order for answer in answers), -1])

    def at(times: Doubles) -> Ints:
        return events_at(seconds, times, SAME_TICKS / plan.rate_hz)

    if questions := [row for row, answer in enumerate(answers) if len(answer.description)]:
        nearest = nearest_answers(
            descriptions, np.array([answers[i].description for i in questions])
        )
        # Coming early means nothing in an irregular rhythm, unless the reviewer said so of one.
        timed = plan.classes.owner.settings["timed"] if plan.classes else []
        if_regular = np.array([names[i] in timed and not answers[i].irregular for i in questions])
        holds = (nearest >= 0) & ~(irregular & if_regular[nearest])
        given = np.where(holds, np.array(questions)[nearest], -1)
    for row in questions:
        given[at(answers[row].seconds)] = row
    for row, answer in enumerate(answers):
        if answer.shapes:
            if groups is None or answer.first_beats is None:
                members = np.isin(shapes, answer.shapes)
            else:
                members = np.isin(groups, groups[at(answer.first_beats)])
            members[at(answer.seconds)] = True
            given[members & (orders[given] < answer.order)] = row
    for row, answer in enumerate(answers):
        if not answer.spreads:
            given[at(answer.seconds)] = row
    return np.where(given >= 0, names[given], taught), given


def events_at(seconds: Doubles, times: Doubles, within_s: float) -> Ints:
    """The event nearest to each of these times, if it is near enough. `seconds` is sorted."""
    times = times[slice(*np.searchsorted(times, [seconds[0] - within_s, seconds[-1] + within_s]))]
    after = np.searchsorted(seconds, times).clip(max=len(seconds) - 1)
    before = (after - 1).clip(0)
    nearest = np.where(times - seconds[before] < seconds[after] - times, before, after)
    return nearest[np.abs(seconds[nearest] - times) < within_s]


def nearest_answers(descriptions: Descriptions, answers: Floats) -> Ints:
    """For each event, the row of the nearest of these points; -1 if none is within reach."""
    nearest, step = np.empty(len(descriptions), np.int64), max(PAIRS_AT_ONCE // len(answers), 1)
    for first in range(0, len(descriptions), step):
        squares = squared_distances(points_of(descriptions[first : first + step]), answers)
        nearest[first : first + step] = np.where(
            squares.min(axis=1) < REACH**2, squares.argmin(axis=1), -1
        )
    return nearest


def points_of(descriptions: Descriptions) -> Floats:
    return descriptions.astype(np.float32) * np.float32(QUANTUM)


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
    return np.maximum(squares, 0)  # type: ignore[no-any-return]
