"""Copies of a steady excerpt in which some events come early, or are another recording's.

Teachers show few odd events, and each beside only one kind of usual event.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.teaching.excerpts import FINE, Excerpt
from saccade.agent.teaching.variation import size_of

LEAD_IN = 66
"""A cycle is cut this many ticks before its root."""
GUEST_TICKS = (-36, 116)
GUESTS_A_RECORDING = 12
STEADY = 0.06
"""The most that intervals may typically change for an early event to stand out."""


@dataclass(frozen=True, eq=False)
class Guests:
    """Events to lend, at the size of their recording's usual event."""

    waves: Sequence[Floats]
    classes: Sequence[str]
    usual: str
    early: str
    """The class of an event that only comes early, if the teacher has one."""

    @classmethod
    def of(cls, excerpts: Sequence[Excerpt], timed: Sequence[str], random: Generator) -> "Guests":
        counts = Counter(str(name) for excerpt in excerpts for name in excerpt.classes)
        usual = counts.most_common(1)[0][0] if counts else ""
        odd = next((name for name, _ in counts.most_common() if name not in (usual, *timed)), "")
        waves = []
        for excerpt in excerpts:
            roots = (
                excerpt.roots[excerpt.classes == odd] if len(excerpt.classes) else excerpt.roots[:0]
            )
            size = size_of(excerpt.values)
            for root in random.permutation(roots)[:GUESTS_A_RECORDING]:
                wave = _cut(excerpt.values, root + GUEST_TICKS[0], root + GUEST_TICKS[1])
                if len(wave) == FINE * (GUEST_TICKS[1] - GUEST_TICKS[0]):
                    waves.append((wave / size).astype(np.float32))
        return cls(waves, [odd] * len(waves), usual, timed[0] if timed else usual)


def is_steady(excerpt: Excerpt) -> bool:
    changes = np.abs(np.diff(np.log(np.diff(excerpt.roots) + 1)))
    return len(changes) > 2 and np.percentile(changes, 70) < STEADY


def rearrange(
    excerpt: Excerpt, guests: Guests, random: Generator, cycles: int, jitter: float = 0
) -> Excerpt:
    """Lay the cycles out afresh, going round them until there are at least that many."""
    roots, size = excerpt.roots, size_of(excerpt.values)
    intervals = np.diff(roots)
    own = np.flatnonzero(roots[:-1] > LEAD_IN)
    if len(excerpt.classes):
        own = own[
            (excerpt.classes[own] == guests.usual) & (excerpt.classes[own + 1] == guests.usual)
        ]
    if len(own) < 3:
        return excerpt
    own = np.resize(own, max(cycles, len(own)))
    odd = _pattern(len(own), random)
    foreign = random.random(len(own)) < random.choice([0, 1, 1, 0.5] if len(guests.waves) else [0])
    visitors = [_visitor(guests, size, random) for _ in range(2)] if len(guests.waves) else []
    haste, lead_in = random.uniform(0.5, 0.86), random.choice([-1, -0.5, 0, 0.5, 1, 1])
    pace = np.exp(np.cumsum(random.normal(0, random.uniform(0, 0.03), len(own))))
    pace *= 1 + random.uniform(0, 0.1) * np.sin(np.arange(len(own)) * random.uniform(0.7, 2))
    pace *= np.exp(random.normal(-jitter, jitter, len(own)))

    values = np.zeros(FINE * (int(2.2 * (intervals[own] * pace).sum()) + 1000))
    ticks, classes, now, share = [], [], 100.0, 1.0
    for event, cycle in enumerate(own):
        wave, before = (
            _cut(excerpt.values, roots[cycle] - LEAD_IN, roots[cycle + 1] - LEAD_IN),
            float(LEAD_IN),
        )
        name, last = guests.usual, share
        share = 1.0
        if odd[event] and foreign[event]:
            (wave, before, name), share = (
                visitors[int(random.random() < 0.2)],
                haste * random.uniform(0.9, 1.25),
            )
        elif odd[event]:
            name, share = guests.early, min(haste * random.uniform(0.92, 1.08), 0.88)
            wave[: FINE * (LEAD_IN - 16)] *= np.linspace(lead_in, 1, FINE * 4).take(
                np.arange(-FINE * (LEAD_IN - 20), FINE * 4), mode="clip"
            )
        elif last < 1:  # the wait after an early event
            share = (
                2 - last if foreign[event - 1] and random.random() < 0.7 else random.uniform(1, 1.3)
            )
        now += max(share * intervals[cycle] * pace[event], 68) if event else 0
        start = round(FINE * (now - before))
        values[start : start + len(wave)] += wave[: len(values) - start]
        ticks.append(start / FINE + before)
        classes.append(name)
    length = int(now + 120)
    return replace(
        excerpt,
        values=values[: FINE * length].astype(np.float32),
        landmarks=excerpt.landmarks[:1],
        ticks={excerpt.landmarks[0].name: np.array(ticks)},
        classes=np.array(classes),
        marked=(0, length),
    )


def _pattern(count: int, random: Generator) -> Sequence[bool]:
    """Which events are odd: single ones, every second one, or runs."""
    begin, go_on = [(0.12, 0.1), (0.2, 0), (0.8, 0), (0.1, 0.75)][random.integers(4)]
    odd = [False]
    for chance in random.random(count - 1):
        odd.append(chance < (go_on if odd[-1] else begin))
    return odd


def _visitor(guests: Guests, size: float, random: Generator) -> tuple[Doubles, float, str]:
    """A guest, stretched and scaled, with the ticks before its root and its class."""
    guest = int(random.integers(len(guests.waves)))
    wave, stretch = guests.waves[guest], np.exp(random.normal(0.03, 0.14))
    stretched = np.interp(np.arange(int(len(wave) * stretch)) / stretch, np.arange(len(wave)), wave)
    scale = size * np.exp(random.normal(-0.1, 0.4)) * random.choice([1, -1])
    return scale * stretched, -GUEST_TICKS[0] * stretch, guests.classes[guest]


def _cut(values: Floats, start: float, stop: float) -> Doubles:
    """Less its chord, so that it begins and ends at zero."""
    wave = values[max(round(FINE * start), 0) :][: round(FINE * (stop - start))].astype(np.float64)
    return wave - np.linspace(wave[:4].mean(), wave[-4:].mean(), len(wave))
