"""How a format version describes its tables. Each store derives its own DDL from this."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Row = dict[str, Any]
Contents = Callable[[str], Iterable[list[Row]]]
"""A whole memory: given the name of a table, its rows in pages."""


def rows_of(contents: Contents, name: str) -> Iterator[Row]:
    return (row for page in contents(name) for row in page)


@dataclass(frozen=True)
class Table:
    """A node label, keyed by `id`, or a relationship type, keyed by `source` and `target`."""

    name: str
    properties: Mapping[str, type] = field(default_factory=dict)
    ends: tuple[str, str] | None = None
    """The labels that a relationship joins."""
    indexed: tuple[str, ...] = ()
    page: int = 10_000
    """Nodes read at a time: fewer where each is large."""
    paged_by: str = "source"
    """The end of a relationship at which few of them meet."""

    @property
    def keys(self) -> tuple[str, ...]:
        return ("source", "target") if self.ends else ("id",)

    @property
    def columns(self) -> dict[str, type]:
        return dict.fromkeys(self.keys, str) | dict(self.properties)


@dataclass(frozen=True)
class Migration:
    version: int
    tables: tuple[Table, ...]
    """Every table of this version, nodes before relationships."""
    upgrade: Callable[[Contents], Contents]
    """From the contents of the version before to the contents of this one."""
