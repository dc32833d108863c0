"""Whether a searched landmark is there: its context's verdict, with the leads in agreement."""

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.saccades import Fixations
from saccade.agent.signals.averages import Followed, Rows
from saccade.agent.signals.rhythm import Rhythm
from saccade.agent.signals.trace import TILE, Window
from saccade.agent.vote import vote
from saccade.memory.plan import Plan, Step

CLEAR_TICKS = 12
"""Half the width over which the size and the noise of a wave are measured."""
SEARCHED_SAY = (-7, 7)
"""The most log odds that one lead can bring against a landmark, and for it."""
INSIDE_THE_ROOT = -1
OFTEN_ABSENT = 0.15
MOST_PRIOR = 1.4
"""In log odds, for a landmark that is absent at least that often."""
OVERLAP_TICKS = 3
SWAY = 1.0
"""Without a context, the most that an average adds to the log odds of one event."""
CONTEXT = (
    *("evidence", "evidence in the average", "evidence in its neighbours", "their scatter"),
    *("distance from theirs", "neighbours", "irregularity", "coherence", "size", "noise"),
    *("offset", "interval before", "interval after", "more like the average than like nothing"),
    *("smaller than the average", "width of the root"),
)


def verdicts_of(
    step: Step, rows: Rows, own: Fixations, shared: Fixations, context: Floats
) -> Floats:
    if step.context is None:
        verdicts = own.evidence + shared.evidence[rows.average].clip(-SWAY, SWAY)
    else:
        verdicts = vote(step.context, context).evidence
    toll, gain = pooling(step, rows)
    agreed = (rows.agreed(verdicts.clip(*SEARCHED_SAY)) - toll) * gain
    return agreed.astype(np.float32)[rows.event]


def pooling(step: Step, rows: Rows) -> tuple[Doubles, Doubles]:
    """By event, a toll and a gain: the leads' verdict is their mean less the one, times the other.

    Each lead's verdict holds the same prior, so agreement amplifies only what lies beyond it.
    Where a landmark is often absent, many leads that only lean towards it therefore deny it.
    """
    plurality = 1 - rows.agreed(rows.trust)
    return plurality * MOST_PRIOR * min((1 - step.chance) / OFTEN_ABSENT, 1), 1 + plurality


def context_glimpses(
    plan: Plan, done: Followed, own: Fixations, shared: Fixations, timing: Rhythm
) -> Floats:
    """One row for each row, with the columns that CONTEXT names and a final 1."""
    rows, trace = done.rows, done.view.trace
    evidence, distance = own.evidence.clip(-8, 8), np.minimum(np.abs(own.place - own.aimed), 15)
    here = np.rint(own.place).astype(np.int64)
    there = np.rint(shared.place).astype(np.int64)[rows.average]
    size, noise, own_size = _size_and_noise(
        trace.values, trace.gains, here, done.averages.trace.values, there
    ).T
    shared_noise = rows.pool(noise)[rows.average]
    columns = [
        evidence,
        shared.evidence.clip(-8, 8)[rows.average],
        rows.pool(evidence)[rows.average],
        np.sqrt(rows.pool(distance))[rows.average],
        np.sqrt(distance),
        np.log(np.minimum(rows.members, 8))[rows.average],
        np.sqrt(np.minimum(timing.irregularity, 0.3)),
        size / (size + shared_noise + 1e-4),
        np.log(size + 0.003),
        np.log(noise + 0.003),
        (own.place - done.view.root) / 25,
        np.log(timing.before / timing.usual).clip(-0.7, 0.7),
        np.log(timing.after / timing.usual).clip(-0.7, 0.7),
        np.tanh((own_size**2 - noise**2) / (4 * shared_noise**2 + 1e-6))
        * (rows.members > 2)[rows.average],
        np.log((own_size + 0.001) / (size + 0.001)).clip(-2, 0)
        * size
        / (size + shared_noise + 1e-4),
        root_widths(plan, done.own),
        np.ones(len(evidence)),
    ]
    return np.stack(columns, axis=1, dtype=np.float32)


def root_widths(plan: Plan, fixations: list[Fixations]) -> Doubles:
    """The log of the span of the root and what comes with it, about 0 for an eighth of a cycle."""
    first, last = root_extent(plan, fixations)
    return np.log((last - first).clip(10, 60) / 25)  # type: ignore[no-any-return]


def root_extent(plan: Plan, fixations: list[Fixations]) -> tuple[Doubles, Doubles]:
    edges = [each.place for each, step in zip(fixations, plan.steps, strict=False) if step.of_root]
    return np.minimum.reduce(edges), np.maximum.reduce(edges)


def reject_overlaps(plan: Plan, done: Followed) -> None:
    """What was found inside the root's own extent is part of the root, and no thing beside it."""
    first, last = root_extent(plan, done.own)
    for index, step in enumerate(plan.steps[1:], 1):
        place, verdict = done.own[index].place, done.verdicts[index]
        if step.searched:
            inside = (place > first - OVERLAP_TICKS) & (place < last + OVERLAP_TICKS)
            verdict[inside] = np.minimum(verdict[inside], INSIDE_THE_ROOT)
        if step.parent:
            np.minimum(verdict, done.verdicts[step.parent], out=verdict)


def presence(done: Followed, window: Window) -> Flags:
    """By row and step. A landmark that falls where its lead cannot be seen is not claimed."""
    places = np.rint(np.stack([own.place for own in done.own], axis=1)).astype(np.int64)
    return (np.stack(done.verdicts, axis=1) > 0) & ~window.blind.reshape(-1)[places]


@compiled
def _size_and_noise(
    values: Floats, gains: Floats, here: Ints, averages: Floats, there: Ints
) -> Floats:
    """How far the average strays from a line, the event from its average, and from a line."""
    out = np.empty((len(here), 3), np.float32)
    count, zero, one = 2 * CLEAR_TICKS + 1, np.float32(0), np.float32(1)
    moment = CLEAR_TICKS * (CLEAR_TICKS + 1) * count / 3
    for row in range(len(here)):
        own = values[here[row] - CLEAR_TICKS :]
        shared = averages[max(there[row] - CLEAR_TICKS, 0) :]
        scale = np.float32(1) / gains[here[row] // TILE]
        for kind, (theirs, mine) in enumerate(((one, zero), (one, scale), (zero, scale))):
            total = tilt = square = zero
            for tick in range(count):
                value = theirs * (shared[tick] - shared[0]) - mine * (own[tick] - own[0])
                total += value
                tilt += value * np.float32(tick - CLEAR_TICKS)
                square += value * value
            out[row, kind] = np.sqrt(abs(square - total**2 / count - tilt**2 / moment) / count)
    return out
