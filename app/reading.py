"""One recording through the agent: the work that `annotate` and `learn` share."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from saccade.agent.lesson import Notebook
from saccade.agent.signals.blocks import Block, blocks_of
from saccade.agent.signals.discovery import discover
from saccade.agent.signals.eye import SignalWalk, signal_state
from saccade.agent.signals.story import story_of
from saccade.agent.walk import walk
from saccade.errors import InputError
from saccade.explain.chronicle import Beats, Chronicle, Unreadable, recording_id
from saccade.explain.summary import summarise, summary_table
from saccade.explain.tables import Source, beats_table, peaks_table, unreadable_table, waves_table
from saccade.ingest import Scene
from saccade.memory.graph import Graph, LearnedFile, Lesson
from saccade.memory.plan import plan_of
from saccade.memory.snapshot import Snapshot
from saccade.notes import notes_on
from saccade.recognition import recognise

Emit = Callable[[str, pa.Table], None]
"""Takes the next rows of the table with this name."""
MOST_EARLIER = 8
"""Of the recordings learned from one path, the latest are compared with what it holds now."""


@dataclass(frozen=True)
class Request:
    tables: frozenset[str] = frozenset()
    subject: str = ""
    each_lead: bool = False
    lesson: bool = False
    """Whether to gather what the recording teaches."""
    discover: bool = False
    earlier: Sequence[LearnedFile] = ()
    """What was learned from the same path before, earliest first."""

    @property
    def roots_only(self) -> bool:
        return self.tables - {"unreadable"} == {"peaks"} and not self.lesson


@dataclass(frozen=True)
class Outcome:
    """Of a recording, or with `each_lead` of one of its leads."""

    name: str
    beats: int
    unreadable_seconds: float
    lesson: Lesson | None
    notes: Sequence[str] = ()
    """What the user should be told of its subject and its answers."""


class Reader:
    """Carries one walk from block to block, and hands on its tables."""

    def __init__(
        self, scene: Scene, name: str, snapshot: Snapshot, request: Request, emit: Emit
    ) -> None:
        self._request, self._emit, self._name, self._scene = request, emit, name, scene
        self._source = Source(scene.name, scene.leads)
        plan, earlier = plan_of(snapshot.structure), request.earlier[-MOST_EARLIER:]
        reviewed = () if request.roots_only else plan.reviewed
        self._known = known = recognise(scene, [*reviewed, *(each.recording for each in earlier)])
        self._subject = request.subject or known.subject
        self._notes = list(
            dict.fromkeys(notes_on(scene, known, plan, request.subject, request.lesson))
        )
        answers = known.answers(plan, request.subject)
        # What only its own beginning taught is learned again from the whole, unless it has a label.
        outgrown = {each.id for each in known.beginnings}
        own = {key for each in earlier if each.recording.id in outgrown for key in each.own_shapes}
        if own := own - {key for answer in answers for key in answer.shapes}:
            snapshot = snapshot.without_shapes(own)
        self._discovered = Graph()
        if request.discover:
            self._discovered = discover(snapshot, scene, recording_id(scene))
        if self._discovered.indicators or self._discovered.controls:
            snapshot = snapshot.joined(self._discovered)
        self.state = signal_state(snapshot, answers)
        self._unreadable = Unreadable()
        self._chronicle = (
            Chronicle(scene) if request.lesson or "summary" in request.tables else None
        )
        tell = partial(story_of, leads=scene.leads, votes=False)
        self._notebook = Notebook(self.state, tell) if request.lesson else None

    def read(self, block: Block) -> SignalWalk:
        self.state, walked = walk(self.state, block, self._request.roots_only)
        self._unreadable.add(walked.sight.unreadable, self.state.plan.rate_hz, self._scene.seconds)
        if "peaks" in self._request.tables:
            self._emit("peaks", peaks_table(walked, self._source))
        if "waves" in self._request.tables:
            self._emit("waves", waves_table(walked, self._source))
        if "beats" in self._request.tables or self._chronicle:
            beats = beats_table(walked, self._source)
            if "beats" in self._request.tables:
                self._emit("beats", beats)
            if self._chronicle:
                self._chronicle.add(walked, beats)
        if self._notebook:
            self._notebook.note(walked)
        return walked

    @property
    def causes(self) -> set[str]:
        return {stretch["cause"] for stretch in self._unreadable.stretches}

    def finish(self) -> Outcome:
        stretches, lesson = self._unreadable.stretches, None
        if "unreadable" in self._request.tables:
            self._emit("unreadable", unreadable_table(stretches, self._source))
        if self._chronicle and self.state.events:
            same = [each.id for each in self._known.relatives]
            recording = self._chronicle.recording(self._name, self._subject, self._unreadable, same)
            if "summary" in self._request.tables:
                summary = summarise(recording, Beats.of(recording, self.state.plan))
                self._emit("summary", summary_table(summary))
            if self._notebook:
                lesson = self._notebook.lesson(recording, self._discovered)
                lesson = replace(
                    lesson,
                    moves={
                        e.id: {"subject": self._subject}
                        for e in self._known.moving_to(self._request.subject)
                    },
                    replaces=[each.id for each in self._known.beginnings],
                )
        lost = sum(each["stop_seconds"] - each["start_seconds"] for each in stretches)
        return Outcome(self._name, self.state.events, lost, lesson, self._notes)


def read_through(
    scene: Scene,
    snapshot: Snapshot,
    request: Request,
    emit: Emit = lambda name, table: None,
    advance: Callable[[float], None] = lambda share: None,
) -> list[Outcome]:
    """Walk the whole scene. `advance` hears what share of it is done."""
    readers = [
        Reader(part, name, snapshot, request, emit)
        for name, part in _parts(scene, request.each_lead)
    ]
    plan = readers[0].state.plan
    for block in blocks_of(scene, plan.rate_hz):
        for lead, reader in enumerate(readers):
            reader.read(replace(block, pieces=[block.pieces[lead]]) if request.each_lead else block)
        advance(block.stop / plan.rate_hz / scene.seconds)
    if plan.steps and not any(reader.state.events for reader in readers):
        causes = set().union(*(reader.causes for reader in readers))
        raise InputError(
            f"{scene.source or scene.name}: {_why_nothing(causes, plan.steps[0].family.name)}"
        )
    return [reader.finish() for reader in readers]


def _parts(scene: Scene, each_lead: bool) -> Iterator[tuple[str, Scene]]:
    if not each_lead or len(scene.leads) == 1:
        yield scene.name, scene
    else:
        for index, lead in enumerate(scene.leads):
            yield f"{scene.name}:{lead.name}", scene.only(index)


def _why_nothing(causes: set[str], root: str) -> str:
    if causes and "noise" not in causes:
        states = {"flat": "a flat line", "gap": "missing", "clipped": "clipped"}
        return f"unreadable: the signal is {' or '.join(states[cause] for cause in sorted(causes))}"
    return (
        f"unreadable: no {root} found, so this is noise or not the kind of signal that the memory "
        "knows (the starter knows ECG); check the lead and the rate"
    )
