"""One hypothesis test: a saccade to a place, and the microsaccades that centre it (IV-B)."""

from dataclasses import dataclass
from typing import Any, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.vote import Votes

Target = TypeVar("Target", contravariant=True)


@dataclass(frozen=True, eq=False)
class Glance:
    """One glimpse for each row of a view, and the microsaccade that its votes ask for."""

    gaze: NDArray[Any]
    votes: Votes
    place: Doubles
    moving: Flags


class Field(Protocol[Target]):
    """Where a batch of tests is made. A place is a signal's tick, or an image's x, y and zoom."""

    def take(self, rows: Ints) -> Self: ...

    def glance(self, step: Target, aimed: Doubles, parent: Doubles) -> Glance: ...


@dataclass(frozen=True, eq=False)
class Fixations:
    """Where one step ended for each event of a view, and the vote that settled it."""

    aimed: Doubles
    gaze: NDArray[Any]
    """Where the last glimpse was taken."""
    place: Doubles
    looks: Ints
    evidence: Floats
    voters: Ints
    weights: Floats
    opinions: Floats

    def put(self, rows: Ints, other: "Fixations", chosen: Flags | slice = slice(None)) -> None:
        taken = rows[chosen]
        for name in ("gaze", "place", "evidence", "voters", "weights", "opinions"):
            getattr(self, name)[taken] = getattr(other, name)[chosen]
        self.looks[rows] += other.looks


def centre(
    step: Target, view: Field[Target], aimed: Doubles, parent: Doubles, looks: int
) -> Fixations:
    """Look where aimed, and follow the prototypes' microsaccades until they settle."""
    glance = view.glance(step, aimed, parent)
    gaze, votes, place = glance.gaze, glance.votes, glance.place
    fixations = Fixations(
        *(aimed, gaze, place, np.ones(len(gaze), np.int64), votes.evidence.copy()),
        *(votes.voters, votes.weights, votes.opinions),
    )
    if looks > 1 and len(moving := glance.moving.nonzero()[0]):
        fixations.put(
            moving, centre(step, view.take(moving), place[moving], parent[moving], looks - 1)
        )
    return fixations
