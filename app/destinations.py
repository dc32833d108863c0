"""The one check of where results may be written, and the one way that they are.

No result replaces a file that the command reads, a recording, or anything in a memory's folder.
"""

import os
import re
import sys
from codecs import getincrementaldecoder
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import IO, Literal

from saccade.errors import InputError
from saccade.ingest.finding import EDF_SUFFIXES, files_needed, locate
from saccade.ingest.sniffing import PROBED_BYTES, holds_samples
from saccade.ingest.wfdb_files import HEADER
from saccade.memory.embedded import is_memory
from saccade.memory.files import replacing
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of

STDOUT = Path("-")

Kind = Literal["table or text", "picture", "memory export", "WFDB annotation file"]
"""What Saccade writes. Any result may replace a table or a text, and otherwise its own kind."""

_BEGINNINGS: dict[Kind, bytes] = {
    "table or text": (
        rb"record,lead,(beat|start_seconds),|record,period,clock,|file,label,x,y,fixations,"
        rb'|\{\n "kind": |(?i:<!doctype html)|<\?xml[^>]*>\s*<graphml'
    ),
    "picture": rb"\x89PNG|%PDF|<svg",
    "memory export": rb"PK\x03\x04.{26}manifest\.json",
    "WFDB annotation file": rb".{4}## time resolution",
}


class Destinations:
    """Where a command may write, given its memory and the recordings or images that it reads."""

    def __init__(self, memory: Memory, reads: Iterable[str] = ()) -> None:
        self._memory, self._reads = memory, reads

    def check(self, path: Path, kind: Kind = "table or text") -> None:
        """Raise an InputError if writing a result of this kind there would lose something."""
        if path == STDOUT:
            return
        target = Path(os.path.realpath(path))
        home = self._memory.home.resolve()
        if any(folder == home or is_memory(folder) for folder in (target, *target.parents)):
            raise InputError(f"{path} is inside a memory's own folder: write it elsewhere")
        if not target.is_file():
            return
        if _identity(target) in self._read_files:
            raise InputError(f"{path} is being read, so it cannot be written over")
        found = _kind_of(target)
        if found is None or (found == "picture" and self._is_learned_image(path)):
            what = "a recording, or other data that Saccade did not write"
        elif found not in (kind, "table or text"):
            what = f"a {found}"
        else:
            return
        raise InputError(
            f"{path} is {what}, so it cannot be written over: choose another name, or delete it"
        )

    @contextmanager
    def writing(self, path: Path, kind: Kind = "table or text") -> Iterator[IO[bytes]]:
        """Open a result file, which appears only if the block ends without an error."""
        self.check(path, kind)
        if path == STDOUT:
            yield sys.stdout.buffer
            return
        with ExitStack() as stack:
            try:
                if path.exists() and not path.is_file():  # /dev/null and pipes cannot be replaced
                    file: IO[bytes] = stack.enter_context(path.open("wb"))
                else:
                    path.resolve().parent.mkdir(parents=True, exist_ok=True)
                    file = stack.enter_context(replacing(path.resolve(), private=False))
            except OSError as error:
                raise InputError(f"cannot write {path}: {error.strerror}") from error
            yield file

    @cached_property
    def _read_files(self) -> set[tuple[int, int]]:
        identities = set()
        for given in self._reads:
            for file in files_needed(locate(given)):
                with suppress(OSError, ValueError):
                    identities.add(_identity(Path(file)))
        return identities

    def _is_learned_image(self, path: Path) -> bool:
        if not plan_of(self._memory.snapshot().structure).image_root:
            return False
        return bool(self._memory.recordings_from([locate(str(path)), str(path.resolve())]))


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name, link and letter case that leads to one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _kind_of(path: Path) -> Kind | None:
    """None for what may be a recording, in a format that Saccade reads or in any other."""
    with path.open("rb") as file:
        beginning = file.read(PROBED_BYTES)
    if beginning.startswith(b"PAR1"):
        beginning = _parquet_titles(path)
    for kind, pattern in _BEGINNINGS.items():
        if re.match(pattern, beginning, re.DOTALL):
            return kind
    if beginning and path.suffix.lower() in (HEADER, *EDF_SUFFIXES, ".xml"):
        return None
    return "table or text" if _is_text(beginning) and not holds_samples(path) else None


def _parquet_titles(path: Path) -> bytes:
    """The names of its columns as a CSV file would begin, and a NUL, since it is no text."""
    from pyarrow.parquet import read_schema

    try:
        return f"{','.join(read_schema(path).names)}\0".encode()
    except ValueError:
        return b"\0"


def _is_text(beginning: bytes) -> bool:
    try:
        return "\0" not in getincrementaldecoder("utf-8")().decode(beginning)
    except UnicodeDecodeError:
        return False
