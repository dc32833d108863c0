"""Each event against its recording's usual one: its anomaly, and the glimpse that classes it."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints, sigmoid
from saccade.agent.compiling import compiled
from saccade.agent.signals.averages import Followed
from saccade.agent.signals.outline import outliner_of
from saccade.agent.signals.rhythm import Rhythm
from saccade.agent.signals.sighting import salience
from saccade.agent.signals.weighing import root_widths
from saccade.memory.plan import Plan

EPOCH_TICKS = 8192
"""Events of one shape are averaged over this long."""
FADING = 0.9
"""How much a shape's standing counts one epoch away."""
UNLED = 0.4
BRIEF = 1.5
CORE_TICKS = 17
ANOMALY = {
    "whole distance": (0.75, 0),
    "average's distance": (0.3, 0),
    "noise": (-0.4, 0),
    "relative size": (0.45, 0.45),
    "relative width": (1.0, 0),
    "leading wave's distance": (0.7, 0),
    "earliness": (0.3, 0),
    "early for this rhythm": (0, 1.0),
    "lateness of the next": (0.3, 0),
}
"""The anomaly is a sum of these parts of a comparison, by weights for above and for below zero."""
COMPARISON = (
    *("core distance", "whole distance", "average's distance", "relative size", "noise"),
    *("width", "usual width", "average's relative width", "relative width"),
    *("sharpness", "relative sharpness", "share of its shape", "its shape's earliness"),
    *("leading wave", "usual leading wave", "average's leading wave", "leading wave's shift"),
    *("leading wave's distance", "trailing wave's distance"),
    *("earliness", "lateness of the next", "earliness of the last", "against the slow interval"),
    *("against the last interval", "against the next interval", "usual interval", "irregularity"),
    *("early for this rhythm", "against the settled interval", "far ahead of the settled one"),
)
WHOLE_DISTANCE = COMPARISON.index("whole distance")


@dataclass(frozen=True, eq=False)
class Standing:
    """How usual each shape was in the epochs gone by."""

    scores: Doubles


@dataclass(frozen=True, eq=False)
class Comparison:
    glimpses: Floats
    """By row, with the columns that COMPARISON names and a final 1."""
    outlines: Floats
    """By row."""
    usual: Ints
    """By row, the average that stands for the usual event."""
    anomaly: Doubles
    """By event."""


