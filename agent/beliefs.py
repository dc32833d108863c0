"""What the agent expects of the next event, and what each event costs it in surprise."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Ints, compiled
from saccade.agent.optics import CYCLE
from saccade.agent.spawning import Shapes
from saccade.agent.surprise import offset_bits, outcome_bits
from saccade.memory.plan import Plan
from saccade.memory.shapes import KnownShape

UNSEEN_SHAPE = 0.002
"""The prior count of any one shape that the memory does not hold; all such shapes sum to 1."""
WELL_KNOWN = 64
"""Sightings in the memory after which a shape's prior count is 1."""
MOST_OUTCOMES = 128
MOST_OFFSETS = 12
"""Counts are bounded, so that the agent can always be surprised and beliefs follow slow change."""
INHERITED = 1.0
"""How many observations a family's control is worth to a shape that has none of its own."""
REMEMBERED = 4.0
"""The most that a shape's own control is worth in a new recording."""
OWN_SPREAD = 0.6
"""One recording's offsets scatter by about this share of the control's spread."""
INTERVAL_SPREAD = 0.1
"""As a share of the expected interval."""

_MEAN, _COUNT, _HELD, _FAILED = range(4)


@dataclass(frozen=True, eq=False)
class Beliefs:
    shapes: Doubles
    """The Dirichlet count of each shape."""
    controls: Doubles
    """By shape and step: mean offset, its count, and Beta counts of holding and failing."""
    interval: Doubles
    """The mean interval between roots, and its count."""

    @classmethod
    def first(cls, plan: Plan) -> "Beliefs":
        onward = plan.steps[0].control if plan.steps else None
        interval = onward.settings["interval"] if onward else CYCLE
        return cls(np.zeros(0), np.zeros((0, len(plan.steps), 4)), np.array([interval, 0.05]))


@dataclass(frozen=True, eq=False)
class Costs:
    """By event, and by step where there are two axes. Step 0 stands for the interval."""

    expected: Doubles
    """Offsets from the parent, in ticks."""
    spread: Doubles
    chance: Doubles
    """The prior probability that the landmark would be there."""
    shape_chance: Doubles
    shape_bits: Doubles
    outcome_bits: Doubles
    offset_bits: Doubles

    @property
    def bits(self) -> Doubles:
        return self.shape_bits + (self.outcome_bits + self.offset_bits).sum(axis=1)  # type: ignore[no-any-return]


def update(
    beliefs: Beliefs, plan: Plan, shapes: Shapes, shape: Ints, offsets: Doubles, tested: Flags
) -> tuple[Beliefs, Costs]:
    """`offsets` are by event and step: NaN for an absent landmark, or an unknown interval."""
    fresh = shapes.known[len(beliefs.shapes) :]
    counts = np.concatenate([beliefs.shapes, [shape_prior(known) for known in fresh]])
    controls = np.concatenate([beliefs.controls, *(_control_priors(plan, k)[None] for k in fresh)])
    interval = beliefs.interval.copy()
    priors, count, total = _observe(
        counts, len(beliefs.shapes), controls, interval, shape, offsets, tested
    )

    mean, weight, held, failed = np.moveaxis(priors, 2, 0)
    spreads = [0.0] + [OWN_SPREAD * step.spread for step in plan.steps[1:]]
    spread = np.tile(spreads, (len(shape), 1))
    spread[:, 0] = INTERVAL_SPREAD * mean[:, 0]
    found = ~np.isnan(offsets)
    optional = tested & np.array([step.searched for step in plan.steps])
    outcomes = np.zeros(offsets.shape)
    outcomes[optional] = outcome_bits(
        np.where(found, held, failed)[optional], (held + failed)[optional]
    )
    costs = Costs(
        mean,
        spread,
        held / (held + failed),
        count / total,
        outcome_bits(count, total),
        outcomes,
        np.where(found, offset_bits(offsets - mean, spread, weight), 0),
    )
    return Beliefs(counts, controls, interval), costs


def shape_prior(known: KnownShape | None) -> float:
    return UNSEEN_SHAPE + (min(known.count / WELL_KNOWN, 1) if known else 0)


def _control_priors(plan: Plan, known: KnownShape | None) -> Doubles:
    priors = np.ones((len(plan.steps), 4))
    for prior, step in zip(priors[1:], plan.steps[1:], strict=True):
        chance = min(step.chance, 0.98)
        prior[:] = step.aim, INHERITED, INHERITED * chance, INHERITED * (1 - chance)
        own = known.controls.get(step.family.id) if known and step.parent == 0 else None
        if own and own.tried:
            share = min(REMEMBERED / own.tried, 1)
            prior[_HELD:] += share * own.confirmed, share * (own.tried - own.confirmed)
            if own.confirmed:
                prior[_MEAN] = own.sum_ms / own.confirmed * plan.rate_hz / 1000
                prior[_COUNT] = min(own.confirmed, REMEMBERED)
    return priors


@compiled
def _count(counts: Doubles, outcome: int) -> float:
    """Count one outcome, and return the total. Past the bound all fade, but none to under 1."""
    total = 1.0
    counts[outcome] += 1
    for other in range(len(counts)):
        total += counts[other]
    if total > MOST_OUTCOMES:
        total = 1.0
        for other in range(len(counts)):
            counts[other] -= max(counts[other] - 1, 0) / MOST_OUTCOMES
            total += counts[other]
    return total - 1


@compiled
def _observe(
    counts: Doubles,
    met: int,
    controls: Doubles,
    interval: Doubles,
    shape: Ints,
    offsets: Doubles,
    tested: Flags,
) -> tuple[Doubles, Doubles, Doubles]:
    """Update the beliefs in place, and return them as they stood before each event."""
    priors = np.empty((len(shape), offsets.shape[1], 4))
    count, total = np.empty(len(shape)), np.empty(len(shape))
    mass = 1.0
    for row in range(met):
        mass += counts[row]
    for event in range(len(shape)):
        row = shape[event]
        if row >= met:
            mass, met = mass + counts[row], row + 1
        count[event], total[event] = counts[row], mass
        mass = 1 + _count(counts[:met], row)
        controls[row, 0, _MEAN], controls[row, 0, _COUNT] = interval[_MEAN], interval[_COUNT]
        for step in range(offsets.shape[1]):
            belief, offset = controls[row, step], offsets[event, step]
            for field in range(4):
                priors[event, step, field] = belief[field]
            if not np.isnan(offset):
                belief[_MEAN] += (offset - belief[_MEAN]) / (belief[_COUNT] + 1)
                belief[_COUNT] = min(belief[_COUNT] + 1, MOST_OFFSETS)
            if tested[event, step]:
                _count(belief[_HELD:], int(np.isnan(offset)))
        interval[_MEAN], interval[_COUNT] = controls[row, 0, _MEAN], controls[row, 0, _COUNT]
    return priors, count, total
