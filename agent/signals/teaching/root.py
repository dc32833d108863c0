"""Teaching the root: the indicator from which every walk sets out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.agent.fit import Examples, Recipe, fit
from saccade.agent.signals import sighting
from saccade.agent.signals.optics import Optics
from saccade.agent.signals.outline import Outliner
from saccade.agent.signals.retina import Retina, retina_of
from saccade.agent.signals.surroundings import CONTEXT
from saccade.agent.signals.teaching import examples
from saccade.agent.signals.teaching.course import Course, control_of
from saccade.agent.signals.teaching.excerpts import Excerpt
from saccade.agent.signals.teaching.noises import background
from saccade.agent.signals.teaching.rearranging import is_steady, rearrange
from saccade.agent.signals.teaching.variation import drop_events
from saccade.agent.signals.trace import BORDER
from saccade.memory.bank import Bank
from saccade.memory.graph import Graph


def teach_root(course: Course, excerpts: Sequence[Excerpt], explores: bool) -> None:
    """`explores` lets `learn` look for controls from it."""
    settings = {
        "optics": course.optics.settings,
        "retina": Retina.foveated(16, 7, 80).settings,
        "outline": Outliner().settings,
        "salience_floor": _salience_floor(excerpts, course.optics),
        "explores": explores,
    }
    count = sum(len(excerpt.roots) for excerpt in excerpts)
    root = course.family(excerpts[0].landmarks[0].name, settings, count)
    retina, floor = retina_of(root), root.settings["salience_floor"]
    parts = [
        examples.root_examples(copy, copy.window(course.optics), retina, floor, course.random)
        for copy in _copies(course, excerpts, squares=True)
    ]
    recipe = Recipe(3 * course.effort.prototypes, (True, False), emphasis=retina.emphasis)
    course.fit(root, parts, recipe)

    context = course.composite(
        f"{root.id}+rhythm",
        f"{root.name} in rhythm",
        "context",
        [root.id],
        {"judges": root.id, "inputs": CONTEXT},
    )
    step, recipe = course.plan.steps[0], Recipe(course.effort.prototypes, (True,))
    # A context sees little of shape, so square waves would turn it against all wide, steady events.
    copies = list(_copies(course, excerpts, squares=False))

    def seen(copies: Sequence[Excerpt], first: Bank | None) -> list[Examples]:
        windows = ((copy, copy.window(course.optics)) for copy in copies)
        return [
            examples.root_context_examples(copy, window, step, first) for copy, window in windows
        ]

    # Second thoughts build on first verdicts, so a draft has to give those.
    draft, *voters = fit(context, Examples.join(seen(copies[::3], None)), recipe).indicators
    course.fit(context, seen(copies, step.context or Bank.of(draft, voters)), recipe)


def teach_interval(course: Course, intervals: Doubles) -> None:
    """The control from one root to the next."""
    root, route = course.plan.steps[0].family, {"interval": float(np.median(intervals))}
    course.add(
        Graph(controls=[control_of(course, root.id, root.id, intervals, len(intervals), route)])
    )


def _copies(course: Course, excerpts: Sequence[Excerpt], squares: bool) -> Iterator[Excerpt]:
    """Varied copies, some with events dropped, and now and then a stretch with no events."""
    random = course.random
    kinds = [[each for each in excerpts if each.delineated == kind] for kind in (True, False)]
    kinds = [kind for kind in kinds if kind]
    steady = [each for each in excerpts if is_steady(each)] if course.guests.waves else []
    kinds.append(
        [
            rearrange(each, course.guests, random, 16, jitter, speed)
            for each in steady
            for jitter, speed in ((0, 1), (0, 1), (0.22, 1), (0, random.uniform(1, 3)))
        ]
    )
    for kind in kinds:
        for copy in course.copies(kind, 2.4 / len(kinds), 1, harshness=0.5):
            dropping = copy.delineated and not len(copy.classes) and random.random() < 0.1
            yield drop_events(copy, random) if dropping else copy
            if random.random() < 0.06:
                values = background(copy.length, course.variation.noise, random, squares)
                nothing = {name: np.zeros(0) for name in copy.ticks}
                yield replace(copy, values=values, ticks=nothing, marked=(0, copy.length))


def _salience_floor(excerpts: Sequence[Excerpt], optics: Optics) -> float:
    """Well under the salience of nearly every marked root."""
    heights = [
        sighting.salience(excerpt.window(optics).trace, excerpt.roots.astype(np.int64) + BORDER)
        for excerpt in excerpts[:: max(len(excerpts) // 300, 1)]
    ]
    return round(min(0.5 * float(np.percentile(np.concatenate(heights), 1)), 0.3), 3)
