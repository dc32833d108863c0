"""Opens the votes of a walk: what each cell, input and lead added to each decision.

A vote is a weighted sum of linear readouts of a glimpse, so it splits exactly. A walk keeps its
gazes, voters and weights but not its glimpses, which are taken again with its own functions.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.signals import sighting
from saccade.agent.signals.agreement import ROOT_SAY, SAME_EVENT_TICKS
from saccade.agent.signals.eye import SignalWalk
from saccade.agent.signals.retina import retina_of
from saccade.agent.signals.view import glimpse
from saccade.agent.signals.weighing import INSIDE_THE_ROOT, SEARCHED_SAY, SWAY, pooling
from saccade.agent.vote import SHIFT_UNIT, Votes, vote
from saccade.explain.opened import Opened, attached_to
from saccade.explain.parse_tree import Cells, Data, Decision, Part, Voter, by_wave, known
from saccade.explain.waveforms import ramp_glimpses
from saccade.memory.bank import Bank

OWN, AVERAGED, FIRST = "evidence", "evidence in the average", "own evidence"
"""The inputs of a context that are themselves votes on a glimpse, and so open further."""
CAP, UNEXPLAINED = "cap on its evidence", "unexplained"


def decisions_of(beat: Opened) -> list[Decision]:
    """Whether the root is there, whether each searched landmark is, and the taught label."""
    decisions = [_landmark(beat, index) for index in beat.waves]
    return decisions if beat.plan.classes is None else [*decisions, _label(beat, beat.plan.classes)]


def _landmark(beat: Opened, index: int) -> Decision:
    step = beat.plan.steps[index]
    name = step.context.owner.name if step.context else step.family.name
    if index:
        leads = [_capped(_searched(beat, index, row), SEARCHED_SAY) for row in beat.rows]
        toll, gain = (float(each[beat.event]) for each in pooling(step, beat.found.done.rows))
        tree = _agreed(beat, name, leads)
        tree = tree.reaching(tree.log_odds - toll, "toll on several leads", "prior").times(gain)
    else:
        gain = 1.0
        tree = _agreed(beat, name, [_capped(_sighted(beat, row), ROOT_SAY) for row in beat.rows])
    verdict = float(beat.found.done.verdicts[index][beat.row])
    tree = tree.reaching(verdict, _overruled(beat, index), "limit")
    waves = [beat.waves[each] for each in {index, max(step.parent, 0)}]
    placed = [i for i in (index, *attached_to(beat.plan, index)) if beat.found.present[beat.row, i]]
    positions = [_position(beat, each) for each in placed]
    return Decision(step.family.name, "landmark", tree, waves, positions, gain)


def _capped(part: Part, say: tuple[float, float]) -> Part:
    return part.reaching(float(np.clip(part.log_odds, *say)), CAP, "limit")


def _overruled(beat: Opened, index: int) -> str:
    """Why a verdict is not what its votes came to."""
    verdicts, parent = beat.found.done.verdicts, beat.plan.steps[index].parent
    if parent > 0 and verdicts[index][beat.row] == verdicts[parent][beat.row]:
        return f"doubt about {beat.plan.steps[parent].family.name}"
    if index and verdicts[index][beat.row] == INSIDE_THE_ROOT:
        return f"lying inside {beat.waves[0].name}"
    return UNEXPLAINED


def _label(beat: Opened, bank: Bank) -> Decision:
    labels, glimpses = beat.found.labels, beat.found.comparison.glimpses
    assert labels.votes is not None
    winner = int(labels.evidence[beat.event].argmax())
    leads = [_weighed(bank, glimpses, labels.votes, row, {}, winner) for row in beat.rows]
    verdict = float(labels.evidence[beat.event, winner])
    tree = _agreed(beat, bank.owner.name, leads).reaching(verdict, UNEXPLAINED, "limit")
    return Decision(str(labels.taught[beat.event]), "label", tree, list(beat.waves.values()))


def _agreed(beat: Opened, name: str, leads: Sequence[Part]) -> Part:
    rows = beat.found.done.rows
    parts = [
        replace(part.times(float(rows.trust[row])), name=beat.leads[rows.lead[row]].name)
        for row, part in zip(beat.rows, leads, strict=True)
    ]
    return Part.of(name, "composite", parts)


def _searched(beat: Opened, index: int, row: int) -> Part:
    done, step = beat.found.done, beat.plan.steps[index]
    root, looks = float(beat.window.ticks(done.view.root[row])), {}
    for name, view, fixations, at in (
        (OWN, done.view, done.own, row),
        (AVERAGED, done.averages, done.averaged, done.rows.average[row]),
    ):
        rows = np.array([at])
        gaze, parent = fixations[index].gaze[rows], fixations[step.parent].place[rows]
        seen = glimpse(step, view.take(rows), gaze, parent)[0]
        looks[name] = _seen(beat, index, name, seen, round(root + gaze[0] - view.root[at]))
    if step.context is None:
        return Part.of("", "lead", [looks[OWN], _capped(looks[AVERAGED], (-SWAY, SWAY))])
    context = done.contexts[index][[row]]
    return _weighed(step.context, context, vote(step.context, context), 0, looks)


def _sighted(beat: Opened, row: int) -> Part:
    root, trace = beat.plan.steps[0], beat.window.trace
    sightings, verdicts, contexts = _sightings(beat.walked)
    # The leads were polled around the strongest of their claims on this event.
    anchor = beat.found.done.rows.anchor[row] - beat.found.shifts[beat.event]
    columns = sightings.places % trace.width
    claims = np.flatnonzero(np.abs(columns - anchor % trace.width) <= SAME_EVENT_TICKS)
    polled = columns[claims[verdicts[claims].argmax()]] + anchor - anchor % trace.width
    apart = np.abs(sightings.places - polled)
    near = np.flatnonzero((apart <= SAME_EVENT_TICKS) & (verdicts > sighting.HOPELESS))
    if not len(near):
        return Part.of("", "lead", [Part("nothing seen", "input", sighting.HOPELESS)])
    best = near[verdicts[near].argmax()]
    # A sighting keeps where it led and its evidence: the gaze was the one that gives that evidence.
    gazes = sightings.places[best] + np.arange(-SAME_EVENT_TICKS, SAME_EVENT_TICKS + 1)
    glimpses = retina_of(root.family).glimpse(trace, gazes)
    taken = np.abs(vote(root.bank, glimpses).evidence - sightings.evidence[best]).argmin()
    look = _seen(beat, 0, OWN, glimpses[taken], int(beat.window.ticks(gazes[taken])))
    if root.context is None or contexts is None:
        return Part.of("", "lead", [look])
    context = contexts[[best]]
    inputs = dict(zip(root.context.owner.settings["inputs"], context[0], strict=False))
    # For a candidate that was judged twice, OWN holds the first verdict in place of the vote.
    looks = {name: look for name in (OWN, FIRST) if inputs[name] == inputs[FIRST]}
    return _weighed(root.context, context, vote(root.context, context), 0, looks)


@lru_cache(maxsize=1)
def _sightings(walked: SignalWalk) -> tuple[sighting.Sightings, Floats, Floats | None]:
    root, window = walked.state.plan.steps[0], walked.sight.window
    proposals = sighting.propose(window, root.family.settings["salience_floor"])[0]
    seen = sighting.sight(root, window.trace, proposals)
    judged = sighting.judge(root, window.trace, seen)
    return seen, judged.evidence, judged.contexts


def _readout(bank: Bank, votes: Votes, row: int, output: int) -> tuple[Doubles, list[Voter]]:
    """The one linear function that this vote amounted to, and who made it."""
    voters: Ints = votes.voters[row]
    weights, opinions = votes.weights[row].astype(np.float64), votes.opinions[row, :, output]
    return weights @ bank.raw_readouts[voters, output], [
        Voter(bank.voters[voter].id, round(float(weight), 4), round(float(opinion), 3))
        for voter, weight, opinion in zip(voters, weights, opinions, strict=True)
    ]


def _seen(beat: Opened, index: int, name: str, seen: Floats, gaze: int) -> Part:
    """Cells count from a flat line, and bearings from their average in teaching."""
    step = beat.plan.steps[index]
    retina = retina_of(step.family)
    readout, voters = _readout(step.bank, vote(step.bank, seen[None]), 0, 0)
    neutral = np.r_[ramp_glimpses(retina, (0.0,))[0], step.bank.lens.centre[retina.size : -1], 1]
    added = readout * (seen - neutral)
    cells = Cells(gaze + retina.spans, added[: retina.size])
    waves = by_wave(cells.along(cells.ticks), cells.ticks, list(beat.waves.values()))
    parts = [Part(wave, "wave", log_odds) for wave, log_odds in waves.items()]
    if index:
        parts.append(Part("where the gaze is", "bearings", float(added[retina.size :].sum())))
    parts.append(Part("a flat line", "prior", float(readout @ neutral)))
    whose = "glimpse" if name == OWN else "averaged glimpse"
    return Part.of(f"{whose} of {step.family.name}", "glimpse", parts, voters=voters, cells=cells)


def _weighed(
    bank: Bank, glimpses: Floats, votes: Votes, row: int, looks: Mapping[str, Part], output: int = 0
) -> Part:
    """Inputs count from their average in teaching."""
    readout, voters = _readout(bank, votes, row, output)
    neutral = np.r_[bank.lens.centre[:-1], 1]
    values, parts = glimpses[row].astype(np.float64), []
    added, fed = readout * (values - neutral), defaultdict(list)
    for column, name in enumerate(bank.owner.settings["inputs"]):
        if name in looks:
            fed[looks[name]].append(column)
        else:
            parts.append(Part(name, "input", float(added[column])))
    for look, columns in fed.items():
        weighed = look.reaching(float(values[columns[0]]), CAP, "limit")
        weighed = weighed.times(float(readout[columns].sum()))
        parts.append(
            weighed.reaching(float(added[columns].sum()), "less an average glimpse", "prior")
        )
    parts.append(Part("an average case", "prior", float(readout @ neutral)))
    return Part.of("", "lead", parts, voters=voters)


def _position(beat: Opened, index: int) -> Data:
    """How well the control, the voters and the leads agree on where a landmark is."""
    found, step, ms = beat.found, beat.plan.steps[index], 1000 / beat.plan.rate_hz
    own = found.done.own[index]
    shifts, weights = own.opinions[beat.row, :, 1] * SHIFT_UNIT, own.weights[beat.row]
    costs, at = beat.study.costs, (beat.event, index)
    miss = (found.offsets[at] - costs.expected[at])[0] / costs.spread[at]
    in_leads = found.ticks[beat.rows, index][found.present[beat.rows, index]]
    return {
        "landmark": step.family.name,
        "agreement": known(np.exp(-(miss**2) / 2), 3),
        "voters_scatter_ms": round(
            float(weights @ (shifts - weights @ shifts) ** 2) ** 0.5 * ms, 1
        ),
        "leads_scatter_ms": round(float(in_leads.std()) * ms, 1) if len(in_leads) > 1 else None,
    }
