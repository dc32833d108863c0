"""A window of leads at the tick rate, in the form that a retina reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints
from saccade.agent.compiling import compiled
from saccade.agent.signals.optics import Optics, Stretch, focus

BORDER = 512
"""Ticks of padding at each end of a row, so that no glimpse of a walk leaves the row."""
TILE = 128
"""Gain is measured once in this many ticks."""
FAINTEST = 1e-3
"""No gain is less than this share of its lead's high ones, so that stillness is not magnified."""
BURST_TILES = 120
"""The highest gains, up to a tenth of all and this many, may be interference and set no floor."""
HARMLESS_TICKS = 5
"""A gap this short is bridged without loss: it is reported, but hides nothing."""


@dataclass(frozen=True, eq=False)
class Trace:
    """Rows of equal length laid end to end. A *place* is an index into the flat arrays."""

    values: Floats
    sums: Doubles
    """Running sums of the values, and of their absolute slopes, side by side."""
    gains: Floats
    """For each tile, the steepest slope that is typical of its surroundings."""
    width: int

    @classmethod
    def of(cls, rows: Floats, gains: Floats | None = None) -> "Trace":
        values = rows.reshape(-1)
        if gains is None:
            gains = np.ones(len(values) // TILE, np.float32)
        sums = np.empty((len(values) + 1, 2))  # NumPy asks for huge pages, and Numba does not
        _running_sums(values, sums)
        return cls(values, sums, gains, rows.shape[1])

    def gain(self, places: Ints) -> Floats:
        return self.gains[places // TILE]

    def cut(self, places: Ints, reach: int) -> Floats:
        """The values within reach of each place, in units of the gain there."""
        spans = self.values[places[:, None] + np.arange(-reach, reach + 1)]
        return spans / self.gain(places)[:, None]  # type: ignore[no-any-return]


@dataclass(frozen=True, eq=False)
class Window:
    """A trace of a scene's leads, with where it lies in the scene."""

    trace: Trace
    origin: int
    """The scene's tick at the start of each row."""
    stop: int
    """The scene's tick where the signal in the rows ends."""
    blind: Flags
    """By lead and column: outside the scene, or in a fault."""
    faults: Sequence[Sequence[Stretch]]

    @property
    def leads(self) -> int:
        return len(self.blind)

    def ticks(self, places: Doubles | Ints) -> Doubles:
        """The scene's ticks at places in the trace."""
        columns = places if self.leads == 1 else places % self.trace.width
        return np.asarray(columns + self.origin, np.float64)


@dataclass(frozen=True, eq=False)
class Piece:
    """Consecutive samples of one lead."""

    samples: Floats
    first_sample: int
    rate_hz: float


def window_of(pieces: Sequence[Piece], optics: Optics, start: int, stop: int) -> Window:
    origin = start - BORDER
    width = -(-(stop + BORDER - origin) // TILE) * TILE
    rows = np.zeros((len(pieces), width), np.float32)
    blind = np.ones((len(pieces), width), np.bool_)
    faults: list[list[Stretch]] = []
    for piece, row, hidden in zip(pieces, rows, blind, strict=True):
        faults.append([])
        if not len(piece.samples):
            continue
        faults[-1] = focus(piece.samples, piece.first_sample, piece.rate_hz, optics, origin, row)
        end = (piece.first_sample + len(piece.samples)) * optics.rate_hz / piece.rate_hz
        hidden[BORDER : max(min(round(end), stop) - origin, 0)] = False
        for fault in faults[-1]:
            if fault.stop - fault.start > HARMLESS_TICKS:
                hidden[int(fault.start) - origin : int(fault.stop) + 1 - origin] = True
    gains = _gains(rows, blind)
    high = -1 - min(gains.shape[1] // 10, BURST_TILES)
    gains = np.maximum(gains, FAINTEST * np.partition(gains, high, axis=1)[:, high, None])
    return Window(Trace.of(rows, gains.reshape(-1)), origin, stop, blind, faults)


@compiled
def _running_sums(values: Floats, sums: Doubles) -> None:
    level, travel, previous = 0.0, 0.0, values[0]
    for place in range(len(values)):
        sums[place, 0], sums[place, 1] = level, travel
        level += values[place]
        travel += abs(values[place] - previous)
        previous = values[place]
    sums[-1, 0], sums[-1, 1] = level, travel


@compiled
def _gains(rows: Floats, blind: Flags) -> Floats:
    """A median of each tile's steepest slope, closed over the tiles between events.

    Closing and medians keep a step in gain where it is. In a long silence the gain stays at a
    share of that on both sides, so that the small waves left are not taken for events.
    """
    tiles = rows.shape[1] // TILE
    gains = np.ones((len(rows), tiles), np.float32)
    for lead in range(len(rows)):
        row, steepest, live, count = rows[lead], np.empty(tiles, np.float32), np.empty(tiles), 0
        for tile in range(1, tiles - 1):
            start = tile * TILE
            if blind[lead, start + 16] and blind[lead, start + TILE - 16]:
                continue
            ahead, behind = row[start + 2 : start + TILE + 2], row[start - 2 : start + TILE - 2]
            slope = np.float32(1e-30)
            for tick in range(TILE):
                slope = max(slope, abs(ahead[tick] - behind[tick]))
            steepest[count], live[count] = slope, tile
            count += 1
        if count:
            typical = _median_filter(_closing(steepest[:count], 2), 10)
            floor = _closing(typical, 24)
            nearest = 0
            for tile in range(tiles):
                if nearest + 1 < count and live[nearest] + live[nearest + 1] < 2 * tile:
                    nearest += 1
                gains[lead, tile] = max(typical[nearest], 0.4 * floor[nearest])
    return gains


@compiled
def _closing(values: Floats, reach: int) -> Floats:
    """Fill every dip that is narrower than twice the reach."""
    count = len(values)
    raised, closed = values.copy(), np.empty_like(values)
    for shift in range(1, min(reach, count - 1) + 1):
        for i in range(count - shift):
            raised[i] = max(raised[i], values[i + shift])
        for i in range(count - shift):
            raised[i + shift] = max(raised[i + shift], values[i])
    for i in range(count):
        lowest = raised[i]
        for j in range(max(i - reach, 0), min(i + reach + 1, count)):
            lowest = min(lowest, raised[j])
        closed[i] = lowest
    return closed


@compiled
def _median_filter(values: Floats, reach: int) -> Floats:
    """By rank: counting has no branches, and so outruns sorting."""
    count, size = len(values), 2 * reach + 1
    padded = np.full(count + size - 1, np.inf, np.float32)
    for i in range(count):
        padded[reach + i] = values[i]
    medians, spare = np.full(count, np.inf, np.float32), np.empty(count, np.int32)
    for candidate in range(size):
        own = padded[candidate:]
        for i in range(count):  # less the length of each window, which is shorter at the ends
            spare[i] = max(i - reach, 0) - min(i + reach + 1, count)
        for rival in range(size):
            other = padded[rival:]
            for i in range(count):
                spare[i] += np.int32(2) * np.int32(other[i] <= own[i])
        for i in range(count):
            medians[i] = min(medians[i], own[i] if spare[i] > 0 else np.float32(np.inf))
    return medians
