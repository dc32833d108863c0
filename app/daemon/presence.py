"""How a daemon makes itself known: files in the memory's folder that only its owner can read."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from saccade.errors import StoreError
from saccade.memory.files import private_folder, replacing

if TYPE_CHECKING:
    from filelock import BaseFileLock

HOST = "127.0.0.1"
TOKEN = "token"
NOTICE = "daemon.json"
PROBE_S = 10.0
"""Far longer than a client holds the lock to see whether it is free."""


@dataclass(frozen=True)
class Presence:
    port: int
    token: str

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"


def find(home: Path) -> Presence | None:
    """The running daemon. A killed one leaves its notice, and its port may be anyone's by now."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if (home / NOTICE).exists() and _is_held(home):
            return Presence(json.loads((home / NOTICE).read_bytes())["port"], _token(home))
    return None


@contextmanager
def claimed(home: Path) -> Iterator[None]:
    """Be this memory's only daemon."""
    from filelock import Timeout

    lock = _lock(private_folder(home))
    _is_held(home)  # which removes the notice of a killed daemon
    try:
        lock.acquire(timeout=PROBE_S)
    except Timeout:
        where = f" at {other.url}" if (other := find(home)) else ""
        raise StoreError(f"a daemon serves this memory already{where}") from None
    try:
        yield
    finally:
        (home / NOTICE).unlink(missing_ok=True)
        lock.release()


def announce(home: Path, port: int) -> Presence:
    """The token outlives the daemon, so that devices and scrapers survive a restart."""
    token = (home / TOKEN).exists() and _token(home)
    presence = Presence(port, token or secrets.token_urlsafe())
    notice = json.dumps({"url": presence.url, "port": port, "pid": os.getpid()})
    for name, text in ((TOKEN, presence.token), (NOTICE, notice)):
        with replacing(home / name) as file:
            file.write(text.encode())
    return presence


def _token(home: Path) -> str:
    return (home / TOKEN).read_text().strip()


def _lock(home: Path) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(home / "daemon.lock", mode=0o600, thread_local=False)


def _is_held(home: Path) -> bool:
    """A notice must not outlive a free lock: others would take this very probe for its daemon."""
    from filelock import Timeout

    try:
        with _lock(home).acquire(blocking=False):
            (home / NOTICE).unlink(missing_ok=True)
            return False
    except Timeout:
        return True
