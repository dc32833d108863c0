"""The beat shapes that a memory knows, searched exactly through FAISS."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, pairwise
from math import sqrt
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray

from saccade.memory.graph import Control, Floats, Indicator, Trials

REPACK_AFTER = 4096
"""Changed shapes kept beside the arrays. Each commit copies these; a repack copies everything."""

Hit = tuple[float, str, float]
"""The distance to a shape, its id and its threshold."""


@dataclass(frozen=True)
class KnownShape:
    id: str
    count: int
    distance: float
    controls: Mapping[str, Trials]
    """By target id."""
    vector: Floats = field(default_factory=lambda: np.zeros(0, np.float32), compare=False)


@dataclass(frozen=True, eq=False)
class Shape:
    id: str
    count: int
    threshold: float
    vector: Floats
    controls: Mapping[str, Trials]


@dataclass(frozen=True, eq=False)
class Packed:
    """Shapes as flat arrays, in the order of their ids, fit to be memory-mapped."""

    ids: NDArray[np.bytes_]
    counts: NDArray[np.int64]
    thresholds: NDArray[np.float64]
    vectors: Floats
    degrees: NDArray[np.int64]
    """How many consecutive rows of `targets` and `trials` each shape has."""
    targets: NDArray[np.bytes_]
    trials: NDArray[np.int64]

    @classmethod
    def of(cls, shapes: Iterable[Shape]) -> "Packed":
        ordered = sorted(shapes, key=lambda shape: shape.id)
        edges = [shape.controls[key] for shape in ordered for key in sorted(shape.controls)]
        sums = [(edge.tried, edge.confirmed, edge.sum_ms, edge.sum_squares_ms2) for edge in edges]
        return cls(
            np.array([shape.id.encode() for shape in ordered], np.bytes_),
            np.array([shape.count for shape in ordered], np.int64),
            np.array([shape.threshold for shape in ordered], np.float64),
            np.array([shape.vector for shape in ordered], np.float32),
            np.array([len(shape.controls) for shape in ordered], np.int64),
            np.array([edge.target.encode() for edge in edges], np.bytes_),
            np.array(sums, np.int64).reshape(-1, 4),
        )

    @cached_property
    def _starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.degrees) - self.degrees

    def row(self, key: str) -> int:
        return int(self.ids.searchsorted(key.encode()))

    def holds(self, key: str) -> bool:
        row = self.row(key)
        return bool(row < len(self.ids) and self.ids[row] == key.encode())

    def shape(self, row: int) -> Shape:
        key = self.ids[row].decode()
        own = slice(self._starts[row], self._starts[row] + self.degrees[row])
        targets = [target.decode() for target in self.targets[own].tolist()]
        controls = {
            target: Trials(key, target, *sums)
            for target, sums in zip(targets, self.trials[own].tolist(), strict=True)
        }
        count, threshold = int(self.counts[row]), float(self.thresholds[row])
        return Shape(key, count, threshold, self.vectors[row], controls)

    def taken(self, rows: NDArray[np.intp]) -> "Packed":
        degrees = self.degrees[rows]
        shifts = self._starts[rows] - (np.cumsum(degrees) - degrees)
        edges = np.repeat(shifts, degrees) + np.arange(degrees.sum())
        return Packed(
            self.ids[rows],
            self.counts[rows],
            self.thresholds[rows],
            self.vectors[rows],
            degrees,
            self.targets[edges],
            self.trials[edges],
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {name: getattr(self, name) for name in self.__dataclass_fields__}


@dataclass(frozen=True, eq=False)
class ShapeIndex:
    packed: Packed
    changed: Mapping[str, Shape | None] = field(default_factory=dict)
    """What has changed since packing; None marks a shape that left."""
    added: Sequence[str] = ()
    added_vectors: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    @classmethod
    def of(cls, nodes: Sequence[Indicator], controls: Sequence[Control]) -> "ShapeIndex":
        own: dict[str, dict[str, Trials]] = defaultdict(dict)
        for control in controls:
            own[control.source][control.target] = control.trials
        return cls(Packed.of(Shape(n.id, n.count, n.threshold, n.vector, own[n.id]) for n in nodes))

    def __len__(self) -> int:
        gone = sum(shape is None for shape in self.changed.values())
        return len(self.packed.ids) + len(self.added) - gone

    def __iter__(self) -> Iterator[Shape]:
        packed = self.repacked()
        return map(packed.shape, range(len(packed.ids)))

    @property
    def width(self) -> int | None:
        """The length of every vector, once there is one."""
        return self._parts[0][0].shape[1] if self._parts else None

    def recall(self, glimpses: Floats) -> KnownShape | None:
        """The shape nearest to any of these glimpses of one event, if within its threshold."""
        return self.recall_each([glimpses])[0]

    def recall_each(self, events: Sequence[Floats]) -> list[KnownShape | None]:
        """In a large memory, one search for many events costs little more than that for one."""
        if not events:
            return []
        glimpses = np.concatenate(events, dtype=np.float32)
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, events), initial=0))]
        hits: list[list[Hit]] = [[] for _ in events]
        for part in self._parts:
            squares, rows = faiss.knn(glimpses, part[0], 1)
            for own, span in zip(hits, spans, strict=True):
                best = span.start + int(squares[span].argmin())
                own += self._closest(glimpses[span], glimpses[best], int(rows[best, 0]), *part)
        return [self._known(*min(own)) if own else None for own in hits]

    def _known(self, distance: float, key: str, threshold: float) -> KnownShape | None:
        if distance > threshold:
            return None
        shape = self.changed.get(key) or self.packed.shape(self.packed.row(key))
        return KnownShape(key, shape.count, distance, shape.controls, shape.vector)

    def nearest(self, vectors: Floats, most: int) -> list[list[Hit]]:
        """For each vector, its nearest shapes, in order."""
        vectors = np.ascontiguousarray(vectors, np.float32)
        # One more than needed, since FAISS rounds differently in arrays of different sizes.
        parts = [self._search(vectors, *part, most + 1) for part in self._parts]
        return [sorted(chain(*(part[n] for part in parts)))[:most] for n in range(len(vectors))]

    @property
    def _parts(self) -> list[tuple[Floats, bool]]:
        """The arrays that hold vectors, and whether each is the packed one."""
        both = (self.packed.vectors, True), (self.added_vectors, False)
        return [part for part in both if len(part[0])]

    def _closest(
        self, glimpses: Floats, best: Floats, row: int, stored: Floats, is_packed: bool
    ) -> list[Hit]:
        """The shape in `row`, which is nearest to the best glimpse, or if it has left, the next."""
        if row >= 0 and (live := self._live(row, is_packed)):
            gap = stored[row] - best
            return [(sqrt(gap @ gap), *live)]
        return list(chain(*self._search(glimpses, stored, is_packed, 1)))

    def _search(
        self, vectors: Floats, stored: Floats, is_packed: bool, least: int
    ) -> list[list[Hit]]:
        """Looks further until each vector has `least` shapes that have not left."""
        found: list[list[Hit]] = [[] for _ in vectors]
        k = 0
        while k < len(stored) and any(len(near) < least for near in found):
            k = min(max(4 * k, least + 2), len(stored))
            rows = faiss.knn(vectors, stored, k)[1]
            gaps = stored[rows] - vectors[:, None]
            found = [
                [
                    (sqrt(gap @ gap), *live)
                    for row, gap in zip(*near, strict=True)
                    if row >= 0 and (live := self._live(row, is_packed))
                ]
                for near in zip(rows.tolist(), gaps, strict=True)
            ]
        return found

    def _live(self, row: int, is_packed: bool) -> tuple[str, float] | None:
        key = self.packed.ids[row].decode() if is_packed else self.added[row]
        if key not in self.changed:
            return key, float(self.packed.thresholds[row])
        shape = self.changed[key]
        return (key, shape.threshold) if shape else None

    def advanced(self, changes: Mapping[str, Shape | None]) -> "ShapeIndex":
        """The index after a commit, which may add, recount or remove a shape but not move it."""
        unseen = {key for key in changes if key not in self.changed and not self.packed.holds(key)}
        new = [shape for key, shape in changes.items() if shape and key in unseen]
        known = {key: shape for key, shape in changes.items() if shape or key not in unseen}
        vectors = self.added_vectors
        if new:
            vectors = np.vstack([*([vectors] if self.added else []), *(s.vector for s in new)])
        added = [*self.added, *(shape.id for shape in new)]
        index = ShapeIndex(self.packed, {**self.changed, **known}, added, vectors)
        return ShapeIndex(index.repacked()) if len(index.changed) > REPACK_AFTER else index

    def repacked(self) -> Packed:
        if not self.changed:
            return self.packed
        stale = np.isin(self.packed.ids, [key.encode() for key in self.changed])
        fresh = Packed.of(shape for shape in self.changed.values() if shape)
        parts = [part.arrays() for part in (self.packed, fresh) if len(part.ids)]
        if not parts:
            return fresh
        both = Packed(**{name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
        rows = np.flatnonzero(np.concatenate([~stale, np.ones(len(fresh.ids), bool)]))
        return both.taken(rows[np.argsort(both.ids[rows], kind="stable")])
