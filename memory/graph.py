"""The records that a memory is made of, and the lesson that adds to them."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Json = Mapping[str, Any]
Origin = Literal["taught", "discovered", "spawned"]

ESTABLISHED_AFTER = 4
"""Sightings that establish a shape. Artefacts often come in pairs, and seldom in fours."""

RECORDING_PREFIX = "recording-"
BOOKKEEPING = ("checksums", "first_beats", "same_signal", "replaces")
"""The `details` by which a recording and its shapes are recognised when it is read again."""


def content_id(prefix: str, *parts: object) -> str:
    """An id that follows from content alone, so that every process arrives at the same one."""
    hashed = sha256()
    for part in parts:
        hashed.update(part.tobytes() if isinstance(part, np.ndarray) else json.dumps(part).encode())
    return f"{prefix}-{hashed.hexdigest()[:12]}"


def _empty() -> Floats:
    return np.zeros(0, np.float32)


@dataclass(frozen=True, eq=False)
class Indicator:
    """A true/false test at a gaze position.

    `role` says how the walk uses it. A `landmark` family and a `context` or `classes` composite
    each decide through their `voter` prototypes. A `shape` prototype is one kind of beat. A
    `structure` composite joins discovered parts. A `question` is a shape and timing, a single beat
    or a whole shape that a reviewer can give a `label`.
    """

    id: str
    name: str
    kind: Literal["prototype", "family", "composite"]
    origin: Origin
    role: Literal["landmark", "context", "classes", "voter", "shape", "structure", "question"]
    count: int = 0
    """Sightings: those it was taught with, plus its firings in every learned recording."""
    state: Literal["provisional", "established", "merged", "retired"] = "established"
    source: str = ""
    """The id of the learned recording that it came from; empty when it was taught."""
    subject: str = ""
    label: str = ""
    threshold: float = 0.0
    vector: Floats = field(default_factory=_empty)
    weights: Floats = field(default_factory=_empty)
    settings: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Trials:
    """How a control fared. Whole numbers, so that trials add and subtract exactly in any order."""

    source: str
    target: str
    tried: int
    confirmed: int
    sum_ms: int
    sum_squares_ms2: int


@dataclass(frozen=True)
class Control:
    """From the source, shift the gaze by about `offset_ms` and expect the target."""

    trials: Trials
    origin: Origin
    information_bits: float = 0.0
    settings: Json = field(default_factory=dict)

    @property
    def source(self) -> str:
        return self.trials.source

    @property
    def target(self) -> str:
        return self.trials.target

    @property
    def offset_ms(self) -> float:
        return self.trials.sum_ms / max(self.trials.confirmed, 1)

    @property
    def spread_ms(self) -> float:
        mean_square = self.trials.sum_squares_ms2 / max(self.trials.confirmed, 1)
        return float(max(mean_square - self.offset_ms**2, 0) ** 0.5)


@dataclass(frozen=True)
class Link:
    kind: Literal["VARIANT_OF", "PART_OF", "MERGED_INTO"]
    source: str
    target: str


@dataclass(frozen=True, eq=False)
class Firing:
    """How often an indicator fired in a recording and, for a shape, its average glimpse there."""

    indicator: str
    count: int
    vector: Floats = field(default_factory=_empty)


@dataclass(frozen=True)
class Surprise:
    id: str
    bits: float
    seconds: float
    lead: str
    expected: str
    spawned: str
    """Empty when the surprise spawned nothing."""
    story: Json
    """The beat's walk, enough to narrate it without the signal."""


@dataclass(frozen=True)
class Recording:
    id: str
    name: str
    subject: str
    seconds: float
    source: str
    details: Json
    beats: bytes
    """The compact beat table, as Parquet."""

    @property
    def has_named_subject(self) -> bool:
        """False while its subject is only the id of a recording, as it is by default."""
        return not self.subject.startswith(RECORDING_PREFIX)

    def identity(self) -> "Recording":
        """Only what says which recording it is and whose: small enough for a snapshot."""
        details = {k: value for k, value in self.details.items() if k in ("leads", *BOOKKEEPING)}
        return replace(self, details=details, beats=b"")


@dataclass(frozen=True)
class LearnedFile:
    """A recording that was learned from a file, as the next reading of that file needs it."""

    recording: Recording
    """Its identity alone."""
    own_shapes: Sequence[str]
    """Those that it spawned and no other recording has shown."""


@dataclass(frozen=True)
class Graph:
    """Indicators with the edges between them."""

    indicators: Sequence[Indicator] = ()
    controls: Sequence[Control] = ()
    links: Sequence[Link] = ()
    recordings: Sequence[Recording] = ()
    """In a snapshot, the identity of each recording whose subject a reviewer has answered for."""

    @property
    def answered_subjects(self) -> set[str]:
        return {node.subject for node in self.indicators if node.role == "question" and node.label}

    def joined(self, other: "Graph") -> "Graph":
        """With those of the other's nodes and edges that this graph lacks."""
        ids = {node.id for node in self.indicators}
        ends = {(control.source, control.target) for control in self.controls}
        return Graph(
            [*self.indicators, *(node for node in other.indicators if node.id not in ids)],
            [*self.controls, *(c for c in other.controls if (c.source, c.target) not in ends)],
            list(dict.fromkeys([*self.links, *other.links])),
            self.recordings,
        )


@dataclass(frozen=True)
class Lesson:
    """What one recording, one act of teaching or one answer adds: a single transaction."""

    graph: Graph = Graph()
    """Nodes and links that exist already are left alone; a control that exists gains the trials."""
    recording: Recording | None = None
    firings: Sequence[Firing] = ()
    surprises: Sequence[Surprise] = ()
    revisions: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By indicator id, new values for its `name`, `label`, `state` or `settings` (as JSON)."""
    moves: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """By the id of a learned recording, a new `subject` or `source` for it."""
    replaces: Sequence[str] = ()
    """The ids of learned recordings that are only the beginning of this lesson's."""
