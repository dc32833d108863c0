"""The rules by which a shape is merged, established and retired."""

from collections.abc import Mapping, Sequence

import numpy as np

from saccade.memory import tables
from saccade.memory.graph import ESTABLISHED_AFTER, Indicator
from saccade.memory.shapes import ShapeIndex
from saccade.memory.store import Transaction
from saccade.migrations.schema import Row

MERGE_WITHIN = 0.75
"""Of a shape's threshold. Nearer than this, a newcomer would fire on much the same beats."""

MERGE_CANDIDATES = 8
"""Thresholds differ, so the very nearest shape is not always the one that covers a newcomer."""

RETIRED_AFTER = 50
"""Recordings without a firing that retire a provisional shape, so that junk cannot pile up."""


def duplicates(
    new: Sequence[Indicator], sightings: Mapping[str, int], stored: ShapeIndex
) -> dict[str, str]:
    """For each new shape that repeats a stored or a more frequent one, the id of that survivor."""
    if not new:
        return {}
    ordered = sorted(new, key=lambda node: (-node.count - sightings.get(node.id, 0), node.id))
    vectors = np.array([node.vector for node in ordered], np.float32)
    survivors: dict[str, str] = {}
    kept: list[int] = []
    for row, near in enumerate(stored.nearest(vectors, MERGE_CANDIDATES)):
        distances = np.linalg.norm(vectors[kept] - vectors[row], axis=1).tolist()
        siblings = sorted(
            (distance, ordered[other].id, ordered[other].threshold)
            for distance, other in zip(distances, kept, strict=True)
        )
        covering = [key for far, key, limit in near + siblings if far <= MERGE_WITHIN * limit]
        if covering:
            survivors[ordered[row].id] = covering[0]
        else:
            kept.append(row)
    return survivors


def sighted(shape: Row, clock: int) -> Row:
    """A shape's state once it has appeared or fired, `clock` recordings into the memory's life."""
    if shape["state"] == "merged":
        return shape
    if shape["state"] == "established" or shape["count"] >= ESTABLISHED_AFTER:
        return shape | {"state": "established", "retires_at": 0}
    return shape | {"state": "provisional", "retires_at": clock + RETIRED_AFTER}


def retire(tx: Transaction, clock: int) -> list[str]:
    """Retire the provisional shapes whose time has come, and list them."""
    due = tx.run(
        "MATCH (i:Indicator) WHERE i.retires_at > 0 AND i.retires_at <= $clock RETURN i.id AS id",
        clock=clock,
    )
    retired = [row | {"state": "retired", "retires_at": 0} for row in due]
    tables.update(tx, "Indicator", retired, ["state", "retires_at"])
    return [row["id"] for row in due]
