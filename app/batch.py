"""Many recordings into result files. One that cannot be read does not stop the others."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from saccade.agent.walk import State
from saccade.errors import InputError
from saccade.memory.memory import Memory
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

    @property
    def request(self) -> Request:
        tables = frozenset({*self.files, *(("beats", "waves") if self.wfdb else ())})
        return Request(tables, self.subject, self.each_lead, self.learning, self.learning)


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


class _NothingRead(Exception):
    """Leaves older result files as they were."""


def run_batch(
    batch: Batch, memory: Memory, update: Callable[[str, float], None]
) -> Iterator[Report]:
    """`update` hears the recording in hand and how many, with fractions, are done."""
    _refuse_overwriting(batch)
    root = State.first(memory.snapshot()).plan.root
    assert root is not None
    if batch.wfdb:
        batch.wfdb.mkdir(parents=True, exist_ok=True)
    with suppress(_NothingRead), ExitStack() as stack:
        files, read = TableFiles(batch.files, stack), 0
        for done, (name, path) in enumerate(batch.recordings):
            with closing(Spool()) as spool:
                try:
                    scene = batch.choice.open(name, path)
                    outcomes = read_through(
                        *(scene, memory.snapshot(), batch.request, spool.emit),
                        lambda share, name=name, done=done: update(name, done + share),  # type: ignore[misc]
                    )
                except InputError as error:
                    yield Report(name, str(error))
                    continue
                reports = [commit(outcome, memory, batch.learning) for outcome in outcomes]
                files.add(spool)
                if batch.wfdb:
                    from saccade.wfdb_output import write_wfdb

                    write_wfdb(batch.wfdb, name, scene.leads, root.name, spool, batch.each_lead)
            read += 1
            yield from reports
        if not read:
            raise _NothingRead


def commit(outcome: Outcome, memory: Memory, learning: bool) -> Report:
    lesson, lost = outcome.lesson, round(outcome.unreadable_seconds, 3)
    if not (lesson and memory.commit(lesson)):
        return Report(outcome.name, None, outcome.beats, lost, False if learning else None)
    return Report(
        *(outcome.name, None, outcome.beats, lost, True, len(lesson.surprises)),
        [surprise.spawned for surprise in lesson.surprises if surprise.spawned],
        [node.id for node in lesson.graph.indicators if node.kind == "family"],
    )


def _refuse_overwriting(batch: Batch) -> None:
    targets = {path.resolve() for path in batch.files.values()}
    for _, path in batch.recordings:
        source = Path(path).resolve()
        if targets & {source, source.with_suffix(".dat"), source.with_suffix(".atr")}:
            raise InputError(f"{path} is being read, so results cannot be written over it")
