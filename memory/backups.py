"""Exports kept beside the store. Routine ones rotate; that of a replaced memory stays."""

import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from saccade import migrations
from saccade.errors import SaccadeError
from saccade.memory import forgetting, loading, portable, tables
from saccade.memory.embedded import EmbeddedStore
from saccade.memory.files import PARTIAL, file_errors, private_folder
from saccade.memory.store import Transaction
from saccade.migrations.schema import Row, rows_of

KEPT = 5
"""Enough to step back past damage that was noticed late, at a bounded cost in space."""

EVERY_S = 24 * 3600
"""Between backups that nobody asked for. Each reads the whole memory."""

REPLACED = "-replaced"
"""Ends the name of the backup that `import --replace` takes. It may be a memory's only copy."""

_FOLDER = "backups"
_SCRATCH = "rewriting"


def listed(home: Path) -> list[Path]:
    """Oldest first."""
    return sorted((home / _FOLDER).glob("[0-9]*-*.saccade"))


def routine(home: Path) -> list[Path]:
    """Those that rotate, oldest first."""
    return [path for path in listed(home) if not path.stem.endswith(REPLACED)]


def due(home: Path) -> bool:
    """Whether a day has passed since the last backup, or since this was first asked."""
    with file_errors(f"back up the memory {home}"):
        folder = private_folder(home / _FOLDER)
        return abs(time.time() - folder.stat().st_mtime) >= EVERY_S


def take(tx: Transaction, home: Path, mark: str = "") -> Path:
    """Export the memory under a new name that ends with `mark`."""
    folder = private_folder(private_folder(home) / _FOLDER)
    earlier = listed(home)
    # Numbered, so that a clock that was set back cannot make the newest look oldest.
    number = int(earlier[-1].name.partition("-")[0]) + 1 if earlier else 1
    path = folder / f"{number:06}-{datetime.now(UTC):%Y%m%dT%H%M%SZ}{mark}.saccade"
    version = tables.head(tx)["version"]
    portable.write(path, tables.contents(tx, version), version)
    return path


def rotate(home: Path, keep: int) -> None:
    """Delete all but the newest `keep` routine backups."""
    for path in routine(home)[:-keep]:
        path.unlink(missing_ok=True)
    _remove_litter(home)


def recordings(home: Path) -> Iterator[Row]:
    """Every recording of every backup that can be read."""
    for path in listed(home):
        with suppress(SaccadeError):
            yield from rows_of(portable.read(path), "Recording")


def forget(home: Path, keys: Collection[str]) -> tuple[list[Path], list[Path]]:
    """Take these recordings, and nothing else, out of every backup.

    Returns the backups that were rewritten, and those that could not be and are as they were.
    """
    rewritten, failed = [], []
    _remove_litter(home)
    for path in listed(home):
        try:
            if _rewrite_without(path, keys):
                rewritten.append(path)
        except Exception:  # a backup of a damaged memory can fail in any way, and is still wanted
            failed.append(path)
        finally:
            _remove_litter(home)
    return rewritten, failed


def _rewrite_without(path: Path, keys: Collection[str]) -> bool:
    """Load the backup into a store of its own, forget there, and export it under the same name."""
    contents = portable.read(path)
    held = [row["id"] for row in rows_of(contents, "Recording") if row["id"] in keys]
    if not held:
        return False
    taken = path.stat()
    with closing(EmbeddedStore(path.with_name(_SCRATCH))) as store:
        store.replace(partial(loading.fill, contents=contents), over=None)
        for key in held:
            store.write(partial(forgetting.forget, key=key))
        store.read(lambda tx: portable.write(path, tables.contents(tx), migrations.latest()))
    os.utime(path, ns=(taken.st_atime_ns, taken.st_mtime_ns))
    return True


def _remove_litter(home: Path) -> None:
    """What an interrupted backup or rewrite left behind."""
    for path in (home / _FOLDER).glob(f"*{PARTIAL}"):
        path.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.rmtree(home / _FOLDER / _SCRATCH)
