"""From a lead's samples to ticks: bridge what is missing, low-pass and resample.

A tick is the agent's unit of time. A memory chooses its length so that about 200 ticks pass
between one event and the next, whatever the signal; for ECG it is 4 ms.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from saccade.agent.arrays import Floats, Ints, runs_of
from saccade.agent.compiling import compiled
from saccade.agent.signals.glitches import without_glitches
from saccade.memory.graph import Indicator, Json

CYCLE = 200
"""The typical number of ticks from one event to the next."""
CUTOFF = 0.17
"""Of the low-pass filter, in cycles a tick."""
FILTER_TICKS = 18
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
    """For events that recur this often: 250 Hz times the power of 2 that gives 150 to 300 ticks."""
    rate_hz = 250 * 2.0 ** int(np.ceil(np.log2(0.75 * CYCLE / cycle_s / 250)))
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
    bridged, faults = _bridge(without_glitches(samples, math.ceil(CYCLE * per_tick)), per_tick)
    _resample(
        bridged, _kernel(rate_hz, optics), first_tick * per_tick - first_sample, per_tick, out
    )
    return [
        Stretch((first_sample + start) / per_tick, (first_sample + stop) / per_tick, cause)
        for start, stop, cause in faults
    ]


def _bridge(samples: Floats, per_tick: float) -> tuple[Floats, list[tuple[int, int, str]]]:
    """Draw a straight line across gaps and still runs, so that their edges look like nothing."""
    faults = []
    still = _still_runs(samples, max(int(STILL_TICKS * per_tick), 6))
    if not len(still) and np.isfinite(samples.min() + samples.max()):
        return samples, []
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
    bridged, bad, good = samples.copy(), np.flatnonzero(broken), np.flatnonzero(~broken)
    bridged[bad] = np.interp(bad, good, samples[good])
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
def _kernel(rate_hz: float, optics: Optics) -> Floats:
    """A windowed sinc, nudged to have exact zeros where mains hum would land."""
    hums = [abs((hz + rate_hz / 2) % rate_hz - rate_hz / 2) for hz in optics.mains_hz]
    hums = [hz for hz in hums if hz > 0.7 * optics.cutoff_hz]
    cutoff_hz = min([optics.cutoff_hz, 0.45 * rate_hz] + [0.85 * hz for hz in hums])
    half = max(4 * round(FILTER_TICKS * rate_hz / optics.rate_hz / 8), 8)
    seconds = np.arange(-half, half + 1) / rate_hz
    window = np.hanning(len(seconds) + 2)[1:-1]
    kernel = window * np.sinc(2 * cutoff_hz * seconds)
    kernel /= kernel.sum()
    probes = np.cos(2 * np.pi * np.array([0, *hums])[:, None] * seconds)
    miss = np.eye(len(probes))[0] - probes @ kernel
    nudge = np.linalg.lstsq((probes * window) @ probes.T, miss, rcond=1e-6)[0]
    return (kernel + window * (nudge @ probes)).astype(np.float32)  # type: ignore[no-any-return]


@compiled
def _resample(samples: Floats, kernel: Floats, first: float, per_tick: float, out: Floats) -> None:
    """Filter and then interpolate (Catmull-Rom), in strides that stay in the processor's cache.

    The kernel is symmetric, and half its length is a multiple of four.
    """
    half, stride = len(kernel) // 2, 512
    smooth = np.empty(int(stride * per_tick) + 6, np.float32)
    near = np.empty(len(smooth) + 2 * half, np.float32)
    wholes, fractions = np.empty(stride, np.int32), np.empty(stride, np.float32)
    around = np.empty((4, stride), np.float32)
    for begin in range(0, len(out), stride):
        start = int(np.floor(first + begin * per_tick)) - 1
        # Less the first value: an ADC's offset would cost float32 its precision.
        if half <= start <= len(samples) - len(near) + half:
            source = samples[start - half :]
            for i in range(len(near)):
                near[i] = source[i] - samples[0]
        else:
            for i in range(len(near)):
                near[i] = samples[min(max(start - half + i, 0), len(samples) - 1)] - samples[0]
        middle = near[half:]
        for i in range(len(smooth)):
            smooth[i] = kernel[half] * middle[i]
        for tap in range(0, half, 4):
            left, right = near[tap:], near[2 * half - tap - 3 :]
            a, b, c, d = kernel[tap], kernel[tap + 1], kernel[tap + 2], kernel[tap + 3]
            for i in range(len(smooth)):
                outer = a * (left[i] + right[i + 3]) + b * (left[i + 1] + right[i + 2])
                smooth[i] += outer + c * (left[i + 2] + right[i + 1]) + d * (left[i + 3] + right[i])
        ticks, origin = out[begin : begin + stride], first + begin * per_tick - start - 1
        # In three loops, since the first and the last can then be vectorised.
        for tick in range(stride):
            place = origin + tick * per_tick
            wholes[tick], fractions[tick] = np.int32(place), place - np.int32(place)
        for tick in range(stride):
            for k in range(4):
                around[k, tick] = smooth[np.uint64(wholes[tick] + k)]
        for tick in range(len(ticks)):
            t, p, q = fractions[tick], around[0, tick], around[1, tick]
            r, s = around[2, tick], around[3, tick]
            cubic = np.float32(3) * (q - r) + s - p
            square = p + p - np.float32(5) * q + np.float32(4) * r - s
            ticks[tick] = q + np.float32(0.5) * t * (r - p + t * (square + t * cubic))
