"""Keeping a snapshot in step with its store without reloading the graph."""

from dataclasses import replace
from pathlib import Path

from saccade.memory import cache, checking, reading, tables
from saccade.memory.committing import Change
from saccade.memory.controls import Controls
from saccade.memory.graph import Graph
from saccade.memory.shapes import ShapeIndex
from saccade.memory.snapshot import Snapshot
from saccade.memory.store import Transaction


class WorkingCopy:
    """The parts of a snapshot at one commit, each loaded when first needed. Not thread-safe."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._hold("", None)

    def _hold(self, commit: str, cached: Snapshot | None) -> None:
        self._commit, self._saved = commit, bool(cached)
        self._shapes = cached.shapes if cached else None
        self._adopt(cached.structure if cached else None)

    def _adopt(self, structure: Graph | None) -> None:
        self._structure = structure
        # Newer than the structure's own, and kept apart since a new structure means a new plan.
        self._counts: dict[str, int] = {}
        self._controls: Controls = {}

    def at(self, commit: str) -> Snapshot | None:
        """The snapshot of this commit, if it can be had without the database."""
        if commit != self._commit:
            self._hold(commit, cache.load(self._home, commit))
        if self._shapes is None or self._structure is None:
            return None
        return Snapshot(commit, self._structure, self._shapes)

    def shapes(self, tx: Transaction, commit: str) -> ShapeIndex:
        """`commit` is the head that the transaction sees."""
        self.at(commit)
        if self._shapes is None:
            self._shapes = reading.shapes(tx)
        return self._shapes

    def snapshot(self, tx: Transaction) -> Snapshot:
        shapes = self.shapes(tx, tables.head(tx)["commit_id"])
        if (structure := self._structure) is None:
            self._adopt(structure := reading.structure(tx))
        return Snapshot(self._commit, structure, shapes)

    def advance(self, commit: str, change: Change) -> None:
        assert self._shapes is not None
        self._shapes = self._shapes.advanced(change.shapes)
        self._counts |= change.counts
        self._controls |= change.controls
        if change.restructured:
            self._adopt(None)
        elif structure := self._structure:
            subjects = structure.answered_subjects
            if new := [each.identity() for each in change.recordings if each.subject in subjects]:
                recordings = sorted([*structure.recordings, *new], key=lambda each: each.id)
                self._structure = replace(structure, recordings=recordings)
        self._commit, self._saved = commit, False

    def _recounted(self) -> Graph | None:
        if (old := self._structure) is None:
            return None
        return Graph(
            [replace(node, count=self._counts.get(node.id, node.count)) for node in old.indicators],
            [self._controls.get((edge.source, edge.target), edge) for edge in old.controls],
            old.links,
            old.recordings,
        )

    @property
    def unsaved(self) -> bool:
        return self._shapes is not None and not self._saved

    def save(self, tx: Transaction) -> None:
        """Leave the store's latest snapshot on disk."""
        self.at(tables.head(tx)["commit_id"])
        if not self._saved:
            if self._counts:
                self._adopt(self._recounted())
            cache.save(self._home, self.snapshot(tx))
            self._saved = True

    def faults(self, tx: Transaction) -> list[str]:
        """Compare with the graph, and drop whatever differs so that it is rebuilt."""
        self.at(tables.head(tx)["commit_id"])
        if self._shapes is None:
            return []
        found = checking.index_faults(tx, self._shapes, self._recounted())
        if found:
            cache.clear(self._home)
            self._hold("", None)
        return [f"{fault}; it was discarded and will be rebuilt" for fault in found]
