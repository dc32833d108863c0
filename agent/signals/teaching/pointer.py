"""One-shot teaching (IV-F, V-C): one glimpse collects its look-alikes and becomes an indicator."""

from dataclasses import dataclass, replace

import numpy as np

from saccade.agent.arrays import Doubles, Floats, Ints
from saccade.agent.signals.agreement import REFRACTORY_TICKS
from saccade.agent.signals.optics import CYCLE, STILL_TICKS, optics_for, optics_of
from saccade.agent.signals.outline import Outliner
from saccade.agent.signals.sighting import strongest
from saccade.agent.signals.teaching.course import Course, parts_of
from saccade.agent.signals.teaching.excerpts import FINE, fine_leads
from saccade.agent.signals.teaching.root import teach_root
from saccade.agent.signals.teaching.waves import (
    SURROUNDINGS_TICKS,
    find_again,
    lone_excerpt,
    self_course,
    study,
    teach_wave,
)
from saccade.agent.signals.trace import BORDER, Trace
from saccade.agent.signals.view import REACH_TICKS
from saccade.errors import InputError
from saccade.ingest.scene import Scene
from saccade.memory.graph import Graph, Lesson
from saccade.memory.plan import plan_of
from saccade.memory.snapshot import Snapshot

SURROUNDING_SAMPLES = 2**15
"""On each side of the pointer, when the time scale is still unknown."""
SIMILAR = 0.75
UNLIKE = 0.9
"""No outline this far from the pointer's is a look-alike, however the others lie."""
CENTRING_TICKS = 6
"""A pointer this near the tip of a wave is taken to mean the tip."""


@dataclass(frozen=True)
class Pointed:
    lesson: Lesson
    look_alikes: int
    seconds: float
    """Where the pointer settled."""


