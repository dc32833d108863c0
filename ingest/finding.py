"""From the paths a user gives to the recordings they stand for."""

from collections.abc import Iterable
from pathlib import Path

HEADER = ".hea"


def is_address(path: str) -> bool:
    return "://" in path


def locate(path: str) -> str:
    if is_address(path):
        return path
    file = Path(path).absolute()
    for header in (Path(f"{file}{HEADER}"), file.with_suffix(HEADER)):
        if header.is_file():
            return str(header)
    return str(file)


def stem(location: str) -> str:
    return Path(location).stem


def find_recordings(paths: Iterable[str | Path]) -> list[tuple[str, str]]:
    found: list[str] = []
    for path in map(str, paths):
        found += map(str, sorted(Path(path).glob("*.hea"))) if Path(path).is_dir() else [path]
    return [(stem(place), place) for place in dict.fromkeys(map(locate, found))]
