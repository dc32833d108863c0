"""The memory: one interface over the embedded store and Neo4j."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self

from saccade import migrations
from saccade.errors import InputError, QueryError, StoreError
from saccade.memory import (
    backups,
    beat_tables,
    checking,
    committing,
    forgetting,
    loading,
    portable,
    reading,
    refiling,
    rows,
    tables,
    upkeep,
)
from saccade.memory.addresses import store_at
from saccade.memory.cypher import TIMEOUT_S, Answer, reading_statement
from saccade.memory.files import file_errors
from saccade.memory.graph import Firing, Graph, Indicator, LearnedFile, Lesson, Recording, Surprise
from saccade.memory.snapshot import Snapshot
from saccade.memory.starter import Starter
from saccade.memory.store import ReadOnly, Store, T, Transaction, Unreadable
from saccade.memory.validation import require_sound, require_text
from saccade.memory.working import WorkingCopy
from saccade.migrations.schema import Row

if TYPE_CHECKING:
    import networkx as nx


STARTER = Path(__file__).with_name("starter.saccade")


class Memory:
    """A graph memory in a folder or on a Neo4j server. Threads may share one.

    Until something is written, a memory that does not exist reads as the starter.
    """

    def __init__(self, address: str | Path | None = None, starter: Path = STARTER) -> None:
        self._store = store_at(address)
        self._starter = Starter(starter)
        self._working = WorkingCopy(self._store.home)
        self._ready = self._written = False
        self._lock = RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def address(self) -> str:
        return self._store.name

    @property
    def home(self) -> Path:
        """The folder that holds its backups and its snapshot cache, and an embedded database."""
        return self._store.home

    def exists(self) -> bool:
        return self._ready or self._store.exists()

    def close(self) -> None:
        """Release the store. Using the memory again reopens it."""
        with self._lock:
            try:
                # A failure here costs time or space, and the work before it is committed.
                with suppress(StoreError):
                    if self._written:
                        self.tidy()
                        upkeep.back_up_daily(self._store)
                    elif self._ready and self._working.unsaved:
                        self._store.read_steadily(self._working.save)
            finally:
                self._ready = self._written = False
                self._store.close()
                self._starter.close()

    def tidy(self) -> bool:
        """Cache the snapshot, as `close` does. True if the store was also worth compacting."""
        with self._lock:
            if not self._opened():
                return False
            self._store.read_steadily(self._working.save)
            return upkeep.compact(self._store)

    def create(self, blank: bool = False) -> None:
        """Make the memory from the starter, or empty."""
        with self._lock:
            if self.exists():
                raise StoreError(f"there is a memory at {self.address} already")
            contents = rows.graph_contents(Graph()) if blank else portable.read(self._starter.path)
            self._store.replace(partial(loading.fill, contents=contents), over=None)
            self._written = self._opened()

    def snapshot(self) -> Snapshot:
        with self._lock:
            sealed = None if self._ready else self._store.sealed_commit()
            if sealed and (cached := self._working.at(sealed)):
                return cached
            if not self._opened():
                return self._starter.snapshot()
            cached = self._working.at(self._store.read(tables.head)["commit_id"])
            return cached or self._store.read_steadily(self._working.snapshot)

    def commit(self, lesson: Lesson) -> bool:
        """Learn the lesson in one transaction. False if the memory had it already."""
        return self._commit([lesson]) is not None

    def commit_together(self, lessons: Sequence[Lesson]) -> list[str]:
        """Learn several recordings in one transaction. Returns the ids of those that were new."""
        if not all(lesson.recording for lesson in lessons):
            raise InputError("only the lessons of recordings can be committed together")
        change = self._commit(lessons)
        return [recording.id for recording in change.recordings] if change else []

    def _commit(self, lessons: Sequence[Lesson]) -> committing.Change | None:
        require_sound(*lessons)
        commit = loading.new_commit()
        change, refiled = None, False

        def write(tx: Transaction) -> None:
            nonlocal change, refiled
            head = tables.head(tx)
            migrations.refuse_newer(head["version"], self.address)
            # An attempt whose answer was lost may have gone through.
            if head["commit_id"] != commit:
                change = committing.commit(tx, lessons, self._working.shapes(tx, head["commit_id"]))
                refiled = refiling.refile(tx, lessons)
                if change or refiled:
                    tables.set_head(tx, commit, head["forgetting"])

        with self._lock:
            self._writable().write(write)
            if refiled:
                self._working = WorkingCopy(self._store.home)
            elif change:
                self._working.advance(commit, change)
            return change

    def has_recording(self, recording_id: str) -> bool:
        require_text(recording_id)
        return self._read(lambda tx: reading.has_recording(tx, recording_id))

    def recording(self, name_or_id: str) -> Recording:
        require_text(name_or_id)
        return self._read(lambda tx: reading.recording(tx, name_or_id))

    def recordings_from(self, sources: Iterable[str]) -> list[LearnedFile]:
        """The recordings that were learned from these absolute paths, earliest first."""
        wanted = list(sources)
        require_text(*wanted)
        if not self._opened():
            return []
        return self._store.read(lambda tx: reading.recordings_from(tx, wanted))

    def surprises(self, recording_id: str) -> list[Surprise]:
        """In the order of their times."""
        require_text(recording_id)
        return self._read(lambda tx: reading.surprises(tx, recording_id))

    def firings(self, recording_id: str) -> list[Firing]:
        require_text(recording_id)
        return self._read(lambda tx: reading.firings(tx, recording_id))

    def indicators(self, ids: Iterable[str]) -> list[Indicator]:
        """Those that exist, in the order asked."""
        wanted = list(ids)
        require_text(*wanted)
        return self._read(lambda tx: reading.indicators(tx, wanted))

    def graph(self) -> Graph:
        """Every indicator, live or not, and the edges among them."""
        return self._read_steadily(lambda tx: rows.graph(tables.contents(tx)))

    def to_networkx(self) -> "nx.MultiDiGraph":
        from saccade.memory.network import to_networkx

        return self._read_steadily(lambda tx: to_networkx(tables.contents(tx)))

    def status(self) -> dict[str, Any]:
        kept = [str(path) for path in backups.listed(self._store.home)]
        about = {"memory": self.address, "exists": self.exists()}
        return about | self._read(reading.totals) | {"backups": kept}

    def query(
        self,
        cypher: str,
        parameters: Mapping[str, Any] | None = None,
        timeout_s: float = TIMEOUT_S,
    ) -> Answer:
        """Run one reading Cypher statement."""
        if not 0 < timeout_s < 1e9:
            raise QueryError(f"a time limit is a positive number of seconds, not {timeout_s}")
        statement, values = reading_statement(cypher, parameters or {})
        source = self._store if self._opened() else self._starter
        stream = source.stream(statement, values, timeout_s)
        return Answer(next(stream), (list(row) for row in stream))

    def check(self) -> list[str]:
        """What is wrong with the graph, or else with the snapshot. Empty if all is well."""
        with self._lock, file_errors(f"check the memory {self.address}"):
            faults = self._read_steadily(checking.faults)
            if faults or not self._ready:
                return faults
            return self._store.read_steadily(self._working.faults) + self._restore_shapes()

    def _restore_shapes(self) -> list[str]:
        """Put back the shapes that beat tables name and the graph lacks, and say which."""

        def restore(tx: Transaction) -> None:
            beat_tables.restore_shapes(tx)
            tables.set_head(tx, loading.new_commit(), tables.head(tx)["forgetting"])

        missing, outcome = self._store.read_steadily(beat_tables.missing_shapes), ""
        if missing:
            with suppress(ReadOnly):
                self._writable().write(restore)
                outcome = "; it was put back as a retired shape"
        return [
            f"the beats of {recording} have the shape {shape}, which is missing{outcome}"
            for shape, recording in missing.items()
        ]

    def export(self, path: str | Path) -> None:
        """Write the portable file, or GraphML if the name ends in `.graphml`."""
        target = Path(path)
        with file_errors(f"write {target}"):
            if target.suffix.lower() == ".graphml":
                from saccade.memory.network import write_graphml

                self._read_steadily(lambda tx: write_graphml(target, tables.contents(tx)))
            else:
                version = migrations.latest()
                self._read_steadily(lambda tx: portable.write(target, tables.contents(tx), version))

    def restore(self, path: str | Path, replace: bool = False) -> None:
        """Become the memory in an export file. One that is replaced is backed up first."""
        contents = portable.read(Path(path))
        with self._lock:
            over = None
            if self.exists():
                if not replace:
                    raise StoreError(f"there is a memory at {self.address} already")
                try:
                    self._opened()
                    # No rotation, which could delete the very backup that is being restored.
                    over = upkeep.back_up(self._store, None, backups.REPLACED)[1]
                except Unreadable:
                    over = ""
            self._store.replace(partial(loading.fill_checked, contents=contents), over)
            self._written = self._opened()

    def backup(self, keep: int = backups.KEPT) -> Path:
        """Export beside the store, and delete all but the newest `keep` routine backups."""
        if keep < 1:
            raise InputError(f"at least one backup must be kept, not {keep}")
        with self._lock:
            if not self._opened():
                raise StoreError(f"there is no memory at {self.address} to back up")
            return upkeep.back_up(self._store, keep)[0]

    def forget(self, name_or_id: str) -> dict[str, Any]:
        """Remove a recording and all that only it supported, from the store and its backups."""
        commit = loading.new_commit()

        def write(tx: Transaction) -> None:
            head = tables.head(tx)
            if head["commit_id"] != commit:
                if reading.has_recording(tx, found["id"]):
                    report.update(forgetting.forget(tx, found["id"]))
                keys = forgetting.ids_of(found)
                tables.set_head(tx, commit, head["forgetting"] + "".join(f"{k}\n" for k in keys))

        require_text(name_or_id)
        with self._lock:
            found = self._to_forget(name_or_id)
            report = forgetting.nothing_removed(found)
            self._writable().write(write)
            self._working = WorkingCopy(self._store.home)
            rewritten, failed = upkeep.scrub(self._store)
            report["removed"]["backups"] = [str(path) for path in rewritten]
            damaged = [
                f"the damaged copy {path}" for path in (*failed, *self._store.damaged_copies())
            ]
            beyond = forgetting.beyond_reach(self._store.owns_files)
            return report | {"beyond_reach": beyond + damaged}

    def _to_forget(self, name_or_id: str) -> Row:
        """The recording of this name or id in the memory or, failing that, in its backups."""
        found = self._read(lambda tx: reading.recordings_called(tx, name_or_id))
        if not found:
            kept = backups.recordings(self._store.home)
            found = [*{r["id"]: r for r in kept if name_or_id in (r["id"], r["name"])}.values()]
        return reading.sole_recording(found, name_or_id)

    def _opened(self) -> bool:
        """Open the store, bringing it up to date. False if there is no memory yet."""
        if self._ready:
            return True
        with self._lock:
            if not self._ready and self._store.exists():
                upkeep.bring_up_to_date(self._store)
                self._ready = True
            return self._ready

    def _writable(self) -> Store:
        if not self._opened():
            try:
                self.create()
            except StoreError:
                # Another writer may have made it first.
                if not self._store.exists():
                    raise
        self._written = self._opened()
        return self._store

    def _read(self, work: Callable[[Transaction], T]) -> T:
        return (self._store if self._opened() else self._starter.database()).read(work)

    def _read_steadily(self, work: Callable[[Transaction], T]) -> T:
        if self._opened():
            return self._store.read_steadily(work)
        return self._starter.database().read(work)
