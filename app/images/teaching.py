"""`teach` for images: from a table of labels, or from one pointer."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from os import fspath

import numpy as np

from saccade.agent.images import marking
from saccade.agent.images.evolving import evolve
from saccade.agent.images.examples import Specimen
from saccade.agent.images.teaching import is_steady, new_root, steadied, teach_kind, usual_size
from saccade.errors import InputError
from saccade.images.sources import Images, one_image
from saccade.ingest.image_files import Mark, find_images, read_labels
from saccade.ingest.images import open_image
from saccade.memory.graph import Graph, Indicator, Lesson
from saccade.memory.plan import plan_of
from saccade.reviewing import checked_name
from saccade.sources import Address, Where, opened, paths_in
from saccade.teaching import Taught

FEWEST_STEADY = 20
MOST_KINDS = 200
MOST_IMAGES = 10_000
MOST_PIXELS = 300_000_000
"""Of one kind, and of all that a retina is learned from. Beyond these, images are sampled."""

Marked = Mapping[str, Sequence[Mark]]
"""By the path of the image."""


def teach_images(
    images: Images,
    *,
    labels: Address | None = None,
    at: tuple[float, float] | None = None,
    name: str | None = None,
    size: float | None = None,
    learn_retina: bool = False,
    zoom: bool | None = None,
    memory: Where = None,
    report: Callable[[str], None] = lambda stage: None,
) -> Taught:
    """Teach from a CSV file of `labels`, or by pointing `at` x, y in one image, with a `name`.

    `size` is how many pixels across the pointer means; by default, the figure under it. `zoom` lets
    the retina follow an object's size; by default it does, unless all examples have one size.
    `learn_retina` learns the lattice, in a memory's first lesson.
    """
    if (labels is None) == (at is None):
        raise InputError("teach images from either a pointer (--at X,Y --name NAME) or --labels")
    if (at is None) != (name is None):
        raise InputError("a pointer needs both --at X,Y and --name NAME")
    if size is not None and (at is None or not 0 < size < np.inf):
        raise InputError("--size is for a pointer, and is a positive number of pixels")
    if learn_retina and labels is None:
        raise InputError("--learn-retina needs --labels")
    with opened(memory) as held:
        snapshot = held.snapshot()
        plan = plan_of(snapshot.structure)
        plan.require_images()
        root = plan.image_root
        if root and learn_retina:
            raise InputError("the memory has its retina already; a new retina needs a blank memory")
        if labels is None:
            name = checked_name(name or "")
            specimen, figure = marking.pointed_at(one_image(images), Mark(name, at, size))
            root = root or new_root(usual_size([specimen]))
            lesson = marking.teach_pointer(
                root, snapshot.shapes, name, specimen, figure, zoom is not False
            )
        else:
            marked = read_labels(fspath(labels), find_images(paths_in(images)))
            lesson = Lesson(_teach_marked(marked, root, learn_retina, zoom, report))
        held.commit(lesson)
    nodes = lesson.graph.indicators
    kinds = [node.name for node in nodes if "alone" in node.settings]
    return Taught(kinds, sum(node.kind == "prototype" for node in nodes), 0)


def _teach_marked(
    marked: Marked,
    root: Indicator | None,
    learn_retina: bool,
    zoom: bool | None,
    report: Callable[[str], None],
) -> Graph:
    kinds: dict[str, dict[str, list[Mark]]] = defaultdict(lambda: defaultdict(list))
    for path, marks in marked.items():
        for mark in marks:
            kinds[checked_name(mark.label)][path].append(mark)
    if len(kinds) > MOST_KINDS:
        raise InputError(f"one lesson takes up to {MOST_KINDS} labels, not {len(kinds):,}")
    if learn_retina:
        report("the retina")
        pool = {name: _specimens(kinds[name], MOST_PIXELS // len(kinds)) for name in sorted(kinds)}
        root = _evolved(pool, zoom)
        del pool
    graph = Graph()
    for name in sorted(kinds):
        report(name)
        specimens = _specimens(kinds[name], MOST_PIXELS)
        root = root or new_root(usual_size(specimens))
        most = max(len(marked[path]) for path in kinds[name])
        manner = {"zooms": _zooms(zoom, specimens), "alone": True, "most": most}
        graph = graph.joined(teach_kind(root, name, specimens, manner))
    return graph


def _evolved(pool: Mapping[str, Sequence[Specimen]], zoom: bool | None) -> Indicator:
    every = [each for specimens in pool.values() for each in specimens]
    size = usual_size(every)
    return new_root(size, evolve(new_root(size), pool, _zooms(zoom, every)))


def _zooms(asked: bool | None, specimens: Sequence[Specimen]) -> bool:
    """A few examples do not show that the size is fixed."""
    return len(specimens) < FEWEST_STEADY or not is_steady(specimens) if asked is None else asked


def _specimens(marked: Marked, pixels: int) -> Sequence[Specimen]:
    paths, specimens = sorted(marked), []
    for row in np.random.default_rng(0).permutation(len(paths))[:MOST_IMAGES]:
        specimens.append(marking.specimen_of(open_image(paths[row]), marked[paths[row]]))
        if (pixels := pixels - specimens[-1].ink.size) < 0:
            break
    given = all(mark.size for marks in marked.values() for mark in marks)
    return steadied(specimens) if is_steady(specimens) and not given else specimens
