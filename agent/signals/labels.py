"""The label of each event: what was taught, overruled near what a reviewer answered."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.answers import QUANTUM, Answer, Descriptions, Names, answered
from saccade.agent.arrays import Doubles, Flags, Floats, Ints, sigmoid
from saccade.agent.signals.averages import Rows
from saccade.agent.signals.comparison import COMPARISON, Comparison
from saccade.agent.vote import Votes, vote
from saccade.memory.plan import Plan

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
    groups: Ints,
    shape_ids: Sequence[str],
    answers: Sequence[Answer],
) -> Labels:
    """`main` gives each event's row in its own lead, and `groups` its row in `shape_ids`."""
    taught, evidence, votes = np.full(len(main), ""), np.zeros((len(main), 0)), None
    if plan.classes is not None:
        votes = vote(plan.classes, comparison.glimpses)
        evidence = np.stack([rows.agreed(column) for column in votes.outcome.T], axis=1)
        settings = plan.classes.owner.settings
        evidence[np.ix_(irregular, np.isin(settings["classes"], settings["timed"]))] = -9
        taught = np.array(settings["classes"])[evidence.argmax(axis=1)]
    glimpses = comparison.glimpses[main]
    descriptions = _describe(comparison.outlines[main], glimpses, irregular, evidence)
    events = descriptions, seconds, irregular, np.array(shape_ids, object)[groups]
    names, answer = answered(plan, taught, *events, answers, groups)
    return Labels(names, taught, evidence, answer, descriptions, irregular, votes)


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
