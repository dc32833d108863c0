"""Taking one recording back out of the graph."""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from saccade.memory import beat_tables, controls, lifecycle, reading, receipts, rows, tables
from saccade.memory.firings import average
from saccade.memory.graph import ESTABLISHED_AFTER, Control, Firing, Trials
from saccade.memory.store import Transaction
from saccade.migrations.schema import Row

Sightings = list[tuple[Row, Firing]]
"""An indicator's firings with their recordings, earliest first."""


def forget(tx: Transaction, key: str) -> dict[str, Any]:
    recording = reading.find_recording(tx, key)
    fired = {firing.indicator: firing.count for firing in reading.firings(tx, key)}
    born = tx.run("MATCH (i:Indicator) WHERE i.source = $id RETURN i.id AS id", id=key)
    nodes = tables.nodes(tx, "Indicator", [*fired, *(row["id"] for row in born)])
    surprises = reading.surprise_ids(tx, key)
    emptied, lessened = _subtract_trials(tx, key)
    fitted = _first_tried(tx, recording["ordinal"], lessened)
    tables.delete(tx, "Surprise", surprises)
    tables.delete(tx, "SaccadeLedger", [key])
    tables.delete(tx, "Recording", [key])
    receipts.withdraw(tx, key)

    own = {name for name, row in nodes.items() if row["source"] == key}
    shapes = {name for name, row in nodes.items() if row["role"] == "shape"}
    elsewhere = _sightings(tx, own | shapes)
    heirs = {
        name: elsewhere[name][0][0]["id"] if elsewhere[name] else _heir(tx, nodes[name])
        for name in own
        if nodes[name]["role"] not in ("voter", "question")
    }
    gone = _with_dependants(tx, {name for name in own if heirs.get(name) is None})
    cut = _cut_controls(tx, gone)
    tables.delete(tx, "Indicator", gone)

    kept = []
    for name in sorted(set(nodes) - gone):
        row = nodes[name] | {"count": nodes[name]["count"] - fired.get(name, 0)}
        if name in shapes:
            row = _shape_without(tx, row, elsewhere[name], name in own)
        if name in own:
            row |= {"source": heirs[name]}
        kept.append(row)
    columns = ["count", "state", "retires_at", "source", "vector", "averaged"]
    tables.update(tx, "Indicator", kept, columns)
    return {
        "recording": key,
        "name": recording["name"],
        "removed": {
            "surprises": len(surprises),
            "indicators": sorted(gone),
            "controls": emptied + cut,
        },
        "rederived": [row["id"] for row in kept if row["averaged"] and row["vector"]],
        "remaining": [
            *sorted(own - gone - shapes),
            *sorted(f"{a} -> {b}" for a, b in fitted if not {a, b} & (own | gone)),
        ],
    }


def ids_of(recording: Row) -> list[str]:
    """Its own id, and those of the beginnings that it replaced as its file grew."""
    return [recording["id"], *json.loads(recording["details"]).get("replaces", ())]


def nothing_removed(recording: Row) -> dict[str, Any]:
    """The report for a recording that only backups hold."""
    removed = {"surprises": 0, "indicators": [], "controls": 0}
    about = {"recording": recording["id"], "name": recording["name"]}
    return about | {"removed": removed, "rederived": [], "remaining": []}


def beyond_reach(embedded: bool) -> list[str]:
    """Where something of a forgotten recording may still be."""
    everywhere = ["its own file", "exports", "prototypes that `teach` made from it"]
    server = ["the server's transaction logs and backups", "other clients' backups and caches"]
    return everywhere if embedded else everywhere + server


def _trials(tx: Transaction, key: str) -> list[Trials]:
    return rows.unpacked_trials(tables.nodes(tx, "SaccadeLedger", [key])[key]["trials"])


def _first_tried(tx: Transaction, ordinal: int, edges: list[Control]) -> set[tuple[str, str]]:
    """The discovered controls that no earlier recording tried: this one set their routes."""
    left = {(edge.source, edge.target) for edge in edges if edge.origin == "discovered"}
    for row in tx.run("MATCH (r:Recording) WHERE r.ordinal < $n RETURN r.id AS id", n=ordinal):
        if not left:
            break
        left -= {(one.source, one.target) for one in _trials(tx, row["id"])}
    return left


def _subtract_trials(tx: Transaction, key: str) -> tuple[int, list[Control]]:
    """How many of the recording's controls were left with no trial, and the others."""
    added = _trials(tx, key)
    stored = controls.leaving(tx, {trials.source for trials in added})
    left = dict(stored)
    for trials in added:
        if edge := left.pop((trials.source, trials.target), None):
            edge = controls.with_trials(edge, trials, sign=-1)
            if edge.trials.tried or edge.origin == "taught":
                left[edge.source, edge.target] = edge
    controls.rewrite(tx, stored, left)
    return len(stored) - len(left), [edge for ends, edge in left.items() if edge != stored[ends]]


