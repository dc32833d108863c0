"""The sampling rate and the dropped rows that a column of times or counts shows.

Times are rounded, jittered or stamped by the packet, so no single step is trusted. A step much
longer than the others only ends a run. One line is fitted through all runs, with an offset for
each, and a gap is an offset that lasts.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from saccade.errors import InputError
from saccade.ingest.gaps import Gap

EVEN_SPREAD = 0.4  # steps within this share of the median are even: 2 ms and 3 ms at 360 Hz
EVEN_SHARE = 0.8  # of steps that are even in a column that times each row
MIN_STEPS = 1000  # to judge a block's steps on their own, rather than as those before it
MAX_PACKET_ROWS = 256  # longer runs between pauses are recordings, not radio packets
PARTS = 9  # of a block, each giving its longest step, so that four real gaps are outvoted
FIRST_KNOTS = 4096  # points that the fit takes from the first block
LATER_KNOTS = 64  # and from each later one
MAX_RUNS = 1_000_000  # keeps memory flat
MIN_RUN_ROWS = 4  # on average; with fewer, the rows have no rate
MAX_STRAY_S = 0.05  # from the fitted times: the tolerance of a beat's position
MAX_STRAY_ROWS = 10  # the same, where the column has no unit
MAX_WANDER = 1e-4  # of the duration, as a quartz clock warms and cools
PLAUSIBLE_HZ = (20, 5000)  # under three decades, so that at most one unit of time fits
UNITS_S = (1.0, 1e-3, 1e-6, 1e-9)
UNEVEN = (
    "the times are too uneven for one sampling rate; resample the signal, or delete the time "
    "column and give --fs"
)


@dataclass(frozen=True)
class Timing:
    rate_hz: float | None
    rate_error: float
    gaps: list[Gap]


@dataclass
class Timeline:
    """The few points of a column that the fit needs, gathered block by block."""

    rows: int = 0
    last: float = np.nan
    long_step: float = np.inf
    """The step above which a run ends."""
    slack: float = 0.0
    """How far apart the stamps of a packet clock can be. 0 if each row has its own."""
    knots: list[NDArray[np.float64]] = field(default_factory=list)
    run_starts: list[int] = field(default_factory=list)

    def add(self, times: NDArray[np.float64], lines: NDArray[np.int64], *, counts: bool) -> None:
        steps = np.diff(times, prepend=self.last if self.rows else times[0])
        if (steps > 0).any() and (len(steps) >= MIN_STEPS or np.isinf(self.long_step)):
            self._judge(steps if self.rows else steps[1:], counts)
        backwards = steps < -(self.slack or min(self.long_step, steps.max()))
        if backwards.any():
            raise InputError(
                f"time goes backwards on line {lines[backwards.argmax()]}; sort the rows by time, "
                "or split the file there"
            )
        starts, ticks = np.flatnonzero(steps > self.long_step), np.flatnonzero(steps > 0)
        stride = max(1, len(ticks) // (LATER_KNOTS if self.rows else FIRST_KNOTS)) | 1
        ends = ticks[np.maximum(np.searchsorted(ticks, starts) - 1, 0)]
        kept = np.unique(
            np.r_[0 if not self.rows else ticks[:1], ticks[::stride], ticks[-1:], starts, ends]
        )
        self.knots.append(np.stack([kept + self.rows, times[kept]]))
        self.run_starts += (starts + self.rows).tolist()
        self.rows, self.last = self.rows + len(times), times[-1]
        if len(self.run_starts) > MAX_RUNS:
            raise InputError(UNEVEN)

    def _judge(self, steps: NDArray[np.float64], counts: bool) -> None:
        usual = float(np.median(steps))
        if evenness(steps) >= EVEN_SHARE and (counts or not _is_bursts(steps, usual)):
            # At 900 Hz in whole milliseconds, a step of 2 is rounding and not a dropped row.
            digit = 10 ** np.floor(np.log10(usual) + 0.01)
            rounded = not counts and np.allclose(steps / digit, np.round(steps / digit), 0, 0.01)
            self.long_step = usual + max(usual / 2, 1.5 * digit if rounded else 0)
        else:
            self.long_step = 2 * _packet_step(steps[steps > 0])
            self.slack = max(self.slack, self.long_step)


def evenness(steps: NDArray[np.float64]) -> float:
    """The share of steps that are about as long as the usual one."""
    if not len(steps) or (usual := np.median(steps)) <= 0:
        return 0.0
    return float(np.mean(abs(steps - usual) <= EVEN_SPREAD * usual))


def _is_bursts(steps: NDArray[np.float64], usual: float) -> bool:
    """Whether rows were stamped on arrival, so that most time passes between packets."""
    pauses = steps[steps > 2 * usual]
    frequent = len(pauses) >= max(PARTS, len(steps) / MAX_PACKET_ROWS)
    return frequent and float(np.median(pauses)) * len(pauses) > usual * len(steps)


def _packet_step(forward: NDArray[np.float64]) -> float:
    """The longest ordinary step: in bursts most steps are tiny, and a few carry all the time."""
    parts = np.array_split(forward, max(1, min(PARTS, len(forward) // 2)))
    return float(np.quantile([part.max() for part in parts], 0.5, method="lower"))


def fit(timeline: Timeline, unit_s: float | None, *, guess_unit: bool) -> Timing:
    rows, times = np.concatenate(timeline.knots, axis=1)
    times = times - times[0]
    runs = np.searchsorted(timeline.run_starts, rows, side="right")
    sizes = np.bincount(runs)
    row_spread = rows - (np.bincount(runs, rows) / sizes)[runs]
    time_spread = times - (np.bincount(runs, times) / sizes)[runs]
    if not times.any():
        return Timing(None, 0.0, [])
    if not row_spread.any() or len(sizes) > max(1, timeline.rows / MIN_RUN_ROWS):
        raise InputError(UNEVEN)
    period = float(row_spread @ time_spread / (row_spread @ row_spread))
    if period <= 0:
        raise InputError(UNEVEN)
    noise = 2 * float(np.quantile(abs(time_spread - period * row_spread), 0.95))
    error = max(noise / (period * np.ptp(row_spread)), 1e-9)

    if unit_s is None and guess_unit:
        low, high = PLAUSIBLE_HZ
        unit_s = next((unit for unit in UNITS_S if low <= round(1 / period / unit) <= high), None)
    rate_hz = None
    if unit_s:
        rate_hz = _simplest(1 / (period * unit_s), error)
        period = 1 / (rate_hz * unit_s)

    late = times / period - rows
    by_run = late[np.lexsort((late, runs))]
    levels = by_run[np.cumsum(sizes) - sizes + (sizes - 1) // 2]
    delays = _lasting(levels - levels[0], timeline.slack / period / 2)
    stray = abs(late - levels[0] - delays[runs])
    allowed = MAX_STRAY_S * rate_hz if rate_hz else MAX_STRAY_ROWS
    allowed += timeline.slack / period + MAX_WANDER * timeline.rows
    if np.quantile(stray, 0.95 if timeline.slack else 1) > allowed:
        raise InputError(UNEVEN)
    grown = np.flatnonzero(np.diff(delays))
    return Timing(rate_hz, error, [Gap(timeline.run_starts[i], int(delays[i + 1])) for i in grown])


def _lasting(delays: NDArray[np.float64], least: float) -> NDArray[np.float64]:
    """Whole rows of delay, less those that are made up later or are no more than jitter."""
    delays = np.minimum.accumulate(delays[::-1])[::-1].clip(0).round()
    delays[0] = 0
    for index in range(1, len(delays)):
        if delays[index] - delays[index - 1] < least:
            delays[index] = delays[index - 1]
    return delays


def _simplest(rate_hz: float, error: float) -> float:
    """The rate with the fewest decimals that the times cannot tell from the measured one."""
    rounded = (round(rate_hz, decimals) for decimals in range(10))
    return next((r for r in rounded if r and abs(r - rate_hz) <= error * rate_hz), rate_hz)
