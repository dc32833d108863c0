"""A note of the commit at which a database file was closed.

With it, a reader finds the cached snapshot without the lock and without loading LadybugDB.
"""

import json
from contextlib import suppress
from pathlib import Path

from saccade import migrations
from saccade.memory.files import replacing, sync_folder

_NAME = "seal.json"


def write(graph: Path, commit: str) -> None:
    with suppress(OSError), replacing(graph.with_name(_NAME)) as file:
        file.write(json.dumps([commit, _fingerprint(graph)]).encode())


def commit(graph: Path) -> str | None:
    """None if there is no seal, or if the file or the format has changed since."""
    with suppress(OSError, ValueError, TypeError):
        sealed, fingerprint = json.loads(graph.with_name(_NAME).read_bytes())
        if fingerprint == _fingerprint(graph):
            return str(sealed)
    return None


def remove(graph: Path) -> None:
    with suppress(FileNotFoundError):
        graph.with_name(_NAME).unlink()
        sync_folder(graph.parent)


def _fingerprint(graph: Path) -> list[int]:
    status = graph.stat()
    return [migrations.latest(), status.st_size, status.st_mtime_ns]
