"""Adding trials to stored controls, and taking them away."""

from collections.abc import Iterable
from dataclasses import replace

from saccade.memory import rows, tables
from saccade.memory.graph import Control, Trials
from saccade.memory.store import Transaction

Controls = dict[tuple[str, str], Control]
"""By source and target."""


def with_trials(edge: Control, more: Trials, sign: int = 1) -> Control:
    total = Trials(
        edge.source,
        edge.target,
        edge.trials.tried + sign * int(more.tried),
        edge.trials.confirmed + sign * int(more.confirmed),
        edge.trials.sum_ms + sign * int(more.sum_ms),
        edge.trials.sum_squares_ms2 + sign * int(more.sum_squares_ms2),
    )
    return replace(edge, trials=total)


def leaving(tx: Transaction, sources: Iterable[str]) -> Controls:
    found = tables.leaving(tx, "CONTROL", sources)
    return {(row["source"], row["target"]): rows.control(row) for row in found}


def rewrite(tx: Transaction, before: Controls, after: Controls) -> None:
    """Go from one to the other. `before` holds every stored control of the sources in either."""
    # LadybugDB searches the target's whole list of arrivals for each property that is set, and a
    # landmark has one from every shape. Deleting and creating searches it once.
    stale = {
        source for (source, target), edge in before.items() if after.get((source, target)) != edge
    }
    tx.each("MATCH (:Indicator {id: $id})-[c:CONTROL]->(:Indicator) DELETE c", tables.keyed(stale))
    due = [edge for ends, edge in after.items() if ends[0] in stale or ends not in before]
    tables.insert(tx, "CONTROL", [rows.control_row(edge) for edge in due])
