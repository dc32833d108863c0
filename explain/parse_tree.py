"""A decision as a tree, from composite to parts, whose contributions add up to its log odds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from saccade.agent.arrays import Doubles, Ints

Kind = Literal["composite", "lead", "input", "glimpse", "wave", "bearings", "prior", "limit"]
Data = dict[str, Any]
BETWEEN = "outside the waves"
DIGITS = 4


@dataclass(frozen=True)
class Wave:
    """A landmark with those attached to it. It spans the scene's ticks from `start` to `stop`."""

    name: str
    start: int
    stop: int
    present: bool
    """An absent wave has the span where it was last sought."""


@dataclass(frozen=True, eq=False)
class Cells:
    """What each cell of a glimpse added to a vote, beside what a flat line there would have."""

    spans: Ints
    log_odds: Doubles

    def along(self, ticks: Ints, signed: bool = True) -> Doubles:
        """Each cell's contribution, spread evenly over the ticks that it saw."""
        starts, stops = self.spans[:, :1], self.spans[:, 1:]
        amounts = self.log_odds if signed else np.abs(self.log_odds)
        spread: Doubles = amounts @ (((ticks >= starts) & (ticks < stops)) / (stops - starts))
        return spread

    @property
    def ticks(self) -> Ints:
        return np.arange(self.spans.min(), self.spans.max())


@dataclass(frozen=True)
class Voter:
    indicator: str
    weight: float
    log_odds: float


@dataclass(frozen=True, eq=False)
class Part:
    """`log_odds` is what it adds to the decision: the sum of its parts, if it has any."""

    name: str
    kind: Kind
    log_odds: float
    parts: Sequence["Part"] = ()
    voters: Sequence[Voter] = ()
    """The prototypes whose readouts were blended here, each with its own opinion."""
    cells: Cells | None = None

    @classmethod
    def of(cls, name: str, kind: Kind, parts: Sequence["Part"], **more: Any) -> "Part":
        return cls(name, kind, sum(part.log_odds for part in parts), parts, **more)

    def times(self, factor: float) -> "Part":
        return replace(
            self,
            log_odds=self.log_odds * factor,
            parts=[part.times(factor) for part in self.parts],
            cells=self.cells and Cells(self.cells.spans, self.cells.log_odds * factor),
        )

    def reaching(self, log_odds: float, name: str, kind: Kind) -> "Part":
        """With one more part for the difference from these log odds, if there is any."""
        rest = log_odds - self.log_odds
        more = [Part(name, kind, rest)] if abs(rest) >= 10 ** (1 - DIGITS) else []
        return replace(self, log_odds=log_odds, parts=[*self.parts, *more])

    def descendants(self) -> Iterator["Part"]:
        yield self
        for part in self.parts:
            yield from part.descendants()

    def data(self) -> Data:
        data: Data = {"name": self.name, "kind": self.kind}
        data["log_odds"] = round(self.log_odds, DIGITS)
        if self.voters:
            data["voters"] = [vars(voter) for voter in self.voters]
        if self.parts:
            data["parts"] = [part.data() for part in self.parts]
        return data


@dataclass(frozen=True, eq=False)
class Decision:
    about: str
    """A landmark that is there or not, or a label."""
    kind: Literal["landmark", "label"]
    tree: Part
    waves: Sequence[Wave]
    """The waves that its composite joins."""
    positions: Sequence[Data] = ()
    gain: float = 1.0
    """The factor by which several leads raise its log odds, which cannot change the decision."""

    def data(self) -> Data:
        tree = self.tree.data()
        head = {"about": self.about, "kind": self.kind, "log_odds": tree["log_odds"]}
        return head | {"tree": tree, "positions": list(self.positions)}


def known(value: float, digits: int) -> float | None:
    """As JSON holds it."""
    return None if np.isnan(value) else round(float(value), digits)


def by_wave(amounts: Doubles, ticks: Ints, waves: Sequence[Wave]) -> dict[str, float]:
    """The sum of the amounts under each wave, and of the rest. Each tick counts once."""
    free, sums = np.ones(len(ticks), np.bool_), {}
    for wave in sorted(waves, key=lambda wave: not wave.present):
        under = free & (ticks >= wave.start) & (ticks < wave.stop)
        sums[wave.name] = float(amounts[under].sum())
        free &= ~under
    return sums | {BETWEEN: float(amounts[free].sum())}


def average_case(tree: Data) -> float | None:
    """The log odds that its reasons count from; none if no composite weighed them."""
    parts = [part for lead in tree["parts"] for part in lead.get("parts", ())]
    priors = [part["log_odds"] for part in parts if part["kind"] == "prior"]
    return sum(priors) if priors else None


def reasons(tree: Data) -> dict[str, float]:
    """What each input, glimpse or rule adds to a decision over all its leads, strongest first."""
    sums = {part["name"]: part["log_odds"] for part in tree["parts"] if part["kind"] != "lead"}
    for lead in tree["parts"]:
        for part in lead.get("parts", ()):
            if part["kind"] in ("input", "glimpse"):
                sums[part["name"]] = sums.get(part["name"], 0) + part["log_odds"]
    return dict(sorted(sums.items(), key=lambda item: -abs(item[1])))
