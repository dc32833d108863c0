"""The label of each event: what was taught, overruled near what a reviewer answered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles, Flags, Floats, Ints, sigmoid
from saccade.agent.signals.averages import Rows
from saccade.agent.signals.comparison import COMPARISON, Comparison
from saccade.agent.vote import Votes, vote
from saccade.memory.graph import Indicator
from saccade.memory.plan import Plan

Descriptions = NDArray[np.int8]
Names = NDArray[np.str_]
SAME_TICKS = 20
QUANTUM = 1 / 48
"""A description is stored as small whole numbers of this unit."""
OUTLINE_TERMS = 12
CLASS_TERMS = 5
TIMING = {
    "earliness": 1.2,
    "against the slow interval": 0.6,
    "against the settled interval": 0.85,
    "lateness of the next": 0.4,
}
"""The parts of a comparison that describe timing, and their weights beside shape."""
IRREGULAR_TIMING = 0.5
"""Timing says less in an irregular rhythm."""
CLASS_WEIGHT = 0.85
REACH = 1.0
"""An answer spreads to the events whose descriptions lie within this distance of it."""


@dataclass(frozen=True, eq=False)
class Labels:
    """By event."""

    names: Names
    taught: Names
    """The labels as they would be without a reviewer."""
    evidence: Doubles
    """The taught log odds of each class."""
    answer: Ints
    """Which of the answers decided; -1 where the taught prototypes did."""
    descriptions: Descriptions
    irregular: Flags
    votes: Votes | None
    """By row."""


def label(
    plan: Plan,
    comparison: Comparison,
    rows: Rows,
    main: Ints,
    seconds: Doubles,
    irregular: Flags,
    answers: Sequence[Indicator],
) -> Labels:
    """`main` gives each event's row in its own lead."""
    taught, evidence, votes = np.full(len(main), ""), np.zeros((len(main), 0)), None
    if plan.classes is not None:
        votes = vote(plan.classes, comparison.glimpses)
        evidence = np.stack([rows.agreed(column) for column in votes.outcome.T], axis=1)
        settings = plan.classes.owner.settings
        evidence[np.ix_(irregular, np.isin(settings["classes"], settings["timed"]))] = -9
        taught = np.array(settings["classes"])[evidence.argmax(axis=1)]
    glimpses = comparison.glimpses[main]
    descriptions = _describe(comparison.outlines[main], glimpses, irregular, evidence)
    names, answer = answered(plan, taught, descriptions, seconds, irregular, answers)
    return Labels(names, taught, evidence, answer, descriptions, irregular, votes)


def answers_for(plan: Plan, subject: str, recording: str) -> list[Indicator]:
    """What a reviewer said of this subject's kinds of event, and of this recording's events."""
    return [
        node
        for node in plan.questions
        if node.label
        and (node.subject == subject if len(node.vector) else node.source == recording)
    ]


def answered(
    plan: Plan,
    taught: Names,
    descriptions: Descriptions,
    seconds: Doubles,
    irregular: Flags,
    answers: Sequence[Indicator],
) -> tuple[Names, Ints]:
    """The labels after the answers, and which answer decided each."""
    answer = np.full(len(taught), -1)
    if not answers:
        return taught, answer
    names = np.array([node.label for node in answers])
    kinds = np.flatnonzero([len(node.vector) for node in answers])
    if len(kinds):
        nearest = nearest_answers(descriptions, np.array([answers[int(i)].vector for i in kinds]))
        # Coming early means nothing in an irregular rhythm, unless the reviewer said so of one.
        timed = np.isin(names[kinds], plan.classes.owner.settings["timed"] if plan.classes else [])
        timed &= [not answers[int(i)].settings["irregular"] for i in kinds]
        answer = np.where((nearest >= 0) & ~(irregular & timed[nearest]), kinds[nearest], -1)
    for row, node in enumerate(answers):
        if not len(node.vector):
            answer[np.abs(seconds - node.settings["seconds"]) * plan.rate_hz < SAME_TICKS] = row
    return np.where(answer >= 0, names[answer], taught), answer


def nearest_answers(descriptions: Descriptions, answers: Floats) -> Ints:
    squares = squared_distances(points_of(descriptions), answers)
    return np.where(squares.min(axis=1) < REACH**2, squares.argmin(axis=1), -1)


def points_of(descriptions: Descriptions) -> Floats:
    return descriptions.astype(np.float32) * np.float32(QUANTUM)


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
    return np.maximum(squares, 0)  # type: ignore[no-any-return]


def _describe(
    outlines: Floats, glimpses: Floats, irregular: Flags, evidence: Doubles
) -> Descriptions:
    """Shape as the first cosine terms of the outline, then timing, then the taught classes."""
    cells = outlines.shape[1] - 1
    terms = np.arange(1, OUTLINE_TERMS + 1) * (np.arange(cells)[:, None] + 0.5)
    cosines = (np.cos(np.pi * terms / cells) * np.sqrt(2 / cells)).astype(np.float32)
    timing = glimpses[:, [COMPARISON.index(name) for name in TIMING]] * list(TIMING.values())
    timing[irregular] *= IRREGULAR_TIMING
    classes = np.zeros((len(outlines), CLASS_TERMS))
    classes[:, : evidence.shape[1]] = CLASS_WEIGHT * sigmoid(evidence[:, :CLASS_TERMS] / 3)
    parts = [outlines[:, :-1] @ cosines, 2 * outlines[:, -1:], timing, classes]
    points: Doubles = np.concatenate(parts, axis=1)
    return np.rint(points / QUANTUM).clip(-127, 127).astype(np.int8)
