"""Where the events are, by the agreement of the leads, and which stretches cannot be read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from saccade.agent.arrays import Doubles, Flags, Floats, Ints, running_mean, sigmoid
from saccade.agent.compiling import compiled
from saccade.agent.signals.optics import Stretch
from saccade.agent.signals.sighting import (
    HOPELESS,
    LOUD,
    Sightings,
    judge,
    propose,
    sight,
    strongest,
)
from saccade.agent.signals.trace import BORDER, HARMLESS_TICKS, Window
from saccade.memory.plan import Step

REFRACTORY_TICKS = 50
"""No two events come closer than a quarter of the typical cycle."""
SAME_EVENT_TICKS = 28
"""The most by which two leads may differ on one event."""
WHOLE_TICKS = np.array([-25, 20, 60])
"""An event is whole, and not cut by a fault or an end, if it can be seen at these offsets."""
SURROUNDINGS_TICKS = 1000
LONG_GAP_TICKS = 500
UPSET = 1.2
"""A swing this large, in gains, can blind an amplifier for seconds."""
TRUSTED_SHARE = 0.2
"""A lead is read while its quality is at least this share of the best lead's."""
ROOT_SAY = (HOPELESS, 12)
"""The most log odds that one lead can bring against an event, and for it."""
SURE_TO_LEARN = 3.0
"""Log odds. Most shapes seen with less are artefacts."""
SURE_ENOUGH = 0.8
"""Where the mean belief in nine events running is lower, the stretch is noise."""


@dataclass(frozen=True, eq=False)
class Events:
    columns: Ints
    """In the window's rows."""
    evidence: Floats
    lead: Ints
    """The first lead that shows the event well."""
    trust: Floats
    """By event and lead: its share of the vote; 0 where it is not read."""
    clean: Flags
    """Whether the event is clear enough to learn a shape from."""

    @classmethod
    def none(cls) -> "Events":
        whole, real = np.zeros(0, np.int64), np.zeros(0, np.float32)
        return cls(whole, real, whole, real[:, None], np.zeros(0, np.bool_))

    def __len__(self) -> int:
        return len(self.columns)

    def take(self, rows: Flags | Ints) -> "Events":
        fields = self.columns, self.evidence, self.lead, self.trust, self.clean
        return Events(*(field[rows] for field in fields))  # type: ignore[arg-type]


def find_events(root: Step, window: Window) -> tuple[Events, list[Stretch]]:
    proposals, heights = propose(window, root.family.settings["salience_floor"])
    seen = judge(root, window.trace, sight(root, window.trace, proposals))
    events = _agree(window, seen)
    loud = proposals[heights > LOUD]
    events, noise = _without_noise(window, events, loud)
    return events, _carve(_common_faults(window), noise)


def _agree(window: Window, seen: Sightings) -> Events:
    width = window.trace.width
    claims = np.flatnonzero(seen.evidence > -2)
    claims = claims[np.argsort(seen.places[claims] % width, kind="stable")]
    columns = seen.places[claims] % width
    columns = columns[strongest(columns, seen.evidence[claims], SAME_EVENT_TICKS)]
    own_columns, opinions, quality = _poll(seen.places, seen.evidence, window.blind, columns)

    trust = np.where(quality >= TRUSTED_SHARE * quality.max(axis=1, keepdims=True), quality, 0)
    trust /= trust.sum(axis=1, keepdims=True) + np.float32(1e-30)
    evidence = (trust * opinions.clip(*ROOT_SAY)).sum(axis=1)
    rows = np.arange(len(columns))
    lead = (trust > 0.5 * trust.max(axis=1, keepdims=True)).argmax(axis=1)
    hidden = window.blind[lead[:, None], columns[:, None] + WHOLE_TICKS].any(axis=1)
    clean = (quality[rows, lead] > 0.6) & (evidence > SURE_TO_LEARN) & ~hidden
    events = Events(own_columns[rows, lead], evidence, lead, trust, clean).take(evidence > 0)
    events = events.take(np.argsort(events.columns, kind="stable"))
    return events.take(strongest(events.columns, events.evidence, REFRACTORY_TICKS))


