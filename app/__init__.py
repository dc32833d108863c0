"""Saccade: a graph memory that learns signals the way an eye reads a scene."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from saccade.errors import InputError, QueryError, SaccadeError, StoreError

if TYPE_CHECKING:
    from saccade.api import Result, annotate, find_peaks, learn, query, review, summarise
    from saccade.daemon.shared import SharedMemory as Memory
    from saccade.explain.pictures.picture import Picture
    from saccade.images.teaching import teach_images
    from saccade.images.walking import annotate_images, learn_images
    from saccade.narrating import Narrative, narrate
    from saccade.plotting import plot
    from saccade.reviewing import label, label_beat
    from saccade.teaching import Taught, teach

__all__ = [
    "InputError",
    "Memory",
    "Narrative",
    "Picture",
    "QueryError",
    "Result",
    "SaccadeError",
    "StoreError",
    "Taught",
    "annotate",
    "annotate_images",
    "find_peaks",
    "label",
    "label_beat",
    "learn",
    "learn_images",
    "narrate",
    "plot",
    "query",
    "review",
    "summarise",
    "teach",
    "teach_images",
]

# Imported on first use, so that `saccade --help` loads no numeric library.
_HOMES = {
    "api": ("Result", "annotate", "find_peaks", "learn", "query", "review", "summarise"),
    "daemon.shared": ("Memory",),
    "explain.pictures.picture": ("Picture",),
    "images.teaching": ("teach_images",),
    "images.walking": ("annotate_images", "learn_images"),
    "narrating": ("Narrative", "narrate"),
    "plotting": ("plot",),
    "reviewing": ("label", "label_beat"),
    "teaching": ("Taught", "teach"),
}
_OWN_NAMES = {"Memory": "SharedMemory"}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"saccade.{module}"), _OWN_NAMES.get(name, name))
    raise AttributeError(f"module 'saccade' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
