"""Pooling firings, in a lesson or in the store, when several shapes turn out to be one."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from saccade.memory import rows, tables
from saccade.memory.graph import Firing, Floats
from saccade.memory.store import Transaction

_EDGE = "MATCH (a:Indicator {id: $source})-[f:FIRED_IN]->(:Recording {id: $target})"


def average(firings: Iterable[Firing]) -> Floats:
    """The mean glimpse over all sightings; empty if no firing kept one."""
    seen = [firing for firing in firings if firing.vector.size and firing.count]
    if not seen:
        return np.zeros(0, np.float32)
    vectors = np.array([firing.vector for firing in seen], np.float64)
    return np.asarray(np.average(vectors, 0, [firing.count for firing in seen]), np.float32)


def pooled(firings: Iterable[Firing], final: Mapping[str, str]) -> dict[str, Firing]:
    """One firing for each indicator; `final` leads from an alias to its survivor."""
    groups: dict[str, list[Firing]] = defaultdict(list)
    for firing in firings:
        if firing.count:
            groups[final[firing.indicator]].append(firing)
    return {
        key: Firing(
            key,
            int(sum(firing.count for firing in group)),
            average(group) if len(group) > 1 else group[0].vector,
        )
        for key, group in groups.items()
    }


def hand_over(tx: Transaction, alias: str, survivor: str) -> int:
    """Make the stored firings of one indicator another's, and count their sightings."""
    edges = tables.leaving(tx, "FIRED_IN", [alias])
    for edge in edges:
        ends = [{"source": key, "target": edge["target"]} for key in (survivor, alias)]
        both = tx.each(f"{_EDGE} RETURN a.id AS source, f.count AS count, f.vector AS vector", ends)
        tx.each(f"{_EDGE} DELETE f", ends)
        final = dict.fromkeys((alias, survivor), survivor)
        heirs = pooled(map(rows.firing, both), final).values()
        tables.insert(tx, "FIRED_IN", [rows.firing_row(one, edge["target"]) for one in heirs])
    return sum(edge["count"] for edge in edges)
