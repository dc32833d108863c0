"""The invariants of the graph, and of a snapshot against it."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from saccade import migrations
from saccade.errors import StoreError
from saccade.memory import reading, receipts, rows, tables
from saccade.memory.graph import Control, Graph
from saccade.memory.rows import Nodes
from saccade.memory.shapes import ShapeIndex
from saccade.memory.store import Transaction
from saccade.memory.validation import VOCABULARY


def faults(tx: Transaction) -> list[str]:
    try:
        return _faults(tx)
    except StoreError as unreadable:
        return [str(unreadable)]


def _faults(tx: Transaction) -> list[str]:
    if gaps := list(_gaps(tx)):
        return gaps
    nodes = {row["id"]: row for row in tables.every(tx, "Indicator")}
    recordings = {row["id"] for row in tx.run("MATCH (r:Recording) RETURN r.id AS id")}
    return [
        *_indicators(nodes, recordings),
        *receipts.faults(tx, nodes, recordings),
        *_questions(tx, nodes),
        *_counts(tx, nodes),
        *_aliases(tx, nodes),
        *_controls(tx, recordings),
        *_edges(tx),
        *_values(tx),
    ]


def _gaps(tx: Transaction) -> Iterator[str]:
    for table in migrations.tables().values():
        for name in table.properties if table.ends else table.columns:
            cypher = f"MATCH {tables.pattern(table)} WHERE x.{name} IS NULL RETURN count(*) AS n"
            if count := tx.run(cypher)[0]["n"]:
                yield f"{count} of {table.name} have no {name}"


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict)
    except ValueError:
        return False


def _indicators(nodes: Nodes, recordings: set[str]) -> Iterator[str]:
    widths = set()
    for key, row in nodes.items():
        for name, allowed in VOCABULARY.items():
            if row[name] not in allowed:
                yield f"indicator {key} has the unknown {name} {row[name]!r}"
        if len(row["vector"]) % 4 or len(row["weights"]) % 4 or not _is_json(row["settings"]):
            yield f"indicator {key} has an unreadable vector, weights or settings"
        elif row["role"] == "shape" and row["state"] in rows.LIVE:
            widths.add(len(row["vector"]))
            if not row["vector"] or not np.isfinite(rows.unpacked(row["vector"])).all():
                yield f"shape {key} has no finite vector"
        if row["source"] and row["source"] not in recordings:
            yield f"indicator {key} comes from {row['source']}, which is not in the memory"
        if bool(row["retires_at"]) != (row["role"] == "shape" and row["state"] == "provisional"):
            yield f"indicator {key} is {row['state']}, yet retires at {row['retires_at']}"
    if len(widths) > 1:
        yield "the live shapes have vectors of different lengths"


def _questions(tx: Transaction, nodes: Nodes) -> Iterator[str]:
    """An answer under another subject than its recording's would label the wrong person's beats."""
    answers = [row for row in nodes.values() if row["role"] == "question" and row["label"]]
    recordings = tables.nodes(tx, "Recording", (row["source"] for row in answers))
    for row in answers:
        if row["subject"] != recordings.get(row["source"], row)["subject"]:
            yield f"the answer {row['id']} has another subject than recording {row['source']}"


def _counts(tx: Transaction, nodes: Nodes) -> Iterator[str]:
    cypher = "MATCH (i:Indicator)-[f:FIRED_IN]->(:Recording) RETURN i.id AS id, sum(f.count) AS n"
    fired = {row["id"]: int(row["n"]) for row in tx.run(cypher)}
    for key, row in nodes.items():
        if row["count"] != (due := row["initial_count"] + fired.get(key, 0)):
            yield f"indicator {key} counts {row['count']} sightings, but its firings make {due}"
    last = tx.run("MATCH (r:Recording) RETURN max(r.ordinal) AS last")[0]["last"]
    if (last or 0) > reading.learned(tx):
        yield "the count of learned recordings is behind the recordings"


def _aliases(tx: Transaction, nodes: Nodes) -> Iterator[str]:
    survivors = defaultdict(list)
    for edge in tables.every(tx, "MERGED_INTO"):
        survivors[edge["source"]].append(edge["target"])
    for key, row in nodes.items():
        if len(survivors[key]) != (row["state"] == "merged"):
            yield f"indicator {key} is {row['state']} and merged into {len(survivors[key])} others"
        passed, at = set(), key
        while survivors[at] and at not in passed:
            passed.add(at)
            at = survivors[at][0]
        if at in passed:
            yield f"the aliases of {key} go round in a circle"


def _controls(tx: Transaction, recordings: set[str]) -> Iterator[str]:
    """Controls agree with their own sums, and hold at least what the recordings added."""
    added: Counter[tuple[str, str]] = Counter()
    ledgers = set()
    for ledger in tables.every(tx, "SaccadeLedger"):
        ledgers.add(ledger["id"])
        try:
            for trials in rows.unpacked_trials(ledger["trials"]):
                added[trials.source, trials.target] += trials.tried
        except (zlib.error, ValueError, TypeError):
            yield f"the trials of recording {ledger['id']} are unreadable"
    for key in sorted(ledgers ^ recordings):
        yield f"recording {key} is partial: it lacks its node or its beat table"
    for row in tables.every(tx, "CONTROL"):
        name = f"the control from {row['source']} to {row['target']}"
        edge = Control(rows.trials(row), row["origin"])
        if not 0 <= row["confirmed"] <= row["tried"] or not _is_json(row["settings"]):
            yield f"{name} has impossible trials or unreadable settings"
        if abs(row["offset_ms"] - edge.offset_ms) + abs(row["spread_ms"] - edge.spread_ms) > 1e-6:
            yield f"{name} has an offset or spread that its trials do not give"
        if row["tried"] < added.pop((edge.source, edge.target), 0):
            yield f"{name} has fewer trials than its recordings added"
    for source, target in +added:
        yield f"the control from {source} to {target} is missing"


def _edges(tx: Transaction) -> Iterator[str]:
    schema = migrations.tables()
    for name, table in schema.items():
        if table.ends:
            # A surprise has at most one relationship of each type.
            ends = "a.id AS a" if table.ends[0] == "Surprise" else "a.id AS a, b.id AS b"
            repeated = f"WITH {ends}, count(*) AS n WHERE n > 1 RETURN a LIMIT 10"
            for row in tx.run(f"MATCH {tables.pattern(table)} {repeated}"):
                yield f"{row['a']} has a repeated {name} relationship"
    if (strays := tables.size(tx, schema["Surprise"]) - tables.size(tx, schema["SEEN_IN"])) > 0:
        yield f"{strays} surprises belong to no recording"


def _values(tx: Transaction) -> Iterator[str]:
    """Reading a value also verifies its checksum, where the store keeps one."""
    for row in tables.every(tx, "Surprise"):
        if not row["story"].startswith("{"):
            yield f"surprise {row['id']} has an unreadable story"
    for row in tables.every(tx, "FIRED_IN"):
        if len(row["vector"]) % 4:
            yield f"the firing of {row['source']} in {row['target']} has an unreadable vector"


def index_faults(tx: Transaction, shapes: ShapeIndex, structure: Graph | None) -> list[str]:
    found = []
    ours, theirs = shapes.repacked().arrays(), reading.shapes(tx).packed.arrays()
    if not all(np.array_equal(ours[name].ravel(), theirs[name].ravel()) for name in ours):
        found.append("the shape index differs from the graph")
    if structure:
        cached, stored = rows.graph_contents(structure), rows.graph_contents(reading.structure(tx))
        if any(cached(name) != stored(name) for name in migrations.tables()):
            found.append("the snapshot differs from the graph")
    return found