def _sightings(tx: Transaction, ids: Iterable[str]) -> dict[str, Sightings]:
    edges = tables.leaving(tx, "FIRED_IN", ids)
    recordings = tables.nodes(tx, "Recording", (edge["target"] for edge in edges))
    found: dict[str, Sightings] = defaultdict(list)
    for edge in sorted(edges, key=lambda edge: recordings[edge["target"]]["ordinal"]):
        found[edge["source"]].append((recordings[edge["target"]], rows.firing(edge)))
    return found


def _heir(tx: Transaction, node: Row) -> str | None:
    """The source that a node takes although no other recording has a firing of it; None if none.

    An alias has handed its firings to its survivor, yet other recordings' beat tables and aliases
    still lead through it. A discovered landmark that a teacher has added to counts as taught.
    """
    if node["state"] != "merged":
        members = (edge["source"] for edge in tables.arriving(tx, "VARIANT_OF", [node["id"]]))
        voters = tables.nodes(tx, "Indicator", members).values()
        return "" if any(row["role"] == "voter" and not row["source"] for row in voters) else None
    aliases, survivor = {node["id"]}, node["id"]
    while found := {e["source"] for e in tables.arriving(tx, "MERGED_INTO", aliases)} - aliases:
        aliases |= found
    while onward := tables.leaving(tx, "MERGED_INTO", [survivor]):
        survivor = onward[0]["target"]
    sources = {row["source"] for row in tables.nodes(tx, "Indicator", aliases).values()}
    for recording, _ in _sightings(tx, [survivor])[survivor]:
        key: str = recording["id"]
        beats = tables.nodes(tx, "SaccadeLedger", [key])[key]["beats"]
        if key in sources or aliases & beat_tables.shapes_named(beats):
            return key
    return None


def _with_dependants(tx: Transaction, going: set[str]) -> set[str]:
    """Add the landmarks left with no voter, the composites that lose a part, and their own.

    A question is no dependant of its shape: it goes only with the recording that it is about.
    """
    gone: set[str] = set()
    while going:
        gone |= going
        above = (edge["target"] for edge in tables.leaving(tx, "PART_OF", going))
        composites = tables.nodes(tx, "Indicator", above)
        wholes = {name for name, row in composites.items() if row["role"] != "question"}
        aliases = {edge["source"] for edge in tables.arriving(tx, "MERGED_INTO", going)}
        members = {edge["source"] for edge in tables.arriving(tx, "VARIANT_OF", going)}
        families = {edge["target"] for edge in tables.leaving(tx, "VARIANT_OF", going)}
        variants = tables.arriving(tx, "VARIANT_OF", families - gone)
        nodes = tables.nodes(tx, "Indicator", members | families | {e["source"] for e in variants})
        voters = {name for name, row in nodes.items() if row["role"] == "voter"} - gone
        voted = {edge["target"] for edge in variants if edge["source"] in voters}
        mute = {name for name in families - voted if nodes[name]["role"] == "landmark"}
        lost_a_voter = _families_of_voters(tx, going)
        going = (wholes | aliases | (members & voters) | (mute & lost_a_voter)) - gone
    return gone


def _families_of_voters(tx: Transaction, ids: set[str]) -> set[str]:
    nodes = tables.nodes(tx, "Indicator", ids)
    voters = [name for name, row in nodes.items() if row["role"] == "voter"]
    return {edge["target"] for edge in tables.leaving(tx, "VARIANT_OF", voters)}


def _cut_controls(tx: Transaction, gone: set[str]) -> int:
    """Strike the controls of departing nodes from the ledgers of other recordings."""
    edges = tables.leaving(tx, "CONTROL", gone) + tables.arriving(tx, "CONTROL", gone)
    for ledger in tables.every(tx, "SaccadeLedger") if edges else ():
        added = rows.unpacked_trials(ledger["trials"])
        left = [one for one in added if not {one.source, one.target} & gone]
        if len(left) < len(added):
            row = {"id": ledger["id"], "trials": rows.packed_trials(left)}
            tables.update(tx, "SaccadeLedger", [row], ["trials"])
    return len({(edge["source"], edge["target"]) for edge in edges})


def _shape_without(tx: Transaction, shape: Row, sightings: Sightings, was_own: bool) -> Row:
    # A vector that is an average of firings must shed each of them in turn.
    if was_own or shape["averaged"]:
        vector = rows.packed(average(firing for _, firing in sightings))
        shape = shape | {"vector": vector, "averaged": True}
    if shape["state"] not in rows.LIVE:
        return shape
    if not shape["vector"]:
        return shape | {"state": "retired", "retires_at": 0}
    unproven = shape["origin"] == "spawned" and shape["count"] < ESTABLISHED_AFTER
    if sightings and unproven and not controls.leaving(tx, [shape["id"]]):
        return lifecycle.sighted(shape | {"state": "provisional"}, sightings[-1][0]["ordinal"])
    return shape
