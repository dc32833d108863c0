"""Listing what is in a folder and below it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path


def folders_below(root: str | Path, without: Path | None = None) -> Iterator[tuple[str, list[str]]]:
    """Yield the root and each folder below it, with the names of its files that are not hidden.

    Links to folders are followed. Each folder is visited once, and a link to a folder above the
    root is left out, so links cannot lead in a circle. A folder that may not be listed is yielded
    with the single name "", which stands for the folder itself.
    """
    visited = {str(parent) for parent in Path(os.path.realpath(root)).parents}
    visited |= {os.path.realpath(without)} if without else set()
    refusals: list[OSError] = []
    for folder, folders, files in os.walk(root, onerror=refusals.append, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted((name for name in folders if not _is_hidden(name)), key=natural_order)
        yield folder, [name for name in files if not _is_hidden(name)]
    yield from ((error.filename, [""]) for error in refusals if isinstance(error, PermissionError))


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts `ecg2` before `ecg10`."""
    parts = re.split(r"(\d+)", Path(name).stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX"))
