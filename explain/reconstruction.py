"""A stretch of signal rebuilt from the prototypes that fired, and what they leave unexplained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.explain.excerpts import Excerpt, Span
from saccade.explain.opened import Fired, Opened
from saccade.explain.waveforms import Waveforms, glimpsed, outlined

KNOT_S = 0.008
"""The baseline passes through the signal's mean within this long of each prototype's ends."""
FEWEST_SAMPLES = 3


@dataclass(frozen=True, eq=False)
class Placed:
    """A prototype where the walk put it. `levels` are in the signal's unit, before any scale."""

    indicator: str
    wave: str
    seconds: Doubles
    levels: Doubles
    span: Span
    """The part of it that stands for this wave."""
    at: float
    offset_ms: float
    """From its beat's root."""
    shift_ms: float
    """The microsaccade that moved it there."""

    def between(self, seconds: Doubles) -> Doubles:
        """Its levels at these times, above the straight line between the first and the last."""
        levels = np.interp(seconds, self.seconds, self.levels)
        return levels - np.linspace(levels[0], levels[-1], len(levels))


@dataclass(frozen=True, eq=False)
class Rebuilt:
    excerpt: Excerpt
    baseline: Doubles
    values: Doubles
    pieces: Sequence[tuple[Placed, float]]
    """Each prototype with its scale."""

    def within(self, span: Span) -> "Rebuilt":
        rows = slice(*np.searchsorted(self.excerpt.seconds, span))
        pieces = [(p, s) for p, s in self.pieces if p.span[1] > span[0] and p.span[0] < span[1]]
        return Rebuilt(self.excerpt.within(span), self.baseline[rows], self.values[rows], pieces)

    @property
    def covered(self) -> Doubles:
        """The values where a prototype lies, and NaN where there is only the baseline."""
        seconds, covered = self.excerpt.seconds, np.full(len(self.values), np.nan)
        for placed, _ in self.pieces:
            start, stop = np.searchsorted(seconds, placed.span)
            covered[start : stop + 1] = self.values[start : stop + 1]
        return covered

    @property
    def residual(self) -> Doubles:
        return self.excerpt.values - self.values

    @property
    def explained(self) -> float:
        """The share of the signal's power about the baseline that the prototypes account for."""
        power = np.nansum((self.excerpt.values - self.baseline) ** 2)
        return float(1 - np.nansum(self.residual**2) / power) if power else 0.0


def shape_of(beat: Opened, expected: bool = False) -> Placed | None:
    """The shape that the beat matched, or the one that was expected."""
    if not (fired := beat.shape(expected)):
        return None
    # A shape reaches into the neighbouring waves, which have prototypes of their own.
    root, waves = beat.waves[0], [each for each in beat.waves.values() if each.present]
    start = max((each.stop for each in waves if each.start < root.start), default=-np.inf)
    stop = min((each.start for each in waves if each.start > root.start), default=np.inf)
    form = outlined(beat.plan.steps[0].family, fired.vector[None])
    return _placed(beat, fired, form, root.name, (min(start, root.start), max(stop, root.stop)))


def prototypes_of(beat: Opened, lead: int) -> Iterator[Placed]:
    """The beat's shape, and the prototype that fired for each of its other waves.

    A shape belongs to the lead that it was matched in, so other leads have none.
    """
    if lead != beat.lead:
        return
    if shape := shape_of(beat):
        yield shape
    for index, wave in beat.waves.items():
        if index and wave.present:
            fired = beat.fired(index)
            form = glimpsed(beat.plan.steps[index].family, fired.vector[None])
            yield _placed(beat, fired, form, wave.name, (wave.start, wave.stop))


def _placed(beat: Opened, fired: Fired, form: Waveforms, wave: str, ticks: Span) -> Placed:
    rate_hz = beat.plan.rate_hz
    seconds = (fired.tick + form.ticks) / rate_hz
    span = max(ticks[0] / rate_hz, seconds[0]), min(ticks[1] / rate_hz, seconds[-1])
    at = fired.tick / rate_hz
    pose = at, 1000 * (at - beat.seconds), fired.shift * 1000 / rate_hz
    return Placed(fired.indicator, wave, seconds, form.levels[0] * fired.gain, span, *pose)


def rebuild(excerpt: Excerpt, prototypes: Sequence[Placed]) -> Rebuilt:
    """Each prototype rises from a baseline through its ends, at the scale that fits best."""
    seconds, known = excerpt.seconds, np.isfinite(excerpt.values)
    spans, free = [], 0
    for placed in sorted(prototypes, key=lambda each: each.span):
        start, stop = np.searchsorted(seconds, placed.span).tolist()
        start = max(start, free)
        whole = seconds[0] <= placed.span[0] and stop < len(seconds)
        if whole and stop - start >= FEWEST_SAMPLES and known[start : stop + 1].all():
            spans.append((placed, start, stop))
            free = stop
    knots = np.unique([end for _, *ends in spans for end in ends]).astype(np.int64)
    knots = knots if len(knots) else np.flatnonzero(known)[:1]
    reach = round(KNOT_S * excerpt.lead.rate_hz)
    heights = [
        np.nanmean(excerpt.values[max(knot - reach, 0) : knot + reach + 1]) for knot in knots
    ]
    baseline = np.zeros(len(seconds))
    if len(knots):
        baseline = np.interp(np.arange(len(seconds)), knots, heights)
    values, pieces = baseline.copy(), []
    for placed, start, stop in spans:
        here = slice(start, stop + 1)
        form = placed.between(seconds[here])
        scale = float(np.linalg.lstsq(form[:, None], (excerpt.values - baseline)[here])[0][0])
        values[here] += scale * form
        pieces.append((placed, scale))
    return Rebuilt(excerpt, baseline, values, pieces)
