"""Cuts arriving samples into blocks at fixed signal times, however they arrive."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Floats
from saccade.agent.signals.trace import Piece
from saccade.ingest.scene import Chunk, Scene


@dataclass(frozen=True)
class Pace:
    """In ticks: how much is walked at once, and how much more is seen behind and ahead."""

    block: int = 2**19
    behind: int = 4096
    ahead: int = 4096


@dataclass(frozen=True, eq=False)
class Block:
    """Events from `start` to `stop` are this block's; the pieces reach from `first` to `last`."""

    pieces: Sequence[Piece]
    first: int
    start: int
    stop: int
    last: int


class Cutter:
    """Holds only the samples that later blocks still need."""

    def __init__(self, rates_hz: Sequence[float], tick_rate_hz: float, pace: Pace) -> None:
        self._rates, self._tick_rate, self._pace = rates_hz, tick_rate_hz, pace
        self._held: list[list[Floats]] = [[] for _ in rates_hz]
        self._dropped = [0] * len(rates_hz)
        self._received = [0] * len(rates_hz)
        self._start = 0

    def feed(self, chunk: Chunk) -> Iterator[Block]:
        for lead, samples in enumerate(chunk):
            self._held[lead].append(samples)
            self._received[lead] += len(samples)
        while min(self._ends()) >= (last := self._start + self._pace.block + self._pace.ahead):
            yield self._cut(self._start + self._pace.block, last)

    def finish(self) -> Iterator[Block]:
        end = int(np.ceil(max(self._ends())))
        while self._start < end:
            stop = min(self._start + self._pace.block, end)
            yield self._cut(stop, min(stop + self._pace.ahead, end))

    def _ends(self) -> list[float]:
        pairs = zip(self._received, self._rates, strict=True)
        return [received * self._tick_rate / rate for received, rate in pairs]

    def _cut(self, stop: int, last: int) -> Block:
        first = max(self._start - self._pace.behind, 0)
        pieces = []
        for lead, rate_hz in enumerate(self._rates):
            per_tick, dropped, held = (
                rate_hz / self._tick_rate,
                self._dropped[lead],
                self._held[lead],
            )
            samples = held[0] if len(held) == 1 else np.concatenate(held)
            wanted = max(int(np.ceil(last * per_tick)) - dropped, 0)
            pieces.append(Piece(samples[:wanted], dropped, rate_hz))
            spent = min(max(int((stop - self._pace.behind) * per_tick) - dropped, 0), len(samples))
            self._held[lead], self._dropped[lead] = [samples[spent:]], dropped + spent
        block, self._start = Block(pieces, first, self._start, stop, last), stop
        return block


def blocks_of(scene: Scene, tick_rate_hz: float) -> Iterator[Block]:
    cutter = Cutter([lead.rate_hz for lead in scene.leads], tick_rate_hz, Pace())
    for chunk in scene.chunks():
        yield from cutter.feed(chunk)
    yield from cutter.finish()
