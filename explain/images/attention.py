"""What each cell of the retina gave to a taught object's verdict. The shares add up exactly."""

from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.images.canvas import DIRECTIONS
from saccade.agent.images.lattice import REST, SPAN, lattice_of
from saccade.agent.images.sighting import Seen
from saccade.agent.images.things import Thing
from saccade.memory.plan import Plan


@dataclass(frozen=True, eq=False)
class Attention:
    cells: Doubles
    """By cell: x, y and width, in the pixels of the file."""
    evidence: Floats
    """With `blank`, these sum to the family's log odds against the background."""
    blank: float
    """What the same prototypes would say of an empty glimpse."""
    misfit: Floats
    """These sum to the squared distance from the prototype that fired."""


def attention_of(thing: Thing, seen: Seen, plan: Plan) -> Attention:
    assert thing.hypothesis and seen.searched and plan.image_root
    rival, row = thing.hypothesis
    step, own = plan.rivals[rival], seen.searched.hypotheses[rival]
    assert step.context is not None
    glimpse = own.glimpses[row]
    empty = np.r_[np.full(len(glimpse) - 1, REST**0.5), 1].astype(np.float32)
    readout = own.finder.weights[row] @ step.bank.raw_readouts[own.finder.voters[row], 0]

    lens, fired = step.context.lens, own.context.voters[row, 0]
    key = lens.standardise(glimpse) @ lens.projection - step.context.keys[fired]
    # Turned back from the lens's axes to the cells, the difference keeps its length.
    axes = lens.projection / np.linalg.norm(lens.projection, axis=0)
    pose = thing.pose
    cells = lattice_of(plan.image_root).cells * (pose.size / SPAN) + (pose.x, pose.y, 0)
    return Attention(
        cells * seen.scene.step,
        _by_cell(readout * (glimpse - empty)),
        float(readout @ empty),
        _by_cell((axes @ key) ** 2),
    )


def _by_cell(values: Floats) -> Floats:
    return np.asarray(values[:-1].reshape(-1, DIRECTIONS).sum(axis=1))
