"""Snapshots on disk, by commit. Any of it may be deleted at any time."""

import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from saccade import migrations
from saccade.errors import SaccadeError
from saccade.memory import portable, rows
from saccade.memory.files import private_folder, replacing
from saccade.memory.shapes import Packed, ShapeIndex
from saccade.memory.snapshot import Snapshot
from saccade.migrations.schema import rows_of

_FOLDER = "snapshot"
_STRUCTURE = "structure-2.saccade"
"""Written last, so its presence says that the arrays are whole. Its number changes with what it
holds, so that another release's cache is never taken for this one's."""


def load(home: Path, commit: str) -> Snapshot | None:
    folder = home / _FOLDER / commit
    try:
        contents = portable.read(folder / _STRUCTURE)
        recordings = [rows.recording(row) for row in rows_of(contents, "Recording")]
        structure = replace(rows.graph(contents), recordings=recordings)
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
