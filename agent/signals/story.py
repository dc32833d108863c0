"""The story of one event of a signal, in samples, seconds and milliseconds."""

from collections.abc import Sequence

import numpy as np

from saccade.agent.arrays import sigmoid
from saccade.agent.signals.eye import SignalWalk
from saccade.agent.story import Story, rounded, route_story, shape_story, votes_story
from saccade.agent.vote import SHIFT_UNIT
from saccade.ingest.scene import Lead


def story_of(walked: SignalWalk, event: int, leads: Sequence[Lead], votes: bool = True) -> Story:
    """The walk in the event's own lead. Offsets are from the fixation that each saccade left."""
    assert walked.study is not None
    state, found, costs = walked.state, walked.study.found, walked.study.costs
    plan, row = state.plan, found.main[event]
    lead, ms = leads[found.done.rows.lead[row]], 1000 / plan.rate_hz
    sample = round(found.ticks[row, 0] * lead.rate_hz / plan.rate_hz)
    answer = found.labels.answer[event]
    classes = plan.classes.owner.settings["classes"] if plan.classes else []
    return {
        "beat": walked.first + int(event),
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
            "expected_ms": rounded(costs.expected[event, 0, 0] * ms, 1),
            "spread_ms": rounded(costs.spread[event, 0] * ms, 1),
            "found_ms": rounded(found.intervals[event] * ms, 1),
            "bits": rounded(costs.offset_bits[event, 0]),
        },
        "shape": shape_story(walked, event, walked.sight.outliner.threshold)
        | {"microsaccade_ms": rounded(found.shifts[event] * ms, 1)},
        "fixations": [
            _fixation(walked, event, step, lead, votes)
            for step, each in enumerate(plan.steps)
            if step == 0 or found.present[row, each.parent]
        ],
    }


def _fixation(walked: SignalWalk, event: int, index: int, lead: Lead, votes: bool) -> Story:
    assert walked.study is not None
    plan, found, costs = walked.state.plan, walked.study.found, walked.study.costs
    row = found.main[event]
    step, own, ms = plan.steps[index], found.done.own[index], 1000 / plan.rate_hz
    present = bool(found.present[row, index])
    sample = round(found.ticks[row, index] * lead.rate_hz / plan.rate_hz)
    fixation = {
        "landmark": step.family.name,
        "family": step.family.id,
        "present": present,
        "sample": sample if present else None,
        "seconds": rounded(sample / lead.rate_hz, 4) if present else None,
        "indicator": step.bank.voters[own.voters[row, 0]].id,
        "confidence": rounded(sigmoid(found.done.verdicts[index][row]), 4),
        "glimpses": int(own.looks[row]),
    }
    if index:
        start = found.ticks[row, step.parent]
        fixation |= route_story(walked, event, index) | {
            "from": plan.steps[step.parent].family.name,
            "region_ms": [rounded(edge * ms, 1) for edge in step.region],
            "expected_ms": rounded(costs.expected[event, index, 0] * ms, 1),
            "spread_ms": rounded(costs.spread[event, index] * ms, 1),
            "aimed_ms": rounded((walked.sight.window.ticks(own.aimed[row]) - start) * ms, 1),
            "found_ms": rounded((found.ticks[row, index] - start) * ms, 1) if present else None,
        }
    if votes:
        weighed = index == 0 or step.searched
        fixation["votes"] = [
            vote
            | {"log_odds": vote["log_odds"] if weighed else None}
            | {"shift_ms": rounded(opinion[1] * SHIFT_UNIT * ms, 1)}
            for vote, opinion in zip(
                votes_story(step.bank, own, row), own.opinions[row], strict=True
            )
        ]
    return fixation
