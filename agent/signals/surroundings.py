"""What lies around a candidate for the root: the glimpse that the root's context judges."""

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.signals.optics import CYCLE
from saccade.agent.signals.outline import Outliner
from saccade.agent.signals.trace import TILE, Trace

NEIGHBOURS = 14
"""Candidates on each side that make up a context."""
CORE = Outliner((-14, -11, -8, -6, -4, -2, 0, 2, 4, 6, 8, 11, 14, 17), 1.0, sharpen=True)
"""Candidates are compared by the slopes at their core, which slow noise disturbs least."""
CONTEXT = (
    *("evidence", "salience"),
    *("likeness", "best likeness", "likeness among the others", "relative size"),
    *("doubt about its neighbours", "others' evidence", "clutter", "nearby clutter"),
    *("usual interval", "unevenness", "interval before", "interval after", "both intervals"),
    *("off the beat", "evidence before", "evidence after"),
    *("activity before", "activity after", "activity around"),
    *("own evidence", "judged twice"),
)
_LOOKS, _TIMING, _ACTIVITY = map(CONTEXT.index, ("likeness", "usual interval", "activity before"))
_CELLS = len(CORE.edges) - 2
_SLOTS = 32
"""Room for the intervals of a context. Loops of a fixed length compile to vector instructions."""


def describe(
    trace: Trace, places: Ints, evidence: Floats, cores: Floats, rows: Ints, out: Floats
) -> None:
    """For the candidates in `rows`, fill the columns from "likeness" to "activity around"."""
    leads = places // trace.width
    starts = np.searchsorted(leads, np.arange(leads[-1] + 2))
    first = np.maximum(rows - NEIGHBOURS, starts[leads[rows]])
    stop = np.minimum(rows + NEIGHBOURS + 1, starts[leads[rows] + 1])
    belief = 1 / (1 + np.exp(-evidence))
    _looks(places, evidence, belief, cores, rows, first, stop, out[:, _LOOKS:])
    sure = belief > 0.7
    believed = np.diff(places[sure]).astype(np.int32), np.cumulative_sum(sure, include_initial=True)
    usual = _timing(places, evidence, *believed, rows, first, stop, out[:, _TIMING:])
    _activity(trace.sums, trace.gains, places[rows], usual, out[:, _ACTIVITY:])


@compiled
def _looks(
    places: Ints,
    evidence: Floats,
    belief: Floats,
    cores: Floats,
    rows: Ints,
    first: Ints,
    stop: Ints,
    out: Floats,
) -> None:
    """How like the believed candidates it is, and how much else of its size lies about."""
    sizes = np.exp(cores[:, _CELLS])
    # Running sums over the candidates, each by its belief: its core, size, doubt and evidence.
    sums = np.zeros((len(places) + 1, _CELLS + 5))
    for j in range(len(places)):
        for cell in range(_CELLS + 1):
            sums[j + 1, cell] = sums[j, cell] + belief[j] * cores[j, cell]
        sums[j + 1, -4] = sums[j, -4] + belief[j]
        sums[j + 1, -3] = sums[j, -3] + belief[j] * (1 - belief[j])
        sums[j + 1, -2] = sums[j, -2] + belief[j] * evidence[j]
        sums[j + 1, -1] = sums[j, -1] + (1 - belief[j]) * sizes[j]
    others = np.empty(_CELLS + 5)
    for row in range(len(rows)):
        i, start, end = rows[row], first[row], stop[row]
        for column in range(_CELLS + 5):
            own = sums[i + 1, column] - sums[i, column]
            others[column] = sums[end, column] - sums[start, column] - own
        like, norm, weight = 0.0, 1e-6, others[-4] + 0.1
        for cell in range(_CELLS):
            like, norm = like + others[cell] * cores[i, cell], norm + others[cell] ** 2
        best, second, nearby = np.float32(0), np.float32(0), np.float32(0)
        for j in range(np.uint64(start), np.uint64(end)):
            score = np.float32(0)
            for cell in range(_CELLS):
                score += cores[i, cell] * cores[j, cell]
            score *= min(np.float32(1), np.float32(0.5) + belief[j]) * np.float32(j != i)
            best, second = max(best, score), max(second, min(best, score))
            near = np.float32((abs(places[j] - places[i]) < 0.75 * CYCLE) & (j != i))
            nearby += (np.float32(1) - belief[j]) * sizes[j] * near
        out[row, 0] = -np.log(np.float32(1.02 - like / np.sqrt(norm)))
        out[row, 1] = -np.log(np.float32(1.01 - (best + second) / 2))
        out[row, 2] = np.sqrt(norm) / weight
        out[row, 3] = (others[-4] * cores[i, _CELLS] - others[_CELLS]) / weight
        out[row, 4], out[row, 5] = np.sqrt(abs(others[-3]) / weight), others[-2] / weight
        out[row, 6] = np.log(np.float32(0.3 + abs(others[-1]) / sizes[i]))
        out[row, 7] = np.log(np.float32(0.2) + nearby / sizes[i])


