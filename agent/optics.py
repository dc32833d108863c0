"""From a lead's samples to ticks: bridge what is missing, low-pass and resample.

A tick is the agent's unit of time. A memory chooses its length so that about 200 ticks pass
between one event and the next, whatever the signal; for ECG it is 4 ms.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from saccade.agent.arrays import Floats, Ints, compiled, runs_of
from saccade.memory.graph import Indicator, Json

CYCLE = 200
"""The typical number of ticks from one event to the next."""
CUTOFF = 0.17
"""Of the low-pass filter, in cycles a tick."""
PHASES = 64
"""Sub-sample positions for which the filter is tabulated."""
FILTER_TICKS = 22
STILL_TICKS = 25
"""A live signal does not hold one value this long."""
FLAT_TICKS = 375
"""Stillness this long is a fault. Less may be a clean, coarsely digitised baseline."""


@dataclass(frozen=True)
class Optics:
    rate_hz: float
    cutoff_hz: float
    mains_hz: tuple[float, ...] = (50.0, 60.0)

    @property
    def settings(self) -> Json:
        return {"rate_hz": self.rate_hz, "cutoff_hz": self.cutoff_hz, "mains_hz": self.mains_hz}


def optics_for(cycle_s: float) -> Optics:
    """Optics for events that recur this often: the tick rate is 250 Hz times a power of √2."""
    rate_hz = 250 * 2.0 ** (round(2 * np.log2(CYCLE / cycle_s / 250)) / 2)
    return Optics(rate_hz, CUTOFF * rate_hz)


def optics_of(root: Indicator) -> Optics:
    stored = root.settings["optics"]
    return Optics(stored["rate_hz"], stored["cutoff_hz"], tuple(stored["mains_hz"]))


@dataclass(frozen=True)
class Stretch:
    """A span of ticks that cannot be read, and why: gap, flat, clipped or noise."""

    start: float
    stop: float
    cause: str


def focus(
    samples: Floats, first_sample: int, rate_hz: float, optics: Optics, first_tick: int, out: Floats
) -> list[Stretch]:
    """Fill `out` with the lead from `first_tick` on, holding its end values beyond its ends."""
    per_tick = rate_hz / optics.rate_hz
    bridged, faults = _bridge(samples, per_tick)
    table = _filter_table(rate_hz, optics)
    _resample(bridged, table, first_tick * per_tick - first_sample, per_tick, out)
    return [
        Stretch((first_sample + start) / per_tick, (first_sample + stop) / per_tick, cause)
        for start, stop, cause in faults
    ]


def _bridge(samples: Floats, per_tick: float) -> tuple[Floats, list[tuple[int, int, str]]]:
    """Draw a straight line across gaps and still runs, so that their edges look like nothing."""
    faults = []
    still = _still_runs(samples, max(int(STILL_TICKS * per_tick), 6))
    broken = ~np.isfinite(samples)
    if broken.any():
        faults += [(start, stop, "gap") for start, stop in runs_of(broken).tolist()]
    if len(still):
        low, middle, high = np.percentile(samples[~broken], [0, 50, 100])
        for start, stop in still.tolist():
            level = samples[start]
            at_rail = level in (low, high) and abs(level - middle) > 0.2 * (high - low)
            if at_rail or stop - start >= FLAT_TICKS * per_tick:
                faults.append((start, stop, "clipped" if at_rail else "flat"))
            broken[start:stop] = True
    if broken.all():
        return np.zeros_like(samples), faults
    bridged = samples - samples[broken.argmin()]  # an ADC's offset would cost float32 its precision
    if broken.any():
        bad, good = np.flatnonzero(broken), np.flatnonzero(~broken)
        bridged[bad] = np.interp(bad, good, bridged[good])
    return bridged, faults


@compiled
def _still_runs(samples: Floats, shortest: int) -> Ints:
    runs = np.empty((len(samples) // shortest + 1, 2), np.int64)
    count, at, stride = 0, 0, shortest // 2
    while at + stride < len(samples):
        level = samples[at]
        if level == samples[at + stride] and level == samples[at + 1] and abs(level) < np.inf:
            start, stop = at, at
            while start > 0 and samples[start - 1] == level:
                start -= 1
            while stop < len(samples) and samples[stop] == level:
                stop += 1
            if stop - start >= shortest:
                runs[count, 0], runs[count, 1] = start, stop
                count += 1
                at = stop
                continue
        at += stride - 1
    return runs[:count]


@lru_cache(maxsize=32)
def _filter_table(rate_hz: float, optics: Optics) -> Floats:
    """A windowed sinc for each phase, nudged to have exact zeros where mains hum would land."""
    hums = [abs((hz + rate_hz / 2) % rate_hz - rate_hz / 2) for hz in optics.mains_hz]
    hums = [hz for hz in hums if hz > 0.7 * optics.cutoff_hz]
    cutoff_hz = min([optics.cutoff_hz, 0.4 * rate_hz] + [0.8 * hz for hz in hums])
    taps = max(8 * round(FILTER_TICKS * rate_hz / optics.rate_hz / 8), 16)
    table = np.empty((PHASES, taps), np.float32)
    for phase in range(PHASES):
        lag = np.arange(taps) - (taps // 2 - 1) - phase / PHASES
        seconds = lag / rate_hz
        window = np.cos(np.pi * lag / (taps + 2)) ** 2
        kernel = window * np.sinc(2 * cutoff_hz * seconds)
        kernel /= kernel.sum()
        waves = [f(2 * np.pi * hz * seconds) for hz in hums for f in (np.cos, np.sin)]
        probes = np.array([np.ones(taps), *waves])
        miss = np.eye(len(probes))[0] - probes @ kernel
        nudge = np.linalg.lstsq((probes * window) @ probes.T, miss, rcond=1e-6)[0]
        table[phase] = kernel + window * (nudge @ probes)
    return table


@compiled
def _resample(samples: Floats, table: Floats, first: float, per_tick: float, out: Floats) -> None:
    taps, last = table.shape[1], len(samples) - 1
    for tick in range(len(out)):
        place = np.int64(np.floor((first + tick * per_tick) * PHASES + 0.5))
        start, kernel = place // PHASES - (taps // 2 - 1), table[place % PHASES]
        total = np.float32(0)
        if 0 <= start <= last + 1 - taps:
            near = samples[start : start + taps]
            for tap in range(taps):
                total += kernel[tap] * near[tap]
        elif start > last or start + taps <= 0:
            total = samples[min(max(start, 0), last)]
        else:
            for tap in range(taps):
                total += kernel[tap] * samples[min(max(start + tap, 0), last)]
        out[tick] = total