def teach_pointer(
    snapshot: Snapshot, scene: Scene, seconds: float, name: str, cycle_s: float | None = None
) -> Pointed:
    """Teach from the scene's first lead. In a blank memory the indicator becomes the root."""
    if not 0 <= seconds < scene.seconds:
        raise InputError(
            f"{scene.name} lasts {scene.seconds:g} s, so there is nothing at {seconds:g} s"
        )
    scene, root = scene.only(0), plan_of(snapshot.structure).root
    optics = optics_of(root) if root else optics_for(cycle_s or _cycle_s(scene, seconds))
    first = max(round(seconds * optics.rate_hz) - SURROUNDINGS_TICKS // 2, 0)
    values = fine_leads(scene, optics.rate_hz, first, SURROUNDINGS_TICKS)[0]
    place = min(round(seconds * optics.rate_hz) - first, len(values) // FINE - 1) + BORDER
    course = self_course(snapshot.structure, optics, "taught")
    at, reach = round(seconds * scene.leads[0].rate_hz), scene.leads[0].rate_hz / optics.rate_hz
    [[near]] = scene.between([[(at - int(STILL_TICKS * reach), at + int(STILL_TICKS * reach))]])
    if not np.ptp(near) > 0:
        raise InputError(f"{scene.name} is flat or missing at {seconds:g} s; point at a wave")
    is_root = root is None or name in (root.name, root.id)
    count, place = (_teach_root if is_root else _teach_wave)(
        course, scene.name, values, name, place
    )
    return Pointed(Lesson(course.taught), count, (place - BORDER + first) / optics.rate_hz)


def _teach_root(
    course: Course, recording: str, values: Floats, name: str, place: int
) -> tuple[int, int]:
    excerpt = lone_excerpt(recording, values, name, np.zeros(0))
    trace, outliner = excerpt.window(course.optics).trace, Outliner()
    everywhere = np.arange(BORDER, BORDER + excerpt.length)
    members, threshold = look_alikes(outliner.outline(trace, everywhere), place - BORDER)
    centring = _tip(trace, everywhere[members])
    places = (everywhere[members] + centring).clip(BORDER, everywhere[-1])
    roots = places - float(BORDER)
    if course.plan.steps and (seen := study(course, recording, values)):
        known = seen.excerpt.roots  # what the memory finds already must not be taught as background
        roots = np.sort(
            np.r_[roots, known[np.abs(known[:, None] - roots).min(axis=1) > REFRACTORY_TICKS]]
        )
    # An event cut short by either end may have been missed, so the ends teach nothing.
    marked = (min(roots[0], CYCLE / 2), max(roots[-1], excerpt.length - CYCLE / 2))
    teach_root(
        course, parts_of([replace(excerpt, ticks={name: roots}, marked=marked)]), explores=True
    )
    centre = outliner.outline(trace, places).mean(axis=0)
    course.add_shape(centre, len(places), min(threshold, outliner.threshold))
    return len(places), int(places[np.abs(places - place).argmin()])


def _teach_wave(
    course: Course, recording: str, values: Floats, name: str, place: int
) -> tuple[int, int]:
    root, seen = course.plan.root, study(course, recording, values)
    assert root is not None
    advice = (
        "point at a wave of a usual beat, or teach this signal to a blank memory (init --blank)"
    )
    if seen is None or len(seen.roots) < 2:
        raise InputError(
            f"this memory looks from {root.name}, and finds too few near the pointer: {advice}"
        )
    roots = seen.excerpt.roots + BORDER
    # Ties go to the root before: what follows an event is more often its own than the next one's.
    offset = round(
        place - roots[np.abs((place - roots) * np.where(roots < place, 1, 1.5)).argmin()]
    )
    if not CENTRING_TICKS < abs(offset) < REACH_TICKS - CENTRING_TICKS:
        where = "on" if abs(offset) <= CENTRING_TICKS else "too far from any"
        raise InputError(f"the pointer is {where} {root.name}: {advice}")
    known = next(
        (step for step in course.plan.steps if name in (step.family.name, step.family.id)), None
    )
    if known and (known.parent != 0 or not known.searched or known.aim * offset < 0):
        raise InputError(
            f"{name} is known already, in another relation to {root.name}; choose another name"
        )
    centring = _tip(seen.trace, seen.roots + offset)
    marks = find_again(seen.trace, seen.roots + offset + centring)
    count = int(np.isfinite(marks).sum())
    if count < 2:
        raise InputError(f"nothing recurs at that distance from {root.name}: {advice}")
    parents = seen.roots.astype(np.float64)
    control = teach_wave(course, seen, known.family if known else name, root, marks, parents, 12)
    course.add(Graph(controls=[control]))
    return count, place + centring


def look_alikes(outlines: Floats, pointer: int) -> tuple[Ints, float]:
    """The places like the pointer's, and the threshold that parts them from all the rest.

    The threshold lies in the widest gap between the distances of the best match in each stretch.
    """
    centre, everywhere = outlines[pointer], np.arange(len(outlines))
    for _ in range(3):
        distances = np.linalg.norm(outlines - centre, axis=1)
        dips = everywhere[1:-1][
            (distances[1:-1] <= distances[:-2]) & (distances[1:-1] < distances[2:])
        ]
        dips = np.union1d(dips[distances[dips] < 1.2 * UNLIKE], [pointer])
        dips = dips[strongest(dips, -distances[dips], REFRACTORY_TICKS)]
        ranked = np.append(np.sort(distances[dips]), UNLIKE).clip(0.25, UNLIKE)
        gap = np.diff(ranked).argmax()
        threshold = float(ranked[gap : gap + 2].mean())
        members = dips[distances[dips] <= max(threshold, distances[dips].min())]
        centre = outlines[members].mean(axis=0)
    return members, threshold


def _tip(trace: Trace, places: Ints) -> int:
    """The shift to the tallest turning point of the average near these places, if there is one."""
    average = np.convolve(trace.cut(places, 41).mean(axis=0), [0.25, 0.5, 0.25], "valid")
    shifts = np.arange(-CENTRING_TICKS, CENTRING_TICKS + 1)
    steps = np.diff(average)
    turning = shifts[steps[39 + shifts] * steps[40 + shifts] < 0]
    heights = np.abs(average[40 + turning] - np.median(average))
    return int(turning[heights.argmax()]) if len(turning) else 0


def _cycle_s(scene: Scene, seconds: float) -> float:
    """How often the pointed thing recurs: the spacing of its matches, in windows of every size."""
    from scipy.ndimage import uniform_filter1d
    from scipy.signal import correlate, find_peaks

    rate_hz = scene.leads[0].rate_hz
    first = max(round(seconds * rate_hz) - SURROUNDING_SAMPLES, 0)
    samples = scene.between([[(first, first + 2 * SURROUNDING_SAMPLES)]])[0][0].astype(np.float64)
    finite, at = np.isfinite(samples), round(seconds * rate_hz) - first
    samples = np.where(finite, samples - (np.median(samples[finite]) if finite.any() else 0), 0)
    spacings: list[float] = []
    for half in np.unique(np.geomspace(4, max(len(samples) / 8, 5), 24).astype(int)).tolist():
        swift: Doubles = samples - uniform_filter1d(samples, 2 * half + 1)
        pointed = swift[max(at - half, 0) : at + half + 1]
        energy = uniform_filter1d(swift**2, len(pointed)) * len(pointed) + pointed @ pointed + 1e-30
        matches = find_peaks(
            2 * correlate(swift, pointed, "same") / energy, SIMILAR, distance=half
        )[0]
        if len(matches) > 2 and (spacing := np.percentile(np.diff(matches), 40)) >= 3 * half:
            spacings.append(float(spacing))
    return float(np.median(spacings) if spacings else CYCLE) / rate_hz
