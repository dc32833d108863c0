"""A label for all the beats of one shape, in one subject's recordings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from saccade.agent.arrays import Doubles
from saccade.errors import InputError
from saccade.explain.chronicle import Beats
from saccade.explain.phrases import listed, plural
from saccade.learned import is_learned
from saccade.memory import rows
from saccade.memory.graph import Graph, Indicator, Lesson, Link, Recording, content_id
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of

MOST_LISTED = 5
_ALIASES = "MATCH (a:Indicator)-[:MERGED_INTO]->(:Indicator {id: $key}) RETURN a.id"
_SURVIVOR = "MATCH (:Indicator {id: $key})-[:MERGED_INTO]->(b:Indicator) RETURN b.id"
_SHOWN_IN = """MATCH (:Indicator {id: $key})-[:FIRED_IN]->(r:Recording)
RETURN r.id, r.subject, r.ordinal AS ordinal ORDER BY ordinal"""
_LATEST = """MATCH (r:Recording {subject: $key})
RETURN r.id, r.ordinal AS ordinal ORDER BY ordinal DESC LIMIT 1"""

Shown = tuple[Recording, Doubles]
"""A recording, and the times of its beats of the shape."""


def answer_shape(
    shape: Indicator, label: str, subject: str, order: int, memory: Memory
) -> tuple[Lesson, str]:
    """The lesson that labels a shape's beats, and a sentence that says whose they are.

    Each recording that has the shape gets an answer of its own, with the times of those beats. So
    the label stays on them when the shape is merged, or when another recording is forgotten.
    """
    ids = [shape.id]
    for key in ids:  # the list grows as it is read
        ids += sorted(row[0] for row in _ask(memory, _ALIASES, key))
    shown = _of_one_subject(shape.id, ids, _subject_meant(subject, memory), memory)
    nodes = [_answer(shape.id, ids, order, *each) for each in shown]
    revisions = {node.id: {"label": label, "settings": rows.text(node.settings)} for node in nodes}
    revisions[shape.id] = {"name": label}
    if shape.state == "provisional":  # or it could retire, and the next recording not recall it
        revisions[shape.id]["state"] = "established"
    links = [Link("PART_OF", shape.id, node.id) for node in nodes]
    beats = plural(sum(len(seconds) for _, seconds in shown), "beat")
    told = f"Labelled {shape.id} {label} for {_whose(shown[0][0])}: {beats} learned so far."
    return Lesson(Graph(nodes, links=links), revisions=revisions), told


def _ask(memory: Memory, cypher: str, key: str) -> list[list[Any]]:
    return list(memory.query(cypher, {"key": key}).rows)


def _subject_meant(subject: str, memory: Memory) -> str:
    """A recording's name stands for its subject."""
    if not subject or _ask(memory, _LATEST, subject):
        return subject
    if not is_learned(subject, memory):
        raise InputError(f"the memory has no subject or recording {subject!r}")
    return memory.recording(subject).subject


def _of_one_subject(shape: str, ids: list[str], subject: str, memory: Memory) -> list[Shown]:
    shown: list[Shown] = []
    subjects: dict[str, str] = {}
    for recording, seconds in _shown(shape, ids, subject, memory):
        subjects.setdefault(recording.subject, _whose(recording))
        shown.append((recording, seconds))
        if len(subjects) > MOST_LISTED:
            break
    if len(subjects) > 1:
        some = [*subjects.values()][:MOST_LISTED] + ["others"] * (len(subjects) > MOST_LISTED)
        raise InputError(f"{listed(some)} have {shape}: say whose beats are meant with --subject")
    if not (shown or subject):
        raise InputError(f"no learned recording has {shape}: name a subject with --subject")
    return shown or [(memory.recording(_ask(memory, _LATEST, subject)[0][0]), np.zeros(0))]


def _shown(shape: str, ids: list[str], subject: str, memory: Memory) -> Iterator[Shown]:
    """An alias has handed its firings to its survivor, so only beat tables say where it was."""
    plan = plan_of(memory.snapshot().structure)
    while onward := _ask(memory, _SURVIVOR, shape):
        shape = onward[0][0]
    for key, own_subject, _ in _ask(memory, _SHOWN_IN, shape):
        if subject in ("", own_subject):
            beats = Beats.of(recording := memory.recording(key), plan)
            if len(seconds := beats["seconds"][np.isin(beats["indicator"], ids)]):
                yield recording.identity(), seconds


def _answer(
    shape: str, ids: list[str], order: int, recording: Recording, seconds: Doubles
) -> Indicator:
    milliseconds = np.rint(1000 * seconds)
    first = {"seconds": milliseconds[0] / 1000} if len(seconds) else {}
    return Indicator(
        content_id("answer", recording.id, shape, milliseconds),
        f"the beats of {shape} in {recording.name}",
        *("composite", "taught", "question", len(seconds)),
        source=recording.id,
        subject=recording.subject,
        weights=np.diff(milliseconds).astype(np.float32),
        settings={"shapes": ids, "order": order} | first,
    )


def _whose(recording: Recording) -> str:
    return f"subject {recording.subject}" if recording.has_named_subject else recording.name
