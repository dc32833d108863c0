"""A receipt for every answer, kept apart from it so that `check` can tell when one is lost."""

from collections.abc import Iterable, Iterator

from saccade.memory import tables
from saccade.memory.rows import Nodes
from saccade.memory.store import Transaction
from saccade.migrations.schema import Row

_TABLE = "SaccadeTeaching"
_PREFIX = "answer "
"""A receipt's id is this, the id of the recording, a space and the id of the question."""


def issue(tx: Transaction, nodes: Iterable[Row]) -> None:
    """Give a receipt to each answered question among these indicators that has none."""
    answered = (row for row in nodes if row["role"] == "question" and row["label"])
    due = {f"{_PREFIX}{row['source']} {row['id']}" for row in answered}
    tables.insert(tx, _TABLE, tables.keyed(due - set(tables.nodes(tx, _TABLE, due))))


def withdraw(tx: Transaction, recording_id: str) -> None:
    """Delete the receipts of the answers that were given on this recording."""
    tables.delete(tx, _TABLE, _starting_with(tx, f"{_PREFIX}{recording_id} "))


def faults(tx: Transaction, nodes: Nodes, recordings: set[str]) -> Iterator[str]:
    """A sentence for each receipt whose answer is gone, though its recording is not."""
    for receipt in _starting_with(tx, _PREFIX):
        recording, _, question = receipt.removeprefix(_PREFIX).rpartition(" ")
        if recording in recordings and not nodes.get(question, {}).get("label"):
            yield f"the answer {question}, given on recording {recording}, is lost"


def _starting_with(tx: Transaction, prefix: str) -> list[str]:
    cypher = f"MATCH (x:{_TABLE}) WHERE x.id STARTS WITH $prefix RETURN x.id AS id"
    return sorted(row["id"] for row in tx.run(cypher, prefix=prefix))
