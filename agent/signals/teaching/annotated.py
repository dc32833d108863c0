"""`teach --annotations`: landmarks, controls, classes and common shapes from marked recordings."""

from collections.abc import Callable, Sequence

import numpy as np

from saccade.agent.answers import squared_distances
from saccade.agent.arrays import Floats
from saccade.agent.signals.optics import Optics, optics_for, optics_of
from saccade.agent.signals.outline import outliner_of
from saccade.agent.signals.teaching.classes import teach_classes
from saccade.agent.signals.teaching.course import Course, Effort, parts_of
from saccade.agent.signals.teaching.excerpts import FINE, Excerpt, excerpts_of, fine_leads
from saccade.agent.signals.teaching.landmarks import teach_contexts, teach_landmarks
from saccade.agent.signals.teaching.rearranging import Guests
from saccade.agent.signals.teaching.root import teach_interval, teach_root
from saccade.agent.signals.teaching.variation import Variation
from saccade.errors import InputError
from saccade.ingest.marks import Landmark, Marks
from saccade.ingest.scene import Scene
from saccade.memory.graph import Graph, Indicator, Lesson
from saccade.memory.plan import plan_of
from saccade.memory.snapshot import Snapshot

FEW_RECORDINGS = 30
"""Fewer recordings than this are varied more boldly."""
COMMON_IN = 15
"""A shape is kept when this many recordings show it, so that it is an average and no one's own."""
CLOSE = 0.75
"""A common shape has this share of the usual threshold: it must not swallow what is new."""


def teach_annotated(
    snapshot: Snapshot,
    marked: Sequence[tuple[Scene, Sequence[Marks | None]]],
    noise: Sequence[Scene] = (),
    noise_seconds: float | None = None,
    report: Callable[[str], None] = lambda stage: None,
    effort: Effort | None = None,
) -> Lesson:
    optics = _optics(snapshot, [each for _, leads in marked for each in leads if each])
    excerpts = [
        part for scene, leads in marked for part in excerpts_of(scene, leads, optics.rate_hz)
    ]
    if not excerpts:
        raise InputError("nothing to teach: no lead has a signal and at least two marked events")
    kept = None if noise_seconds is None else int(FINE * optics.rate_hz * noise_seconds)
    sounds = [lead[:kept] for scene in noise for lead in fine_leads(scene, optics.rate_hz)]
    parts = parts_of(excerpts)
    delineated = [part for part in parts if part.delineated]
    landmarks = _shown(delineated)
    few = len({excerpt.recording for excerpt in delineated or parts}) < FEW_RECORDINGS
    variation = Variation(sounds, _absence(delineated, landmarks), boldness=1.4 if few else 1)
    course = Course(snapshot.structure, optics, variation, effort or Effort(), report=report)
    timed = sorted({name for _, leads in marked for each in leads if each for name in each.timed})
    course.guests = Guests.of(excerpts, timed, course.random)

    teach_root(course, parts, explores=not landmarks)
    teach_interval(course, np.concatenate([np.diff(excerpt.roots) for excerpt in excerpts]))
    if landmarks:
        course.add(Graph(controls=teach_landmarks(course, delineated, landmarks)))
        teach_contexts(course, delineated, landmarks)
        _teach_shapes(course, delineated, snapshot)
    teach_classes(course, excerpts, timed)
    return Lesson(course.taught)


def _optics(snapshot: Snapshot, marks: Sequence[Marks]) -> Optics:
    root = plan_of(snapshot.structure).root
    if root is None:
        intervals = [np.diff(each.seconds[each.landmarks[0].name]) for each in marks]
        joined = np.concatenate([np.zeros(0), *intervals])
        return optics_for(float(np.median(joined)) if len(joined) else 1.0)
    if marks and marks[0].landmarks[0].name not in (root.name, root.id):
        raise InputError(
            f"this memory is rooted in {root.name}, but the annotations mark "
            f"{marks[0].landmarks[0].name}; teach them to a blank memory"
        )
    return optics_of(root)


def _shown(excerpts: Sequence[Excerpt]) -> list[Landmark]:
    """The landmarks beyond the root that were marked often enough to teach."""
    return [
        landmark
        for landmark in (excerpts[0].landmarks[1:] if excerpts else ())
        if sum(np.isfinite(excerpt.ticks[landmark.name]).sum() for excerpt in excerpts) >= 3
    ]


def _absence(excerpts: Sequence[Excerpt], landmarks: Sequence[Landmark]) -> dict[str, float]:
    """What the teacher often left out is wiped from more copies."""
    shares = {
        landmark.name: np.mean([np.isnan(each.ticks[landmark.name]).all() for each in excerpts])
        for landmark in landmarks
    }
    return {name: 0.004 + 0.7 * float(share) for name, share in shares.items()}


def _teach_shapes(course: Course, excerpts: Sequence[Excerpt], snapshot: Snapshot) -> None:
    """The shapes that many recordings share, so that an ordinary event is no news."""
    root = course.plan.steps[0].family
    outliner = outliner_of(root)
    owners = np.array([excerpt.recording for excerpt in excerpts])
    outlines = np.array([_typical_outline(course, excerpt, root) for excerpt in excerpts])
    near = squared_distances(outlines, outlines) < (CLOSE * outliner.threshold) ** 2
    while near.any():
        members = near[near.sum(axis=1).argmax()].copy()
        near[members], near[:, members] = False, False
        vector = outlines[members].mean(axis=0)
        if len(set(owners[members])) >= COMMON_IN and not snapshot.shapes.recall(vector[None]):
            count = sum(len(excerpts[i].roots) for i in np.flatnonzero(members).tolist())
            course.add_shape(vector, count, CLOSE * outliner.threshold)


def _typical_outline(course: Course, excerpt: Excerpt, root: Indicator) -> Floats:
    window = excerpt.window(course.optics)
    places = np.rint(excerpt.roots - window.origin).astype(np.int64)
    return np.median(outliner_of(root).outline(window.trace, places), axis=0)
