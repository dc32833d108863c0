"""The records of `graph`, as rows of the latest format's tables, and back."""

import json
import zlib
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np

from saccade.memory.graph import (
    Control,
    Firing,
    Floats,
    Graph,
    Indicator,
    Json,
    Link,
    Recording,
    Trials,
)
from saccade.migrations.schema import Contents, Row, rows_of

Nodes = dict[str, Row]
"""By id."""

LINKS: tuple[Literal["MERGED_INTO", "PART_OF", "VARIANT_OF"], ...] = (
    "MERGED_INTO",
    "PART_OF",
    "VARIANT_OF",
)
LIVE = ("provisional", "established")
_WORDS = ("id", "name", "kind", "origin", "role", "state", "source", "subject", "label")


def packed(vector: Floats) -> bytes:
    return np.asarray(vector, "<f4").tobytes()


def unpacked(data: bytes) -> Floats:
    return np.frombuffer(data, "<f4")


def text(document: Json) -> str:
    return json.dumps(dict(document), separators=(",", ":"), default=_native)


def _native(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is not JSON")


def indicator_row(node: Indicator) -> Row:
    return {key: str(getattr(node, key)) for key in _WORDS} | {
        "count": int(node.count),
        "threshold": float(node.threshold),
        "vector": packed(node.vector),
        "weights": packed(node.weights),
        "settings": text(node.settings),
        "initial_count": int(node.count),
        "retires_at": 0,
        "averaged": False,
    }


def indicator(row: Row) -> Indicator:
    return Indicator(
        **{key: row[key] for key in _WORDS},
        count=row["count"],
        threshold=row["threshold"],
        vector=unpacked(row["vector"]),
        weights=unpacked(row["weights"]),
        settings=json.loads(row["settings"]),
    )


def control_row(edge: Control) -> Row:
    return {
        "source": edge.source,
        "target": edge.target,
        "offset_ms": float(edge.offset_ms),
        "spread_ms": float(edge.spread_ms),
        "tried": int(edge.trials.tried),
        "confirmed": int(edge.trials.confirmed),
        "sum_ms": int(edge.trials.sum_ms),
        "sum_squares_ms2": int(edge.trials.sum_squares_ms2),
        "information_bits": float(edge.information_bits),
        "origin": edge.origin,
        "settings": text(edge.settings),
    }


def trials(row: Row) -> Trials:
    return Trials(
        row["source"],
        row["target"],
        row["tried"],
        row["confirmed"],
        row["sum_ms"],
        row["sum_squares_ms2"],
    )


def control(row: Row) -> Control:
    return Control(trials(row), row["origin"], row["information_bits"], json.loads(row["settings"]))


def firing_row(one: Firing, recording_id: str) -> Row:
    ends = {"source": one.indicator, "target": recording_id}
    return ends | {"count": one.count, "vector": packed(one.vector)}


def firing(row: Row) -> Firing:
    return Firing(row["source"], row["count"], unpacked(row["vector"]))


def recording_row(recording: Recording, ordinal: int) -> Row:
    return {
        "id": recording.id,
        "name": recording.name,
        "subject": recording.subject,
        "seconds": float(recording.seconds),
        "source": recording.source,
        "details": text(recording.details),
        "ordinal": ordinal,
    }


def recording(row: Row, beats: bytes = b"") -> Recording:
    details = json.loads(row["details"])
    return Recording(
        row["id"], row["name"], row["subject"], row["seconds"], row["source"], details, beats
    )


def trials_text(added: Iterable[Trials]) -> bytes:
    return json.dumps(sorted(list(vars(one).values()) for one in added), default=int).encode()


def packed_trials(added: Iterable[Trials]) -> bytes:
    return zlib.compress(trials_text(added))


def unpacked_trials(data: bytes) -> list[Trials]:
    return [Trials(*values) for values in json.loads(zlib.decompress(data))]


def graph(contents: Contents) -> Graph:
    return Graph(
        [indicator(row) for row in rows_of(contents, "Indicator")],
        [control(row) for row in rows_of(contents, "CONTROL")],
        [Link(kind, **row) for kind in LINKS for row in rows_of(contents, kind)],
    )


def graph_contents(source: Graph) -> Contents:
    tables = {
        "Indicator": [indicator_row(node) for node in source.indicators],
        "CONTROL": [control_row(edge) for edge in source.controls],
        "Recording": [recording_row(each, 0) for each in source.recordings],
    }
    for link in source.links:
        tables.setdefault(link.kind, []).append({"source": link.source, "target": link.target})
    return lambda name: [tables.get(name, [])]
