"""Writing recordings, with their firings and surprises."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from saccade.memory import firings, rows, tables
from saccade.memory.controls import Controls
from saccade.memory.graph import Lesson
from saccade.memory.store import Transaction
from saccade.migrations.schema import Row

_NODES_FIRST = (
    "Recording",
    "SaccadeLedger",
    "Surprise",
    "FIRED_IN",
    "SEEN_IN",
    "EXPECTED",
    "SPAWNED",
)


def insert(
    tx: Transaction,
    lessons: Sequence[Lesson],
    added: Sequence[Controls],
    final: Mapping[str, str],
    last: int,
) -> None:
    """`added` has the trials that each lesson added, and `last` is the ordinal of the last."""
    new: dict[str, list[Row]] = defaultdict(list)
    first = last - len(lessons) + 1
    for ordinal, (lesson, tried) in enumerate(zip(lessons, added, strict=True), first):
        for name, row in _rows_of(lesson, ordinal, tried, final):
            new[name].append(row)
    for name in _NODES_FIRST:
        tables.insert(tx, name, new[name])
    counter = [{"id": "learned", "total": last}]
    if first == 1:
        tables.insert(tx, "SaccadeCounter", counter)
    else:
        tables.update(tx, "SaccadeCounter", counter, ["total"])


def _rows_of(
    lesson: Lesson, ordinal: int, tried: Controls, final: Mapping[str, str]
) -> Iterator[tuple[str, Row]]:
    assert lesson.recording is not None
    key, trials = lesson.recording.id, rows.packed_trials(edge.trials for edge in tried.values())
    yield "Recording", rows.recording_row(lesson.recording, ordinal)
    yield "SaccadeLedger", {"id": key, "trials": trials, "beats": bytes(lesson.recording.beats)}
    for firing in firings.pooled(lesson.firings, final).values():
        yield "FIRED_IN", rows.firing_row(firing, key)
    for one in lesson.surprises:
        when = {"seconds": float(one.seconds), "lead": one.lead, "story": rows.text(one.story)}
        yield "Surprise", {"id": one.id, "bits": float(one.bits)} | when
        yield "SEEN_IN", {"source": one.id, "target": key}
        if one.expected:
            yield "EXPECTED", {"source": one.id, "target": final[one.expected]}
        if one.spawned:
            yield "SPAWNED", {"source": one.id, "target": one.spawned}
