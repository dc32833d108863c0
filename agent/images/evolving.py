"""Learning the lattice by gradient descent on the task.

One draft bank finds, centres and names every kind through the lattice, and the error of its vote
moves each cell and changes its width. The draft is then dropped; the lattice is what is kept.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.random import Generator

from saccade.agent.fit import Adam, Descent, Examples, Recipe
from saccade.agent.images import examples
from saccade.agent.images.canvas import batches_of
from saccade.agent.images.examples import Gazes, Specimen
from saccade.agent.images.lattice import Lattice, lattice_of
from saccade.agent.images.teaching import OUTPUTS
from saccade.memory.graph import Indicator

STEPS = 2000
IMAGES_A_STEP = 48
PROPOSALS = 3
RATE = 0.03
"""In the retina's units, a step."""
NARROWEST = 1.0
CENTRED = 2.5
"""Within this of an object, the draft must also name it."""


def evolve(
    root: Indicator, kinds: Mapping[str, Sequence[Specimen]], zooms: bool, steps: int = STEPS
) -> Lattice:
    """Sets out from the root's lattice."""
    random, lattice = np.random.default_rng(0), Lattice(lattice_of(root).cells.copy())
    pool = [(kind, each) for kind, group in enumerate(kinds.values()) for each in group]

    def draw() -> tuple[Gazes, Examples]:
        return _batch(root, lattice, pool, len(kinds), zooms, random)

    recipe = Recipe(32, OUTPUTS + (True,) * len(kinds), emphasis=lattice.emphasis)
    draft = Descent(np.concatenate([draw()[1].glimpses for _ in range(20)]), recipe)
    mover = Adam(lattice.cells, RATE)
    for step in range(1, steps + 1):
        gazes, seen = draw()
        on_inputs = np.empty_like(seen.glimpses)
        inputs = draft.lens.standardise(seen.glimpses)
        draft.step(Examples(inputs, seen.targets, seen.weights), step, steps, on_inputs)
        looks = gazes.canvas, gazes.scenes, gazes.places, seen.glimpses
        mover.move(lattice.gradient(*looks, on_inputs / draft.lens.scale), step, steps)
        lattice.cells[:, 2] = lattice.cells[:, 2].clip(NARROWEST)
    return lattice


def _batch(
    root: Indicator,
    lattice: Lattice,
    pool: Sequence[tuple[int, Specimen]],
    kinds: int,
    zooms: bool,
    random: Generator,
) -> tuple[Gazes, Examples]:
    drawn = [pool[row] for row in random.integers(len(pool), size=IMAGES_A_STEP)]
    specimens = next(batches_of([each for _, each in drawn]))
    gazes = examples.gazes_at(specimens, root, root.settings["size"], zooms, random, PROPOSALS)
    targets, weights = gazes.answers(zooms)
    names = np.eye(kinds, dtype=np.float32)[[kind for kind, _ in drawn]][gazes.scenes]
    named = np.ones_like(names) * (weights[:, :1] * (gazes.apart <= CENTRED)[:, None])
    glimpses = lattice.glimpse(gazes.canvas, gazes.scenes, gazes.places)
    return gazes, Examples(glimpses, np.c_[targets, names], np.c_[weights, named])
