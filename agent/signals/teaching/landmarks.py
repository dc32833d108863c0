"""Teaching the landmarks beyond the root, and the controls that lead to them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.agent.fit import Examples, Recipe
from saccade.agent.signals.retina import NARROW, WIDE, retina_of
from saccade.agent.signals.teaching import examples
from saccade.agent.signals.teaching.course import Course, control_of
from saccade.agent.signals.teaching.excerpts import Excerpt
from saccade.agent.signals.teaching.rearranging import is_self_contained, is_steady, rearrange
from saccade.agent.signals.weighing import CONTEXT
from saccade.ingest.marks import Landmark
from saccade.memory.graph import Control

REARRANGED_SHARE = 0.25


def teach_landmarks(
    course: Course, excerpts: Sequence[Excerpt], landmarks: Sequence[Landmark], leeway: float = 0
) -> list[Control]:
    """Give each landmark prototypes, and return its control for the caller to add.

    With `leeway`, a control's region is that share of its offset to either side.
    """
    varied = [] if leeway else list(course.copies(excerpts, 0.1, 0))
    controls = {each: _control(course, each, excerpts, varied, leeway) for each in landmarks}
    families = {
        each: course.family(
            each.name,
            {"retina": (WIDE if each.searched else NARROW).settings},
            controls[each].trials.confirmed,
        )
        for each in landmarks
    }
    parts: dict[Landmark, list[Examples]] = defaultdict(list)
    for copy in _copies(course, excerpts, 1, 1):
        window = copy.window(course.optics)
        for landmark in _taught_by(copy, landmarks):
            route, retina = controls[landmark].settings, retina_of(families[landmark])
            parts[landmark].append(
                examples.landmark_examples(copy, window, landmark, route, retina, course.random)
            )
    for landmark, family in families.items():
        count = course.effort.prototypes * (2 if landmark.searched else 1)
        recipe = Recipe(count, (True, False), emphasis=retina_of(family).emphasis)
        course.fit(family, parts[landmark], recipe)
    return list(controls.values())


def teach_contexts(
    course: Course, excerpts: Sequence[Excerpt], landmarks: Sequence[Landmark]
) -> None:
    """For each searched landmark, how far to believe what the walk finds."""
    plan = course.plan
    steps = {
        landmark: index
        for landmark in landmarks
        if landmark.searched and (index := plan.index(course.family(landmark.name).id))
    }
    parts: dict[Landmark, list[Examples]] = defaultdict(list)
    for copy, found in course.walks(_copies(course, excerpts, 0.4, 1.5)):
        for landmark in _taught_by(copy, list(steps)):
            parts[landmark].append(
                examples.context_examples(copy, landmark, steps[landmark], found)
            )
    for landmark, seen in parts.items():
        step = steps[landmark]
        family, parent = plan.steps[step].family, plan.steps[plan.steps[step].parent].family
        context = course.composite(
            f"{parent.id}+{family.id}",
            f"{parent.name} with {family.name}",
            "context",
            [parent.id, family.id],
            {"judges": family.id, "inputs": CONTEXT},
        )
        course.fit(context, seen, Recipe(4, (True,), epochs=10, decay=1))


def _copies(
    course: Course, excerpts: Sequence[Excerpt], share: float, loudness: float
) -> Iterator[Excerpt]:
    """Varied copies; then rearranged ones, whose guests show roots that nothing leads up to."""
    yield from course.copies(excerpts, share, loudness)
    if course.guests.waves:
        hosts = [each for each in excerpts if is_steady(each) and is_self_contained(each)]
        visited = [rearrange(each, course.guests, course.random, 12) for each in hosts * 3]
        yield from course.copies(visited, REARRANGED_SHARE * share, loudness)


def _taught_by(copy: Excerpt, landmarks: Sequence[Landmark]) -> list[Landmark]:
    """A rearranged copy, which has classes, teaches only what may be absent."""
    marked = [each for each in landmarks if each in copy.landmarks]
    return [each for each in marked if each.searched or not len(copy.classes)]


def _control(
    course: Course,
    landmark: Landmark,
    excerpts: Sequence[Excerpt],
    varied: Sequence[Excerpt],
    leeway: float,
) -> Control:
    assert landmark.parent is not None
    offsets = _offsets(excerpts, landmark)
    tried = sum(int(examples.judged_events(excerpt, landmark).sum()) for excerpt in excerpts)
    aim = float(np.median(offsets))
    low, high = np.percentile(np.r_[offsets, _offsets(varied, landmark)], [0.1, 99.9])
    route = {
        "searched": landmark.searched,
        "aim": aim,
        "spread": max(float(offsets.std()), 0.1 * abs(aim), 1),
        "chance": len(offsets) / tried,
        "from": min(float(low), aim - leeway * abs(aim)),
        "to": max(float(high), aim + leeway * abs(aim)),
    }
    source, target = course.family(landmark.parent).id, course.family(landmark.name).id
    return control_of(course, source, target, offsets, tried, route)


def _offsets(excerpts: Sequence[Excerpt], landmark: Landmark) -> Doubles:
    assert landmark.parent is not None
    offsets = [each.ticks[landmark.name] - each.ticks[landmark.parent] for each in excerpts]
    joined = np.concatenate([np.zeros(0), *offsets])
    return joined[~np.isnan(joined)]  # type: ignore[no-any-return]
