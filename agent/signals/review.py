"""Which few events to ask a reviewer about, so that the answers label the most."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.answers import (
    REACH,
    Descriptions,
    nearest_answers,
    points_of,
    squared_distances,
)
from saccade.agent.arrays import Floats

MOST_POINTS = 4000
MOST_CANDIDATES = 600
"""A long recording is sampled, rare events more than common ones."""


@dataclass(frozen=True)
class Question:
    event: int
    count: int
    """How many events its answer would label."""


def choose_questions(descriptions: Descriptions, answered: Floats, budget: int) -> list[Question]:
    """Events that leave every event as near as can be to one that has an answer."""
    points = points_of(descriptions)
    random = np.random.default_rng(0)
    rarity = squared_distances(points, np.median(points, axis=0)[None])[:, 0].clip(0.02, 1)
    chances = (
        np.minimum(MOST_POINTS * rarity / rarity.sum(), 1)
        if len(points) > MOST_POINTS
        else np.ones(len(points))
    )
    sample = np.flatnonzero(random.random(len(points)) < chances)
    weights = (1 / chances[sample]).astype(np.float32)
    odds = rarity[sample].astype(np.float64) * weights
    candidates = np.sort(
        random.choice(sample, min(len(sample), MOST_CANDIDATES), False, odds / odds.sum())
    )

    costs = _cost(squared_distances(points[candidates], points[sample]))
    settled = _cost(squared_distances(answered, points[sample])).min(axis=0, initial=1)
    chosen: list[int] = []
    for _ in range(budget):
        left = np.minimum(settled, costs[chosen].min(axis=0, initial=1))
        gains = np.maximum(left - costs, 0) @ weights
        if gains.max() < 1e-3:
            break
        chosen.append(int(gains.argmax()))
    for slot in list(range(len(chosen))) * 2:  # early choices were made without knowing the later
        others = costs[chosen[:slot] + chosen[slot + 1 :]].min(axis=0, initial=1)
        chosen[slot] = int((np.maximum(np.minimum(settled, others) - costs, 0) @ weights).argmax())
    if not chosen:
        return []
    events = candidates[chosen]
    nearest = nearest_answers(descriptions, np.concatenate([points[events], answered]))
    counts = np.bincount(nearest[nearest >= 0], minlength=len(events))
    questions = [
        Question(int(event), int(count)) for event, count in zip(events, counts, strict=False)
    ]
    return sorted(questions, key=lambda question: (-question.count, question.event))


def _cost(squares: Floats) -> Floats:
    """How likely an answer this far away is to be wrong for an event, from 0 to 1."""
    return np.minimum(squares / np.float32(REACH**2), 1)  # type: ignore[no-any-return]
