"""Reading records out of a store."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from saccade import migrations
from saccade.errors import InputError
from saccade.memory import rows, tables
from saccade.memory.graph import Firing, Graph, Indicator, LearnedFile, Link, Recording, Surprise
from saccade.memory.shapes import ShapeIndex
from saccade.memory.snapshot import Snapshot
from saccade.memory.store import Transaction
from saccade.migrations.schema import Row

_OWN_SHAPES = """MATCH (s:Indicator)-[f:FIRED_IN]->(r:Recording {id: $id})
WHERE s.role = 'shape' AND s.source = r.id AND s.count = f.count
RETURN r.id AS recording, s.id AS id"""


def _where(tx: Transaction, name: str, condition: str, **parameters: Any) -> list[Row]:
    table = migrations.tables()[name]
    cypher = f"MATCH {tables.pattern(table)} WHERE {condition} RETURN {tables.returned(table)}"
    return tx.run(cypher, **parameters)


def has_recording(tx: Transaction, key: str) -> bool:
    return bool(tx.run("MATCH (r:Recording {id: $id}) RETURN r.id AS id", id=key))


def recordings_called(tx: Transaction, name_or_id: str) -> list[Row]:
    """The recording with this id or, if there is none, all those with this name."""
    found = list(tables.nodes(tx, "Recording", [name_or_id]).values())
    return found or _where(tx, "Recording", "x.name = $wanted", wanted=name_or_id)


def find_recording(tx: Transaction, name_or_id: str) -> Row:
    return sole_recording(recordings_called(tx, name_or_id), name_or_id)


def sole_recording(found: list[Row], name_or_id: str) -> Row:
    """The one recording that was found under this name or id."""
    if not found:
        raise InputError(f"the memory has no recording {name_or_id!r}")
    if len(found) > 1:
        ids = ", ".join(sorted(row["id"] for row in found))
        raise InputError(f"{len(found)} recordings are named {name_or_id!r}: give one of {ids}")
    return found[0]


def recording(tx: Transaction, name_or_id: str) -> Recording:
    row = find_recording(tx, name_or_id)
    return rows.recording(row, tables.nodes(tx, "SaccadeLedger", [row["id"]])[row["id"]]["beats"])


def recordings_from(tx: Transaction, sources: Iterable[str]) -> list[LearnedFile]:
    """Those that were learned from these paths, earliest first."""
    wanted = set(sources) - {""}
    if not wanted:
        return []
    if len(wanted) == 1:
        found = _where(tx, "Recording", "x.source = $path", path=min(wanted))
    else:
        # One pass over the paths: LadybugDB would compare each with every item of a list.
        paths = tx.run("MATCH (r:Recording) RETURN r.id AS id, r.source AS source")
        ids = [row["id"] for row in paths if row["source"] in wanted]
        found = list(tables.nodes(tx, "Recording", ids).values())
    own: dict[str, list[str]] = {row["id"]: [] for row in found}
    for shape in tx.each(_OWN_SHAPES, tables.keyed(own)):
        own[shape["recording"]].append(shape["id"])
    found.sort(key=lambda row: row["ordinal"])
    return [LearnedFile(rows.recording(row).identity(), own[row["id"]]) for row in found]


def indicators_from(tx: Transaction, recording_id: str) -> list[Row]:
    """Those that were spawned, discovered or asked about in this recording."""
    return _where(tx, "Indicator", "x.source = $id", id=recording_id)


def questions(tx: Transaction, recording_id: str) -> list[Row]:
    """Those that were asked about this recording, answered or not."""
    return [row for row in indicators_from(tx, recording_id) if row["role"] == "question"]


def surprise_ids(tx: Transaction, recording_id: str) -> list[str]:
    return [row["source"] for row in tables.arriving(tx, "SEEN_IN", [recording_id])]


def surprises(tx: Transaction, recording_id: str) -> list[Surprise]:
    ids = surprise_ids(tx, recording_id)
    expected, spawned = (
        {row["source"]: row["target"] for row in tables.leaving(tx, name, ids)}
        for name in ("EXPECTED", "SPAWNED")
    )
    found = [
        Surprise(
            key,
            row["bits"],
            row["seconds"],
            row["lead"],
            expected.get(key, ""),
            spawned.get(key, ""),
            json.loads(row["story"]),
        )
        for key, row in tables.nodes(tx, "Surprise", ids).items()
    ]
    return sorted(found, key=lambda surprise: (surprise.seconds, surprise.id))


def firings(tx: Transaction, recording_id: str) -> list[Firing]:
    edges = sorted(tables.arriving(tx, "FIRED_IN", [recording_id]), key=lambda row: row["source"])
    return [rows.firing(row) for row in edges]


def indicators(tx: Transaction, ids: Iterable[str]) -> list[Indicator]:
    wanted = dict.fromkeys(ids)
    found = tables.nodes(tx, "Indicator", wanted)
    return [rows.indicator(found[key]) for key in wanted if key in found]


def structure(tx: Transaction) -> Graph:
    fixed = "a.role <> 'shape' AND b.role <> 'shape'"
    whole = Graph(
        [rows.indicator(row) for row in _where(tx, "Indicator", "x.role <> 'shape'")],
        [rows.control(row) for row in _where(tx, "CONTROL", fixed)],
        [Link(kind, **row) for kind in rows.LINKS for row in _where(tx, kind, fixed)],
    )
    subjects = sorted(whole.answered_subjects)
    reviewed = _where(tx, "Recording", "x.subject IN $names", names=subjects) if subjects else []
    recordings = [rows.recording(row).identity() for row in reviewed]
    return Snapshot.of(replace(whole, recordings=recordings)).structure


def shapes(tx: Transaction) -> ShapeIndex:
    live = f"x.role = 'shape' AND x.state IN {list(rows.LIVE)}"
    return ShapeIndex.of(
        [rows.indicator(row) for row in _where(tx, "Indicator", live)],
        [rows.control(row) for row in _where(tx, "CONTROL", "a.role = 'shape'")],
    )


def learned(tx: Transaction) -> int:
    """How many recordings were ever learned: the clock by which provisional shapes retire."""
    counter = tables.nodes(tx, "SaccadeCounter", ["learned"])
    return int(counter["learned"]["total"]) if counter else 0


def totals(tx: Transaction) -> dict[str, Any]:
    schema = migrations.tables()

    def by(column: str, condition: str = "true") -> dict[str, int]:
        cypher = f"MATCH (i:Indicator) WHERE {condition} RETURN i.{column} AS k, count(*) AS n"
        return dict(sorted((row["k"], row["n"]) for row in tx.run(cypher)))

    seconds = tx.run("MATCH (r:Recording) RETURN sum(r.seconds) AS total")[0]["total"]
    return {
        "format": tables.head(tx)["version"],
        "indicators": tables.size(tx, schema["Indicator"]),
        "roles": by("role"),
        "origins": by("origin"),
        "shapes": by("state", "i.role = 'shape'"),
        "controls": tables.size(tx, schema["CONTROL"]),
        "recordings": tables.size(tx, schema["Recording"]),
        "seconds": round(float(seconds or 0), 3),
        "surprises": tables.size(tx, schema["Surprise"]),
    }
