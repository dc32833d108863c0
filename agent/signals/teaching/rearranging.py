"""Copies of a steady excerpt in which some events come early, or are another recording's.

Teachers show few odd events, and each beside only one kind of usual event.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from saccade.agent.arrays import Doubles, Floats
from saccade.agent.signals.teaching.excerpts import FINE, Excerpt
from saccade.agent.signals.teaching.variation import size_of

LEAD_IN = 66
"""A cycle is cut this many ticks before its root."""
GUEST_TICKS = (-36, 116)
GUESTS_A_RECORDING = 12
PATTERNS = ((0.12, 0.1), (0.2, 0), (0.8, 0), (0.1, 0.75), (0.03, 0.96))
"""The chances that odd events begin, and that they go on."""
CHANGED_SHARE = 0.3
"""Of copies in which some usual events change their look, and stay usual."""
CLOSEST_TICKS = 62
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


def is_self_contained(excerpt: Excerpt) -> bool:
    """Whether every mark before a root lies in that root's own cycle."""
    return not any((excerpt.roots - marks > LEAD_IN).any() for marks in excerpt.ticks.values())


def rearrange(
    excerpt: Excerpt,
    guests: Guests,
    random: Generator,
    cycles: int,
    jitter: float = 0,
    speed: float = 1,
) -> Excerpt:
    """Lay the cycles out afresh, going round them until there are at least that many.

    Of the marks it keeps the roots, and the landmarks that lead up to them.
    """
    roots, size = excerpt.roots, size_of(excerpt.values)
    intervals = np.diff(roots)
    own = np.flatnonzero(roots[:-1] > LEAD_IN)
    if len(excerpt.classes):
        usual = excerpt.classes == guests.usual
        own = own[usual[own] & usual[own + 1]]
    if len(own) < 3:
        return excerpt
    own = np.resize(own, max(cycles, len(own)))
    odd = _pattern(len(own), random)
    foreign = random.random(len(own)) < random.choice([0, 1, 1, 0.5] if len(guests.waves) else [0])
    visitors = [_visitor(guests, size, random) for _ in range(2)] if len(guests.waves) else []
    haste, lead_in = random.uniform(0.5, 0.86), random.choice([-1, -0.5, 0, 0.5, 1, 1])
    racing = random.choice([1, 1, random.uniform(0.5, 0.8)])
    pace = np.maximum(intervals[own] * _pace(len(own), jitter, random) / speed, CLOSEST_TICKS)
    change, changed = _change(random), np.array(_pattern(len(own), random))
    changed &= random.random() < CHANGED_SHARE

    values = np.zeros(FINE * (int(2.2 * pace.sum()) + 1000))
    ticks, classes, now, share = [], [], 100.0, 1.0
    for event, cycle in enumerate(own):
        wave = _cut(excerpt.values, roots[cycle] - LEAD_IN, roots[cycle + 1] - LEAD_IN)
        if changed[event]:
            wave = np.convolve(wave, change, "same")
        before, name, last, share = float(LEAD_IN), guests.usual, share, 1.0
        if odd[event] and foreign[event]:
            wave, before, name = visitors[int(random.random() < 0.2)]
            share = haste * random.uniform(0.9, 1.25) * (racing if odd[event - 1] else 1)
        elif odd[event]:
            name, share = guests.early, min(haste * random.uniform(0.92, 1.08), 0.88)
            fade = np.interp(
                np.arange(len(wave)) / FINE, [LEAD_IN - 20, LEAD_IN - 16], [lead_in, 1]
            )
            wave *= fade
        elif last < 1:  # the wait after an early event
            made_up = foreign[event - 1] and random.random() < 0.7
            share = 2 - last if made_up else random.uniform(1, 1.3)
        now += max(share * pace[event], CLOSEST_TICKS) if event else 0
        start = round(FINE * (now - before))
        values[start : start + len(wave)] += wave[: len(values) - start]
        ticks.append(start / FINE + before)
        classes.append(name)

    root, *others = excerpt.landmarks
    leading = [each for each in others if each.searched and each.side < 0]
    leading += [each for each in others if each.parent in [wave.name for wave in leading]]
    unled = np.array(odd) & (foreign | (lead_in == 0))
    marks = {
        each.name: np.where(unled, np.nan, ticks + (excerpt.ticks[each.name] - roots)[own])
        for each in leading
    }
    length = int(now + 120)
    return replace(
        excerpt,
        values=values[: FINE * length].astype(np.float32),
        landmarks=[root, *leading],
        ticks={root.name: np.array(ticks)} | marks,
        classes=np.array(classes),
        marked=(0, length),
    )


def _pace(count: int, jitter: float, random: Generator) -> Doubles:
    """A factor on each interval: it drifts, swings and scatters."""
    pace = np.exp(np.cumsum(random.normal(0, random.uniform(0, 0.025), count)))
    pace *= 1 + random.uniform(0, 0.1) * np.sin(np.arange(count) * random.uniform(0.7, 2))
    return pace * np.exp(random.normal(-jitter, jitter, count))


def _change(random: Generator) -> Doubles:
    """A filter that alters a usual event as a change of posture might: echoes, and a gain."""
    kernel = np.zeros(16 * FINE + 1)
    kernel[random.integers(len(kernel), size=2)] = random.normal(0, 0.4, 2)
    kernel[8 * FINE] = 1
    return kernel * float(np.exp(random.normal(0, 0.3)))


def _pattern(count: int, random: Generator) -> Sequence[bool]:
    """Which events are odd: single ones, every second one, or runs."""
    begin, go_on = PATTERNS[random.integers(len(PATTERNS))]
    odd = [False]
    for chance in random.random(count - 1):
        odd.append(chance < (go_on if odd[-1] else begin))
    return odd


def _visitor(guests: Guests, size: float, random: Generator) -> tuple[Doubles, float, str]:
    """A guest, stretched and scaled, with the ticks before its root and its class."""
    guest = int(random.integers(len(guests.waves)))
    wave, stretch = guests.waves[guest], np.exp(random.normal(0.07, 0.18))
    stretched = np.interp(np.arange(int(len(wave) * stretch)) / stretch, np.arange(len(wave)), wave)
    scale = size * np.exp(random.normal(-0.1, 0.4)) * random.choice([1, -1])
    return scale * stretched, -GUEST_TICKS[0] * stretch, guests.classes[guest]


def _cut(values: Floats, start: float, stop: float) -> Doubles:
    """Less its chord, so that it begins and ends at zero."""
    wave = values[max(round(FINE * start), 0) :][: round(FINE * (stop - start))].astype(np.float64)
    return wave - np.linspace(wave[:4].mean(), wave[-4:].mean(), len(wave))
