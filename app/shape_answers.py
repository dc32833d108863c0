"""A label for all the beats of one shape, in one subject's recordings."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa

from saccade.agent.arrays import Doubles
from saccade.errors import InputError
from saccade.explain.chronicle import Beats
from saccade.explain.phrases import listed, plural
from saccade.ingest.finding import is_address
from saccade.learned import is_learned, source_of
from saccade.memory import rows
from saccade.memory.graph import Graph, Indicator, Lesson, Link, Recording, content_id
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of
from saccade.memory.snapshot import Snapshot
from saccade.reading import Request, read_through

MOST_LISTED = 3
MOST_WALKED = 20
"""Recordings that are walked again to see whether they have the shape now."""
NEIGHBOURS = 8
_ALIASES = "MATCH (a:Indicator)-[:MERGED_INTO]->(:Indicator {id: $key}) RETURN a.id"
_SURVIVOR = "MATCH (:Indicator {id: $key})-[:MERGED_INTO]->(b:Indicator) RETURN b.id"
_SHOWN_IN = """MATCH (:Indicator {id: $key})-[:FIRED_IN]->(r:Recording)
RETURN r.id, r.subject, r.ordinal AS ordinal ORDER BY ordinal"""
_LATEST = f"""MATCH (r:Recording {{subject: $key}})
RETURN r.id, r.ordinal AS ordinal ORDER BY ordinal DESC LIMIT {MOST_WALKED}"""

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
    shown = _of_one_subject(shape, ids, _subject_meant(subject, memory), memory)
    nodes = [_answer(shape.id, ids, order, *each) for each in shown]
    revisions = {node.id: {"label": label, "settings": rows.text(node.settings)} for node in nodes}
    if shape.state == "provisional":  # or it could retire, and the next recording not recall it
        revisions[shape.id] = {"state": "established"}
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


def _of_one_subject(shape: Indicator, ids: list[str], subject: str, memory: Memory) -> list[Shown]:
    shown: list[Shown] = []
    subjects: dict[str, str] = {}
    for recording, seconds in _shown(shape, ids, subject, memory):
        subjects.setdefault(recording.subject, _whose(recording))
        shown.append((recording, seconds))
        if len(subjects) > MOST_LISTED:
            break
    if len(subjects) > 1:
        some = [*subjects.values()][:MOST_LISTED] + ["others"] * (len(subjects) > MOST_LISTED)
        raise InputError(
            f"{listed(some)} have {shape.id}: say whose beats are meant with --subject"
        )
    if not (shown or subject):
        raise InputError(f"no learned recording has {shape.id}: name a subject with --subject")
    return shown or [(memory.recording(_ask(memory, _LATEST, subject)[0][0]), np.zeros(0))]


def _shown(shape: Indicator, ids: list[str], subject: str, memory: Memory) -> Iterator[Shown]:
    """The recordings whose beats had the shape when they were learned, or have it if walked now.

    The two differ once a later recording has spawned a shape that fits those beats better.
    """
    snapshot, survivor = memory.snapshot(), shape.id
    # An alias has handed its firings to its survivor, so only beat tables say where it was.
    while onward := _ask(memory, _SURVIVOR, survivor):
        survivor = onward[0][0]
    fired = [key for key, own, _ in _ask(memory, _SHOWN_IN, survivor) if subject in ("", own)]
    likely = [row[0] for row in _ask(memory, _LATEST, subject)] or _alike(shape, snapshot, memory)
    for key in dict.fromkeys([*fired, *likely]):
        beats = Beats.of(recording := memory.recording(key), plan_of(snapshot.structure))
        seconds = beats["seconds"][np.isin(beats["indicator"], ids)]
        if key in likely:
            seconds = np.union1d(seconds.round(4), _walked_as(shape.id, recording, snapshot))
        if len(seconds):
            yield recording.identity(), seconds


def _alike(shape: Indicator, snapshot: Snapshot, memory: Memory) -> list[str]:
    """The recordings of the shapes that lie so near this one that it may be recalled for them."""
    near = snapshot.shapes.nearest(shape.vector[None], NEIGHBOURS)[0] if len(shape.vector) else []
    rivals = [key for distance, key, limit in near if distance <= shape.threshold + limit]
    shown_in = (row[0] for key in rivals for row in _ask(memory, _SHOWN_IN, key))
    return list(dict.fromkeys(shown_in))[:MOST_WALKED]


def _walked_as(shape: str, recording: Recording, snapshot: Snapshot) -> Doubles:
    """The times of the beats that a walk gives this shape; none if the signal is not at hand."""
    seconds = [np.zeros(0)]

    def note(_: str, beats: pa.Table) -> None:
        seconds.append(beats["seconds"].to_numpy()[beats["indicator"].to_numpy() == shape])

    if not is_address(recording.source):
        with suppress(InputError):
            read_through(source_of(recording), snapshot, Request(frozenset({"beats"})), note)
    return np.concatenate(seconds)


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
