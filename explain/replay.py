"""A walk that can be visited at any time of its scene."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

from saccade.agent.signals.blocks import Block, blocks_of
from saccade.agent.signals.eye import SignalState, SignalWalk
from saccade.agent.walk import walk
from saccade.explain.excerpts import Span
from saccade.explain.opened import Opened, beats_of
from saccade.ingest.scene import Scene

Bookmarks = dict[int, SignalState]
BLOCKS_A_BOOKMARK = 8
"""The state is kept this often, so that going back in a long scene repeats little of the walk."""


class Replay:
    """Visits in time order cost one walk in all.

    `bookmarks` gains states by tick. It may come from an earlier replay of the scene, if the memory
    has gained nothing but answers since then.
    """

    def __init__(self, scene: Scene, first: SignalState, bookmarks: Bookmarks) -> None:
        self._scene, self._first, self._rate_hz = scene, first, first.plan.rate_hz
        self._bookmarks = bookmarks
        bookmarks[0] = first
        self._blocks: Iterator[tuple[int, Block]] = iter(())
        self._held: deque[SignalWalk] = deque(maxlen=2)

    def beats(self, span: Span) -> list[Opened]:
        """The beats of a span that is shorter than a block."""
        start, stop = (seconds * self._rate_hz for seconds in span)
        self._reach(max(start, 0), stop)
        leads = self._scene.leads
        return [beat for walked in self._held for beat in beats_of(walked, leads, start, stop)]

    def _reach(self, start: float, stop: float) -> None:
        if not self._held or start < self._held[0].block.start:
            self._blocks = enumerate(blocks_of(self._scene, self._rate_hz), 1)
            self._held.clear()
        resume = max(tick for tick in list(self._bookmarks) if tick <= start)
        while not self._held or self._held[-1].block.stop <= stop:
            if (numbered := next(self._blocks, None)) is None:
                return
            count, block = numbered
            if block.start < resume:
                self._held.clear()
                continue
            state = self._held[-1].state if self._held else self._resumed(block.start)
            self._held.append(walk(state, block)[1])
            if count % BLOCKS_A_BOOKMARK == 0:
                self._bookmarks[block.stop] = self._held[-1].state

    def _resumed(self, tick: int) -> SignalState:
        now = self._first
        return replace(
            self._bookmarks[tick], snapshot=now.snapshot, plan=now.plan, answers=now.answers
        )
