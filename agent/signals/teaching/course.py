"""A course teaches one bank after another, each on the walk that the earlier ones allow."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.fit import Examples, Recipe, fit
from saccade.agent.signals.cycles import Cycles
from saccade.agent.signals.eye import signal_state
from saccade.agent.signals.optics import CYCLE, Optics
from saccade.agent.signals.teaching.excerpts import Excerpt
from saccade.agent.signals.teaching.rearranging import Guests
from saccade.agent.signals.teaching.variation import Variation, vary
from saccade.agent.walk import walk
from saccade.memory.bank import Bank
from saccade.memory.graph import Control, Graph, Indicator, Json, Link, Origin, Trials, content_id
from saccade.memory.plan import Plan, plan_of
from saccade.memory.snapshot import Snapshot

PART_TICKS = 4096


@dataclass(frozen=True)
class Effort:
    events: int = 100_000
    """How many varied events each bank is shown, given enough excerpts."""
    most_copies: int = 30
    prototypes: int = 32


@dataclass(eq=False)
class Course:
    """Collects what is taught, on top of what a memory holds already."""

    held: Graph
    optics: Optics
    variation: Variation
    effort: Effort = field(default_factory=Effort)
    origin: Origin = "taught"
    source: str = ""
    report: Callable[[str], None] = lambda stage: None
    random: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))
    guests: Guests = field(default_factory=lambda: Guests((), (), "", ""))
    taught: Graph = field(default_factory=Graph)

    def add(self, graph: Graph) -> None:
        self.taught, self.held = self.taught.joined(graph), self.held.joined(graph)

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot.of(self.held)

    @property
    def plan(self) -> Plan:
        return plan_of(self.snapshot.structure)

    def family(self, name: str, settings: Json | None = None, count: int = 0) -> Indicator:
        """The landmark of this name that the memory holds, or a new one."""
        for node in self.held.indicators:
            if node.role == "landmark" and name in (node.name, node.id):
                return node
        return Indicator(
            name,
            name,
            "family",
            self.origin,
            "landmark",
            count,
            source=self.source,
            settings=settings or {},
        )

    def composite(
        self,
        id: str,
        name: str,
        role: Literal["context", "classes", "structure"],
        parts: Sequence[str],
        settings: Json,
    ) -> Indicator:
        for node in self.held.indicators:
            if node.id == id:
                return node
        self.add(Graph(links=[Link("PART_OF", part, id) for part in parts]))
        return Indicator(
            id, name, "composite", self.origin, role, source=self.source, settings=settings
        )

    def add_shape(self, vector: Floats, count: int, threshold: float) -> None:
        root, key = self.plan.steps[0].family, content_id("shape", vector)
        shape = Indicator(
            key,
            root.name,
            "prototype",
            "taught",
            "shape",
            count,
            threshold=threshold,
            vector=vector,
        )
        self.add(Graph([shape], links=[Link("VARIANT_OF", key, root.id)]))

    def fit(self, owner: Indicator, parts: list[Examples], recipe: Recipe) -> None:
        """Give the owner new prototypes, beside any that it has."""
        self.report(owner.name)
        old = {link.source for link in self.held.links if link.target == owner.id}
        voters = [node for node in self.held.indicators if node.role == "voter" and node.id in old]
        known = Bank.of(owner, voters) if voters else None
        joined = Examples.join(parts)
        parts.clear()
        if len(joined.glimpses):
            self.add(
                fit(replace(owner, source=self.source) if known else owner, joined, recipe, known)
            )

    def copies(
        self, excerpts: Sequence[Excerpt], share: float, loudness: float, harshness: float = 0
    ) -> Iterator[Excerpt]:
        """The excerpts in turn, plain at first and then varied, until enough events have passed."""
        events = sum(len(excerpt.roots) for excerpt in excerpts)
        rounds = min(share * self.effort.events / max(events, 1), self.effort.most_copies)
        variation = replace(self.variation, loudness=loudness, harshness=harshness)
        for turn in range(int(np.ceil(rounds))):
            for excerpt in excerpts:
                if self.random.random() < rounds - turn:
                    plain = turn == 0 and self.random.random() < min(rounds / 3, 1)
                    yield excerpt if plain else vary(excerpt, variation, self.random)

    def walks(self, excerpts: Iterator[Excerpt]) -> Iterator[tuple[Excerpt, Cycles]]:
        state = signal_state(self.snapshot)
        for excerpt in excerpts:
            if found := walk(state, excerpt.block(self.optics))[1].found:
                yield excerpt, found


def parts_of(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Long excerpts cut into short ones, each with at least two events."""
    parts = []
    for excerpt in excerpts:
        cuts = np.linspace(0, excerpt.length, max(excerpt.length // PART_TICKS, 1) + 1).astype(int)
        parts += [excerpt.part(start, stop) for start, stop in pairwise(cuts)]
    return [part for part in parts if len(part.roots) > 1] or list(excerpts)


def control_of(
    course: Course, source: str, target: str, offsets: Doubles, tried: int, route: Json
) -> Control:
    ms = np.rint(offsets * 1000 / course.optics.rate_hz).astype(np.int64)
    trials = Trials(source, target, tried, len(ms), int(ms.sum()), int((ms * ms).sum()))
    bits = max(bits_saved(offsets, CYCLE), 0) * len(ms) / tried
    return Control(trials, course.origin, round(bits, 3), route)


def bits_saved(offsets: Doubles, span: float) -> float:
    """The entropy of a shift to anywhere in the span, less that of these offsets as a Normal."""
    return float(np.log2(span / (max(float(offsets.std()), 0.5) * np.sqrt(2 * np.pi * np.exp(1)))))
