"""From the paths a user gives to image files, and the table of labels that goes with them."""

import csv
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from saccade.errors import InputError
from saccade.ingest.folders import folders_below

SUFFIXES = (".png", ".jpg", ".jpeg")


@dataclass(frozen=True)
class Mark:
    """One labelled object. What the teacher leaves out is measured from the image."""

    label: str
    point: tuple[float, float] | None = None
    size: float | None = None


def is_image(path: str | Path) -> bool:
    return Path(path).suffix.lower() in SUFFIXES


def holds_images(paths: Iterable[str]) -> bool:
    return any(is_image(path) or next(_inside(path), None) for path in paths)


def find_images(paths: Iterable[str]) -> list[tuple[str, str]]:
    """The name and path of each image, once.

    An image in a folder is named by its path below it; names that would clash are whole paths.
    What is missing or no image stays in the list, for `open_image` to report.
    """
    found: dict[Path, tuple[str, str]] = {}
    for given in paths:
        inside = [(path.relative_to(given).as_posix(), str(path)) for path in _inside(given)]
        if not inside and Path(given).is_dir():
            raise InputError(f"{given}: the folder holds no images ({', '.join(SUFFIXES)})")
        for name, path in inside or [(Path(given).name, given)]:
            found.setdefault(Path(path).absolute(), (name, path))
    uses = Counter(name for name, _ in found.values())
    return [(name if uses[name] == 1 else path, path) for name, path in found.values()]


def _inside(folder: str) -> Iterator[Path]:
    for place, names in folders_below(folder):
        yield from (Path(place, name) for name in sorted(names) if is_image(name))


def read_labels(table: str | Path, images: Sequence[tuple[str, str]]) -> dict[str, list[Mark]]:
    """The marks of each image that has any, by its path.

    The columns are `file` and `label`, and optionally `x`, `y` and `size` in pixels.
    """
    paths = dict(images)
    marks: dict[str, list[Mark]] = {}
    try:
        with Path(table).open(encoding="utf-8-sig", newline="") as file:
            rows = csv.DictReader(file, restval="", skipinitialspace=True)
            rows.fieldnames = [name.strip().lower() for name in rows.fieldnames or ()]
            if not {"file", "label"} <= set(rows.fieldnames):
                raise InputError(f"{table}: needs the columns file and label (and may have x, y)")
            for row in (row for row in rows if any(row.values())):
                where, name = f"{table}, line {rows.line_num}", Path(row["file"].strip()).as_posix()
                if name not in paths:
                    raise InputError(f"{where}: {row['file']!r} is not among the images given")
                marks.setdefault(paths[name], []).append(_mark(row, where))
    except OSError as error:
        raise InputError(f"{table}: {error.strerror}") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{table}: is not a CSV file in UTF-8") from error
    if not marks:
        raise InputError(f"{table}: has no rows")
    return marks


def _mark(row: dict[str, str], where: str) -> Mark:
    cells = [row.get(name, "").strip() for name in ("x", "y", "size")]
    try:
        x, y, size = (float(cell) if cell else None for cell in cells)
    except ValueError as error:
        raise InputError(f"{where}: x, y and size must be numbers") from error
    if (x is None) != (y is None):
        raise InputError(f"{where}: give both x and y, or neither")
    if size is not None and not 0 < size < math.inf:
        raise InputError(f"{where}: a size is a positive number of pixels, not {size:g}")
    if not row["label"].strip():
        raise InputError(f"{where}: the label is empty")
    return Mark(row["label"].strip(), None if x is None or y is None else (x, y), size)
