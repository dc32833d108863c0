"""The label of each event: what was taught, overruled near what a reviewer answered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles, Floats, Ints, sigmoid
from saccade.agent.comparison import COMPARISON, Comparison
from saccade.agent.follow import Rows
from saccade.agent.vote import Votes, vote
from saccade.memory.graph import Indicator
from saccade.memory.plan import Plan

Descriptions = NDArray[np.int8]
QUANTUM = 1 / 48
"""A description is stored as small whole numbers of this unit."""
OUTLINE_TERMS = 12
CLASS_TERMS = 5
TIMING = {"earliness": 1.5, "against the slow interval": 1.0, "lateness of the next": 0.5}
"""The parts of a comparison that describe timing, and their weights beside shape."""
CLASS_WEIGHT = 0.7
REACH = 0.9
"""An answer spreads to the events whose descriptions lie within this distance of it."""


@dataclass(frozen=True, eq=False)
class Labels:
    """By event."""

    names: NDArray[np.str_]
    evidence: Doubles
    """The taught log odds of each class."""
    answer: Ints
    """Which of the answers decided; -1 where the taught prototypes did."""
    descriptions: Descriptions
    votes: Votes | None
    """By row."""


def label(
    plan: Plan, comparison: Comparison, rows: Rows, main: Ints, answers: Sequence[Indicator]
) -> Labels:
    """`main` gives each event's row in its own lead."""
    names, evidence, votes = np.full(len(main), ""), np.zeros((len(main), 0)), None
    if plan.classes is not None:
        votes = vote(plan.classes, comparison.glimpses)
        evidence = np.stack([rows.agreed(column) for column in votes.outcome.T], axis=1)
        names = np.array(plan.classes.owner.settings["classes"])[evidence.argmax(axis=1)]
    descriptions = _describe(comparison.outlines[main], comparison.glimpses[main], evidence)
    answer = np.full(len(main), -1)
    if answers:
        answer = nearest_answers(descriptions, np.array([node.vector for node in answers]))
        names = np.where(answer >= 0, np.array([node.label for node in answers])[answer], names)
    return Labels(names, evidence, answer, descriptions, votes)


def nearest_answers(descriptions: Descriptions, answers: Floats) -> Ints:
    squares = squared_distances(points_of(descriptions), answers)
    return np.where(squares.min(axis=1) < REACH**2, squares.argmin(axis=1), -1)


def points_of(descriptions: Descriptions) -> Floats:
    return descriptions.astype(np.float32) * np.float32(QUANTUM)


def squared_distances(points: Floats, others: Floats) -> Floats:
    squares = (points**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * points @ others.T
    return np.maximum(squares, 0)  # type: ignore[no-any-return]


def _describe(outlines: Floats, glimpses: Floats, evidence: Doubles) -> Descriptions:
    """Shape as the first cosine terms of the outline, then timing, then the taught classes."""
    cells = outlines.shape[1] - 1
    terms = np.arange(1, OUTLINE_TERMS + 1) * (np.arange(cells)[:, None] + 0.5)
    cosines = (np.cos(np.pi * terms / cells) * np.sqrt(2 / cells)).astype(np.float32)
    timing = glimpses[:, [COMPARISON.index(name) for name in TIMING]] * list(TIMING.values())
    classes = np.zeros((len(outlines), CLASS_TERMS))
    classes[:, : evidence.shape[1]] = CLASS_WEIGHT * sigmoid(evidence[:, :CLASS_TERMS] / 2)
    parts = [outlines[:, :-1] @ cosines, 2 * outlines[:, -1:], timing, classes]
    return np.rint(np.concatenate(parts, axis=1) / QUANTUM).clip(-127, 127).astype(np.int8)  # type: ignore[no-any-return]
