"""Adding trials to stored controls, and taking them away."""

from collections.abc import Iterable
from dataclasses import replace

from saccade.memory import rows, tables
from saccade.memory.graph import Control, Trials
from saccade.memory.store import Transaction

Controls = dict[tuple[str, str], Control]
"""By source and target."""

_EDGE = "MATCH (a:Indicator {id: $source})-[c:CONTROL]->(b:Indicator {id: $target}) "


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


def recount(tx: Transaction, edges: Iterable[Control]) -> None:
    tx.each(
        _EDGE + "SET c.tried = $tried, c.confirmed = $confirmed, c.sum_ms = $sum_ms, "
        "c.sum_squares_ms2 = $sum_squares_ms2, c.offset_ms = $offset_ms, c.spread_ms = $spread_ms",
        [rows.control_row(edge) for edge in edges],
    )


def delete(tx: Transaction, edges: Iterable[Control]) -> None:
    tx.each(_EDGE + "DELETE c", [{"source": e.source, "target": e.target} for e in edges])
