"""What callers may pass as images, and telling images from recordings."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

from numpy.typing import ArrayLike

from saccade.errors import InputError
from saccade.ingest import find_recordings
from saccade.ingest.image_files import find_images, holds_images, is_image
from saccade.ingest.images import ImageScene, array_image, open_image
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of
from saccade.sources import Signal, Where, opened, paths_in

Images = Signal
"""A file or folder, several of them, or one image as an array."""
MOST_TABLES = 12
"""A folder of images may hold this many tables of labels and results, which are no recordings."""


def are_images(paths: Sequence[str], where: Where) -> bool:
    """A folder of recordings may hold plots too, so what else it holds decides."""
    if any(map(is_image, paths)):
        return True
    if not holds_images(paths):
        return False
    with opened(where) as memory:
        if plan_of(memory.snapshot().structure).image_root:
            return True
    others = [Path(path) for _, path in find_recordings(paths) if Path(path).is_file()]
    tables = all(path.suffix.lower() == ".csv" and _lists_files(path) for path in others)
    return len(others) <= MOST_TABLES and tables


def concerns_images(signal: Signal | None, memory: Memory) -> bool:
    """Whether `narrate` or `plot` is asked about an image, or of a memory of images."""
    named = signal is not None and any(map(is_image, paths_in(signal)))
    return named or plan_of(memory.snapshot().structure).image_root is not None


def _lists_files(table: Path) -> bool:
    with table.open("rb") as file:
        return b"file" in file.readline(1000).lower()


def listed(images: Images) -> Sequence[tuple[str, str] | ImageScene]:
    """Names and paths, or the array as a scene."""
    paths = paths_in(images)
    return find_images(paths) if paths else [array_image(cast(ArrayLike, images))]


def scenes_of(entries: Sequence[tuple[str, str] | ImageScene]) -> Iterator[ImageScene | InputError]:
    for entry in entries:
        try:
            yield entry if isinstance(entry, ImageScene) else open_image(entry[1], entry[0])
        except InputError as error:
            yield error


def one_image(images: Images) -> ImageScene:
    entries = listed(images)
    if len(entries) > 1:
        raise InputError(f"name one image, not {len(entries):,}")
    scene = next(scenes_of(entries))
    if isinstance(scene, InputError):
        raise scene
    return scene
