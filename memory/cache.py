"""Snapshots on disk, by commit. Any of it may be deleted at any time."""

import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from saccade import migrations
from saccade.errors import SaccadeError
from saccade.memory import portable, rows
from saccade.memory.files import private_folder, replacing
from saccade.memory.shapes import Packed, ShapeIndex
from saccade.memory.snapshot import Snapshot

_FOLDER = "snapshot"
_STRUCTURE = "structure.saccade"
"""Written last, so its presence says that the arrays are whole."""


def load(home: Path, commit: str) -> Snapshot | None:
    folder = home / _FOLDER / commit
    try:
        structure = rows.graph(portable.read(folder / _STRUCTURE))
        arrays = {
            name: np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))
            for name in Packed.__dataclass_fields__
        }
    except (SaccadeError, OSError, ValueError, EOFError):
        return None
    return Snapshot(commit, structure, ShapeIndex(Packed(**arrays)))


def save(home: Path, snapshot: Snapshot) -> None:
    """A cache that cannot be written costs time and nothing else, so this never fails."""
    with suppress(OSError):
        clear(home)
        folder = private_folder(private_folder(private_folder(home) / _FOLDER) / snapshot.commit)
        for name, array in snapshot.shapes.repacked().arrays().items():
            with replacing(folder / f"{name}.npy") as file:
                np.save(file, array)
        contents = rows.graph_contents(snapshot.structure)
        portable.write(folder / _STRUCTURE, contents, migrations.latest(), compression=None)


def clear(home: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(home / _FOLDER)
