"""What callers may pass as a recording or as a memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike, fspath
from typing import cast

from numpy.typing import ArrayLike

from saccade.daemon.shared import SharedMemory
from saccade.errors import InputError
from saccade.ingest import Scene, array_scene, find_recordings, open_scene
from saccade.memory.memory import Memory

Address = str | PathLike[str]
Signal = Address | Sequence[Address] | ArrayLike
"""A path, several paths, or an array of samples."""
Leads = str | int | Sequence[str | int]
Where = Memory | Address | None
"""An open memory, or the address of one. None is the default memory."""


@dataclass(frozen=True)
class Choice:
    """How to read a signal."""

    rate_hz: float | None = None
    leads: Leads = ()
    name: str = "signal"
    unit: str | None = None

    @property
    def lead_list(self) -> Sequence[str | int]:
        return [self.leads] if isinstance(self.leads, str | int) else self.leads

    def open(self, name: str, path: str) -> Scene:
        return replace(open_scene(path, rate_hz=self.rate_hz, leads=self.lead_list), name=name)


def paths_in(signal: Signal) -> list[str]:
    """Empty for an array."""
    items = signal if isinstance(signal, list | tuple) else [signal]
    return [fspath(item) for item in items if isinstance(item, str | PathLike)]


def scenes_of(signal: Signal, choice: Choice) -> Iterator[Scene]:
    if paths := paths_in(signal):
        return (choice.open(name, path) for name, path in find_recordings(paths))
    values, leads = cast(ArrayLike, signal), choice.lead_list
    scene = array_scene(values, choice.rate_hz, name=choice.name, leads=leads, unit=choice.unit)
    return iter([scene])


def one_scene(signal: Signal, choice: Choice) -> Scene:
    scenes = scenes_of(signal, choice)
    scene = next(scenes)
    if other := next(scenes, None):
        raise InputError(f"name one recording, not several ({scene.name}, {other.name}, ...)")
    return scene


@contextmanager
def opened(where: Where) -> Iterator[Memory]:
    """A memory that the caller opened stays open."""
    if isinstance(where, Memory):
        yield where
    else:
        with SharedMemory(fspath(where) if where else None) as memory:
            yield memory
