"""Keeping a snapshot in step with its store without reloading the graph."""

from pathlib import Path

from saccade.memory import cache, checking, reading, tables
from saccade.memory.committing import Change
from saccade.memory.graph import Graph
from saccade.memory.shapes import ShapeIndex
from saccade.memory.snapshot import Snapshot
from saccade.memory.store import Transaction


class WorkingCopy:
    """The parts of a snapshot at one commit, each loaded when first needed. Not thread-safe."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self.commit = ""
        self._shapes: ShapeIndex | None = None
        self._structure: Graph | None = None
        self._counts_lag = False
        self._saved = False

    def at(self, commit: str) -> Snapshot | None:
        """The snapshot of this commit, if it can be had without the database."""
        if commit != self.commit:
            cached = cache.load(self._home, commit)
            self.commit, self._counts_lag, self._saved = commit, False, bool(cached)
            self._shapes = cached.shapes if cached else None
            self._structure = cached.structure if cached else None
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
        if self._structure is None:
            self._structure, self._counts_lag = reading.structure(tx), False
        return Snapshot(self.commit, self._structure, shapes)

    def advance(self, commit: str, change: Change) -> None:
        assert self._shapes is not None
        self._shapes = self._shapes.advanced(change.shapes)
        if change.restructured:
            self._structure = None
        self.commit, self._counts_lag, self._saved = commit, True, False

    @property
    def unsaved(self) -> bool:
        return self._shapes is not None and not self._saved

    def save(self, tx: Transaction) -> None:
        """Leave the store's latest snapshot on disk."""
        self.at(tables.head(tx)["commit_id"])
        if not self._saved:
            if self._counts_lag:
                self._structure = None
            cache.save(self._home, self.snapshot(tx))
            self._saved = True

    def faults(self, tx: Transaction) -> list[str]:
        """Compare with the graph, and drop whatever differs so that it is rebuilt."""
        self.at(tables.head(tx)["commit_id"])
        if self._shapes is None:
            return []
        found = checking.index_faults(
            tx, self._shapes, None if self._counts_lag else self._structure
        )
        if found:
            cache.clear(self._home)
            self.commit, self._shapes, self._structure = "", None, None
        return [f"{fault}; it was discarded and will be rebuilt" for fault in found]
