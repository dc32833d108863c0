"""Controls as a walk tests them, along any number of axes (IV-C)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from saccade.agent.arrays import Doubles, Flags


@dataclass(frozen=True)
class Route:
    """From the source, shift the gaze by about `aim` and expect the target."""

    source: str
    target: str
    aim: tuple[float, ...]
    spread: float
    """Of the offsets in one scene, along each axis."""
    chance: float
    searched: bool
    """Whether the target may be absent."""
    stored: bool = True
    """Whether the graph has a control for it."""
    by_shape: bool = False
    """Whether each shape keeps trials of its own."""
    ms: float = 0
    """In one unit of the first axis, if that is time."""

    @property
    def recurs(self) -> bool:
        """Whether it leads from each event of a signal to the next."""
        return self.source == self.target and not self.searched


@dataclass(frozen=True, eq=False)
class Findings:
    """What following the routes from each event showed."""

    tried: Flags
    """By event and route."""
    offsets: Doubles
    """By event, route and axis; NaN where nothing was found."""
    fired: Mapping[str, Flags]
    """For each family and composite, the events at which it fired."""

    @cached_property
    def held(self) -> Flags:
        return ~np.isnan(self.offsets[..., 0])

    def __len__(self) -> int:
        return len(self.tried)
