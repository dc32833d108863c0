"""`teach`: from annotation files, or from one pointer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from saccade.agent.signals.teaching.annotated import teach_annotated
from saccade.agent.signals.teaching.pointer import teach_pointer
from saccade.errors import InputError
from saccade.ingest.annotations import read_marks
from saccade.memory.graph import Lesson
from saccade.memory.plan import plan_of
from saccade.reviewing import checked_name
from saccade.sources import Address, Choice, Leads, Signal, Where, one_scene, opened, scenes_of


@dataclass(frozen=True)
class Taught:
    """What one act of teaching added to the memory."""

    families: list[str]
    prototypes: int
    controls: int
    look_alikes: int | None = None
    seconds: float | None = None
    """Where a pointer settled."""


def teach(
    signal: Signal,
    fs: float | None = None,
    *,
    at: float | None = None,
    name: str | None = None,
    cycle: float | None = None,
    annotations: bool | str = False,
    noise: Sequence[Address] = (),
    noise_seconds: float | None = None,
    leads: Leads = (),
    memory: Where = None,
    report: Callable[[str], None] = lambda stage: None,
) -> Taught:
    """Teach by pointing (`at` seconds, with a `name`) or from WFDB annotations.

    `cycle` is the typical time between events in seconds; by default the pointer's surroundings
    give it. `annotations` is an extension, or True for LUDB's per-lead files and otherwise `atr`.
    `noise` names recordings that hold no events; their first `noise_seconds` are used.
    """
    if bool(annotations) == (at is not None):
        raise InputError("teach from either a pointer (--at SECONDS --name NAME) or --annotations")
    if (at is None) != (name is None):
        raise InputError("a pointer needs both --at SECONDS and --name NAME")
    for option, value in (("--cycle", cycle), ("--noise-seconds", noise_seconds)):
        if value is not None and not 0 < value < 1e6:
            raise InputError(f"{option} must be a positive number of seconds, not {value:g}")
    choice = Choice(fs, leads)
    with opened(memory) as held:
        plan_of(held.snapshot().structure).require_signals()
        if at is not None and name is not None:
            scene = one_scene(signal, choice)
            pointed = teach_pointer(held.snapshot(), scene, at, checked_name(name), cycle)
            held.commit(pointed.lesson)
            return _taught(pointed.lesson, pointed.look_alikes, pointed.seconds)
        extension = annotations if isinstance(annotations, str) else None
        marked = [(scene, read_marks(scene, extension)) for scene in scenes_of(signal, choice)]
        sounds = [scene for path in noise for scene in scenes_of(path, Choice(fs))]
        lesson = teach_annotated(held.snapshot(), marked, sounds, noise_seconds, report)
        held.commit(lesson)
        return _taught(lesson)


def _taught(lesson: Lesson, look_alikes: int | None = None, seconds: float | None = None) -> Taught:
    nodes = lesson.graph.indicators
    return Taught(
        [node.name for node in nodes if node.kind == "family"],
        sum(node.kind == "prototype" for node in nodes),
        len(lesson.graph.controls),
        look_alikes,
        seconds,
    )
