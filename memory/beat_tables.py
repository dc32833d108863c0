"""The shapes that recordings' beat tables name. Each must stay, if only as an alias."""

import pyarrow as pa

from saccade.memory import rows, tables
from saccade.memory.graph import Indicator
from saccade.memory.store import Transaction


def shapes_named(beats: bytes) -> set[str]:
    """Empty for what is no beat table, such as an image's."""
    from pyarrow.parquet import ParquetFile

    try:
        table = ParquetFile(pa.BufferReader(beats)).read(["indicator"], use_threads=False)
    except (pa.ArrowException, OSError):
        return set()
    return set(table["indicator"].unique().drop_null().to_pylist())


def missing_shapes(tx: Transaction) -> dict[str, str]:
    """For each shape that a beat table names and the graph lacks, the first such recording."""
    named: dict[str, str] = {}
    for ledger in tables.every(tx, "SaccadeLedger"):
        for shape in shapes_named(ledger["beats"]):
            named.setdefault(shape, ledger["id"])
    present = tables.nodes(tx, "Indicator", named)
    return {shape: named[shape] for shape in sorted(named) if shape not in present}


def restore_shapes(tx: Transaction) -> None:
    """Put each missing shape back as a retired one. Its vector cannot be had again."""
    nodes = [
        Indicator(shape, shape, "prototype", "spawned", "shape", state="retired", source=recording)
        for shape, recording in missing_shapes(tx).items()
    ]
    tables.insert(tx, "Indicator", [rows.indicator_row(node) for node in nodes])
