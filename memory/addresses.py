"""From what a user gives as `--memory` to a store."""

import os
from pathlib import Path

from platformdirs import user_data_path

from saccade.errors import StoreError
from saccade.memory.embedded import EmbeddedStore
from saccade.memory.store import Store

_SCHEMES = [f"{name}{tls}" for name in ("neo4j", "bolt") for tls in ("", "+s", "+ssc")]
_NO_HOME = Path("/nonexistent")
"""The home that Unix systems give to a user who has none."""


def _data_folder() -> Path:
    """A user who may not enter their home, as in a container, has no memory there to read."""
    data = user_data_path("saccade", appauthor=False)
    home = Path(os.path.expanduser("~"))  # noqa: PTH111, pathlib raises for an unknown user
    locked_out = home in data.parents and os.access(home, os.F_OK) and not os.access(home, os.X_OK)
    return _NO_HOME / data.relative_to(home) if locked_out else data


def store_at(address: str | Path | None) -> Store:
    data = _data_folder()
    address = address or os.environ.get("SACCADE_MEMORY") or data / "memory"
    # A Path has folded the two slashes of an address into one.
    scheme, is_url, rest = str(address).partition(":/")
    if is_url and scheme.lower() in _SCHEMES:
        from saccade.memory.neo4j_server import Neo4jStore

        return Neo4jStore(f"{scheme}://{rest.lstrip('/')}", data / "neo4j")
    if is_url and rest.startswith("/"):
        raise StoreError("a memory is a folder, or a neo4j:// or bolt:// address")
    return EmbeddedStore(Path(address).expanduser().absolute())
