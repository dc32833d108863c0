"""Discovery of a signal's characteristic controls, and of the composites that they make.

Glimpses are scaled to unit length first: a flat stretch is predictable too, but only its noise is
left then, so it is not mistaken for a thing.
"""

from dataclasses import dataclass, replace

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.characteristic import (
    FEWEST_EVENTS,
    MOST_EVENTS,
    by_chance,
    composite_name,
    is_characteristic,
)
from saccade.agent.signals.optics import CYCLE, optics_of
from saccade.agent.signals.teaching.course import Course, bits_saved, control_of
from saccade.agent.signals.teaching.excerpts import fine_leads
from saccade.agent.signals.teaching.root import teach_interval
from saccade.agent.signals.teaching.waves import (
    LEEWAY,
    SURROUNDINGS_TICKS,
    Study,
    detrended,
    find_again,
    self_course,
    study,
    teach_wave,
)
from saccade.agent.signals.trace import BORDER, Trace
from saccade.ingest.scene import Scene
from saccade.memory.graph import Graph, Indicator, content_id
from saccade.memory.plan import plan_of
from saccade.memory.snapshot import Snapshot

CELLS = np.arange(-18, 19, 4)
FAINT = 0.002
"""A glimpse smaller than this share of the gain shows nothing."""
OWN_TICKS = 20
"""Anything this near a fixation is part of what is fixated."""
BEHIND = 0.4
"""This share of each interval is counted with the root that ends it."""
MATURE_AFTER = 12
"""A discovered family takes prototypes from this many recordings, and then stays as it is."""
STEADY_BITS = 0.5
"""What the interval between roots must save to become a control: a scatter under a sixth."""


@dataclass(frozen=True)
class Peak:
    offset: int
    bits: float
    height: float
    width: float


def discover(snapshot: Snapshot, scene: Scene, source: str) -> Graph:
    """The new indicators and controls that the scene's first lead shows."""
    root = plan_of(snapshot.structure).root
    if root is None or not root.settings["explores"]:
        return Graph()
    optics = optics_of(root)
    course = self_course(snapshot.structure, optics, "discovered", source)
    values = fine_leads(scene, optics.rate_hz, ticks=SURROUNDINGS_TICKS)[0]
    seen = study(course, scene.name, values) if len(values) else None
    if seen is None or len(seen.roots) < FEWEST_EVENTS:
        return Graph()
    seen = replace(seen, roots=seen.roots[:MOST_EVENTS])
    intervals = np.diff(seen.excerpt.roots)
    if (
        course.plan.steps[0].control is None
        and bits_saved(intervals, intervals.mean()) > STEADY_BITS
    ):
        teach_interval(course, intervals)
    places = {root.id: seen.roots.astype(np.float64)}
    frontier = [root]
    for origin in frontier:  # grows while there is something new to look from
        frontier += _look_from(course, seen, origin, places)
    return course.taught


def information(
    trace: Trace, anchors: Ints, shifts: Ints, span: tuple[int, int]
) -> tuple[Doubles, float]:
    """The bits that each shift saves against an arbitrary one, and the most that chance saves."""
    everywhere = np.arange(span[0], span[1])
    cells = np.diff(trace.sums[everywhere[:, None] + CELLS, 0]) / np.diff(CELLS)
    glimpses = detrended((cells / trace.gain(everywhere)[:, None]).astype(np.float32))
    glimpses /= np.linalg.norm(glimpses, axis=1, keepdims=True) + np.float32(FAINT)

    def entropy(places: Ints) -> Floats:
        """Of a round Normal in the glimpse's free dimensions, up to a constant."""
        mean = glimpses.take(places - span[0], axis=0, mode="wrap").mean(axis=0)
        return (len(CELLS) - 4) / 2 * np.log2(1.001 - (mean**2).sum(axis=-1))  # type: ignore[no-any-return]

    arbitrary = entropy(everywhere)

    def saved(random: np.random.Generator) -> float:
        places = random.choice(everywhere, len(anchors))[:, None] + shifts[::2]
        return float((arbitrary - entropy(places)).max())

    return (arbitrary - entropy(anchors[:, None] + shifts)).astype(np.float64), by_chance(saved)


