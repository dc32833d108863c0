"""Ways to look at a memory from a test."""

from pathlib import Path
from tempfile import TemporaryDirectory


def exported(memory):
    with TemporaryDirectory() as folder:
        memory.export(Path(folder) / "copy.saccade")
        return (Path(folder) / "copy.saccade").read_bytes()


def ask(memory, cypher, **parameters):
    return list(memory.query(cypher, parameters).rows)


def node(memory, key):
    [found] = memory.indicators([key])
    return found


def ids(memory):
    return {one.id for one in memory.graph().indicators}


def trials(memory, source):
    return {edge.target: edge.trials for edge in memory.graph().controls if edge.source == source}


def shapes(snapshot):
    return {s.id: (s.count, s.threshold, s.vector.tolist(), s.controls) for s in snapshot.shapes}


def tamper(memory, cypher):
    """Change the graph behind the memory's back."""
    memory._store.write(lambda tx: tx.run(cypher))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
