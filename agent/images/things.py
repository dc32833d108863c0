"""What a walk finds in an image."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from saccade.agent.arrays import Floats
from saccade.agent.images.poses import Concept, Pose
from saccade.memory.graph import Control


@dataclass(frozen=True, eq=False)
class Thing:
    """One object, in the pixels of its scene's ink."""

    kind: str
    """The id of its taught family or of its concept; empty if it is unclear."""
    indicator: str
    """The prototype that fired."""
    match: Literal["taught", "recalled", "spawned", "unclear"]
    pose: Pose
    distance: float = np.nan
    threshold: float = np.nan
    confidence: float = np.nan
    concept: Concept | None = None
    glimpse: Floats = field(default_factory=lambda: np.zeros(0, np.float32))
    """Of a figure: its outline, turned to fit its concept."""
    hypothesis: tuple[int, int] | None = None
    """Of a taught thing: its rival in the plan, and its row among that rival's hypotheses."""
    chance: float = 1.0
    bits: float = 0.0


@dataclass(frozen=True, eq=False)
class Group:
    """A thing, or things that a composite has joined. Its gaze rests on the first."""

    indicator: str
    things: tuple[Thing, ...]


@dataclass(frozen=True, eq=False)
class Test:
    """A control that was followed from a group."""

    control: Control
    origin: Group
    found: Group | None
    error: float
    """From where the control led to what was found, in pixels."""
    chance: float
    bits: float


def groups_of(things: Sequence[Thing]) -> list[Group]:
    return [Group(family_id(thing.kind), (thing,)) for thing in things if thing.concept]


def family_id(shape: str) -> str:
    """A concept gets a family once it has controls."""
    return f"{shape}+family"
