"""Teaching one kind of object from its own images alone, so that the order of lessons is free."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from saccade.agent.arrays import Floats
from saccade.agent.fit import Examples, Recipe, fit
from saccade.agent.images import examples
from saccade.agent.images.canvas import Canvas, batches_of
from saccade.agent.images.examples import Specimen
from saccade.agent.images.lattice import SPAN, Lattice, lattice_of
from saccade.agent.images.search import LOOKS, Survey, first_zoom, shifts_between
from saccade.agent.images.things import ROOT
from saccade.agent.likeness import fit_likeness
from saccade.agent.saccades import centre
from saccade.memory.bank import Bank
from saccade.memory.graph import Graph, Indicator, Json, Link, content_id

FEWEST_SPECIMENS = 1000
"""Fewer are made up to this many with varied copies."""
MOST_COPIES = 300
STEADY = 0.12
"""If the smaller sizes lie within this share of the median, all are taken as equal: the larger
ones are then objects that touch something else."""
SMALLER = 0.9
"""If sizes vary, nothing below this share of the smallest examples is of the kind."""
LARGEST = 48
"""Larger objects are studied in reduced images."""
PROTOTYPES = 16
LIKENESSES = 32
OUTPUTS = (True, False, False, False)


def new_root(size: float = SPAN, lattice: Lattice | None = None) -> Indicator:
    """`size` is that of the objects at which the retina rests, in pixels."""
    cells = (lattice or Lattice.uniform()).settings
    settings = {"lattice": cells, "size": round(size, 2)}
    return Indicator(ROOT, ROOT, "family", "taught", "landmark", settings=settings)


def usual_size(specimens: Sequence[Specimen]) -> float:
    return float(SPAN * np.exp(np.median(examples.marks_of(specimens)[1][:, 2])))


def is_steady(specimens: Sequence[Specimen]) -> bool:
    small, middle = np.quantile(examples.marks_of(specimens)[1][:, 2], [0.15, 0.5])
    return bool(middle - small <= STEADY)


def steadied(specimens: Sequence[Specimen]) -> Sequence[Specimen]:
    """All at the usual size."""
    zoom = np.log(usual_size(specimens) / SPAN)
    return [replace(each, places=each.places * (1, 1, 0) + (0, 0, zoom)) for each in specimens]


def teach_kind(root: Indicator, name: str, specimens: Sequence[Specimen], manner: Json) -> Graph:
    """A family that finds and centres the kind, and the context that judges its likeness.

    `manner` has `zooms`, whether its microsaccades may zoom; `alone`, whether all else in its
    images is background; and `most`, the most objects that one of them held.
    """
    random, size = np.random.default_rng(0), round(usual_size(specimens), 2)
    marks = examples.marks_of(specimens)[1]
    key = content_id("kind", name, marks, *(each.ink for each in specimens))
    least = 0 if is_steady(specimens) else SMALLER * SPAN * np.exp(np.quantile(marks[:, 2], 0.03))
    settings = {"size": size, "least": round(float(least), 2), "examples": len(marks), **manner}
    family = Indicator(key, name, "family", "taught", "landmark", len(marks), settings=settings)
    held = Graph([root])
    if (step := int(size // LARGEST) + 1) > 1:  # a glimpse is much the same at any zoom
        specimens, size = [each.reduced(step) for each in specimens], size / step
        root = replace(root, settings={**root.settings, "size": root.settings["size"] / step})
    copies = min(FEWEST_SPECIMENS - len(specimens), MOST_COPIES * len(specimens))
    shown = [
        *specimens,
        *(examples.varied(specimens[copy % len(specimens)], random) for copy in range(copies)),
    ]

    lattice, parts = lattice_of(root), []
    for batch in batches_of(shown):
        gazes = examples.gazes_at(batch, root, size, manner["zooms"], random)
        glimpses = lattice.glimpse(gazes.canvas, gazes.scenes, gazes.places)
        parts.append(Examples(glimpses, *gazes.answers(manner["zooms"])))
    steps = min(len(shown) // 2, 600)
    recipe = Recipe(PROTOTYPES, OUTPUTS, emphasis=lattice.emphasis, fewest_steps=steps)
    finder = fit(family, Examples.join(parts), recipe)
    del parts

    bank = Bank.of(finder.indicators[0], finder.indicators[1:])
    settled = [_settled(root, bank, size, batch, random) for batch in batches_of(shown)]
    context = Indicator(
        *(f"{key}+likeness", f"{name}, centred", "composite", "taught", "context"),
        settings={"judges": key},
    )
    links = [Link("VARIANT_OF", key, root.id), Link("PART_OF", key, context.id)]
    likeness = fit_likeness(context, np.concatenate(settled), LIKENESSES)
    return held.joined(Graph(links=links)).joined(finder).joined(likeness)


def _settled(
    root: Indicator, bank: Bank, size: float, batch: Sequence[Specimen], random: Generator
) -> Floats:
    """Glimpses of each object from about where the family's microsaccades come to rest."""
    scenes, marks = examples.marks_of(batch)
    survey = Survey.of(
        root, Canvas.of([each.ink for each in batch]), scenes, bank.owner.settings["zooms"]
    )
    aimed = examples.scattered(marks, examples.SCATTERS[1], random)
    if not survey.zooms:
        aimed[:, 2] = marks[:, 2] = first_zoom(root, size)
    places = centre(bank, survey, aimed, aimed, LOOKS).place
    strayed = np.linalg.norm(shifts_between(marks, places)[:, :2], axis=1) > examples.ON
    places[strayed] = marks[strayed]
    scatter = examples.SCATTERS[0] * (1, 1, survey.zooms)
    around = [examples.scattered(places, scatter, random) for _ in range(2)]
    return np.concatenate([survey.glimpse(each) for each in (places, *around)])
