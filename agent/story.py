"""One event's walk as plain data: each expectation, saccade, finding and surprise."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from saccade.agent.arrays import sigmoid
from saccade.agent.outline import outliner_of
from saccade.agent.spawning import Match
from saccade.agent.vote import SHIFT_UNIT
from saccade.agent.walk import Found, Walked
from saccade.ingest.scene import Lead

Story = dict[str, Any]


def story_of(walked: Walked, event: int, leads: Sequence[Lead], votes: bool = True) -> Story:
    """The walk in the event's own lead. Offsets are from the fixation that each saccade left."""
    found, state = walked.found, walked.state
    assert found is not None
    plan, row, costs, matches = state.plan, found.main[event], found.costs, found.matches
    lead, ms = leads[found.done.rows.lead[row]], 1000 / plan.rate_hz
    sample = round(found.ticks[row, 0] * lead.rate_hz / plan.rate_hz)
    expected, answer = matches.expected[event], found.labels.answer[event]
    classes = plan.classes.owner.settings["classes"] if plan.classes else []
    return {
        "beat": found.first + int(event),
        "lead": lead.name,
        "leads_read": int(np.count_nonzero(found.done.rows.event == event)),
        "sample": sample,
        "seconds": rounded(sample / lead.rate_hz, 4),
        "bits": rounded(costs.bits[event]),
        "anomaly": rounded(found.comparison.anomaly[event]),
        "label": {
            "name": str(found.labels.names[event]),
            "answer": state.answers[answer].id if answer >= 0 else None,
            "log_odds": dict(zip(classes, map(rounded, found.labels.evidence[event]), strict=True)),
        },
        "interval": {
            "expected_ms": rounded(costs.expected[event, 0] * ms, 1),
            "spread_ms": rounded(costs.spread[event, 0] * ms, 1),
            "found_ms": rounded(found.intervals[event] * ms, 1),
            "bits": rounded(costs.offset_bits[event, 0]),
        },
        "shape": {
            "expected": state.shapes.ids[expected] if expected >= 0 else None,
            "distance_to_expected": rounded(matches.miss[event]),
            "threshold": outliner_of(plan.steps[0].family).threshold,
            "found": state.shapes.ids[matches.shape[event]],
            "match": Match(matches.match[event]).name.lower(),
            "distance": rounded(matches.distance[event]),
            "microsaccade_ms": rounded(matches.shift[event] * ms, 1),
            "chance": rounded(costs.shape_chance[event], 5),
            "bits": rounded(costs.shape_bits[event]),
        },
        "fixations": [
            _fixation(walked, found, event, step, lead, votes)
            for step, each in enumerate(plan.steps)
            if step == 0 or found.present[row, each.parent]
        ],
    }


def _fixation(
    walked: Walked, found: Found, event: int, index: int, lead: Lead, votes: bool
) -> Story:
    plan, row, costs = walked.state.plan, found.main[event], found.costs
    step, own, ms = plan.steps[index], found.done.own[index], 1000 / plan.rate_hz
    present = bool(found.present[row, index])
    sample = round(found.ticks[row, index] * lead.rate_hz / plan.rate_hz)
    voters = [step.bank.voters[voter].id for voter in own.voters[row]]
    fixation = {
        "landmark": step.family.name,
        "family": step.family.id,
        "present": present,
        "sample": sample if present else None,
        "seconds": rounded(sample / lead.rate_hz, 4) if present else None,
        "indicator": voters[0],
        "confidence": rounded(sigmoid(found.done.verdicts[index][row]), 4),
        "glimpses": int(own.looks[row]),
    }
    if index:
        start = found.ticks[row, step.parent]
        fixation |= {
            "from": plan.steps[step.parent].family.name,
            "searched": step.searched,
            "region_ms": [rounded(edge * ms, 1) for edge in step.region],
            "expected_ms": rounded(costs.expected[event, index] * ms, 1),
            "spread_ms": rounded(costs.spread[event, index] * ms, 1),
            "chance": rounded(costs.chance[event, index]) if step.searched else 1.0,
            "aimed_ms": rounded((walked.ticks(own.aimed[row]) - start) * ms, 1),
            "found_ms": rounded((found.ticks[row, index] - start) * ms, 1) if present else None,
            "bits": rounded(costs.outcome_bits[event, index] + costs.offset_bits[event, index]),
        }
    if votes:
        fixation["votes"] = [
            {
                "indicator": voter,
                "weight": rounded(weight),
                "log_odds": rounded(opinion[0]) if index == 0 or step.searched else None,
                "shift_ms": rounded(opinion[1] * SHIFT_UNIT * ms, 1),
            }
            for voter, weight, opinion in zip(
                voters, own.weights[row], own.opinions[row], strict=True
            )
        ]
    return fixation


def rounded(value: Any, digits: int = 3) -> float | None:
    number = float(value)
    return round(number, digits) if abs(number) < np.inf else None
