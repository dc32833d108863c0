"""Images through the agent: the work that `annotate` and `learn` share."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from saccade.agent.images.discovery import discover
from saccade.agent.images.eye import ImageState, ImageWalk, image_state, seen_in
from saccade.agent.images.lesson import lesson_of
from saccade.agent.images.search import FIXATIONS
from saccade.agent.images.story import Names
from saccade.agent.walk import walk
from saccade.errors import InputError
from saccade.explain.images.table import objects_table
from saccade.explain.names import names_of
from saccade.filing import refile
from saccade.images.sources import Images, listed, scenes_of
from saccade.ingest.images import ImageScene
from saccade.memory.memory import Memory
from saccade.sources import Where, opened

if TYPE_CHECKING:
    import pandas as pd

BLOCK_IMAGES = 500
BLOCK_PIXELS = 64_000_000
"""New concepts and controls are sought among the images of one block together."""
MOST_FIXATIONS = 1000


@dataclass(frozen=True, eq=False)
class Block:
    """What became of some images."""

    walked: ImageWalk
    names: Names
    errors: list[InputError]
    learned: int = 0
    surprises: int = 0
    spawned: list[str] = field(default_factory=list)
    discovered: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Of images that were learned before, and have another subject or path now."""


def annotate_images(
    images: Images, *, fixations: int = FIXATIONS, memory: Where = None
) -> "pd.DataFrame":
    """The objects in images, as docs/images.md describes them. The memory is unchanged.

    saccade.annotate_images("scenes", memory="digits").label.value_counts()
    """
    return _frame(images, fixations, False, memory)


def learn_images(
    images: Images, *, fixations: int = FIXATIONS, memory: Where = None
) -> "pd.DataFrame":
    """Annotate, and commit what each image taught. An image learned before changes nothing."""
    return _frame(images, fixations, True, memory)


def read_blocks(
    scenes: Iterable[ImageScene | InputError],
    memory: Memory,
    fixations: int = FIXATIONS,
    learning: bool = False,
    subject: str = "",
) -> Iterator[Block]:
    if not 1 <= fixations <= MOST_FIXATIONS:
        raise InputError(f"--fixations must be 1 to {MOST_FIXATIONS}, not {fixations}")
    state = first_state(memory, fixations, learning)
    for readable, errors in _blocks_of(scenes):
        if not learning:
            state, walked = walk(state, readable)
            yield Block(walked, names_in(walked, memory), errors)
            continue
        snapshot = memory.snapshot()
        walked = walk(image_state(snapshot, fixations), readable)[1]
        discovered = discover(seen_in(walked), snapshot.structure)
        if discovered.controls:
            walked = walk(image_state(snapshot.joined(discovered), fixations), readable)[1]
        names = names_in(walked, memory)
        lessons = [lesson_of(walked, seen, names, subject) for seen in seen_in(walked)]
        first = {each.recording.id: each for each in reversed(lessons) if each.recording}
        kept = memory.commit_together(lessons)
        surprises = [surprise for key in kept for surprise in first[key].surprises]
        known = [each.recording for key, each in first.items() if key not in kept]
        notes = [f"{r.name}: {note}" for r in known if r for note in refile(r, subject, memory)]
        yield Block(
            *(walked, names, errors, len(kept), len(surprises)),
            [surprise.spawned for surprise in surprises if surprise.spawned],
            [control.settings["makes"] for control in discovered.controls],
            notes,
        )


def first_state(memory: Memory, fixations: int = FIXATIONS, learning: bool = False) -> ImageState:
    state = image_state(memory.snapshot(), fixations)
    if not (learning or state.plan.image_root):
        raise InputError("the memory is blank: give it images with `teach` or `learn`")
    return state


def names_in(walked: ImageWalk, memory: Memory) -> Names:
    shapes = {thing.kind for seen in seen_in(walked) for thing in seen.things if thing.concept}
    return names_of(walked.state.snapshot.structure, memory, shapes)


def _blocks_of(
    scenes: Iterable[ImageScene | InputError],
) -> Iterator[tuple[list[ImageScene], list[InputError]]]:
    readable: list[ImageScene] = []
    errors: list[InputError] = []
    pixels = 0
    for scene in scenes:
        if isinstance(scene, InputError):
            errors.append(scene)
        else:
            readable.append(scene)
            pixels += scene.ink.size
        if len(readable) + len(errors) == BLOCK_IMAGES or pixels > BLOCK_PIXELS:
            yield readable, errors
            readable, errors, pixels = [], [], 0
    if readable or errors:
        yield readable, errors


def _frame(images: Images, fixations: int, learning: bool, where: Where) -> "pd.DataFrame":
    import pyarrow as pa

    tables = []
    with opened(where) as memory:
        for block in read_blocks(_raising(scenes_of(listed(images))), memory, fixations, learning):
            tables.append(objects_table(block.walked, block.names))
    whole = {"object": "Int64", "group": "Int64"}
    return pa.concat_tables(tables).to_pandas(use_threads=False).astype(whole)


def _raising(scenes: Iterable[ImageScene | InputError]) -> Iterator[ImageScene]:
    for scene in scenes:
        if isinstance(scene, InputError):
            raise scene
        yield scene
