"""From what a user gives as `--memory` to a store."""

import os
from pathlib import Path

from platformdirs import user_data_path

from saccade.errors import StoreError
from saccade.memory.embedded import EmbeddedStore
from saccade.memory.store import Store

_SCHEMES = [f"{name}{tls}" for name in ("neo4j", "bolt") for tls in ("", "+s", "+ssc")]


def store_at(address: str | Path | None) -> Store:
    data = user_data_path("saccade", appauthor=False)
    address = address or os.environ.get("SACCADE_MEMORY") or data / "memory"
    # A Path has folded the two slashes of an address into one.
    scheme, is_url, rest = str(address).partition(":/")
    if is_url and scheme.lower() in _SCHEMES:
        from saccade.memory.neo4j_server import Neo4jStore

        return Neo4jStore(f"{scheme}://{rest.lstrip('/')}", data / "neo4j")
    if is_url and rest.startswith("/"):
        raise StoreError("a memory is a folder, or a neo4j:// or bolt:// address")
    return EmbeddedStore(Path(address).expanduser().absolute())
