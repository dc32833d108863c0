"""A scene: the leads of one recording, read piece by piece."""

import zlib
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
        return self._hashes[0]

    @property
    def checksums(self) -> list[list[int]]:
        """For each lead, a number of samples and their CRC-32, which hold when its file grows.

        They leave out the last sample, which may be cut short, and gaps, which a longer time
        column may place differently.
        """
        return self._hashes[1]

    def begins_with(self, checksums: Sequence[Sequence[int]]) -> bool:
        """Whether the leads begin with the samples that had these `checksums`."""
        left, sums = [count for count, _ in checksums], [0] * len(checksums)
        for chunk in self.chunks():
            for lead, values in enumerate(chunk):
                part = _present(values)[: left[lead]]
                left[lead], sums[lead] = left[lead] - len(part), zlib.crc32(part.data, sums[lead])
            if not any(left):
                break
        return not any(left) and sums == [crc for _, crc in checksums]

    @cached_property
    def _hashes(self) -> tuple[str, list[list[int]]]:
        hashes = [sha256(f"{lead.rate_hz:.4f}".encode()) for lead in self.leads]
        counts, sums, last = [0] * len(hashes), [0] * len(hashes), [b""] * len(hashes)
        for chunk in self.chunks():
            for lead, values in enumerate(chunk):
                hashes[lead].update(np.ascontiguousarray(values).data)
                if len(part := _present(values)):
                    sums[lead] = zlib.crc32(part[:-1].data, zlib.crc32(last[lead], sums[lead]))
                    counts[lead], last[lead] = counts[lead] + len(part), part[-1:].tobytes()
        digest = sha256(b"".join(sorted(hashed.digest() for hashed in hashes))).hexdigest()
        return digest, [[max(n - 1, 0), crc] for n, crc in zip(counts, sums, strict=True)]


def _present(values: NDArray[np.float32]) -> NDArray[np.float32]:
    missing = np.isnan(values)
    return values[~missing] if missing.any() else np.ascontiguousarray(values)
