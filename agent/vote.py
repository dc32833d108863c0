"""The nearest prototypes vote on a glimpse, each with its own linear readout."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Floats, Ints, compiled
from saccade.memory.bank import Bank

SHIFT_UNIT = 5.0
"""A landmark's readout gives its microsaccade in units of this many ticks, or pixels."""


@dataclass(frozen=True, eq=False)
class Votes:
    """For each glimpse. The outcome is the sum over voters of weight times opinion."""

    outcome: Floats
    voters: Ints
    """Rows of the bank, nearest first. The nearest is the one that fired."""
    weights: Floats
    opinions: Floats
    squares: Floats
    """The squared distance to each voter."""

    @property
    def evidence(self) -> Floats:
        """The log odds that the target is at the gaze."""
        return self.outcome[:, 0]

    @property
    def shift(self) -> Floats:
        """Ticks from the gaze to the target."""
        return self.outcome[:, 1] * np.float32(SHIFT_UNIT)

    @property
    def shifts(self) -> Floats:
        """The same for a place with several axes."""
        return self.outcome[:, 1:] * np.float32(SHIFT_UNIT)


def vote(bank: Bank, glimpses: Floats) -> Votes:
    return blend(glimpses, *bank.nearest(glimpses), bank.raw_readouts)


def blend(glimpses: Floats, squares: Floats, voters: Ints, readouts: Floats) -> Votes:
    """Weights fall off as exp(-distance²), and sum to 1."""
    weights = np.exp(squares[:, :1] - squares)
    outcome = np.zeros((len(glimpses), readouts.shape[1]), np.float32)
    opinions = np.empty((*voters.shape, readouts.shape[1]), np.float32)
    _blend(glimpses, voters, readouts, weights, opinions, outcome)
    return Votes(outcome, voters, weights, opinions, squares)


@compiled
def _blend(
    glimpses: Floats,
    voters: Ints,
    readouts: Floats,
    weights: Floats,
    opinions: Floats,
    outcome: Floats,
) -> None:
    for i in range(len(glimpses)):
        total = np.float32(0)
        for k in range(voters.shape[1]):
            total += weights[i, k]
        for k in range(voters.shape[1]):
            weights[i, k] /= total
            voter = np.uint64(max(voters[i, k], 0))
            for output in range(readouts.shape[1]):
                opinion = np.float32(0)
                for value in range(glimpses.shape[1]):
                    opinion += readouts[voter, output, value] * glimpses[i, value]
                opinions[i, k, output] = opinion
                outcome[i, output] += weights[i, k] * opinion
