"""The nearest prototypes vote on a glimpse, each with its own linear readout."""

from dataclasses import dataclass

import faiss
import numpy as np

from saccade.agent.arrays import Floats, Ints
from saccade.agent.compiling import compiled
from saccade.memory.bank import VOTERS, Bank

CACHED_SQUARES = 2**16
"""This many distances are measured at once: they stay in the processor's cache."""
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
    return blend(glimpses, *nearest(bank.keys, bank.keys_of(glimpses)), bank.raw_readouts)


def nearest(keys: Floats, queries: Floats) -> tuple[Floats, Ints]:
    """Squared distances to the keys that vote on each query, and their rows, nearest first.

    FAISS measures the distances. For a bank's few keys, its own ranking costs ten times as much.
    """
    squares = np.empty((len(queries), min(VOTERS, len(keys))), np.float32)
    rows, stride = np.empty(squares.shape, np.int64), max(CACHED_SQUARES // len(keys), 64)
    for start in range(0, len(queries), stride):
        part = slice(start, start + stride)
        _rank(faiss.pairwise_distances(keys, queries[part]), squares[part], rows[part])
    return squares, rows


def blend(glimpses: Floats, squares: Floats, voters: Ints, readouts: Floats) -> Votes:
    """Weights fall off as exp(-distance²), and sum to 1."""
    outcome, weights, opinions = _blend(glimpses, squares, voters, readouts)
    return Votes(outcome, voters, weights, opinions, squares)


@compiled
def _rank(by_key: Floats, squares: Floats, rows: Ints) -> None:
    """A key's row rides in the lowest bits of its distance, so that ranking needs no branch."""
    count = by_key.shape[1]
    mask = np.int32(2 ** int(np.ceil(np.log2(len(by_key)))) - 1)
    best, rival = np.full((VOTERS, count), 2**31 - 1, np.int32), np.empty(count, np.int32)
    for key in range(len(by_key)):
        bits = by_key[key].view(np.int32)
        for i in range(count):
            rival[i] = (max(bits[i], np.int32(0)) & ~mask) | np.int32(key)
        for holder in best:
            for i in range(count):
                holder[i], rival[i] = min(holder[i], rival[i]), max(holder[i], rival[i])
    for i in range(count):
        for k in range(rows.shape[1]):
            rows[i, k] = best[k, i] & mask
            squares[i, k] = by_key[np.uint64(rows[i, k]), i]


@compiled
def _weights(squares: Floats) -> Floats:
    weights = np.empty_like(squares)
    for i in range(len(squares)):
        for k in range(squares.shape[1]):
            weights[i, k] = max(squares[i, 0] - squares[i, k], np.float32(-32))
    # exp(x) as exp(x / 32) to the 32nd, by its series: unlike a call, this is vectorised.
    flat = weights.reshape(-1)
    for i in range(len(flat)):
        x, value = flat[i] / np.float32(32), np.float32(1)
        for order in range(6, 0, -1):
            value = np.float32(1) + value * x / np.float32(order)
        for _ in range(5):
            value *= value
        flat[i] = value
    for i in range(len(weights)):
        total = np.float32(0)
        for k in range(weights.shape[1]):
            total += weights[i, k]
        for k in range(weights.shape[1]):
            weights[i, k] /= total
    return weights


@compiled
def _blend(
    glimpses: Floats, squares: Floats, voters: Ints, readouts: Floats
) -> tuple[Floats, Floats, Floats]:
    outcome = np.zeros((len(glimpses), readouts.shape[1]), np.float32)
    weights = _weights(squares)
    opinions = np.empty((*voters.shape, readouts.shape[1]), np.float32)
    count = voters.shape[1]
    for i in range(len(glimpses)):
        # Four sums at once keep the processor busy; a bank of fewer repeats its last.
        a, b = np.uint64(voters[i, 0]), np.uint64(voters[i, min(1, count - 1)])
        c, d = np.uint64(voters[i, min(2, count - 1)]), np.uint64(voters[i, count - 1])
        for output in range(readouts.shape[1]):
            first = second = third = last = np.float32(0)
            for value in range(glimpses.shape[1]):
                first += readouts[a, output, value] * glimpses[i, value]
                second += readouts[b, output, value] * glimpses[i, value]
                third += readouts[c, output, value] * glimpses[i, value]
                last += readouts[d, output, value] * glimpses[i, value]
            for k, opinion in enumerate((first, second, third, last)):
                if k < count:
                    opinions[i, k, output] = opinion
                    outcome[i, output] += weights[i, k] * opinion
    return outcome, weights, opinions
