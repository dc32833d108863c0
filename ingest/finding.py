"""From the paths a user gives to the recordings they stand for."""

# os.path answers False where pathlib raises, as for a folder that may not be entered.
# ruff: noqa: PTH100, PTH112, PTH113

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, count, takewhile
from pathlib import Path

from saccade.ingest.folders import folders_below, natural_order
from saccade.ingest.sniffing import holds_samples
from saccade.ingest.wfdb_files import (
    HEADER,
    SIGNAL_FILE,
    Owners,
    files_of,
    in_any_case,
    is_header,
    owners_in,
)

EDF_SUFFIXES = (".edf", ".bdf", ".rec")
NPY_SUFFIX = ".npy"
TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
STANDALONE_SUFFIXES = (*EDF_SUFFIXES, NPY_SUFFIX, *TEXT_SUFFIXES)
_PAPERWORK = re.compile(
    r"(readme|licen[sc]e|records|annotators|(sha\d*|md5)sums|changelog|citation)\b", re.IGNORECASE
)
_LIST_OF_RECORDS = "RECORDS.txt"
"""PhysioNet's records have numbers for names, so this list would pass for samples."""


def find_recordings(paths: Iterable[str | Path]) -> list[tuple[str, str]]:
    """The name and path of each recording, once, in the order given.

    A folder stands for the recordings in it and below it. A path that is missing, or a folder
    without recordings, stays in the list for `open_scene` to report.
    """
    owners = cache(owners_in)
    found: dict[str, str] = {}
    for given in map(str, paths):
        if is_address(given):
            found.setdefault(_address(given), _address(given))
            continue
        path = Path(given)
        record = _header_of(path) or _header_naming(path, owners)
        inside = list(_walk(path)) if given and not record and os.path.isdir(path) else []
        for place in [str(file) for file in inside] or [str(record or given)]:
            found.setdefault(os.path.realpath(place), place)
    places = _without_segments(list(found.values()), owners)
    return list(zip(_distinct_names(places), places, strict=True))


def _without_segments(places: Sequence[str], owners: Callable[[Path], Owners]) -> list[str]:
    """Leaves out the segments of records that are listed too."""
    headers = {Path(place) for place in places if is_header(place) and not is_address(place)}
    # Asking costs a read of every header in the folder, and a header alone there has no owner.
    folders = Counter(header.parent for header in headers)
    segments = {
        header
        for header in headers
        if folders[header.parent] > 1
        and owners(header.parent).of_segment.get(header.name.lower()) in headers
    }
    return [place for place in places if Path(place) not in segments]


def files_needed(path: str) -> list[str]:
    """Every file that reading the recording at this path opens, present or not."""
    if is_header(path) and not is_address(path):
        return [path, *map(str, list(files_of(Path(path)).values())[1:])]
    return [path]


def is_address(path: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9]+://", path))


def locate(given: str) -> str:
    """The absolute path or address of a recording; for a WFDB record, that of its header."""
    if is_address(given):
        return _address(given)
    path = Path(os.path.abspath(given))
    return str(_header_of(path) or _header_naming(path, owners_in) or path)


def stem(location: str) -> str:
    return Path(location).stem


def _address(given: str) -> str:
    return given.removesuffix(SIGNAL_FILE).removesuffix(HEADER) + HEADER


def _header_of(path: Path) -> Path | None:
    """The header of a record given by its name, or by a file that shares its stem."""
    if not os.path.isfile(path):
        header = Path(f"{path}{HEADER}")
    elif path.suffix.lower() in STANDALONE_SUFFIXES:
        return None
    else:
        header = path if is_header(path) else path.with_suffix(HEADER)
    return found if os.path.isfile(found := in_any_case(header)) else None


def _header_naming(path: Path, owners: Callable[[Path], Owners]) -> Path | None:
    """The header that names a signal file whose stem is not the record's."""
    if path.suffix.lower() in STANDALONE_SUFFIXES or not os.path.isfile(path):
        return None
    return owners(path.parent).of_signal.get(path.name.lower())


def _walk(root: Path) -> Iterator[Path]:
    """A folder that may not be listed is among the results, so that it is reported."""
    for folder, names in folders_below(root):
        for name in sorted(names, key=natural_order):
            path = Path(folder, name)
            standalone = path.suffix.lower() in STANDALONE_SUFFIXES
            if not name or is_header(name) or (standalone and not _is_paperwork(path)):
                yield path


def _is_paperwork(path: Path) -> bool:
    """Whether it is named like a README or a licence, and holds no samples."""
    if not (path.suffix.lower() in TEXT_SUFFIXES and _PAPERWORK.match(path.name)):
        return False
    try:
        return path.name == _LIST_OF_RECORDS or not (path.is_file() and holds_samples(path))
    except OSError:
        return False


def _distinct_names(places: Sequence[str]) -> list[str]:
    """Stems; where two are alike in any letter case, with what tells the files apart."""
    names = [stem(place) for place in places]
    paths = [Path(place if is_address(place) else os.path.abspath(place)) for place in places]
    alike = defaultdict(list)
    for index, name in enumerate(names):
        alike[name.casefold()].append(index)
    taken = {name for name, group in alike.items() if len(group) == 1}
    for group in (group for group in alike.values() if len(group) > 1):
        shared = _shared_depth([paths[i].parent for i in group])
        folders = Counter(paths[i].parent for i in group)
        for index in group:
            path = paths[index]
            kind = [path.suffix.lstrip(".")] if folders[path.parent] > 1 else []
            base = "_".join(filter(None, [*path.parent.parts[max(shared, 1) :], path.stem, *kind]))
            numbered = chain([base], (f"{base}_{number}" for number in count(2)))
            names[index] = next(name for name in numbered if name.casefold() not in taken)
            taken.add(names[index].casefold())
    return names


def _shared_depth(folders: Sequence[Path]) -> int:
    levels = zip(*(folder.parts for folder in folders), strict=False)
    return len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
