"""Many images into result files. One that cannot be read does not stop the others."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from saccade.agent.images.eye import seen_in
from saccade.agent.images.sighting import Seen
from saccade.destinations import Destinations
from saccade.errors import InputError
from saccade.explain.images.redrawing import redrawn
from saccade.explain.images.table import OBJECTS, objects_table
from saccade.images.sources import scenes_of
from saccade.images.walking import Block, read_blocks
from saccade.ingest.image_files import is_image
from saccade.memory.memory import Memory
from saccade.outputs import Spool, TableFiles


@dataclass(frozen=True)
class ImageBatch:
    images: Sequence[tuple[str, str]]
    """Names and paths."""
    objects: Path | None
    redraw: Path | None
    """The folder for the redrawn scenes."""
    fixations: int
    learning: bool
    subject: str = ""


@dataclass
class Tally:
    images: int = 0
    objects: int = 0
    errors: list[str] = field(default_factory=list)
    learned: int = 0
    """The images that the memory did not hold already."""
    surprises: int = 0
    spawned: list[str] = field(default_factory=list)
    discovered: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def add(self, block: Block) -> None:
        self.images += len(block.walked.block)
        self.objects += len(block.walked.sight)
        self.errors += map(str, block.errors)
        self.learned += block.learned
        self.surprises += block.surprises
        self.spawned += block.spawned
        self.discovered += block.discovered
        self.notes += block.notes


def run_images(batch: ImageBatch, memory: Memory, update: Callable[[str, float], None]) -> Tally:
    if batch.objects and is_image(batch.objects):
        raise InputError(f"--objects is a table, so it cannot be written to {batch.objects}")
    destinations = Destinations(memory, [path for _, path in batch.images])
    for name, _ in batch.images if batch.redraw else ():
        destinations.check(_redrawn_path(name, batch), "picture")
    tally, scenes = Tally(), scenes_of(batch.images)
    with ExitStack() as stack:
        paths = {"objects": batch.objects} if batch.objects else {}
        files = TableFiles(paths, destinations, stack, {"objects": OBJECTS})
        for block in read_blocks(scenes, memory, batch.fixations, batch.learning, batch.subject):
            with closing(Spool()) as spool:
                spool.emit("objects", objects_table(block.walked, block.names))
                files.add(spool)
            for seen in seen_in(block.walked) if batch.redraw else ():
                _write_redrawn(seen, batch, destinations)
            tally.add(block)
            update("Looking", tally.images + len(tally.errors))
        if not tally.images:  # older results stay as they were
            others = len(tally.errors) - 1
            raise InputError(tally.errors[0] + f" (and {others:,} more unreadable)" * bool(others))
    return tally


def _write_redrawn(seen: Seen, batch: ImageBatch, destinations: Destinations) -> None:
    from PIL import Image

    pixels = np.rint(255 * redrawn(seen, seen.scene.step)).astype(np.uint8)
    with destinations.writing(_redrawn_path(seen.scene.name, batch), "picture") as file:
        Image.fromarray(pixels).save(file, "PNG")


def _redrawn_path(name: str, batch: ImageBatch) -> Path:
    assert batch.redraw is not None
    parts = [part for part in Path(name).parts if part not in ("..", Path(name).anchor)]
    path = batch.redraw.joinpath(*parts)
    return path if path.suffix.lower() == ".png" else path.with_name(f"{path.name}.png")
