"""Finding the taught kinds of object in images (the paper's initial indicator, IV-F).

Salience proposes where to look, and every family votes on the glimpse. Each that finds it hopeful
is a hypothesis: its own microsaccades centre it, and its context says how like its examples it is.
The others may then challenge the best at its own glimpse, since it is the best centred.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.images.canvas import Canvas
from saccade.agent.images.lattice import SPAN, Lattice, lattice_of
from saccade.agent.images.salience import propose
from saccade.agent.saccades import Glance, centre
from saccade.agent.vote import Votes, vote
from saccade.memory.bank import Bank
from saccade.memory.graph import Indicator
from saccade.memory.plan import Plan, Step

FIXATIONS = 8
LOOKS = 3
"""The most glimpses that the microsaccades of one hypothesis take."""
RIM = SPAN / 2
"""A change of zoom is measured by how far it moves an object's rim."""
LONGEST_MICROSACCADE = np.array([8, 8, 0.4 * RIM])
REACH = np.array([15, 15, RIM])
"""No microsaccade leads further from its fixation."""
SETTLED = 1.0
HOPELESS = -2.0
"""Log odds below which a hypothesis gets no further look."""
MARGIN = 0.01
"""More than rounding, so that no hypothesis can challenge itself."""

Trail = list[tuple[Ints, Doubles]]
"""Each round of glimpses: the fixations that took one, and where."""


@dataclass(frozen=True, eq=False)
class Survey:
    """A batch of tests in images."""

    canvas: Canvas
    lattice: Lattice
    zooms: bool
    scenes: Ints
    rows: Ints
    trail: Trail = field(default_factory=list)

    @classmethod
    def of(cls, root: Indicator, canvas: Canvas, scenes: Ints, zooms: bool = False) -> "Survey":
        return cls(canvas, lattice_of(root), zooms, scenes, np.arange(len(scenes)))

    def take(self, rows: Ints) -> "Survey":
        return replace(self, scenes=self.scenes[rows], rows=self.rows[rows])

    def glimpse(self, places: Doubles) -> Floats:
        self.trail.append((self.rows, places.copy()))
        return self.lattice.glimpse(self.canvas, self.scenes, places)

    def glance(self, step: Bank, aimed: Doubles, parent: Doubles) -> Glance:
        return self.heed(vote(step, self.glimpse(aimed)), aimed, parent)

    def heed(self, votes: Votes, gaze: Doubles, fixation: Doubles) -> Glance:
        shifts = votes.shifts.clip(-LONGEST_MICROSACCADE, LONGEST_MICROSACCADE) * (1, 1, self.zooms)
        reach = REACH * _units(gaze)
        place = (gaze + shifts * _units(gaze)).clip(fixation - reach, fixation + reach)
        place[:, :2] = place[:, :2].clip(0, self.canvas.frames[self.scenes, 1:])
        moving = (np.linalg.norm(shifts, axis=1) > SETTLED) & (votes.evidence > HOPELESS)
        return Glance(gaze.copy(), votes, place, moving)


@dataclass(frozen=True, eq=False)
class Hypotheses:
    """That one family's object is at each of these fixations."""

    fixation: Ints
    looks: Ints
    """0 for a challenge, which takes no glimpse of its own."""
    trail: Trail
    place: Doubles
    glimpses: Floats
    finder: Votes
    context: Votes

    @property
    def score(self) -> Floats:
        return likeness(self.context)

    @property
    def distance(self) -> Floats:
        return np.asarray(np.sqrt(self.context.squares[:, 0].clip(0)))


@dataclass(frozen=True, eq=False)
class Searched:
    scenes: Ints
    """By fixation, in the order of the images."""
    fixations: Doubles
    hypotheses: list[Hypotheses]
    """By rival of the plan."""


def search(plan: Plan, canvas: Canvas, most: int) -> Searched:
    root = plan.image_root
    assert root is not None
    zooms = [first_zoom(root, step.family.settings["size"]) for step in plan.rivals]
    scenes, fixations = propose(canvas, sorted(set(zooms)), most)
    survey = Survey.of(root, canvas, scenes)
    glimpses = survey.glimpse(fixations)
    tested = [
        _test(step, zoom, survey, fixations, glimpses)
        for step, zoom in zip(plan.rivals, zooms, strict=True)
    ]
    leaders = _leaders(tested)
    rivals = zip(plan.rivals, tested, strict=True)
    return Searched(scenes, fixations, [_challenge(step, own, *leaders) for step, own in rivals])


def likeness(context: Votes) -> Floats:
    """The log odds of the glimpse under the prototype that fired, against the background."""
    return context.evidence - context.squares[:, 0]


def first_zoom(root: Indicator, size: float) -> float:
    """Where the search for objects this large sets out. Like sizes share one."""
    octaves = round(2 * np.log2(size / root.settings["size"])) / 2
    return float(np.log(root.settings["size"] * 2.0**octaves / SPAN))


def shifts_between(gaze: Doubles, target: Doubles) -> Doubles:
    """In the retina's units."""
    return (target - gaze) / _units(gaze)


def _test(step: Step, zoom: float, survey: Survey, fixations: Doubles, first: Floats) -> Hypotheses:
    assert step.context is not None
    survey = replace(survey, zooms=step.family.settings["zooms"])
    glance = survey.heed(vote(step.bank, first), fixations, fixations)
    hopeful = np.flatnonzero((glance.votes.evidence > HOPELESS) & (fixations[:, 2] == zoom))
    own = replace(survey.take(hopeful), trail=[])
    centred = centre(step.bank, own, glance.place[hopeful], fixations[hopeful], LOOKS)
    glimpses = own.glimpse(centred.place)
    return Hypotheses(
        *(hopeful, centred.looks + 1, own.trail, centred.place, glimpses),
        *(vote(step.bank, glimpses), vote(step.context, glimpses)),
    )


def _leaders(tested: list[Hypotheses]) -> tuple[Ints, Floats, Doubles, Floats]:
    """Each fixation that has hypotheses, with the score, place and glimpse of the best."""
    columns = zip(*((h.fixation, h.score, h.place, h.glimpses) for h in tested), strict=True)
    fixation, score, place, glimpses = map(np.concatenate, columns)
    order = np.argsort(-score, kind="stable")
    best = order[np.unique(fixation[order], return_index=True)[1]]
    return fixation[best], score[best], place[best], glimpses[best]


def _challenge(
    step: Step, own: Hypotheses, fixation: Ints, score: Floats, place: Doubles, seen: Floats
) -> Hypotheses:
    assert step.context is not None
    better = likeness(vote(step.context, seen)) > score + MARGIN
    glimpses = np.r_[own.glimpses, seen[better]]
    return Hypotheses(
        np.r_[own.fixation, fixation[better]],
        np.r_[own.looks, np.zeros(better.sum(), np.int64)],
        *(own.trail, np.r_[own.place, place[better]], glimpses),
        *(vote(step.bank, glimpses), vote(step.context, glimpses)),
    )


def _units(places: Doubles) -> Doubles:
    zoom = np.exp(places[:, 2])
    return np.stack([zoom, zoom, np.full_like(zoom, 1 / RIM)], axis=1)
