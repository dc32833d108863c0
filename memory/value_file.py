"""The append-only file in which the embedded store keeps bytes and long text.

LadybugDB rewrites a whole STRING or BLOB column at each checkpoint and seldom reuses the space
that this frees, so a database that held these would grow with the square of its content. It holds
their positions in this file instead.
"""

import os
import zlib
from collections.abc import Iterable
from io import FileIO
from pathlib import Path
from secrets import token_hex
from struct import Struct
from tempfile import TemporaryFile
from threading import Lock

from saccade.errors import StoreError
from saccade.memory.files import file_errors

PATTERN = "values-*"

_MAGIC = b"saccade values\n"
_HEADER = Struct("<Q?I")
"""Before each value: its size, whether it is text, and its CRC-32."""

_EMPTY: dict[type, int] = {bytes: 0, str: 1}
"""Positions that stand for empty values, which most weights and firing vectors are."""


class ValueFile:
    def __init__(self, file: FileIO, name: str) -> None:
        self.name = name
        self._file = file
        self._lock = Lock()

    @classmethod
    def create(cls, folder: Path | None) -> "ValueFile":
        name = PATTERN.replace("*", token_hex(8))
        if folder:
            (folder / name).touch(mode=0o600, exist_ok=False)
        values = cls(FileIO(folder / name, "r+") if folder else TemporaryFile(buffering=0), name)  # noqa: SIM115
        values._write(_MAGIC)
        return values

    def append(self, values: Iterable[bytes | str]) -> list[int]:
        """Their positions. What a failed transaction appended is never referred to."""
        with self._lock, file_errors("write to the memory"):
            end, positions, parts = self._file.seek(0, os.SEEK_END), [], []
            for value in values:
                positions.append(end if value else _EMPTY[type(value)])
                if value:
                    data = value.encode() if isinstance(value, str) else value
                    parts += [
                        _HEADER.pack(len(data), isinstance(value, str), zlib.crc32(data)),
                        data,
                    ]
                    end += _HEADER.size + len(data)
            self._write(b"".join(parts))
        return positions

    def _write(self, data: bytes) -> None:
        left = memoryview(data)
        while left:
            left = left[self._file.write(left) :]

    def read(self, position: int) -> bytes | str:
        if position in _EMPTY.values():
            return "" if position == _EMPTY[str] else b""
        with self._lock, file_errors("read the memory"):
            left = self._file.seek(0, os.SEEK_END) - position - _HEADER.size
            if left >= 0:
                self._file.seek(position)
                size, is_text, checksum = _HEADER.unpack(self._file.read(_HEADER.size))
                # Zeroes would pass for an empty value, which is never written.
                if 0 < size <= left and zlib.crc32(data := self._file.read(size)) == checksum:
                    return data.decode() if is_text else data
        raise StoreError(f"the memory's file {self.name} is damaged at byte {position}")

    def sync(self) -> None:
        with file_errors("write to the memory"):
            os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()
