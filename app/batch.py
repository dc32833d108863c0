"""Many recordings into result files. One that cannot be read does not stop the others."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from saccade.agent.signals.eye import signal_state
from saccade.destinations import Destinations
from saccade.errors import InputError
from saccade.filing import file_outcome, learned_before
from saccade.ingest import Lead
from saccade.memory.graph import LearnedFile
from saccade.memory.memory import Memory
from saccade.memory.snapshot import Snapshot
from saccade.outputs import Spool, TableFiles
from saccade.reading import Outcome, Request, read_through
from saccade.sources import Choice


@dataclass(frozen=True)
class Batch:
    recordings: Sequence[tuple[str, str]]
    """Names and paths."""
    choice: Choice
    files: Mapping[str, Path]
    """By table."""
    wfdb: Path | None
    subject: str
    each_lead: bool
    learning: bool
    jobs: int | None = None
    """Worker processes to start on this machine."""
    scheduler: str | None = None
    """The address of a Dask cluster to use instead."""
    earlier: Mapping[str, Sequence[LearnedFile]] = field(default_factory=dict)
    """By path, what was learned from it before this batch."""

    @property
    def request(self) -> Request:
        tables = frozenset({*self.files, *(("beats", "waves") if self.wfdb else ())})
        return Request(tables, self.subject, self.each_lead, self.learning, self.learning)

    def request_for(self, path: str) -> Request:
        return replace(self.request, earlier=self.earlier.get(path, ()))


@dataclass(frozen=True)
class Report:
    record: str
    error: str | None = None
    beats: int = 0
    unreadable_seconds: float = 0
    learned: bool | None = None
    """False if the memory held it already; None when only annotating."""
    surprises: int = 0
    spawned: list[str] = field(default_factory=list)
    discovered: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the user should be told of its subject, its path and its answers."""


@dataclass(frozen=True)
class Reading:
    """One recording, walked but not yet committed or written."""

    outcomes: Sequence[Outcome]
    leads: Sequence[Lead]
    spool: Spool


Update = Callable[[str, float], None]
"""Hears the recording in hand and how many, with fractions, are done."""
Settled = tuple[str, Sequence[Report], Reading | None]
"""A recording's name, what became of it, and its tables unless it was unreadable."""


class _NothingRead(Exception):
    """Leaves older result files as they were."""


def run_batch(batch: Batch, memory: Memory, update: Update) -> Generator[Report, None, None]:
    paths = dict(batch.recordings)
    destinations = Destinations(memory, paths.values())
    for path in (*batch.files.values(), *filter(None, [batch.wfdb])):
        destinations.check(path)
    first = memory.snapshot()
    root = signal_state(first).plan.root
    assert root is not None
    if batch.learning:
        batch = replace(batch, earlier=learned_before(paths.values(), memory))
    else:
        memory.close()  # the snapshot is all that it needs, so others may write meanwhile
    wfdb = None
    if batch.wfdb:
        from saccade.wfdb_output import WfdbFolder

        batch.wfdb.mkdir(parents=True, exist_ok=True)
        wfdb = WfdbFolder(batch.wfdb, destinations, root.name, batch.each_lead)
    with suppress(_NothingRead), ExitStack() as stack:
        if batch.jobs or batch.scheduler:
            from saccade.cluster.run import on_cluster

            settled = stack.enter_context(on_cluster(batch, memory, first, update))
        else:
            settled = _in_turn(batch, memory, first, update)
        files, read = TableFiles(batch.files, destinations, stack), 0
        for name, reports, reading in settled:
            if reading:
                read += 1
                with closing(reading.spool) as spool:
                    files.add(spool)
                    try:
                        if wfdb:
                            wfdb.add(name, paths[name], reading.leads, spool)
                    except InputError as error:
                        reports = [*reports, Report(name, f"{name}: {error}")]
            yield from reports
        if not read:
            raise _NothingRead


def read_one(
    name: str,
    path: str,
    choice: Choice,
    request: Request,
    snapshot: Snapshot,
    advance: Callable[[float], None] = lambda share: None,
) -> Reading | str:
    """Or why it cannot be read."""
    spool = Spool()
    try:
        scene = choice.open(name, path)
        outcomes = read_through(scene, snapshot, request, spool.emit, advance)
    except InputError as error:
        spool.close()
        return str(error)
    return Reading(outcomes, scene.leads, spool)


def read_unattended(
    name: str, path: str, choice: Choice, request: Request, snapshot: Snapshot
) -> Reading | str:
    """A fault of ours that one recording brings out must not hold up all those after it."""
    try:
        return read_one(name, path, choice, request, snapshot)
    except Exception as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0]
        return f"{path}: reading it failed ({cause})"


def settle(name: str, reading: Reading | str, memory: Memory, batch: Batch) -> Settled:
    if isinstance(reading, str):
        return name, [Report(name, reading)], None
    return name, [_commit(outcome, memory, batch) for outcome in reading.outcomes], reading


def _in_turn(batch: Batch, memory: Memory, first: Snapshot, update: Update) -> Iterator[Settled]:
    for done, (name, path) in enumerate(batch.recordings):

        def advance(share: float, name: str = name, done: int = done) -> None:
            update(name, done + share)

        snapshot = memory.snapshot() if batch.learning else first
        reading = read_one(name, path, batch.choice, batch.request_for(path), snapshot, advance)
        yield settle(name, reading, memory, batch)


def _commit(outcome: Outcome, memory: Memory, batch: Batch) -> Report:
    lesson, lost = outcome.lesson, round(outcome.unreadable_seconds, 3)
    is_new, notes = file_outcome(outcome, batch.subject, memory)
    report = Report(outcome.name, None, outcome.beats, lost, notes=notes)
    if not (lesson and is_new):
        return replace(report, learned=False if batch.learning else None)
    return replace(
        report,
        learned=True,
        surprises=len(lesson.surprises),
        spawned=[surprise.spawned for surprise in lesson.surprises if surprise.spawned],
        discovered=[node.id for node in lesson.graph.indicators if node.kind == "family"],
    )
