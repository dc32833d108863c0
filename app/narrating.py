"""`narrate`: the story of a recording, or of one beat."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np

from saccade.agent.story import Story, story_of
from saccade.agent.walk import walk_scene
from saccade.errors import InputError
from saccade.explain.account import account_of
from saccade.explain.beat_narrative import beat_prose
from saccade.explain.chronicle import Beats, recording_id
from saccade.explain.prose import Prose
from saccade.explain.recording_narrative import recording_prose
from saccade.ingest import Scene
from saccade.learned import locate, source_of
from saccade.memory.graph import Recording
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of
from saccade.reading import Request, first_state, read_through
from saccade.sources import Choice, Leads, Signal, Where, opened

NEAR_S = 1.5
"""`at` picks the nearest beat within this long."""


@dataclass(frozen=True)
class Narrative:
    """`data` holds every number in the sentences; printing it gives the text."""

    data: dict[str, Any]
    prose: Prose

    def __str__(self) -> str:
        return self.prose.text()

    def json(self) -> str:
        return json.dumps(
            self.data | {"text": str(self)}, indent=1, ensure_ascii=False, allow_nan=False
        )


def narrate(
    signal: Signal,
    fs: float | None = None,
    *,
    at: float | None = None,
    leads: Leads = (),
    subject: str = "",
    memory: Where = None,
) -> Narrative:
    """Tell a recording's story, or with `at` (seconds) that of the nearest beat.

    `signal` may be the name of a learned recording. What the memory kept of a learned recording,
    its beat table and its surprises, is told as it happened; anything else is walked afresh.
    """
    with opened(memory) as held:
        found = locate(signal, Choice(fs, leads), held)
        scene = found if isinstance(found, Scene) else None
        recording = found if isinstance(found, Recording) else None
        if scene and held.exists() and held.has_recording(key := recording_id(scene)):
            recording = held.recording(key)
        if recording and subject not in ("", recording.subject):
            scene, recording = scene or source_of(recording), None
        if at is None:
            return _recording(scene, recording, subject, held)
        story = _kept_story(recording, at, held) if recording else None
        if story is None:
            assert scene or recording
            scene = scene or source_of(recording)  # type: ignore[arg-type]
            story = _walked_story(scene, at, recording.subject if recording else subject, held)
        name = recording.name if recording else found.name
        return Narrative({"record": name} | story, beat_prose(name, story))


def _recording(
    scene: Scene | None, recording: Recording | None, subject: str, memory: Memory
) -> Narrative:
    snapshot = memory.snapshot()
    if recording:
        account = account_of(
            recording, memory.surprises(recording.id), plan_of(snapshot.structure), True
        )
    else:
        assert scene is not None
        lesson = read_through(scene, snapshot, Request(subject=subject, lesson=True))[0].lesson
        if lesson is None or lesson.recording is None:
            raise InputError(f"{scene.name}: the memory has no prototypes to find anything with")
        account = account_of(lesson.recording, lesson.surprises, plan_of(snapshot.structure), False)
    return Narrative(account, recording_prose(account))


def _kept_story(recording: Recording, at: float, memory: Memory) -> Story | None:
    """The stored surprise at that time, with its label as the answers now stand."""
    beats = Beats.of(recording, plan_of(memory.snapshot().structure))
    beat = int(np.abs(beats["seconds"] - at).argmin())
    for surprise in memory.surprises(recording.id):
        if surprise.story["beat"] == beat and abs(surprise.seconds - at) <= NEAR_S:
            label = {"name": beats["label"][beat], "answer": beats.answers[beat] or None}
            return {**surprise.story, "label": surprise.story["label"] | label}
    return None


def _walked_story(scene: Scene, at: float, subject: str, memory: Memory) -> Story:
    if not 0 <= at <= scene.seconds:
        raise InputError(f"{scene.name} lasts {scene.seconds:g} s, so there is nothing at {at:g} s")
    state = first_state(memory.snapshot(), scene, subject)
    rate_hz, nearest, story = state.plan.rate_hz, NEAR_S, None
    for walked in walk_scene(scene, state):
        if found := walked.found:
            apart = np.abs(found.ticks[found.main, 0] / rate_hz - at)
            if apart.min() <= nearest:
                nearest, story = apart.min(), story_of(walked, int(apart.argmin()), scene.leads)
        if walked.block.stop / rate_hz > at + NEAR_S:
            break
    if story is None:
        raise InputError(
            f"{scene.name} has no beat within {NEAR_S:g} s of {at:g} s: a pause, or unreadable"
        )
    return story
