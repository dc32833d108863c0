"""Following the controls between concepts. What one finds joins its origin as a composite."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from saccade.agent.images.frames import frame_of, through, turned_to
from saccade.agent.images.things import Group, Test
from saccade.memory.graph import Control

REACH = 4.0
"""A control's region, in spreads."""


def follow(controls: Sequence[Control], groups: Sequence[Group]) -> tuple[list[Group], list[Test]]:
    """Test each control from each sighting of its source, the best fits first."""
    groups, tests = list(groups), []
    for index, control in enumerate(controls):
        route, aim = control.settings, complex(*control.settings["offset"])
        origins = [group for group in groups if group.indicator == control.source]
        targets = [group for group in groups if group.indicator == control.target]
        pairs = [_test(index, control, *ends) for ends in product(origins, targets)]
        for test in sorted(pairs, key=lambda test: abs(test.offset - aim)):
            origin, target = test.origin, test.found
            free = target is not origin and origin in groups and target in groups
            if target and free and abs(test.offset - aim) <= REACH * route["spread"]:
                groups = [group for group in groups if group not in (origin, target)]
                groups.append(Group(route["makes"], origin.things + target.things))
                tests.append(test)
        tests += [_test(index, control, origin, None) for origin in origins if origin in groups]
    return groups, tests


def _test(index: int, control: Control, origin: Group, target: Group | None) -> Test:
    back, symmetry = frame_of(control.settings["frame"], origin.things[0])
    if target is None:
        return Test(index, origin, None, complex(np.nan, np.nan), np.asarray(np.linalg.inv(back)))
    shift = through(back[None], np.array([target.place - origin.place]))
    turn = turned_to(complex(*control.settings["offset"]), shift, symmetry)[0]
    back = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]]) @ back
    return Test(index, origin, target, shift[0] * turn, np.linalg.inv(back))
