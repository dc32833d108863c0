"""A stretch of signal rebuilt from the prototypes that fired, and what they leave unexplained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.explain.evidence import Opened
from saccade.explain.excerpts import Excerpt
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
    span: tuple[float, float]
    """The part of it that stands for this wave."""
    shift_ms: float
    """The microsaccade that moved it there."""
    is_shape: bool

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

    @property
    def residual(self) -> Doubles:
        return self.excerpt.values - self.values

    @property
    def explained(self) -> float:
        """The share of the signal's power about the baseline that the prototypes account for."""
        power = np.nansum((self.excerpt.values - self.baseline) ** 2)
        return float(1 - np.nansum(self.residual**2) / power) if power else 0.0


def shape_of(beat: Opened, expected: bool = False) -> Placed | None:
    """The shape that the beat matched, or the one that was expected, as its block left it."""
    matches, shapes = beat.found.matches, beat.walked.state.shapes
    shape = (matches.expected if expected else matches.shape)[beat.event]
    if shape < 0:
        return None
    form = outlined(beat.plan.steps[0].family, shapes.templates[[shape]])
    anchor, shift = beat.found.done.rows.anchor[beat.row], matches.shift[beat.event]
    return _placed(beat, shapes.ids[shape], beat.waves[0].name, form, anchor, shift, None)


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
            step, own = beat.plan.steps[index], beat.found.done.own[index]
            voter = step.bank.voters[own.voters[beat.row, 0]]
            form, place = glimpsed(step.family, voter.vector[None]), own.place[beat.row]
            shift, span = place - own.aimed[beat.row], (wave.start, wave.stop)
            yield _placed(beat, voter.id, wave.name, form, place, shift, span)


def _placed(
    beat: Opened,
    indicator: str,
    wave: str,
    form: Waveforms,
    place: float,
    shift: float,
    span: tuple[int, int] | None,
) -> Placed:
    rate_hz, places = beat.plan.rate_hz, np.array([round(place)])
    seconds = (beat.walked.ticks(places) + form.ticks) / rate_hz
    is_shape = span is None
    if span is None:  # a shape reaches into its neighbours, which have prototypes of their own
        root, waves = beat.waves[0], [each for each in beat.waves.values() if each.present]
        span = (
            max((each.stop for each in waves if each.start < root.start), default=-(2**62)),
            min((each.start for each in waves if each.start > root.start), default=2**62),
        )
    start, stop = max(span[0] / rate_hz, seconds[0]), min(span[1] / rate_hz, seconds[-1])
    levels = form.levels[0] * beat.walked.window.trace.gain(places)
    shift_ms = float(shift) * 1000 / rate_hz
    return Placed(indicator, wave, seconds, levels, (start, stop), shift_ms, is_shape)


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
