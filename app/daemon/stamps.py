"""Telling that a file has changed, without reading it."""

import os
from collections.abc import Iterable
from contextlib import suppress

from saccade.ingest.finding import files_needed

Stamp = tuple[str, int, int, int]
"""A file's path, size, time of modification and mode."""


def stamps_of(paths: Iterable[str]) -> list[Stamp]:
    """Of those that are there."""
    stamps = []
    for path in paths:
        with suppress(OSError):
            stat = os.stat(path)  # noqa: PTH116, a scan would spend half its time making Paths
            stamps.append((path, stat.st_size, stat.st_mtime_ns, stat.st_mode))
    return stamps


def stamps_of_recording(path: str) -> list[Stamp]:
    """The stamps of every file of the recording at this path."""
    return stamps_of(files_needed(path))
