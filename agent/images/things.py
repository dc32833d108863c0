"""What a walk finds in an image."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.agent.images.outline import THRESHOLD, Outline
from saccade.agent.images.poses import Concept, Pose
from saccade.agent.spawning import Named

ROOT = "object"
"""The indicator that holds the retina. Every kind and concept is a variant of it."""


@dataclass(frozen=True, eq=False)
class Thing:
    """One object, in the pixels of its scene's ink: of a taught kind, or a figure."""

    pose: Pose
    named: Named | None
    """What its family, or the memory's concepts, made of it at first sight."""
    kind: str = ""
    """The id of its taught family or of its concept; empty while it is unclear."""
    indicator: str = ""
    """The prototype that fired."""
    threshold: float = THRESHOLD
    confidence: float = np.nan
    hypothesis: tuple[int, int] | None = None
    """Of a taught thing: its rival in the plan, and its row among that rival's hypotheses."""
    outline: Outline | None = None
    concept: Concept | None = None


@dataclass(frozen=True, eq=False)
class Group:
    """A thing, or things that a composite has joined. Its gaze rests on the first."""

    indicator: str
    things: tuple[Thing, ...]

    @property
    def place(self) -> complex:
        return complex(self.things[0].pose.x, self.things[0].pose.y)


@dataclass(frozen=True, eq=False)
class Test:
    """A route that was followed from a group."""

    route: int
    origin: Group
    found: Group | None
    offset: complex
    """To what was found, in the route's frame."""
    to_pixels: Doubles
    """The matrix from that frame."""


def groups_of(things: Sequence[Thing]) -> list[Group]:
    return [Group(family_id(thing.kind), (thing,)) for thing in things if thing.concept]


def family_id(shape: str) -> str:
    """A concept gets a family once it has controls."""
    return f"{shape}+family"
