"""The story of one thing, and of the image that holds it, in the pixels of its file."""

from collections.abc import Mapping

from saccade.agent.arrays import Doubles
from saccade.agent.images.eye import ImageWalk
from saccade.agent.images.poses import Pose
from saccade.agent.images.sighting import Seen
from saccade.agent.images.things import ROOT, Test
from saccade.agent.images.verdicts import Claim
from saccade.agent.spawning import Match
from saccade.agent.story import Story, rounded, route_story, shape_story, votes_story
from saccade.memory.plan import Plan

Names = Mapping[str, str]
"""By id. What has no name goes by its id."""


def image_story(walked: ImageWalk, seen: Seen, names: Names) -> Story:
    step, (width, height) = seen.scene.step, seen.scene.size
    claims: list[list[Story]] = [[] for _ in seen.fixations]
    for claim in seen.claims:
        claims[claim.fixation].append(_claim(claim, seen, walked.state.plan))
    return {
        "file": seen.scene.name,
        "width": width * step,
        "height": height * step,
        "glimpses": seen.glimpses,
        "fixations": [
            {"x": rounded(x * step, 1), "y": rounded(y * step, 1), "hypotheses": own}
            for (x, y), own in zip(seen.fixations, claims, strict=True)
        ],
        "objects": [story_of(walked, event, seen, names) for event in seen.events],
    }


def story_of(walked: ImageWalk, event: int, seen: Seen, names: Names) -> Story:
    thing, row = seen.things[event - seen.first], row_of(walked, event, seen, names)
    root = {
        "landmark": row["label"] if thing.hypothesis else "a figure",
        "family": thing.kind if thing.hypothesis else ROOT,
        "present": True,
    } | {key: row[key] for key in ("x", "y", "indicator", "confidence")}
    tests = [test for test in seen.tests if test.origin.things[0] is thing]
    # The things of an image come in no order, so none leads one to expect the next one's shape.
    unforeseen = {"expected": None, "distance_to_expected": None}
    return row | {
        "bits": row["surprise_bits"] or 0.0,
        "shape": shape_story(walked, event, thing.threshold) | unforeseen,
        "fixations": [root, *(_fixation(walked, event, test, seen, names) for test in tests)],
    }


def row_of(walked: ImageWalk, event: int, seen: Seen, names: Names) -> Story:
    """What the objects table says of it."""
    assert walked.study is not None
    thing = seen.things[event - seen.first]
    wholes = [group for group in seen.groups if len(group.things) > 1]
    group = next((number for number, whole in enumerate(wholes) if thing in whole.things), None)
    posed = {name: getattr(thing.pose, name) for name in ("rotation", "shear", "stretch")}
    return {
        "object": event - seen.first,
        "label": names.get(thing.kind, thing.kind) or None,
        **_place(thing.pose, seen.scene.step),
        **{name: rounded(value) if thing.concept else None for name, value in posed.items()},
        "indicator": thing.indicator or None,
        "match": Match(walked.study.matches.match[event]).name.lower(),
        "confidence": rounded(thing.confidence, 4),
        "surprise_bits": rounded(walked.study.costs.bits[event]) if thing.kind else None,
        "composite": None if group is None else names[wholes[group].indicator],
        "group": group,
    }


def _place(pose: Pose, step: int) -> Story:
    return {name: rounded(getattr(pose, name) * step, 2) for name in ("x", "y", "size")}


def _fixation(walked: ImageWalk, event: int, test: Test, seen: Seen, names: Names) -> Story:
    assert walked.study is not None
    route, step, at = walked.state.eye.routes[test.route], seen.scene.step, (event, test.route)
    found = test.found.things[0] if test.found else None

    def pixels(offset: Doubles) -> list[float | None]:
        return [rounded(each * step, 1) for each in test.to_pixels @ offset]

    return route_story(walked, *at) | {
        "landmark": names[route.target],
        "from": names[route.source],
        "expected_px": pixels(walked.study.costs.expected[at]),
        "found_px": pixels(walked.study.found.offsets[at]) if found else None,
        "object": seen.things.index(found) if found else None,
        **{axis: rounded(getattr(found.pose, axis) * step, 2) if found else None for axis in "xy"},
    }


def _claim(claim: Claim, seen: Seen, plan: Plan) -> Story:
    assert seen.searched is not None
    rival, step = plan.rivals[claim.rival], seen.scene.step
    own = seen.searched.hypotheses[claim.rival]
    stands = [i for i, t in enumerate(seen.things) if t.hypothesis == (claim.rival, claim.row)]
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
        "votes": votes_story(rival.bank, own.finder, claim.row),
    }
