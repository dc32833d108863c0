"""Which columns of a text file keep time, and the one that keeps it best."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from saccade.ingest.labels import is_counter, is_ecg, is_time, seconds_per
from saccade.ingest.text_cells import DAY_S
from saccade.ingest.text_layout import Field
from saccade.ingest.text_preamble import rate_of
from saccade.ingest.timing import EVEN_SHARE, evenness

MIN_RAMP_ROWS = 8  # a signal can rise evenly for fewer
EPOCH_MS = 1e11  # no count of samples gets here; milliseconds since 1970 did in 1973


@dataclass(frozen=True)
class Clock:
    field: Field
    unit_s: float | None
    counts: bool
    """Whether it counts rows, rather than tells the time."""
    guess_unit: bool


@dataclass
class Unwrapper:
    """Carries a time of day over midnight, and a counter over its highest value."""

    clock: Clock
    last: float = np.nan
    highest: float = -np.inf
    added: float = 0.0

    def __call__(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        if not (self.clock.counts or self.clock.field.clock):
            return values
        self.highest = max(self.highest, float(values.max()))
        turn = self.highest + 1 if self.clock.counts else DAY_S
        wraps = (np.diff(values, prepend=self.last) < -turn / 2) & (values < turn / 2)
        added: NDArray[np.float64] = self.added + turn * np.cumsum(wraps)
        self.last, self.added = values[-1], added[-1]
        return values + added


def find_clocks(columns: Mapping[Field, NDArray[np.float64]]) -> list[Clock]:
    """The columns of times and counts among the first rows, the most telling first."""
    ranked = []
    for index, (field, values) in enumerate(columns.items()):
        values = values[np.isfinite(values)]
        steps = np.diff(values)
        even = evenness(steps)
        named = field.clock or is_time(field.name) or (not field.name and is_time(field.unit))
        rises = int(np.sum(steps < 0)) <= len(values) / MIN_RAMP_ROWS  # a counter may wrap
        counter = is_counter(field.name) and rises  # a column named "sample" may hold the signal
        ramp = (
            len(columns) > 1
            and len(values) >= MIN_RAMP_ROWS
            and not is_ecg(field.name, field.unit)
            and (even >= EVEN_SHARE or (index == 0 and _only_rises(steps)))
            and rises
            and (index == 0 or _only_rises(steps))
        )
        if not (named or ramp or counter):
            continue
        whole = bool((values == np.round(values)).all())
        unit_s = 1.0 if field.clock else seconds_per(field.unit) or seconds_per(field.name)
        interval = re.fullmatch(r"(\d*\.?\d+) sec", field.unit)  # PhysioNet's sample interval
        if interval and (rate_hz := rate_of(float(interval[1]))):
            unit_s = 1 / rate_hz
        by_one = len(steps) > 0 and whole and np.median(steps) == 1 and values[0] < EPOCH_MS
        counts = counter or bool(interval) or bool(by_one and not unit_s)
        clock = Clock(field, unit_s, counts, guess_unit=not counts and (named or not whole))
        timed = bool(unit_s) or clock.guess_unit
        ranked.append(
            ((not steps.any(), not timed, -round(even, 1), not unit_s, field.clock), clock)
        )
    return [clock for _, clock in sorted(ranked, key=lambda pair: pair[0])]


def _only_rises(steps: NDArray[np.float64]) -> bool:
    return bool((steps >= 0).all() and np.count_nonzero(steps) >= MIN_RAMP_ROWS - 1)
