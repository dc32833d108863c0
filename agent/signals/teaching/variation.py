"""Varied copies of an excerpt, so that prototypes learn what may change and what may not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.random import Generator

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.signals.optics import CYCLE
from saccade.agent.signals.teaching.excerpts import FINE, Excerpt, wiped_key
from saccade.agent.signals.teaching.noises import add_humps, add_spikes, mixed_noise, ripple


@dataclass(frozen=True, eq=False)
class Variation:
    noise: Sequence[Floats] = ()
    """Recorded noise, at FINE samples a tick."""
    absence: Mapping[str, float] = field(default_factory=dict)
    """For each searched landmark, the share of copies from which it is wiped."""
    loudness: float = 1.0
    """Of the added noise. At 1, small waves stay visible in most copies."""
    harshness: float = 0.0
    """The share of copies whose noise may be as large as the events."""
    boldness: float = 1.0
    """Of the changes of shape. A few examples must stand for more than many need to."""


def vary(excerpt: Excerpt, variation: Variation, random: Generator) -> Excerpt:
    values = excerpt.values.astype(np.float64)
    size = size_of(values)
    ticks = {name: marks.copy() for name, marks in excerpt.ticks.items()}
    wiped = _reshape_waves(values, ticks, excerpt, variation, random)
    restless = wiped and random.random() < 0.6
    driven = wiped and random.random() < 0.35  # by a stimulus, in place of what was wiped
    excerpt = replace(excerpt, ticks=ticks)
    excerpt = _warp(excerpt, values, restless and not driven, driven, variation.boldness, random)
    values = _filter(excerpt.values.astype(np.float64), variation.boldness, random)
    if restless:
        period = FINE * CYCLE / random.uniform(3, 7)
        values += size * ripple(len(values), period, random)
    if driven or random.random() < 0.04:
        add_spikes(values, excerpt.roots, size, random)
    if random.random() < 0.08 * variation.harshness:
        add_humps(values, excerpt.roots, size, random)
    harsh = random.random() < variation.harshness
    values += size * variation.loudness * mixed_noise(len(values), variation.noise, random, harsh)
    if random.random() < 0.03:
        values[random.integers(len(values)) :] *= np.exp(random.normal(0, 1.2))
    return replace(excerpt, values=(random.choice([1, 1, 1, -1, -1]) * values).astype(np.float32))


def drop_events(excerpt: Excerpt, random: Generator) -> Excerpt:
    """Wipe a run of roots and all that follows each, leaving what led up to them."""
    roots, values = excerpt.roots, excerpt.values.copy()
    if len(roots) < 4:
        return excerpt
    first = int(random.integers(1, len(roots) - 2))
    gone = np.arange(first, min(first + int(random.integers(1, 6)), len(roots) - 1))
    table = np.array(list(excerpt.ticks.values()))
    for event in gone:
        _scale_wave(values, roots[event] - 18, np.nanmax(table[:, event]) + 8, 0)
    ticks = {name: np.delete(marks, gone) for name, marks in excerpt.ticks.items()}
    return replace(excerpt, values=values, ticks=ticks)


def size_of(values: Doubles | Floats) -> float:
    """The typical height of an event."""
    cycles = values[: len(values) // (2 * FINE * CYCLE) * 2 * FINE * CYCLE].reshape(
        -1, 2 * FINE * CYCLE
    )
    return float(np.median(np.ptp(cycles, axis=1)) if len(cycles) else np.ptp(values))


def _extent(excerpt: Excerpt, name: str) -> tuple[Doubles, Doubles]:
    """The first and last tick of a landmark and those attached to it, in each event."""
    attached = [
        each.name for each in excerpt.landmarks if each.parent == name and not each.searched
    ]
    marks = np.array([excerpt.ticks[each] for each in (name, *attached)])
    reach = 0 if attached else excerpt.widths.get(name, 12)
    return marks.min(axis=0) - reach, marks.max(axis=0) + reach


def _reshape_waves(
    values: Doubles,
    ticks: dict[str, Doubles],
    excerpt: Excerpt,
    variation: Variation,
    random: Generator,
) -> bool:
    """Scale, flip or wipe each searched wave, in place. True if one was wiped from every event."""
    wiped_all = False
    for landmark in excerpt.landmarks:
        if not landmark.searched:
            continue
        starts, stops = _extent(excerpt, landmark.name)
        factor = np.exp(random.normal(0, 0.35 * variation.boldness))
        factor *= random.choice([1, -1, random.uniform(2, 5)], p=[0.85, 0.08, 0.07])
        absence = variation.absence.get(landmark.name, 0)
        now_and_then = random.choice([0.1, 0.1, 0.3]) * (random.random() < 3 * absence)
        wiped = random.random(len(starts)) < now_and_then
        if random.random() < absence:
            wiped[:], wiped_all = True, True
        for event in np.flatnonzero(~np.isnan(starts)):
            _scale_wave(values, starts[event] - 2, stops[event] + 2, 0 if wiped[event] else factor)
        ticks[wiped_key(landmark.name)] = np.where(wiped, ticks[landmark.name], np.nan)
        for other in excerpt.landmarks:
            if landmark.name in (other.name, other.parent):
                ticks[other.name][wiped] = np.nan
    return wiped_all


def _scale_wave(values: Doubles | Floats, start: float, stop: float, factor: float) -> None:
    wave = values[max(int(start * FINE), 0) : max(int(stop * FINE) + 1, 0)]
    if len(wave) > 6:
        chord = np.linspace(wave[:3].mean(), wave[-3:].mean(), len(wave))
        wave[:] = chord + factor * (wave - chord)


def _warp(
    excerpt: Excerpt,
    values: Doubles,
    restless: bool,
    driven: bool,
    boldness: float,
    random: Generator,
) -> Excerpt:
    """Stretch each wave, and each rest between waves, by its own factor."""
    waves = [each.name for each in excerpt.landmarks if each.parent is None or each.searched]
    bounds = np.array([edge for name in waves for edge in _extent(excerpt, name)])
    kinds = np.broadcast_to(np.arange(len(bounds))[:, None], bounds.shape)
    events = np.broadcast_to(np.arange(bounds.shape[1]), bounds.shape)
    known = (bounds > 0) & (bounds < excerpt.length)
    order = np.argsort(bounds[known])
    knots = np.concatenate([[0], bounds[known][order], [excerpt.length]])
    kinds, events = kinds[known][order], events[known][order]

    spread = np.tile([0.13, 0.3], len(waves)) * boldness * (1 if len(waves) > 1 else 0.5)
    factors = np.exp(random.normal(0, spread))
    if driven:
        factors[0] *= random.uniform(1.2, 1.8)
    if random.random() < 0.12:  # a fast rhythm shortens all but the root
        factors[1:] *= np.where(np.arange(1, len(factors)) % 2, 0.5, 0.85) * random.uniform(0.5, 1)
    stretch = np.concatenate([[1], factors[kinds]]) * np.exp(random.normal(0, 0.06))
    lengths = np.diff(knots) * stretch
    between = np.flatnonzero(np.diff(events, append=-1)) + 1
    if len(waves) > 1 and (restless or random.random() < 0.1):
        lengths[between] *= np.exp(random.normal(-0.1, 0.6 if restless else 0.3, len(between)))
    if len(waves) > 1 and random.random() < 0.15:  # a long or lengthening wait for the root
        waits = np.setdiff1d(np.flatnonzero(kinds[1:] == 0) + 1, between)
        lengths[waits] += random.uniform(0, 40) * random.random(len(waits)) ** random.choice(
            [0, 0, 1]
        )
    moved = np.concatenate([[0], np.cumsum(lengths)])
    source = np.interp(np.arange(int(moved[-1] * FINE)) / FINE, moved, knots) * FINE
    first, last = np.interp(excerpt.marked, knots, moved)
    return replace(
        excerpt,
        values=np.interp(source, np.arange(len(values)), values).astype(np.float32),
        ticks={name: np.interp(marks, knots, moved) for name, marks in excerpt.ticks.items()},
        marked=(first, last),
    )


def _filter(values: Doubles, boldness: float, random: Generator) -> Doubles:
    """As another device might: smoother, or with the shape skewed by its own slope."""
    if random.random() < 0.15:
        kernel = np.hanning(2 * random.integers(3, 9) + 1)
        values = np.convolve(
            np.pad(values, len(kernel) // 2, "edge"), kernel / kernel.sum(), "valid"
        )
    if boldness > 1:
        for delay in random.integers(3 * FINE, 10 * FINE, 2) * np.array([1, -1]):
            values = values + random.normal(0, 0.25 * (boldness - 1)) * np.roll(values, delay)
    return values
