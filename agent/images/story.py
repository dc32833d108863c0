"""One image's walk as plain data, in the pixels of its file."""

from collections.abc import Mapping

from saccade.agent.images.poses import Pose
from saccade.agent.images.things import Test, Thing
from saccade.agent.images.verdicts import Claim
from saccade.agent.images.walk import Seen
from saccade.agent.story import Story, rounded
from saccade.memory.plan import Plan

Names = Mapping[str, str]
"""By id. What has no name goes by its id."""


def story_of(seen: Seen, plan: Plan, names: Names) -> Story:
    step, (width, height) = seen.scene.step, seen.scene.size
    fixations: list[Story] = [
        {"x": rounded(x * step, 1), "y": rounded(y * step, 1)} for x, y in seen.fixations
    ]
    claims: list[list[Story]] = [[] for _ in fixations]
    for claim in seen.claims:
        claims[claim.fixation].append(_claim(claim, seen, plan))
    return {
        "file": seen.scene.name,
        "width": width * step,
        "height": height * step,
        "glimpses": seen.glimpses,
        "fixations": [f | {"hypotheses": own} for f, own in zip(fixations, claims, strict=True)],
        "objects": objects_of(seen, names),
        "controls": [_test(test, seen, names) for test in seen.tests],
    }


def objects_of(seen: Seen, names: Names) -> list[Story]:
    wholes = [group for group in seen.groups if len(group.things) > 1]
    part_of = {
        thing: {"composite": names[group.indicator], "group": number}
        for number, group in enumerate(wholes)
        for thing in group.things
    }
    return [
        {"object": number}
        | _thing(thing, seen.scene.step, names)
        | part_of.get(thing, {"composite": None, "group": None})
        for number, thing in enumerate(seen.things)
    ]


def _thing(thing: Thing, step: int, names: Names) -> Story:
    pose = thing.pose
    posed = {"rotation": pose.rotation, "shear": pose.shear, "stretch": pose.stretch}
    return {
        "label": names.get(thing.kind, thing.kind) or None,
        **_place(pose, step),
        **{name: rounded(value) if thing.concept else None for name, value in posed.items()},
        "indicator": thing.indicator or None,
        "match": thing.match,
        "confidence": rounded(thing.confidence, 4),
        "distance": rounded(thing.distance),
        "threshold": rounded(thing.threshold),
        "chance": rounded(thing.chance, 5) if thing.kind else None,
        "surprise_bits": rounded(thing.bits) if thing.kind else None,
    }


def _place(pose: Pose, step: int) -> Story:
    return {name: rounded(getattr(pose, name) * step, 2) for name in ("x", "y", "size")}


def _claim(claim: Claim, seen: Seen, plan: Plan) -> Story:
    assert seen.searched is not None
    rival, step = plan.rivals[claim.rival], seen.scene.step
    own = seen.searched.hypotheses[claim.rival]
    stands = [i for i, t in enumerate(seen.things) if t.hypothesis == (claim.rival, claim.row)]
    votes = (column[claim.row] for column in (own.finder.voters, own.finder.weights))
    return {
        "label": rival.family.name,
        "family": rival.family.id,
        **_place(claim.pose, step),
        "microsaccades": [
            [rounded(x * step, 1), rounded(y * step, 1)]
            for rows, places in own.trail
            for x, y, _ in places[(rows == own.fixation[claim.row]) & (claim.looks > 0)]
        ],
        "log_odds": rounded(claim.evidence, 2),
        "score": rounded(claim.score, 2),
        "distance": rounded(claim.distance),
        "object": stands[0] if stands else None,
        "votes": [
            {"indicator": rival.bank.voters[voter].id}
            | {"weight": rounded(weight), "log_odds": rounded(opinion[0], 2)}
            for voter, weight, opinion in zip(*votes, own.finder.opinions[claim.row], strict=True)
        ],
    }


def _test(test: Test, seen: Seen, names: Names) -> Story:
    return {
        "from": seen.things.index(test.origin.things[0]),
        "source": names[test.origin.indicator],
        "expected": names[test.control.target],
        "found": seen.things.index(test.found.things[0]) if test.found else None,
        "error": rounded(test.error * seen.scene.step, 1),
        "chance": rounded(test.chance),
        "bits": rounded(test.bits),
    }
