"""Rotating exports, kept beside the store."""

import time
from datetime import UTC, datetime
from pathlib import Path

from saccade.errors import InputError
from saccade.memory import portable, tables
from saccade.memory.files import PARTIAL, file_errors, private_folder
from saccade.memory.store import Transaction
from saccade.migrations.schema import rows_of

KEPT = 5
"""Enough to step back past damage that was noticed late, at a bounded cost in space."""

EVERY_S = 24 * 3600
"""Between backups that nobody asked for. Each reads the whole memory."""

_FOLDER = "backups"


def listed(home: Path) -> list[Path]:
    """Oldest first."""
    return sorted((home / _FOLDER).glob("[0-9]*-*.saccade"))


def due(home: Path) -> bool:
    """Whether a day has passed since the last backup, or since this was first asked."""
    with file_errors(f"back up the memory {home}"):
        folder = private_folder(home / _FOLDER)
        return abs(time.time() - folder.stat().st_mtime) >= EVERY_S


def take(tx: Transaction, home: Path, keep: int | None) -> Path:
    folder = private_folder(private_folder(home) / _FOLDER)
    earlier = listed(home)
    # Numbered, so that a clock that was set back cannot make the newest look oldest.
    number = int(earlier[-1].name.partition("-")[0]) + 1 if earlier else 1
    path = folder / f"{number:06}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}.saccade"
    version = tables.head(tx)["version"]
    portable.write(path, tables.contents(tx, version), version)
    delete(home, [*earlier, path][:-keep] if keep else [])
    return path


def delete(home: Path, paths: list[Path]) -> None:
    """These backups, and whatever an interrupted one left behind."""
    for path in (*paths, *(home / _FOLDER).glob(f"*{PARTIAL}")):
        path.unlink(missing_ok=True)


def holding(home: Path, recording_id: str) -> list[Path]:
    """The backups that have this recording, or are too damaged to show that they do not."""

    def holds(path: Path) -> bool:
        try:
            recordings = rows_of(portable.read(path), "Recording")
            return any(row["id"] == recording_id for row in recordings)
        except InputError:
            return True

    return [path for path in listed(home) if holds(path)]
