"""One recording through the agent: the work that `annotate` and `learn` share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import pyarrow as pa

from saccade.agent.lesson import Notebook
from saccade.agent.signals.blocks import Block, blocks_of
from saccade.agent.signals.discovery import discover
from saccade.agent.signals.eye import SignalState, SignalWalk, signal_state
from saccade.agent.signals.story import story_of
from saccade.agent.walk import walk
from saccade.errors import InputError
from saccade.explain.chronicle import Beats, Chronicle, Unreadable, recording_id
from saccade.explain.summary import summarise, summary_table
from saccade.explain.tables import Source, beats_table, peaks_table, unreadable_table, waves_table
from saccade.ingest import Scene
from saccade.memory.graph import Graph, Lesson
from saccade.memory.plan import plan_of
from saccade.memory.snapshot import Snapshot

Emit = Callable[[str, pa.Table], None]
"""Takes the next rows of the table with this name."""


@dataclass(frozen=True)
class Request:
    tables: frozenset[str] = frozenset()
    subject: str = ""
    each_lead: bool = False
    lesson: bool = False
    """Whether to gather what the recording teaches."""
    discover: bool = False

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


class Reader:
    """Carries one walk from block to block, and hands on its tables."""

    def __init__(
        self, scene: Scene, name: str, snapshot: Snapshot, request: Request, emit: Emit
    ) -> None:
        self._request, self._emit, self._name, self._scene = request, emit, name, scene
        self._source = Source(scene.name, scene.leads)
        self._discovered = Graph()
        if request.discover:
            self._discovered = discover(snapshot, scene, recording_id(scene))
        if self._discovered.indicators or self._discovered.controls:
            snapshot = snapshot.joined(self._discovered)
        self.state = first_state(snapshot, scene, request.subject)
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
            recording = self._chronicle.recording(
                self._name, self._request.subject, self._unreadable
            )
            if "summary" in self._request.tables:
                summary = summarise(recording, Beats.of(recording, self.state.plan))
                self._emit("summary", summary_table(summary))
            if self._notebook:
                lesson = self._notebook.lesson(recording, self._discovered)
        lost = sum(each["stop_seconds"] - each["start_seconds"] for each in stretches)
        return Outcome(self._name, self.state.events, lost, lesson)


def first_state(snapshot: Snapshot, scene: Scene, subject: str) -> SignalState:
    # Hashing costs a pass over the file, so it waits until there are answers to look up.
    answered = any(node.label for node in plan_of(snapshot.structure).questions)
    key = recording_id(scene) if answered else ""
    return signal_state(snapshot, subject or key, key)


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
