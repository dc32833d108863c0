"""Which files make up a WFDB record. Names match in any letter case, as on a recorder's card."""

# os.path answers False where pathlib raises, as for a folder that may not be entered.
# ruff: noqa: PTH113, PTH208

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

HEADER = ".hea"
SIGNAL_FILE = ".dat"
GAP = "~"
"""What a header names in place of a segment or a signal file that does not exist."""
HEADER_BYTES = 1 << 22  # holds the names of a hundred thousand segments


@dataclass(frozen=True)
class Owners:
    """For one folder, the header that each file belongs to, by the file's name in lower case."""

    of_signal: dict[str, Path]
    of_segment: dict[str, Path]


def is_header(path: str | Path) -> bool:
    return str(path).lower().endswith(HEADER)


def in_any_case(path: Path) -> Path:
    """The file of this name or, failing that, of this name in other letter case; else the path."""
    if not os.path.isfile(path):
        with suppress(OSError, ValueError):
            alike = (name for name in os.listdir(path.parent) if name.lower() == path.name.lower())
            return path.parent / min(alike, default=path.name)
    return path


def files_of(header: Path) -> dict[str, Path]:
    """The header, its segments' headers and their signal files, present or not.

    Each is listed under the name by which the record refers to it.
    """
    files = {header.stem + HEADER: header}
    segments, signals = _named_in(header)
    for name in segments:
        files[name] = in_any_case(header.parent / name)
        signals += _named_in(files[name])[1]
    return files | {name: in_any_case(header.parent / name) for name in dict.fromkeys(signals)}


def owners_in(folder: Path) -> Owners:
    """Read every header in the folder. A damaged one names nothing, and stops nothing."""
    owners = Owners({}, {})
    for header in sorted(filter(is_header, folder.glob("*"))):
        segments, signals = _named_in(header)
        owners.of_segment.update({name.lower(): header for name in segments})
        owners.of_signal.update({name.lower(): header for name in signals})
    return owners


def _named_in(header: Path) -> tuple[list[str], list[str]]:
    """The segments' headers and the signal files that a header names; none if it is unreadable."""
    if os.path.isfile(header):  # a pipe would block
        with suppress(OSError), header.open(encoding="utf-8-sig", errors="replace") as stream:
            record, *named = re.findall(r"(?m)^\s*([^#\s]\S*)", stream.read(HEADER_BYTES)) or [""]
            named = [name for name in named if name != GAP]
            return ([name + HEADER for name in named], []) if "/" in record else ([], named)
    return [], []
