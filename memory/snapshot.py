"""The immutable working form of a memory: all that a walk needs, without the database."""

from collections.abc import Iterable
from dataclasses import dataclass

from saccade.memory.graph import Graph
from saccade.memory.rows import LIVE
from saccade.memory.shapes import ShapeIndex


@dataclass(frozen=True, eq=False)
class Snapshot:
    commit: str
    structure: Graph
    """Every live indicator but the shapes, with the edges among them, in the order of their ids."""
    shapes: ShapeIndex

    @classmethod
    def of(cls, graph: Graph, commit: str = "") -> "Snapshot":
        live = [node for node in graph.indicators if node.state in LIVE]
        live.sort(key=lambda node: node.id)
        fixed = {node.id: node for node in live if node.role != "shape"}
        controls = sorted(graph.controls, key=lambda edge: (edge.source, edge.target))
        links = sorted(graph.links, key=lambda edge: (edge.kind, edge.source, edge.target))
        structure = Graph(
            list(fixed.values()),
            [edge for edge in controls if edge.source in fixed and edge.target in fixed],
            [edge for edge in links if edge.source in fixed and edge.target in fixed],
            sorted(graph.recordings, key=lambda recording: recording.id),
        )
        shapes = [node for node in live if node.role == "shape"]
        return cls(commit, structure, ShapeIndex.of(shapes, controls))

    def joined(self, discovered: Graph) -> "Snapshot":
        """With structure that is not committed yet."""
        structure = Snapshot.of(self.structure.joined(discovered)).structure
        return Snapshot(self.commit, structure, self.shapes)

    def without_shapes(self, ids: Iterable[str]) -> "Snapshot":
        """A snapshot in which a walk cannot recall these shapes, and so spawns them anew."""
        return Snapshot(self.commit, self.structure, self.shapes.advanced(dict.fromkeys(ids)))
