"""What the agent expects of the next event, and what each event costs it in surprise."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Ints
from saccade.agent.compiling import compiled
from saccade.agent.routes import Findings, Route
from saccade.agent.spawning import Shapes
from saccade.agent.surprise import offset_bits, outcome_bits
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
FIRST_INTERVAL = 0.05
"""What the taught interval is worth in a new recording."""
INTERVAL_SPREAD = 0.1
"""As a share of the expected interval."""

_HELD, _FAILED, _COUNT, _MEAN = range(4)


@dataclass(frozen=True, eq=False)
class Beliefs:
    shapes: Doubles = field(default_factory=lambda: np.zeros(0))
    """The Dirichlet count of each shape."""
    controls: Doubles = field(default_factory=lambda: np.zeros(0))
    """By shape and route: Beta counts of holding and failing, and the count and mean of its offset
    along each axis. All shapes share the first one's belief about a route that recurs."""


@dataclass(frozen=True, eq=False)
class Costs:
    """By event, and then by route."""

    expected: Doubles
    """Offsets, along each axis."""
    spread: Doubles
    chance: Doubles
    """The prior probability that the target would be there."""
    shape_chance: Doubles
    shape_bits: Doubles
    outcome_bits: Doubles
    offset_bits: Doubles

    @cached_property
    def bits(self) -> Doubles:
        return self.shape_bits + (self.outcome_bits + self.offset_bits).sum(axis=1)  # type: ignore[no-any-return]


def update(
    beliefs: Beliefs, routes: Sequence[Route], shapes: Shapes, shape: Ints, findings: Findings
) -> tuple[Beliefs, Costs]:
    offsets, fresh = findings.offsets, shapes.known[len(beliefs.shapes) :]
    counts = np.concatenate([beliefs.shapes, np.zeros(len(fresh))])
    firsts = np.concatenate([beliefs.shapes, [shape_prior(known) for known in fresh]])
    inherited = [_prior(route, known) for known in fresh for route in routes]
    controls = np.concatenate([beliefs.controls.ravel(), *inherited])
    controls = controls.reshape(len(counts), len(routes), _MEAN + offsets.shape[2])
    recurs = np.array([route.recurs for route in routes], np.bool_)
    searched = np.array([route.searched for route in routes], np.bool_)
    priors, count, total = _observe(
        counts, firsts, controls, recurs, searched, shape, offsets, findings.tried
    )

    held, failed, mean = priors[..., _HELD], priors[..., _FAILED], priors[..., _MEAN:]
    spread = np.where(recurs, INTERVAL_SPREAD * mean[..., 0], [route.spread for route in routes])
    found = findings.held
    optional = findings.tried & searched
    outcomes = np.zeros(found.shape)
    outcomes[optional] = outcome_bits(
        np.where(found, held, failed)[optional], (held + failed)[optional]
    )
    misses = offset_bits(offsets - mean, spread[..., None], priors[..., _COUNT, None]).sum(axis=2)
    costs = Costs(
        *(mean, spread, held / (held + failed), count / total),
        *(outcome_bits(count, total), outcomes, np.where(found, misses, 0)),
    )
    return Beliefs(counts, controls), costs


def shape_prior(known: KnownShape | None) -> float:
    return UNSEEN_SHAPE + (min(known.count / WELL_KNOWN, 1) if known else 0)


def _prior(route: Route, known: KnownShape | None) -> Doubles:
    chance = min(route.chance, 0.98)
    worth = FIRST_INTERVAL if route.recurs else INHERITED
    prior = np.array([INHERITED * chance, INHERITED * (1 - chance), worth, *route.aim])
    own = known.controls.get(route.target) if known and route.by_shape else None
    if own and own.tried:
        share = min(REMEMBERED / own.tried, 1)
        prior[:_COUNT] += share * own.confirmed, share * (own.tried - own.confirmed)
        if own.confirmed:
            prior[_COUNT:] = min(own.confirmed, REMEMBERED), own.sum_ms / own.confirmed / route.ms
    return prior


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
    firsts: Doubles,
    controls: Doubles,
    recurs: Flags,
    searched: Flags,
    shape: Ints,
    offsets: Doubles,
    tried: Flags,
) -> tuple[Doubles, Doubles, Doubles]:
    """Update the beliefs in place, and return them as they stood before each event.

    A shape's count sets out from `firsts` when it is first met.
    """
    priors = np.ones((len(shape), offsets.shape[1], controls.shape[2]))
    count, total = np.ones(len(shape)), np.ones(len(shape))
    mass = 1.0
    for row in range(len(counts)):
        mass += counts[row]
    for event in range(len(shape)):
        row = shape[event]
        if row < 0:
            continue
        if counts[row] == 0:
            counts[row], mass = firsts[row], mass + firsts[row]
        count[event], total[event] = counts[row], mass
        mass = 1 + _count(counts, row)
        for route in range(offsets.shape[1]):
            belief, absent = (
                controls[0 if recurs[route] else row, route],
                np.isnan(offsets[event, route, 0]),
            )
            for value in range(len(belief)):
                priors[event, route, value] = belief[value]
            if not absent:
                for axis in range(offsets.shape[2]):
                    miss = offsets[event, route, axis] - belief[_MEAN + axis]
                    belief[_MEAN + axis] += miss / (belief[_COUNT] + 1)
                belief[_COUNT] = min(belief[_COUNT] + 1, MOST_OFFSETS)
            if tried[event, route] and searched[route]:
                _count(belief[:_COUNT], int(absent))
    return priors, count, total