def _peaks(seen: Study, anchors: Ints, roots: Ints) -> list[Peak]:
    """The characteristic shifts within one cycle, each centred on the tip of its wave."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    cycle = min(float(np.median(np.diff(seen.excerpt.roots))), 1.5 * CYCLE)
    own = round(float(np.mean(anchors - roots)))
    shifts = np.arange(-round(BEHIND * cycle), round((1 - BEHIND) * cycle)) - own
    bits, chance = information(seen.trace, anchors, shifts, (BORDER, BORDER + seen.excerpt.length))
    spans = seen.trace.values[anchors[:, None] + shifts] / seen.trace.gain(anchors)[:, None]
    average = gaussian_filter1d(spans.mean(axis=0, dtype=np.float64), 1.5)
    average -= np.linspace(average[:8].mean(), average[-8:].mean(), len(average))
    deviation = np.abs(average - np.median(average))
    tips, shapes = find_peaks(deviation, prominence=10 * FAINT, width=4)
    peaks = [
        Peak(int(shifts[tip]), round(float(bits[tip]), 3), float(deviation[tip]), float(width))
        for tip, prominence, width in zip(
            tips, shapes["prominences"], shapes["widths"], strict=True
        )
        if is_characteristic(bits[tip], chance)
        and prominence > deviation[tip] / 2
        and min(abs(shifts[tip]), abs(shifts[tip] + own)) > OWN_TICKS
    ]
    return [peak for peak in peaks if not any(_is_foot(peak, other) for other in peaks)]


def _is_foot(peak: Peak, wave: Peak) -> bool:
    """Where a wave meets the baseline there is often a dip, which is no thing of its own."""
    beside = abs(peak.offset - wave.offset) < OWN_TICKS + peak.width + wave.width / 2
    return beside and peak.height < 0.7 * wave.height


def _look_from(
    course: Course, seen: Study, origin: Indicator, places: dict[str, Doubles]
) -> list[Indicator]:
    """Search one indicator for controls. Returns the composites to be searched in their turn."""
    gaze = origin.settings.get("gaze", origin.id)
    here = ~np.isnan(places[gaze])
    if here.sum() < FEWEST_EVENTS:
        return []
    anchors, roots = np.rint(places[gaze][here]).astype(np.int64), seen.roots[here]
    onward = []
    for peak in sorted(_peaks(seen, anchors, roots), key=lambda peak: -peak.height):
        from_root = peak.offset + float(np.mean(anchors - roots))
        family = _family_at(course, from_root)
        if family is not None and family.id in places:
            onward += _join(course, origin, family, peak, places)
            continue
        marks = np.full(len(here), np.nan)
        marks[here] = find_again(seen.trace, anchors + peak.offset)
        if np.count_nonzero(~np.isnan(marks)) >= FEWEST_EVENTS:
            family = _learn(course, seen, origin, family, peak, marks, places[gaze])
            places[family.id] = marks
            onward += [node for node in course.plan.composites if node.id == _pair_id(family)]
    return onward


def _family_at(course: Course, from_root: float) -> Indicator | None:
    """The known landmark that a wave this far from the root must be, if any."""
    plan = course.plan
    apart = np.abs(from_root / plan.offsets[1:] - 1)
    return (
        plan.steps[1 + int(apart.argmin())].family
        if len(apart) and apart.min() < 1.3 * LEEWAY
        else None
    )


def _learn(
    course: Course,
    seen: Study,
    origin: Indicator,
    family: Indicator | None,
    peak: Peak,
    marks: Doubles,
    parents: Doubles,
) -> Indicator:
    """A new family with its control and composite, or more prototypes for a young one."""
    plan = course.plan
    parent = course.family(origin.settings.get("gaze", origin.id))
    if family is not None:
        step = next(step for step in plan.steps if step.family.id == family.id)
        young = len({voter.source for voter in step.bank.voters}) < MATURE_AFTER
        if (
            family.origin == "discovered"
            and young
            and plan.steps[step.parent].family.id == parent.id
        ):
            teach_wave(course, seen, family, parent, marks, parents, peak.width)
        return family
    name = f"{parent.name}{peak.offset * 1000 / plan.rate_hz:+.0f}ms"
    control = teach_wave(course, seen, name, parent, marks, parents, peak.width)
    trials = replace(control.trials, source=origin.id)
    course.add(Graph(controls=[replace(control, trials=trials, information_bits=peak.bits)]))
    family = course.family(name)
    landmarks = [*origin.settings.get("landmarks", [origin.id]), family.id]
    _compose(course, _pair_id(family), [origin, family], landmarks, family.id)
    return family


def _join(
    course: Course, origin: Indicator, family: Indicator, peak: Peak, places: dict[str, Doubles]
) -> list[Indicator]:
    """Join two composites, unless one that is known covers all their landmarks already."""
    composites = course.plan.composites
    other = next((node for node in composites if node.id == _pair_id(family)), None)
    if other is None or origin.kind != "composite":
        return []
    landmarks = sorted({*origin.settings["landmarks"], *other.settings["landmarks"]})
    if any(set(landmarks) <= set(node.settings["landmarks"]) for node in composites):
        return []
    start = places[origin.settings["gaze"]]
    offsets = places[family.id] - start
    control = control_of(
        course, origin.id, other.id, offsets[~np.isnan(offsets)], int(np.isfinite(start).sum()), {}
    )
    course.add(Graph(controls=[replace(control, information_bits=peak.bits)]))
    return [
        _compose(course, content_id("composite", landmarks), [origin, other], landmarks, family.id)
    ]


def _compose(
    course: Course, key: str, parts: list[Indicator], landmarks: list[str], gaze: str
) -> Indicator:
    name = composite_name([course.family(family).name for family in landmarks])
    settings = {"landmarks": landmarks, "gaze": gaze}
    composite = course.composite(key, name, "structure", [part.id for part in parts], settings)
    course.add(Graph([composite]))
    return composite


def _pair_id(family: Indicator) -> str:
    return content_id("composite", family.id)
