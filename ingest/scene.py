"""A scene: the leads of one recording, read piece by piece."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from hashlib import sha256

import numpy as np
from numpy.typing import ArrayLike, NDArray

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
    with_leads: "Callable[[Sequence[str]], Scene] | None" = None
    """Opens the same file or array with the leads of these names."""

    @property
    def seconds(self) -> float:
        return max(lead.samples / lead.rate_hz for lead in self.leads)

    def only(self, lead: int) -> "Scene":
        def chunks() -> Iterator[Chunk]:
            return ([chunk[lead]] for chunk in self.chunks())

        return replace(self, leads=(self.leads[lead],), chunks=chunks)

    def between(self, bounds: ArrayLike) -> list[list[NDArray[np.float32]]]:
        """The samples from one number up to another, by span and lead, in one pass."""
        edges = np.asarray(bounds, np.int64).clip(0)
        held: list[list[list[NDArray[np.float32]]]] = [[[] for _ in self.leads] for _ in edges]
        read = np.zeros(len(self.leads), np.int64)
        for chunk in self.chunks():
            for parts, within in zip(held, (edges - read[:, None]).clip(0), strict=True):
                for part, values, (start, stop) in zip(parts, chunk, within, strict=True):
                    part.append(values[start:stop].copy())
            read += [len(values) for values in chunk]
            if (read >= edges[..., 1]).all():
                break
        return [[np.concatenate(part) for part in parts] for parts in held]

    def beginning(self, leads: Sequence[Lead]) -> "Scene":
        """The first samples of each lead, as many as the lead that replaces it says."""

        def chunks() -> Iterator[Chunk]:
            left = [lead.samples for lead in leads]
            for chunk in self.chunks():
                part = [values[:count] for values, count in zip(chunk, left, strict=True)]
                left = [count - len(values) for values, count in zip(part, left, strict=True)]
                yield part
                if not any(left):
                    return

        return replace(self, leads=tuple(leads), chunks=chunks)

    @property
    def digest(self) -> str:
        """A hash of the rates and samples alone, so that a renamed copy is the same content."""
        return self._digests[0]

    @property
    def digest_but_last(self) -> str:
        """The same without each lead's last sample, which a file still being written may cut."""
        return self._digests[1]

    @cached_property
    def _digests(self) -> tuple[str, str]:
        hashes = [sha256(f"{lead.rate_hz:.4f}".encode()) for lead in self.leads]
        last = [b""] * len(hashes)
        for chunk in self.chunks():
            for lead, values in enumerate(chunk):
                if len(values):
                    hashes[lead].update(last[lead])
                    hashes[lead].update(np.ascontiguousarray(values[:-1]).data)
                    last[lead] = values[-1:].tobytes()

        def together() -> str:
            return sha256(b"".join(sorted(hashed.digest() for hashed in hashes))).hexdigest()

        but_last = together()
        for hashed, sample in zip(hashes, last, strict=True):
            hashed.update(sample)
        return together(), but_last
