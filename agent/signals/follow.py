"""Following the controls from each root (IV-C to IV-E).

The regions are searched on averaged events, where noise has cancelled: one average for each shape,
lead and epoch. Each event is then tested where its average led, and keeps its own landmarks. Where
that test fails, the event gets a search of its own.
"""

from dataclasses import replace

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.saccades import Fixations, centre
from saccade.agent.signals.averages import AVERAGE_WIDTH, Followed, Rows, averages_of
from saccade.agent.signals.rhythm import Rhythm
from saccade.agent.signals.tips import summits
from saccade.agent.signals.trace import Trace
from saccade.agent.signals.view import CLEARANCE_TICKS, View, scan
from saccade.agent.signals.weighing import context_glimpses, reject_overlaps, verdicts_of
from saccade.memory.plan import Plan, Step

APART_TICKS = 20
"""Between the bounds of neighbouring roots: more than aligning with a shape can move both."""
STRAY_MARGIN = 3.0
"""Log odds by which an event's own search must beat the place that its average gave."""
SCOUT_EVERY = 7
"""A prime, so that bigeminy and trigeminy do not keep step with it."""


def follow(plan: Plan, trace: Trace, rows: Rows, rhythm: Rhythm, evidence: Floats) -> Followed:
    """`rhythm` and the root's `evidence` are by event."""
    timing = rhythm.take(rows.event)
    view = View(trace, rows.anchor.astype(np.float64), timing.before, timing.after)
    averages = averages_of(view, rows)
    shared = centre(plan.steps[0], averages, averages.root, averages.root, 3)
    aimed = view.root + (shared.place - averages.root)[rows.average]
    own = centre(plan.steps[0], own_half(view), aimed, aimed, 2)
    own.place[:] = summits(trace.values, own.place)
    view, averages = replace(view, root=own.place), replace(averages, root=shared.place)
    done = Followed(rows, view, averages, [own], [shared], {}, [evidence[rows.event]])
    for step in plan.steps[1:]:
        if step.searched:
            _search(plan, step, done, timing)
        else:
            _attach(step, done)
    reject_overlaps(plan, done)
    return done


def own_half(view: View) -> View:
    """Bounds that keep a root out of its neighbours' halves, so that two never meet or cross."""
    margin = CLEARANCE_TICKS - APART_TICKS / 2
    before, after = ((each / 2 + margin).astype(np.float32) for each in (view.before, view.after))
    return replace(view, before=before, after=after)


def _attach(step: Step, done: Followed) -> None:
    """A landmark that comes with its parent needs microsaccades only."""
    parent, shared_parent = done.own[step.parent].place, done.averaged[step.parent].place
    shared = centre(step, done.averages, shared_parent + step.aim, shared_parent, 4)
    aimed = parent + (shared.place - shared_parent)[done.rows.average]
    own = centre(step, done.view, aimed, parent, 2)
    side = np.sign(step.aim)
    own.place[:] = parent + side * np.maximum(side * (own.place - parent), 1)
    done.own.append(own)
    done.averaged.append(shared)
    done.verdicts.append(done.verdicts[step.parent])


def _search(plan: Plan, step: Step, done: Followed, timing: Rhythm) -> None:
    rows, view, averages = done.rows, done.view, done.averages
    parent, shared_parent = done.own[step.parent].place, done.averaged[step.parent].place
    grid, evidence = scan(step, averages, shared_parent)
    best = _consensus(evidence, rows).argmax(axis=1)
    shared = centre(step, averages, grid[np.arange(len(best)), best], shared_parent, 3)
    aimed = rows.anchor + (shared.place % AVERAGE_WIDTH - AVERAGE_WIDTH // 2)[rows.average]
    own = centre(step, view, aimed, parent, 2)

    failed = (rows.agreed(own.evidence)[rows.event] < 0) & (rows.members[rows.average] > 1)
    # Where the average lacks the landmark too, a few events say if the rest are worth a search.
    scouts = failed & ((shared.evidence[rows.average] > 0) | (rows.event % SCOUT_EVERY == 0))
    strayed = _stray(step, view, own, parent, scouts.nonzero()[0])
    if len(strayed):
        group = rows.group[rows.average]
        hopeful = np.bincount(group[strayed], minlength=len(rows.group))[group] > 0
        _stray(step, view, own, parent, (failed & ~scouts & hopeful).nonzero()[0])

    context = context_glimpses(plan, done, own, shared, timing)
    agreed = verdicts_of(step, rows, own, shared, context)
    done.contexts[len(done.own)] = context
    done.own.append(own)
    done.averaged.append(shared)
    done.verdicts.append(agreed)


def _stray(step: Step, view: View, own: Fixations, parent: Doubles, failed: Ints) -> Ints:
    """Give these rows a search of their own. Returns those in which it found a better place."""
    if not len(failed):
        return failed
    strays = view.take(failed)
    grid, evidence = scan(step, strays, parent[failed])
    best = grid[np.arange(len(failed)), evidence.argmax(axis=1)]
    found = centre(step, strays, best, parent[failed], 1)
    found.looks[:] += np.isfinite(evidence).sum(axis=1)
    better = found.evidence > np.maximum(own.evidence[failed] + STRAY_MARGIN, 1)
    own.put(failed, found, better)
    return failed[better]  # type: ignore[no-any-return]


def _consensus(evidence: Floats, rows: Rows) -> Floats:
    """Each lead's evidence along the grid, plus the mean of all the leads'."""
    if rows.group[-1] + 1 == len(rows.group):
        return evidence
    trust = rows.pool(rows.trust)[:, None]
    firsts = np.flatnonzero(np.diff(rows.group, prepend=-1))
    mean = np.add.reduceat(trust * evidence.clip(-5, 5), firsts) / np.add.reduceat(trust, firsts)
    return (evidence + mean[rows.group]).astype(np.float32)
