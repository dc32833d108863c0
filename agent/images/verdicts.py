"""From the hypotheses of a search to the things that stand."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from saccade.agent.images.lattice import SPAN
from saccade.agent.images.poses import Pose
from saccade.agent.images.search import HOPELESS, Searched
from saccade.agent.images.things import Thing
from saccade.agent.spawning import Match, Named
from saccade.memory.plan import Plan
from saccade.memory.shapes import KnownShape

APART = 0.75
"""Of their mean size. Hypotheses nearer than this are about one object."""
SURE = 4.5
SCRAP = 0.6
"""Below this share of a kind's usual size, scraps of clutter can pass for it."""
TEMPERATURE = 4.0
"""Neighbouring cells overlap, so scores overstate their log odds by about this factor."""


@dataclass(frozen=True)
class Claim:
    """One hypothesis, once centred and judged."""

    score: float
    rival: int
    row: int
    fixation: int
    """Counted within its image."""
    pose: Pose
    evidence: float
    distance: float
    looks: int


def claims_of(searched: Searched) -> dict[int, list[Claim]]:
    """By image, the best first."""
    claims, scenes = defaultdict(list), searched.scenes
    numbers = np.arange(len(scenes)) - np.searchsorted(scenes, scenes)
    for rival, own in enumerate(searched.hypotheses):
        columns = own.score, own.fixation, own.place, own.finder.evidence, own.distance, own.looks
        for row, (score, fixation, (x, y, zoom), *rest) in enumerate(
            zip(*(column.tolist() for column in columns), strict=True)
        ):
            pose = Pose(x, y, SPAN * float(np.exp(zoom)))
            claims[int(scenes[fixation])].append(
                Claim(score, rival, row, int(numbers[fixation]), pose, *rest)
            )
    return {scene: sorted(own, key=lambda claim: -claim.score) for scene, own in claims.items()}


def things_of(plan: Plan, searched: Searched, claims: list[Claim]) -> list[Thing]:
    """Each claim that holds silences the weaker ones about the same object.

    Beyond as many objects as its teacher ever showed in one image, a kind must be plainly there.
    """
    things: list[Thing] = []
    for claim in claims:
        step, own = plan.rivals[claim.rival], searched.hypotheses[claim.rival]
        assert step.context is not None
        judge, taught = step.context.owner, step.family.settings
        holds = claim.evidence > HOPELESS and claim.distance <= judge.threshold
        holds = holds and claim.pose.size >= taught["least"]
        if holds and taught["alone"] and len(things) >= taught["most"]:
            holds = claim.evidence > SURE and claim.score > judge.settings["plain"]
            holds = holds and claim.pose.size > SCRAP * taught["size"]
        if holds and not any(overlap(claim.pose, thing.pose) for thing in things):
            fired = step.context.voters[own.context.voters[claim.row, 0]].id
            known = KnownShape(step.family.id, step.family.count, claim.distance, {})
            things.append(
                Thing(
                    *(claim.pose, Named(known, Match.TAUGHT), known.id, fired, judge.threshold),
                    confidence=_confidence(plan, claim, claims),
                    hypothesis=(claim.rival, claim.row),
                )
            )
    return things


def overlap(first: Pose, second: Pose) -> bool:
    apart = ((first.x - second.x) ** 2 + (first.y - second.y) ** 2) ** 0.5
    return bool(apart < APART * (first.size + second.size) / 2)


def _confidence(plan: Plan, winner: Claim, claims: list[Claim]) -> float:
    """Against the best claim of each other name about the same object, and the background."""
    best: dict[str, float] = {}
    for claim in claims:
        if claim.score <= winner.score and overlap(claim.pose, winner.pose):
            best.setdefault(plan.rivals[claim.rival].family.name, claim.score - winner.score)
    odds = np.exp(np.array(list(best.values())) / TEMPERATURE).sum()
    return float(1 / (odds + np.exp(-winner.evidence)))