@compiled
def _timing(
    places: Ints,
    evidence: Floats,
    intervals: NDArray[np.int32],
    counted: Ints,
    rows: Ints,
    first: Ints,
    stop: Ints,
    out: Floats,
) -> Floats:
    """How it fits the rhythm of the believed candidates. Returns their usual interval.

    `intervals` lie between those, and `counted` says how many of them come before each candidate.
    """
    usuals, near = np.empty(len(rows), np.float32), np.empty(_SLOTS, np.int32)
    ranks, ordered = np.empty(_SLOTS, np.int32), np.empty(_SLOTS, np.int32)
    for row in range(len(rows)):
        i, start = rows[row], counted[first[row]]
        known = max(counted[stop[row]] - start - 1, 0)
        near[:] = 2**31 - 1
        for slot in range(known):
            near[slot] = intervals[start + slot] * _SLOTS + slot  # so that no two are equal
        low, usual, high = 0, CYCLE, 0
        ranks[:] = 0
        for other in range(known):
            value = near[other]
            for slot in range(_SLOTS):
                ranks[slot] += np.int32(value < near[slot])
        for slot in range(known):
            ordered[ranks[slot]] = near[slot] // _SLOTS
        if known:
            low, usual, high = ordered[known // 4], ordered[known // 2], ordered[3 * known // 4]
        worthy = min(max(evidence[i] - 2, -1.0), 2.0)  # a rival to be timed against
        before, after = i - 1, i + 1
        while before >= first[row] and evidence[before] <= worthy:
            before -= 1
        while after < stop[row] and evidence[after] <= worthy:
            after += 1
        since, until = np.float32(1), np.float32(1)
        out[row, 6], out[row, 7] = 0, 0
        if before >= first[row]:
            since = np.float32(min((places[i] - places[before]) / usual, 3))
            out[row, 6] = evidence[before]
        if after < stop[row]:
            until = np.float32(min((places[after] - places[i]) / usual, 3))
            out[row, 7] = evidence[after]
        usuals[row], out[row, 0] = usual, np.log(np.float32(usual / CYCLE))
        out[row, 1] = np.sqrt(min((high - low) / usual, 1.0) if known > 2 else 0.5)
        out[row, 2], out[row, 3] = np.log(since), np.log(until)
        out[row, 4] = np.log((since + until) * np.float32(0.5))
        out[row, 5] = np.sqrt(min(abs(out[row, 2]), abs(out[row, 3])))
    return usuals


@compiled
def _activity(sums: Doubles, gains: Floats, places: Ints, usual: Floats, out: Floats) -> None:
    """How much the trace moves just before it, just after, and in a usual interval around."""
    for row, place in enumerate(places):
        for column, (start, stop) in enumerate(((-70, -18), (18, 70), (-400, 400))):
            travel = (sums[place + stop, 1] - sums[place + start, 1]) / gains[place // TILE]
            share = usual[row] / (stop - start) if column == 2 else 1
            out[row, column] = np.log(np.float32(0.1 + travel * share))
