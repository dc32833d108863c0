"""Saccade: a graph memory that learns signals the way an eye reads a scene."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from saccade.errors import InputError, QueryError, SaccadeError, StoreError

if TYPE_CHECKING:
    from saccade.api import Result, annotate, learn, query, review, summarise
    from saccade.memory.memory import Memory
    from saccade.narrating import Narrative, narrate
    from saccade.reviewing import label, label_beat
    from saccade.teaching import Taught, teach

__all__ = [
    "InputError",
    "Memory",
    "Narrative",
    "QueryError",
    "Result",
    "SaccadeError",
    "StoreError",
    "Taught",
    "annotate",
    "label",
    "label_beat",
    "learn",
    "narrate",
    "query",
    "review",
    "summarise",
    "teach",
]

# Imported on first use, so that `saccade --help` loads no numeric library.
_HOMES = {
    "api": ("Result", "annotate", "learn", "query", "review", "summarise"),
    "memory.memory": ("Memory",),
    "narrating": ("Narrative", "narrate"),
    "reviewing": ("label", "label_beat"),
    "teaching": ("Taught", "teach"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"saccade.{module}"), name)
    raise AttributeError(f"module 'saccade' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
