"""A scene: the leads of one recording, read piece by piece."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from hashlib import sha256

import numpy as np
from numpy.typing import NDArray

Chunk = Sequence[NDArray[np.float32]]
"""The next samples of each lead, covering about the same stretch of time. NaN marks a gap."""


@dataclass(frozen=True)
class Lead:
    name: str
    rate_hz: float
    samples: int
    calibrated: bool
    """Whether the values are millivolts. Otherwise their unit is unknown."""


@dataclass(frozen=True)
class Scene:
    name: str
    leads: tuple[Lead, ...]
    chunks: Callable[[], Iterator[Chunk]]
    """Gives the recording from its start, on each call."""
    source: str | None = None
    """The absolute path or the address that it was read from."""
    start: datetime | None = None

    @property
    def seconds(self) -> float:
        return max(lead.samples / lead.rate_hz for lead in self.leads)

    def only(self, lead: int) -> "Scene":
        def chunks() -> Iterator[Chunk]:
            return ([chunk[lead]] for chunk in self.chunks())

        return replace(self, leads=(self.leads[lead],), chunks=chunks)

    @cached_property
    def digest(self) -> str:
        """A hash of the rates and samples alone, so that a renamed copy is the same content."""
        hashes = [sha256(f"{lead.rate_hz:.4f}".encode()) for lead in self.leads]
        for chunk in self.chunks():
            for hashed, values in zip(hashes, chunk, strict=True):
                hashed.update(np.ascontiguousarray(values).data)
        return sha256(b"".join(sorted(hashed.digest() for hashed in hashes))).hexdigest()
