"""One event's walk as plain data. Each eye adds the places, in its own units."""

from typing import Any

import numpy as np

from saccade.agent.saccades import Fixations
from saccade.agent.spawning import Match
from saccade.agent.vote import Votes
from saccade.agent.walk import Block, Found, Sight, Walked
from saccade.memory.bank import Bank

Story = dict[str, Any]


def shape_story(walked: Walked[Block, Sight, Found], event: int, threshold: float) -> Story:
    """The shape that was expected, the one that was found, and what that cost."""
    assert walked.study is not None
    matches, costs, ids = walked.study.matches, walked.study.costs, walked.state.shapes.ids
    expected, found = matches.expected[event], matches.shape[event]
    return {
        "expected": ids[expected] if expected >= 0 else None,
        "distance_to_expected": rounded(matches.miss[event]) if expected >= 0 else None,
        "threshold": rounded(threshold),
        "found": ids[found] if found >= 0 else None,
        "match": Match(matches.match[event]).name.lower(),
        "distance": rounded(matches.distance[event]),
        "chance": rounded(costs.shape_chance[event], 5),
        "bits": rounded(costs.shape_bits[event]),
    }


def route_story(walked: Walked[Block, Sight, Found], event: int, index: int) -> Story:
    """How likely the route was to hold from this event, and what its outcome cost."""
    assert walked.study is not None
    route, costs = walked.state.eye.routes[index], walked.study.costs
    return {
        "family": route.target,
        "present": bool(walked.study.found.held[event, index]),
        "searched": route.searched,
        "chance": rounded(costs.chance[event, index]) if route.searched else 1.0,
        "bits": rounded(costs.outcome_bits[event, index] + costs.offset_bits[event, index]),
    }


def votes_story(bank: Bank, votes: Votes | Fixations, row: int) -> list[Story]:
    """Who voted, the nearest first."""
    return [
        {
            "indicator": bank.voters[voter].id,
            "weight": rounded(weight),
            "log_odds": rounded(opinion[0]),
        }
        for voter, weight, opinion in zip(
            votes.voters[row], votes.weights[row], votes.opinions[row], strict=True
        )
    ]


def rounded(value: Any, digits: int = 3) -> float | None:
    number = float(value)
    return round(number, digits) if abs(number) < np.inf else None