def groups_of(ticks: Ints, shape: Ints) -> Ints:
    """Number the pairs of epoch and shape in order."""
    return np.unique(ticks // EPOCH_TICKS * (shape.max() + 1) + shape, return_inverse=True)[1]


def compare(
    standing: Standing, plan: Plan, done: Followed, rhythm: Rhythm, ticks: Ints, shape: Ints
) -> tuple[Standing, Comparison]:
    rows, timing = done.rows, rhythm.take(done.rows.event)
    early = np.log(timing.before / timing.usual).clip(-1, 1)
    width, shared_width = root_widths(plan, done.own), root_widths(plan, done.averaged)
    # An event counts as usual for coming on time, for being led in, and for being brief.
    led_in = sigmoid(done.verdicts[plan.leading])
    merit = (0.1 + sigmoid(30 * early + 3)) * (UNLED + led_in) * np.exp(-BRIEF * width)
    standing, usual, share = _usual(standing, done, rows.agreed(merit), ticks, shape)

    outliner = outliner_of(plan.steps[0].family)
    middles = rows.middles
    own = outliner.outline(done.view.trace, rows.anchor)
    averaged = outliner.outline(done.averages.trace, middles)
    # Two shapes are anchored apart, so the usual one is tried at several shifts against each.
    shifts = np.arange(-6, 7, 2)
    tries = outliner.outline(done.averages.trace, (middles[usual, None] + shifts).ravel())
    tries = tries.reshape(len(usual), len(shifts), -1)
    fit = np.einsum("asc,ac->as", tries[..., :-1], averaged[:, :-1]).argmax(axis=1)
    reference = tries[np.arange(len(usual)), fit]
    core = np.append(np.abs(outliner.centres) < CORE_TICKS, False).astype(np.float32)
    whole = np.append(np.ones(len(outliner.centres)), 0).astype(np.float32)
    squares = (own - reference[rows.average]) ** 2
    distance = np.sqrt(squares @ whole)
    size = (own[:, -1] - reference[rows.average, -1]) / outliner.size_weight
    noise = np.sqrt(rows.pool((own - averaged[rows.average]) ** 2 @ whole))[usual]

    mine, theirs = rows.average, usual[rows.average]
    sharpness = np.log(salience(done.averages.trace, middles) + 0.01)
    sharpness -= averaged[:, -1] / outliner.size_weight
    columns = [
        np.sqrt(squares @ core),
        distance,
        np.sqrt((averaged - reference) ** 2 @ whole)[mine],
        size.clip(-1.5, 1.5),
        noise[mine],
        width,
        shared_width[theirs],
        shared_width[mine] - shared_width[theirs],
        width - shared_width[theirs],
        sharpness[mine],
        sharpness[mine] - sharpness[theirs],
        np.sqrt(share[mine]),
        rows.pool(early)[mine],
        *_neighbouring_waves(plan, done, theirs),
        early,
        np.log(timing.after / timing.usual).clip(-1, 1),
        np.log(timing.earlier / timing.usual).clip(-1, 1),
        np.log(timing.before / timing.slow).clip(-1.2, 0.5),
        np.log(timing.before / timing.earlier).clip(-1, 1),
        np.log(timing.before / timing.after).clip(-1.2, 1.2),
        np.log(timing.usual / 200).clip(-1, 1),
        np.sqrt(np.minimum(timing.irregularity, 0.3)),
        np.tanh(np.log(timing.before / timing.slow) / (0.15 + 4 * timing.irregularity)),
        (hurry := np.log(timing.before / timing.settled).clip(-1.2, 0.5)),
        sigmoid(-(hurry + 0.25 + 2 * timing.irregularity) * 15),
        np.ones(len(early)),
    ]
    glimpses = np.stack(columns, axis=1, dtype=np.float32)
    return standing, Comparison(glimpses, own, theirs, rows.agreed(_anomaly(glimpses)))


def _anomaly(glimpses: Floats) -> Floats:
    above, below = (
        np.array([ANOMALY.get(name, (0, 0))[side] for name in (*COMPARISON, "")], np.float32)
        for side in (0, 1)
    )
    return np.maximum(glimpses @ -below + np.maximum(glimpses, 0) @ (above + below), 0)  # type: ignore[no-any-return]


def _usual(
    standing: Standing, done: Followed, merits: Doubles, ticks: Ints, shape: Ints
) -> tuple[Standing, Ints, Doubles]:
    """For each average: the one of the usual shape nearest in time, and its own shape's share.

    The usual shape is the one whose events have the most merit in the epochs around.
    """
    rows = done.rows
    epochs = ticks // EPOCH_TICKS - ticks[0] // EPOCH_TICKS
    counts = np.zeros((epochs[-1] + 1, max(shape.max() + 1, len(standing.scores))))
    np.add.at(counts, (epochs, shape), merits)
    span = np.arange(len(counts))
    scores = FADING ** np.abs(span[:, None] - span) @ counts
    scores[:, : len(standing.scores)] += FADING ** (span[:, None] + 1) * standing.scores

    first = np.zeros(len(rows.members), np.int64)
    first[rows.average] = np.arange(len(rows.average))
    epoch, kind, lead = epochs[rows.event[first]], shape[rows.event[first]], rows.lead[first]
    usual = np.arange(len(first))
    for same_lead in (np.flatnonzero(lead == each) for each in np.unique(lead)):
        apart = np.abs(span[:, None] - epoch[same_lead])
        merit = scores[:, kind[same_lead]] * np.minimum(rows.members[same_lead], 4) ** 0.25
        usual[same_lead] = same_lead[(merit * 0.9**apart).argmax(axis=1)][epoch[same_lead]]
    return Standing(scores[-1]), usual, scores[epoch, kind] / scores.sum(axis=1)[epoch]


def _neighbouring_waves(plan: Plan, done: Followed, theirs: Ints) -> list[Floats | Doubles]:
    """How the searched waves before and after the root differ from the usual event's."""
    rows, nothing = done.rows, np.zeros(len(theirs))
    columns: list[Floats | Doubles] = [nothing] * 6
    if step := plan.leading:
        evidence = done.averaged[step].evidence.clip(-6, 6)
        usual = (done.averaged[step].place - done.averages.root)[theirs]
        shift = np.abs(done.own[step].place - done.view.root - usual)
        columns[:3] = done.own[step].evidence.clip(-6, 6), evidence[theirs], evidence[rows.average]
        columns[3] = np.sqrt(np.minimum(shift, 20))
    for column, step in ((4, plan.leading), (5, plan.trailing)):
        if step:
            columns[column] = _wave_distance(done, step, theirs)
    return columns


def _wave_distance(done: Followed, step: int, theirs: Ints) -> Doubles:
    """The relative distance between the usual wave and what this event has in its place."""
    there = np.rint(done.averaged[step].place).astype(np.int64)
    here = np.rint(done.view.root + (there - done.averages.root)[theirs]).astype(np.int64)
    own, usual = done.view.trace, done.averages.trace
    return _bends_apart(own.sums, own.gain(here), here, usual.sums, there[theirs])


@compiled
def _bends_apart(own: Doubles, gains: Floats, here: Ints, usual: Doubles, there: Ints) -> Doubles:
    """By the steps between six cells."""
    apart = np.empty(len(here))
    for row in range(len(here)):
        gap, size = 0.0, 0.01
        for edge in range(-12, 13, 6):
            at, to = here[row] + edge, there[row] + edge
            mine = (own[at - 6, 0] - 2 * own[at, 0] + own[at + 6, 0]) / gains[row]
            theirs = usual[to - 6, 0] - 2 * usual[to, 0] + usual[to + 6, 0]
            gap, size = gap + (mine - theirs) ** 2, size + mine**2 + theirs**2
        apart[row] = np.sqrt(gap / size)
    return apart
