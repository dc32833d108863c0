"""Writing a recording, with its firings and surprises."""

from collections.abc import Iterable, Mapping, Sequence

from saccade.memory import firings, rows, tables
from saccade.memory.graph import Firing, Recording, Surprise, Trials
from saccade.memory.store import Transaction


def insert(
    tx: Transaction,
    recording: Recording,
    ordinal: int,
    fired: Iterable[Firing],
    trials: Sequence[Trials],
) -> None:
    key = recording.id
    tables.insert(tx, "Recording", [rows.recording_row(recording, ordinal)])
    ledger = {"id": key, "trials": rows.packed_trials(trials), "beats": bytes(recording.beats)}
    tables.insert(tx, "SaccadeLedger", [ledger])
    firings.insert(tx, key, fired)
    counter = [{"id": "learned", "total": ordinal}]
    if ordinal == 1:
        tables.insert(tx, "SaccadeCounter", counter)
    else:
        tables.update(tx, "SaccadeCounter", counter, ["total"])


def insert_surprises(
    tx: Transaction, found: Sequence[Surprise], recording_id: str, final: Mapping[str, str]
) -> None:
    nodes = [
        {
            "id": one.id,
            "bits": float(one.bits),
            "seconds": float(one.seconds),
            "lead": one.lead,
            "story": rows.text(one.story),
        }
        for one in found
    ]
    tables.insert(tx, "Surprise", nodes)
    for name, pairs in {
        "SEEN_IN": [(one.id, recording_id) for one in found],
        "EXPECTED": [(one.id, final[one.expected]) for one in found if one.expected],
        "SPAWNED": [(one.id, one.spawned) for one in found if one.spawned],
    }.items():
        tables.insert(tx, name, [{"source": source, "target": target} for source, target in pairs])
