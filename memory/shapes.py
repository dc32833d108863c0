"""The beat shapes that a memory knows, searched through FAISS."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import faiss
import numpy as np

from saccade.memory.graph import Control, Floats, Indicator, Trials


@dataclass(frozen=True)
class KnownShape:
    id: str
    count: int
    distance: float
    controls: Mapping[str, Trials]
    """By target id."""


@dataclass(frozen=True, eq=False)
class ShapeIndex:
    nodes: Sequence[Indicator]
    vectors: Floats
    controls: Mapping[str, Mapping[str, Trials]]

    @classmethod
    def of(cls, nodes: Sequence[Indicator], controls: Sequence[Control]) -> "ShapeIndex":
        own: dict[str, dict[str, Trials]] = defaultdict(dict)
        for control in controls:
            own[control.source][control.target] = control.trials
        return cls(nodes, np.array([node.vector for node in nodes], np.float32), own)

    def recall(self, glimpses: Floats) -> KnownShape | None:
        """The shape nearest to any of these glimpses of one beat, if within its threshold."""
        if not self.nodes:
            return None
        squares, rows = faiss.knn(glimpses, self.vectors, 1)
        best = squares[:, 0].argmin()
        node, distance = self.nodes[rows[best, 0]], float(max(squares[best, 0], 0) ** 0.5)
        if distance > node.threshold:
            return None
        return KnownShape(node.id, node.count, distance, self.controls.get(node.id, {}))
