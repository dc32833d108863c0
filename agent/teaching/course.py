"""Teaching from marked excerpts: one bank after another, each on the walk that the last allows."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from saccade.agent import sighting
from saccade.agent.arrays import Doubles, Floats
from saccade.agent.optics import CYCLE, Optics
from saccade.agent.outline import Outliner
from saccade.agent.retina import Retina, lattice, retina_of
from saccade.agent.teaching import examples
from saccade.agent.teaching.excerpts import Excerpt
from saccade.agent.teaching.fit import Examples, Recipe, fit
from saccade.agent.teaching.variation import Variation, background, drop_events, vary
from saccade.agent.trace import BORDER
from saccade.agent.walk import Found, State, walk
from saccade.ingest.marks import Landmark
from saccade.memory.bank import Bank
from saccade.memory.graph import Control, Graph, Indicator, Json, Link, Origin, Trials
from saccade.memory.plan import Plan, plan_of
from saccade.memory.snapshot import Snapshot

WIDE = Retina(lattice(16, 110), lattice(7, 110, 3.0)[:8] + lattice(7, 110, 3.0)[9:], 0.03)
NARROW = Retina(lattice(14, 80), lattice(6, 80, 3.0)[:7] + lattice(6, 80, 3.0)[8:], 0.03)
"""For what must be found, and for what need only be centred."""
PART_TICKS = 4096


@dataclass(frozen=True)
class Effort:
    events: int = 100_000
    """How many varied events each bank is shown, given enough excerpts."""
    most_copies: int = 30
    prototypes: int = 32
    contexts: bool = True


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
    taught: Graph = field(default_factory=Graph)

    def add(self, graph: Graph) -> None:
        self.taught, self.held = self.taught.joined(graph), self.held.joined(graph)

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot.of(self.held)

    @property
    def plan(self) -> Plan:
        return plan_of(self.snapshot.structure)

    def family(self, name: str, settings: Json, count: int) -> Indicator:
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
            settings=settings,
        )

    def composite(
        self, id: str, name: str, role: str, parts: Sequence[str], settings: Json
    ) -> Indicator:
        for node in self.held.indicators:
            if node.id == id:
                return node
        self.add(Graph(links=[Link("PART_OF", part, id) for part in parts]))
        return Indicator(
            id, name, "composite", self.origin, role, source=self.source, settings=settings
        )  # type: ignore[arg-type]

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
        self, excerpts: Sequence[Excerpt], share: float, loudness: float
    ) -> Iterator[Excerpt]:
        """The excerpts in turn, plain at first and then varied, until enough events have passed."""
        events = sum(len(excerpt.roots) for excerpt in excerpts)
        rounds = min(share * self.effort.events / max(events, 1), self.effort.most_copies)
        variation = replace(self.variation, loudness=loudness)
        for turn in range(int(np.ceil(rounds))):
            for excerpt in excerpts:
                if self.random.random() < rounds - turn:
                    plain = turn == 0 and self.random.random() < min(rounds / 3, 1)
                    yield excerpt if plain else vary(excerpt, variation, self.random)

    def walks(self, excerpts: Iterator[Excerpt]) -> Iterator[tuple[Excerpt, Found]]:
        state = State.first(self.snapshot)
        for excerpt in excerpts:
            if found := walk(state, excerpt.block(self.optics))[1].found:
                yield excerpt, found


def parts_of(excerpts: Sequence[Excerpt]) -> list[Excerpt]:
    """Long excerpts cut into short ones, each with at least two events."""
    parts = []
    for excerpt in excerpts:
        cuts = np.linspace(0, excerpt.length, max(excerpt.length // PART_TICKS, 1) + 1).astype(int)
        parts += [excerpt.part(start, stop) for start, stop in zip(cuts, cuts[1:], strict=False)]
    return [part for part in parts if len(part.roots) > 1] or list(excerpts)


def teach_root(course: Course, excerpts: Sequence[Excerpt]) -> None:
    name, roots = excerpts[0].landmarks[0].name, [excerpt.roots for excerpt in excerpts]
    settings = {
        "optics": course.optics.settings,
        "retina": WIDE.settings,
        "outline": Outliner().settings,
        "salience_floor": _salience_floor(excerpts, course.optics),
    }
    root = course.family(name, settings, sum(map(len, roots)))
    retina, floor = retina_of(root), root.settings["salience_floor"]
    parts = [
        examples.root_examples(copy, copy.window(course.optics), retina, floor, course.random)
        for copy in _root_copies(course, excerpts)
    ]
    course.fit(
        root, parts, Recipe(2 * course.effort.prototypes, (True, False), emphasis=_emphasis(retina))
    )
    intervals = np.concatenate([np.diff(ticks) for ticks in roots])
    route = {"interval": float(np.median(intervals)) if len(intervals) else CYCLE}
    course.add(
        Graph(controls=[control_of(course, root.id, root.id, intervals, len(intervals), route)])
    )
    if course.effort.contexts:
        step = course.plan.steps[0]
        parts = [
            examples.root_context_examples(copy, copy.window(course.optics), step)
            for copy in _root_copies(course, excerpts)
        ]
        settings = {"judges": root.id, "inputs": sighting.CONTEXT}
        context = course.composite(
            f"{root.id}+rhythm", f"{root.name} in rhythm", "context", [root.id], settings
        )
        course.fit(context, parts, Recipe(course.effort.prototypes // 2, (True,), epochs=10))


def _root_copies(course: Course, excerpts: Sequence[Excerpt]) -> Iterator[Excerpt]:
    """Quiet and loud copies, some with events dropped, and stretches with no events at all."""
    random = course.random
    kinds = [[each for each in excerpts if each.delineated == kind] for kind in (True, False)]
    kinds = [kind for kind in kinds if kind]
    for kind in kinds:
        for loudness in (1.5, 9):
            for copy in course.copies(kind, 0.9 / len(kinds), loudness * course.variation.loudness):
                yield (
                    drop_events(copy, random) if copy.delineated and random.random() < 0.1 else copy
                )
                if random.random() < 0.06:
                    values = background(copy.length, course.variation.noise, random)
                    nothing = {name: np.zeros(0) for name in copy.ticks}
                    yield replace(copy, values=values, ticks=nothing, marked=(0, copy.length))


def _salience_floor(excerpts: Sequence[Excerpt], optics: Optics) -> float:
    """Well under the salience of nearly every marked root."""
    heights = [
        sighting.salience(excerpt.window(optics).trace, excerpt.roots.astype(np.int64) + BORDER)
        for excerpt in excerpts[:: max(len(excerpts) // 300, 1)]
    ]
    return round(float(min(0.5 * np.percentile(np.concatenate(heights), 1), 0.3)), 3)


def teach_landmarks(
    course: Course, excerpts: Sequence[Excerpt], landmarks: Sequence[Landmark]
) -> None:
    """Teach these landmarks of the excerpts, and the controls that lead to them."""
    varied = list(course.copies(excerpts, 0.1, 0))
    families, routes = {}, {}
    for landmark in landmarks:
        assert landmark.parent is not None
        offsets = _offsets(excerpts, landmark)
        retina = WIDE if landmark.searched else NARROW
        family = course.family(landmark.name, {"retina": retina.settings}, len(offsets))
        tried = sum(int(examples.judged_events(excerpt, landmark).sum()) for excerpt in excerpts)
        low, high = np.percentile(np.r_[offsets, _offsets(varied, landmark)], [0.1, 99.9])
        routes[landmark] = {
            "searched": landmark.searched,
            "aim": float(np.median(offsets)),
            "spread": max(float(np.std(offsets)), 0.1 * abs(float(np.median(offsets))), 1),
            "chance": len(offsets) / tried,
            "from": float(low),
            "to": float(high),
        }
        families[landmark] = family
        parent = families.get(
            next((each for each in landmarks if each.name == landmark.parent), landmark)
        )
        source = (
            parent.id
            if parent and parent is not family
            else course.family(landmark.parent, {}, 0).id
        )
        course.add(
            Graph(
                controls=[control_of(course, source, family.id, offsets, tried, routes[landmark])]
            )
        )

    parts: dict[Landmark, list[Examples]] = defaultdict(list)
    for copy in course.copies(excerpts, 1, course.variation.loudness):
        window = copy.window(course.optics)
        for landmark, family in families.items():
            route, retina = routes[landmark], retina_of(family)
            parts[landmark].append(
                examples.landmark_examples(copy, window, landmark, route, retina, course.random)
            )
    for landmark, family in families.items():
        count = course.effort.prototypes * (2 if landmark.searched else 1)
        course.fit(
            family,
            parts[landmark],
            Recipe(count, (True, False), emphasis=_emphasis(retina_of(family))),
        )


def teach_contexts(
    course: Course, excerpts: Sequence[Excerpt], landmarks: Sequence[Landmark]
) -> None:
    """For each searched landmark, how far to believe what the walk finds."""
    from saccade.agent.follow import CONTEXT

    plan = course.plan
    steps = {
        each: plan.index(course.family(each.name, {}, 0).id) for each in landmarks if each.searched
    }
    parts: dict[Landmark, list[Examples]] = defaultdict(list)
    for copy, found in course.walks(course.copies(excerpts, 0.4, 1.5 * course.variation.loudness)):
        for landmark, step in steps.items():
            assert step is not None
            parts[landmark].append(examples.context_examples(copy, landmark, step, found))
    for landmark, step in steps.items():
        assert step is not None
        family, parent = plan.steps[step].family, plan.steps[plan.steps[step].parent].family
        context = course.composite(
            f"{parent.id}+{family.id}",
            f"{parent.name} with {family.name}",
            "context",
            [parent.id, family.id],
            {"judges": family.id, "inputs": CONTEXT},
        )
        if parts[landmark]:
            course.fit(context, parts[landmark], Recipe(4, (True,), epochs=10, decay=1))


def control_of(
    course: Course, source: str, target: str, offsets: Doubles, tried: int, route: Json
) -> Control:
    ms = np.rint(offsets * 1000 / course.optics.rate_hz).astype(np.int64)
    trials = Trials(source, target, tried, len(ms), int(ms.sum()), int((ms * ms).sum()))
    # Against a shift to anywhere in the cycle, a Normal offset saves this many bits.
    spread = max(float(np.std(offsets)), 0.5) if len(offsets) else CYCLE
    bits = max(np.log2(CYCLE / (spread * np.sqrt(2 * np.pi * np.e))), 0) * len(ms) / max(tried, 1)
    return Control(trials, course.origin, round(float(bits), 3), route)


def _offsets(excerpts: Sequence[Excerpt], landmark: Landmark) -> Doubles:
    assert landmark.parent is not None
    offsets = [each.ticks[landmark.name] - each.ticks[landmark.parent] for each in excerpts]
    joined = np.concatenate([np.zeros(0), *offsets])
    return joined[~np.isnan(joined)]


def _emphasis(retina: Retina) -> Floats:
    """Cells count less in distances the further out they lie."""
    return (1 / np.hypot(1, retina.spans.mean(axis=1) / 25)).astype(np.float32)  # type: ignore[no-any-return]
