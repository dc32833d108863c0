"""What a memory holds, and how it came to, as plain data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from saccade.agent.arrays import Floats
from saccade.agent.images.lattice import Lattice
from saccade.explain.names import names_of
from saccade.explain.parse_tree import Data
from saccade.memory.graph import Control, Graph, Indicator, Json
from saccade.memory.memory import Memory
from saccade.memory.plan import Plan, plan_of

MOST_SHAPES = 60
MOST_RECORDINGS = 50
MOST_EXAMPLES = 30
"""A memory may hold millions of each. These are the commonest, or the latest; Cypher has all."""

_SHAPES = f"""MATCH (s:Indicator {{role: 'shape'}}) WHERE s.state IN ['provisional', 'established']
RETURN s.id AS id, s.count AS sightings ORDER BY sightings DESC, id LIMIT {MOST_SHAPES}"""
_RECORDINGS = f"""MATCH (r:Recording) RETURN r.id AS id, r.name AS name, r.subject AS subject,
r.seconds AS seconds, r.ordinal AS ordinal ORDER BY ordinal DESC LIMIT {MOST_RECORDINGS}"""
_SURPRISES = """MATCH (s:Surprise)-[:SEEN_IN]->(r:Recording {id: $id})
OPTIONAL MATCH (s)-[:SPAWNED]->(i:Indicator) RETURN count(s) AS surprises, count(i) AS spawned"""
_BIRTH = """MATCH (:Indicator {id: $id})<-[:SPAWNED]-(s:Surprise)-[:SEEN_IN]->(r:Recording)
RETURN r.name AS record, s.seconds AS seconds, s.bits AS bits, r.ordinal AS ordinal
ORDER BY ordinal, seconds LIMIT 1"""
_FIRINGS = """MATCH (:Indicator {id: $id})-[f:FIRED_IN]->(r:Recording)
RETURN r.id AS id, f.count AS sightings ORDER BY sightings DESC, id"""


@dataclass(frozen=True, eq=False)
class Holdings:
    data: Data
    structure: Graph
    shapes: Sequence[Indicator]
    examples: Mapping[str, Floats]
    """By shape: its average outline in each of the recordings where it was commonest."""


def holdings_of(memory: Memory, shape_ids: Sequence[str] = ()) -> Holdings:
    """With these shapes, or else the commonest."""

    def ask(cypher: str, **parameters: Any) -> list[Data]:
        answer = memory.query(cypher, parameters)
        return [dict(zip(answer.columns, row, strict=True)) for row in answer.rows]

    structure, status = memory.snapshot().structure, memory.status()
    plan = plan_of(structure)
    shapes = memory.indicators(shape_ids or [row["id"] for row in ask(_SHAPES)])
    seen_in = {shape.id: [row["id"] for row in ask(_FIRINGS, id=shape.id)] for shape in shapes}
    sources = Counter(key for keys in seen_in.values() for key in keys[:MOST_EXAMPLES])
    outlines: dict[str, list[Floats]] = {shape.id: [] for shape in shapes}
    for key, _ in sources.most_common(MOST_RECORDINGS):
        for firing in memory.firings(key):
            if firing.indicator in seen_in:
                outlines[firing.indicator].append(firing.vector)
    data = {
        "memory": status["memory"] if status["exists"] else None,
        "totals": {
            key: status[key]
            for key in ("indicators", "controls", "recordings", "seconds", "surprises", "shapes")
        },
        **structure_data(structure, plan, names_of(structure, memory)),
        "shapes": [
            _about(shape)
            | {"state": shape.state, "recordings": len(seen_in[shape.id])}
            | {"spawned": next(map(_unordered, ask(_BIRTH, id=shape.id)), None)}
            for shape in shapes
        ],
        "recordings": [
            _unordered(row) | ask(_SURPRISES, id=row["id"])[0] for row in ask(_RECORDINGS)
        ],
    }
    return Holdings(data, structure, shapes, {k: np.array(v) for k, v in outlines.items()})


def structure_data(structure: Graph, plan: Plan, names: Mapping[str, str] | None = None) -> Data:
    names = names or {node.id: node.name for node in structure.indicators}
    parts: dict[str, list[str]] = {}
    for link in structure.links:
        if link.kind == "PART_OF":
            parts.setdefault(link.target, []).append(names[link.source])
    composites = [n for n in structure.indicators if n.role in ("context", "classes", "structure")]
    voters = Counter(link.target for link in structure.links if link.kind == "VARIANT_OF")
    in_time = [plan.steps[index] for index in np.argsort(plan.offsets, kind="stable")]
    rivals = sorted(plan.rivals, key=lambda step: step.family.name)
    return {
        "landmarks": [
            _about(step.family)
            | {"prototypes": voters[step.family.id], "root": step.parent < 0}
            | _settings(step.family.settings, "size", "zooms")
            for step in (*in_time, *rivals)
        ],
        "controls": [
            {"from": names[edge.source], "to": names[edge.target], "origin": edge.origin}
            | _geometry(edge)
            | {"tried": edge.trials.tried, "confirmed": edge.trials.confirmed}
            | {"information_bits": edge.information_bits}
            for edge in sorted(structure.controls, key=lambda edge: -edge.trials.tried)
        ],
        "composites": [
            _about(node)
            | {"name": names[node.id], "role": node.role, "prototypes": voters[node.id]}
            | {"parts": parts.get(node.id, [])}
            | {key: list(node.settings.get(key, ())) for key in ("inputs", "classes")}
            for node in composites
        ],
        "answers": dict(Counter(node.label for node in plan.questions if node.label).most_common()),
    } | _retina(plan)


def _geometry(control: Control) -> Data:
    if "frame" in control.settings:
        return _settings(control.settings, "makes", "frame", "offset", "spread")
    return {"offset_ms": round(control.offset_ms, 1), "spread_ms": round(control.spread_ms, 1)}


def _retina(plan: Plan) -> Data:
    if not plan.image_root:
        return {}
    cells = plan.image_root.settings["lattice"]
    return {"retina": {"cells": cells, "learned": cells != Lattice.uniform().settings}}


def _settings(settings: Json, *keys: str) -> Data:
    return {key: settings[key] for key in keys if key in settings}


def _about(node: Indicator) -> Data:
    return {"indicator": node.id, "name": node.name, "origin": node.origin, "count": node.count}


def _unordered(row: Data) -> Data:
    return {key: value for key, value in row.items() if key != "ordinal"}
