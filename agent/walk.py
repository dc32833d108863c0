"""The walk: `(state, block) -> (state, results)`. It is pure, and never touches the database.

It sights events, tries the known shapes on each and spawns where all fail, follows the controls,
and counts what that cost in surprise. An eye does the looking, along time or across an image.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, Protocol, Self, TypeVar

from saccade.agent.answers import Answer
from saccade.agent.arrays import Floats, keep_freed_memory
from saccade.agent.beliefs import Beliefs, Costs, update
from saccade.agent.routes import Findings, Route
from saccade.agent.spawning import Matches, Outlines, Shapes, match_shapes
from saccade.memory.graph import Indicator
from saccade.memory.plan import Plan
from saccade.memory.snapshot import Snapshot


class Sighted(Protocol):
    """The events of a block, once their indicators have centred them."""

    def __len__(self) -> int: ...

    def outlines(self) -> Iterable[Outlines]: ...


Block = TypeVar("Block")
Sight = TypeVar("Sight", bound=Sighted)
Found = TypeVar("Found", bound=Findings)


class Eye(Protocol[Block, Sight, Found]):
    """All that depends on the axes of a scene. Like the state, it is replaced and never changed."""

    @property
    def routes(self) -> Sequence[Route]: ...

    @property
    def surprising_bits(self) -> float:
        """An event that costs this much is worth keeping."""

    def sight(self, state: "State[Block, Sight, Found]", block: Block) -> tuple[Self, Sight]: ...

    def follow(
        self, state: "State[Block, Sight, Found]", sight: Sight, matches: Matches
    ) -> tuple[Self, Found]: ...

    def spawned(self, plan: Plan, key: str, vector: Floats) -> tuple[Indicator, str]:
        """The node for a new shape, and the id of the root that it is a variant of."""


@dataclass(frozen=True, eq=False)
class State(Generic[Block, Sight, Found]):
    """All that a walk carries from one block to the next."""

    snapshot: Snapshot
    plan: Plan
    eye: Eye[Block, Sight, Found]
    shapes: Shapes
    answers: Sequence[Answer] = ()
    """What a reviewer has said of this recording and its subject."""
    beliefs: Beliefs = field(default_factory=Beliefs)
    events: int = 0


@dataclass(frozen=True, eq=False)
class Study(Generic[Found]):
    """What became of the events of a block."""

    matches: Matches
    found: Found
    costs: Costs


@dataclass(frozen=True, eq=False)
class Walked(Generic[Block, Sight, Found]):
    block: Block
    state: State[Block, Sight, Found]
    """As the block left it."""
    sight: Sight
    study: Study[Found] | None
    """None if the block has no events, or if they were only to be sighted."""

    @property
    def first(self) -> int:
        """The number of the block's first event in the walk."""
        return self.state.events - len(self.sight)

    @property
    def found(self) -> Found | None:
        return self.study.found if self.study else None


def walk(
    state: State[Block, Sight, Found], block: Block, sight_only: bool = False
) -> tuple[State[Block, Sight, Found], Walked[Block, Sight, Found]]:
    keep_freed_memory()
    eye, sight = state.eye.sight(state, block)
    state, study = replace(state, eye=eye, events=state.events + len(sight)), None
    if len(sight) and not sight_only:
        shapes, matches = match_shapes(state.shapes, state.snapshot.shapes, sight.outlines())
        eye, found = eye.follow(replace(state, shapes=shapes), sight, matches)
        beliefs, costs = update(state.beliefs, eye.routes, shapes, matches.shape, found)
        state = replace(state, eye=eye, shapes=shapes, beliefs=beliefs)
        study = Study(matches, found, costs)
    return state, Walked(block, state, sight, study)
