"""The memory as a networkx graph, and as GraphML."""

import re
from pathlib import Path

import networkx as nx

from saccade import migrations
from saccade.memory.files import replacing
from saccade.migrations.schema import Contents, Row, rows_of

_LABELS = ("Indicator", "Recording", "Surprise")
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_networkx(contents: Contents) -> nx.MultiDiGraph:
    """Each node's label and each edge's type is its `type`. Binary properties are left out."""

    def attributes(name: str, row: Row, *keys: str) -> Row:
        kept = {k: v for k, v in row.items() if k not in keys and not isinstance(v, bytes)}
        return {"type": name} | kept

    graph = nx.MultiDiGraph()
    for name, table in migrations.tables().items():
        if table.ends or name in _LABELS:
            for row in rows_of(contents, name):
                values = attributes(name, row, *table.keys)
                if table.ends:
                    graph.add_edges_from([(row["source"], row["target"], name, values)])
                else:
                    graph.add_nodes_from([(row["id"], values)])
    return graph


def write_graphml(path: Path, contents: Contents) -> None:
    def printable(page: list[Row]) -> list[Row]:
        return [
            {k: _NOT_XML.sub("\ufffd", v) if isinstance(v, str) else v for k, v in row.items()}
            for row in page
        ]

    graph = to_networkx(lambda name: map(printable, contents(name)))
    # GraphML wants an id that no other edge has, and networkx would write the key.
    for number, (_, _, values) in enumerate(graph.edges(data=True)):
        values["id"] = f"e{number}"
    with replacing(path) as file:
        nx.write_graphml(graph, file, edge_id_from_attribute="id")