@compiled
def _poll(
    places: Ints, evidence: Floats, blind: Flags, columns: Ints
) -> tuple[Ints, Floats, Floats]:
    """Each lead's own column for each event, its opinion, and how decisive it is thereabouts."""
    leads, width = blind.shape
    own = np.empty((len(columns), leads), np.int64)
    opinions = np.full((len(columns), leads), HOPELESS, np.float32)
    quality = np.zeros((len(columns), leads), np.float32)
    belief = 1 / (1 + np.exp(-evidence))
    first = 0
    for lead in range(leads):
        for event in range(len(columns)):
            place = lead * width + columns[event]
            own[event, lead] = columns[event]
            while first < len(places) and places[first] < max(
                place - SURROUNDINGS_TICKS, lead * width
            ):
                first += 1
            total, decided, j = 0.0, 0.0, first
            while j < len(places) and places[j] < min(
                place + SURROUNDINGS_TICKS, (lead + 1) * width
            ):
                total += belief[j]
                decided += belief[j] * belief[j]
                if (
                    abs(places[j] - place) <= SAME_EVENT_TICKS
                    and evidence[j] > opinions[event, lead]
                ):
                    opinions[event, lead], own[event, lead] = evidence[j], places[j] % width
                j += 1
            if not blind[lead, columns[event]]:
                quality[event, lead] = (decided / (total + 0.1)) ** 6 + 1e-9
    return own, opinions, quality


def _without_noise(window: Window, events: Events, loud: Ints) -> tuple[Events, list[Stretch]]:
    """Drop the events that are too doubtful together, and name the stretches that this leaves."""
    belief = sigmoid(events.evidence)
    doubtful = running_mean(belief, 4) < SURE_ENOUGH
    dropped = events.columns[doubtful]
    events = events.take(~doubtful)
    noisy = _noisy_gaps(window, events.columns, loud, dropped)
    # A few events adrift between two noisy gaps are noise that happened to look right.
    island = np.cumsum(noisy)[:-1]
    enclosed = (island > 0) & (island < noisy.sum())
    adrift = enclosed & (np.bincount(island, events.evidence)[island] < 20)
    if adrift.any():
        dropped, events = np.union1d(dropped, events.columns[adrift]), events.take(~adrift)
        noisy = _noisy_gaps(window, events.columns, loud, dropped)
    edges = _edges(window, events.columns) + window.origin
    stretches = [
        Stretch(
            edges[i] + REFRACTORY_TICKS * (i > 0),
            edges[i + 1] - REFRACTORY_TICKS * (i < len(events)),
            "noise",
        )
        for i in np.flatnonzero(noisy)
    ]
    return events, [stretch for stretch in stretches if stretch.stop > stretch.start]


def _edges(window: Window, columns: Ints) -> Doubles:
    """The events, between the two ends of the window."""
    return np.concatenate([[BORDER], columns, [window.stop - window.origin]], dtype=np.float64)


def _noisy_gaps(window: Window, columns: Ints, loud: Ints, dropped: Ints) -> Flags:
    """For the gap before each event, and after the last: could events be lost in it?

    A long gap is a true pause if some lead that can be seen is quiet throughout.
    """
    edges = _edges(window, columns)
    noisy = np.diff(np.searchsorted(dropped, edges)) > 0
    rows = np.arange(window.leads) * window.trace.width
    for gap in np.flatnonzero(np.diff(edges) > LONG_GAP_TICKS):
        start, stop = int(edges[gap]) + 125, int(edges[gap + 1]) - 40
        quiet = np.searchsorted(loud, rows + start) == np.searchsorted(loud, rows + stop)
        swing = np.ptp(window.trace.values.reshape(window.leads, -1)[:, start:stop], axis=1)
        quiet &= swing < UPSET * window.trace.gain(rows + int(edges[gap]))
        blindness = window.blind[:, start:stop].mean(axis=1)
        noisy[gap] |= not (quiet & (blindness <= blindness.min())).any()
    return noisy | (len(columns) == 0)


def _common_faults(window: Window) -> list[Stretch]:
    """The faults that hide every lead at once."""
    common = sorted(window.faults[0], key=lambda fault: fault.start)
    for faults in window.faults[1:]:
        common = [
            Stretch(max(a.start, b.start), min(a.stop, b.stop), a.cause)
            for a in common
            for b in faults
            if a.start < b.stop and b.start < a.stop
        ]
    return common


def _carve(faults: Sequence[Stretch], noise: Iterable[Stretch]) -> list[Stretch]:
    """All stretches in order and apart: a fault is cut out of the noise around it."""
    stretches = list(faults)
    for stretch in noise:
        start = stretch.start
        for fault in faults:
            if fault.start < stretch.stop and fault.stop > start:
                stretches.append(Stretch(start, fault.start, stretch.cause))
                start = fault.stop
        stretches.append(Stretch(start, stretch.stop, stretch.cause))
    return sorted((s for s in stretches if s.stop > s.start), key=lambda stretch: stretch.start)


def broken_intervals(ticks: Doubles, unreadable: Sequence[Stretch]) -> Flags:
    """For each interval between these events: does an unreadable stretch touch it?"""
    spans = [s for s in unreadable if s.stop - s.start > HARMLESS_TICKS]
    begun = np.searchsorted([span.start for span in spans], ticks[1:])
    ended = np.searchsorted([span.stop for span in spans], ticks[:-1], side="right")
    return begun > ended
