"""One recording as narratives and pictures need it: what was kept of it, and its walk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from saccade.agent.answers import answers_of, as_learned
from saccade.agent.signals.eye import signal_state
from saccade.agent.story import Story
from saccade.errors import InputError
from saccade.explain.account import Account, account_of
from saccade.explain.attention import attention_of
from saccade.explain.chronicle import Beats, recording_id
from saccade.explain.evidence import decisions_of
from saccade.explain.highlights import nearest
from saccade.explain.opened import Opened
from saccade.explain.parse_tree import known
from saccade.explain.phrases import INTERVAL_NAMES, bits
from saccade.explain.replay import Bookmarks, Replay
from saccade.ingest import Scene
from saccade.learned import locate, source_of
from saccade.memory.graph import Firing, Recording, Surprise
from saccade.memory.memory import Memory
from saccade.memory.plan import Plan, plan_of
from saccade.memory.snapshot import Snapshot
from saccade.reading import Request, read_through
from saccade.recognition import recognise
from saccade.sources import Choice, Signal

NEAR_S = 1.5
"""`at` picks the nearest beat within this long."""
SAME_S = 0.05
"""A beat of a new walk is the one that was learned if it lies this near."""


@dataclass(frozen=True, eq=False)
class Kept:
    """What learning keeps of a recording."""

    recording: Recording
    surprises: Sequence[Surprise]
    firings: Sequence[Firing]

    @classmethod
    def of(cls, recording: Recording, memory: Memory) -> "Kept":
        return cls(recording, memory.surprises(recording.id), memory.firings(recording.id))


@dataclass(frozen=True, eq=False)
class Case:
    """Needs the memory no longer. Whatever takes a walk is done when it is first asked for."""

    name: str
    subject: str
    snapshot: Snapshot
    learned: Kept | None
    given: Scene | None
    bookmarks: Bookmarks = field(default_factory=dict)

    @classmethod
    def of(cls, signal: Signal, choice: Choice, subject: str, memory: Memory) -> "Case":
        found = locate(signal, choice, memory)
        if isinstance(found, Recording):
            recording, scene = found, None
        elif memory.exists() and memory.has_recording(key := recording_id(found)):
            recording, scene = memory.recording(key), found
        else:
            return cls(found.name, subject, memory.snapshot(), None, found)
        if subject not in ("", recording.subject):
            return cls(found.name, subject, memory.snapshot(), None, scene or source_of(recording))
        return cls.of_learned(recording, memory, scene)

    @classmethod
    def of_learned(cls, recording: Recording, memory: Memory, scene: Scene | None = None) -> "Case":
        kept = Kept.of(recording, memory)
        return cls(recording.name, recording.subject, memory.snapshot(), kept, scene)

    @property
    def plan(self) -> Plan:
        return plan_of(self.snapshot.structure)

    @cached_property
    def _source(self) -> Scene | InputError:
        try:
            return self.given or source_of(self.kept.recording)
        except InputError as error:
            return error

    @property
    def missing(self) -> str:
        """Why the signal cannot be had; empty if it can."""
        return str(self._source) if isinstance(self._source, InputError) else ""

    @property
    def scene(self) -> Scene:
        if isinstance(self._source, InputError):
            raise self._source
        return self._source

    @cached_property
    def kept(self) -> Kept:
        """For a recording that was not learned, what learning it would keep."""
        if self.learned:
            return self.learned
        request = Request(subject=self.subject, lesson=True)
        lesson = read_through(self.scene, self.snapshot, request)[0].lesson
        if lesson is None or lesson.recording is None:
            raise InputError(f"{self.name}: the memory has no prototypes to find anything with")
        return Kept(lesson.recording, lesson.surprises, lesson.firings)

    @cached_property
    def account(self) -> Account:
        return account_of(self.kept.recording, self.kept.surprises, self.plan, bool(self.learned))

    @cached_property
    def beats(self) -> Beats:
        return Beats.of(self.kept.recording, self.plan)

    @cached_property
    def replay(self) -> Replay:
        if self.learned:
            recording = self.learned.recording
            answers = as_learned(answers_of(self.plan, recording), recording)
        else:
            known = recognise(self.scene, self.plan.reviewed)
            answers = known.answers(self.plan, self.subject)
        return Replay(self.scene, signal_state(self.snapshot, answers), self.bookmarks)

    @property
    def seconds(self) -> float:
        return self.learned.recording.seconds if self.learned else self.scene.seconds

    def require_time(self, at: float) -> None:
        if not 0 <= at <= self.seconds:
            raise InputError(
                f"{self.name} lasts {self.seconds:g} s, so there is nothing at {at:g} s"
            )

    def beat(self, at: float) -> tuple[Story, Opened | None]:
        """The nearest beat's story, and its walk if there is signal to walk.

        A surprise that the memory kept is told as it happened. Its evidence comes from a new
        walk, and only if that walk makes the same fixations.
        """
        self.require_time(at)
        kept = self._kept_story(at)
        if kept and self.missing:
            return kept, None
        beats = self.replay.beats((at - NEAR_S, at + NEAR_S))
        beat = min(beats, key=lambda each: abs(each.seconds - at), default=None)
        if beat is None:
            if kept:
                return kept, None
            raise InputError(
                f"{self.name} has no beat within {NEAR_S:g} s of {at:g} s: a pause, or unreadable"
            )
        story = beat.story()
        if kept and _path(kept) == _path(story):
            pairs = zip(story["fixations"], kept["fixations"], strict=True)
            story = kept | {"label": story["label"], "fixations": [new | old for new, old in pairs]}
        elif self.learned:
            row = nearest(self.beats, story["seconds"])
            then = round(float(self.beats["surprise_bits"][row]), 3)
            same = abs(self.beats["seconds"][row] - story["seconds"]) < SAME_S
            if same and bits(then) != bits(story["bits"]):
                story["bits_when_learned"] = then
        decisions = decisions_of(beat)
        story["decisions"] = [decision.data() for decision in decisions]
        story["attention"] = attention_of(decisions, list(beat.waves.values()), self.plan.rate_hz)
        return story, beat

    def _kept_story(self, at: float) -> Story | None:
        """With its label as the answers now stand."""
        if not self.learned:
            return None
        beats = self.beats
        row = nearest(beats, at)
        for surprise in self.learned.surprises:
            if surprise.story["beat"] == row and abs(surprise.seconds - at) <= NEAR_S:
                label = {"name": beats["label"][row], "answer": beats.answers[row] or None}
                intervals = {name: known(beats[name][row], 1) for name in INTERVAL_NAMES}
                now = {"label": surprise.story["label"] | label, "intervals": intervals}
                return {**surprise.story, **now}
        return None


def _path(story: Story) -> list[tuple[object, ...]]:
    return [(each["family"], each["sample"], each["indicator"]) for each in story["fixations"]]
