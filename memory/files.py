"""Files that appear whole or not at all, and folders that only their owner can read."""

import glob
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import BinaryIO

from saccade.errors import StoreError

PARTIAL = ".partial"
_UNLOCKED_S = 2.0


def private_folder(path: Path) -> Path:
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.chmod(0o700)
    return path


def sync_folder(path: Path) -> None:
    """Make a rename or a removal in this folder survive a power cut."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path, private: bool = True) -> Iterator[BinaryIO]:
    """Write a file that takes this path's place only if the block ends without an error.

    Each writer has a partial file of its own, so of two at once the later wins whole. A `private`
    file is the memory's: only its owner can read it, and it is on the disk when the block ends.
    Any other has the permissions of the file that it replaces.
    """
    if path.exists() and not path.is_file():
        # The rename would put a plain file in the place of a pipe, or of /dev/null.
        raise OSError("it is not a regular file")
    mode = 0o600 if private else path.stat().st_mode & 0o777 if path.exists() else 0o666
    partial = path.with_name(f"{_partial_prefix(path)}{token_hex(6)}{PARTIAL}")
    try:
        with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            _try_locking(file)
            yield file
            if private:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
        if private:
            sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def remove_abandoned(path: Path) -> None:
    """Delete the partial files that killed writers of this path have left."""
    for partial in path.parent.glob(f"{glob.escape(_partial_prefix(path))}*{PARTIAL}"):
        with suppress(OSError), partial.open("rb") as file:
            # A writer holds no lock for a moment after opening its file and before renaming it.
            if time.time() - partial.stat().st_mtime > _UNLOCKED_S and _try_locking(file):
                partial.unlink()


def _partial_prefix(path: Path) -> str:
    """Short enough for any name, at four bytes a character."""
    return f".{path.name[:50]}."


def _try_locking(file: BinaryIO) -> bool:
    """The lock lasts until the file is closed. False if it is held, or the system has none."""
    with suppress(ImportError, OSError):
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


@contextmanager
def file_errors(doing: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot {doing}: {error.strerror or error}") from error
