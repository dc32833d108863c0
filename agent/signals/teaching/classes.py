"""Teaching the classes of events, from how each compares with its recording's usual one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from saccade.agent.fit import Examples, Recipe
from saccade.agent.signals.comparison import COMPARISON
from saccade.agent.signals.teaching import examples
from saccade.agent.signals.teaching.course import Course, parts_of
from saccade.agent.signals.teaching.excerpts import Excerpt
from saccade.agent.signals.teaching.rearranging import is_steady, rearrange
from saccade.agent.signals.teaching.variation import vary

MOST_OF_A_CLASS = 400
"""A recording's events of one class count as at most this many, so that no one person sets it."""
MOST_USUAL = 1600
MADE_UP_CYCLES = 100
MADE_UP_WEIGHT = 0.3
"""Of an odd event in a rearranged copy, where they are commoner than in life."""


def teach_classes(course: Course, excerpts: Sequence[Excerpt], timed: Sequence[str]) -> None:
    plan, classed = course.plan, [excerpt for excerpt in excerpts if len(excerpt.classes)]
    names = sorted({str(name) for excerpt in classed for name in excerpt.classes})
    if plan.classes is not None:
        names = list(plan.classes.owner.settings["classes"])
    if len(names) < 2 or not classed:
        return
    parts = []
    for copies, odd_weight in (
        (_whole(course, classed), 1),
        (_made_up(course, excerpts), MADE_UP_WEIGHT),
    ):
        for copy, found in course.walks(copies):
            events, rows = examples.matched(copy, found)
            classes = copy.classes[events]
            _, kind, counts = np.unique(classes, return_inverse=True, return_counts=True)
            usual = classes == course.guests.usual
            weight = np.minimum(np.where(usual, MOST_USUAL, MOST_OF_A_CLASS) / counts[kind], 1)
            weight[~usual] *= odd_weight
            targets = classes[:, None] == np.array(names)
            weights = np.broadcast_to(weight[:, None], targets.shape)
            parts.append(Examples(found.comparison.glimpses[rows], targets, weights))
    root = plan.steps[0].family
    settings = {"classes": names, "timed": timed, "inputs": COMPARISON}
    owner = course.composite(
        f"{root.id}+class", f"class of {root.name}", "classes", [root.id], settings
    )
    if parts:
        course.fit(owner, parts, Recipe(8, (True,) * len(names), epochs=4, decay=1))


def _whole(course: Course, excerpts: Sequence[Excerpt]) -> Iterator[Excerpt]:
    """Uncut, since a class is judged against the rest of its recording."""
    events = sum(len(excerpt.roots) for excerpt in excerpts)
    variation = replace(course.variation, loudness=2)
    for turn in range(int(np.clip(2.5 * course.effort.events / events, 1, 8))):
        for excerpt in excerpts:
            yield vary(excerpt, variation, course.random) if turn else excerpt


def _made_up(course: Course, excerpts: Sequence[Excerpt]) -> Iterator[Excerpt]:
    steady = [part for part in parts_of(excerpts) if is_steady(part)]
    variation, random = replace(course.variation, loudness=1.5), course.random
    for _ in range(2 * course.effort.events // MADE_UP_CYCLES if steady else 0):
        copy = rearrange(
            steady[random.integers(len(steady))], course.guests, random, MADE_UP_CYCLES
        )
        if len(copy.classes):
            yield vary(copy, variation, random)
