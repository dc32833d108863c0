"""What a lesson must satisfy before any of it is written."""

from collections import Counter
from collections.abc import Iterator
from typing import get_args, get_type_hints

import numpy as np

from saccade.errors import InputError
from saccade.memory.graph import Indicator, Lesson

VOCABULARY = {
    name: get_args(get_type_hints(Indicator)[name]) for name in ("kind", "origin", "role", "state")
}
REVISABLE = ("name", "label", "state", "settings")
MOVABLE = ("subject", "source")


def require_text(*texts: str) -> None:
    for text in texts:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise InputError(f"{text!r} is not valid Unicode text") from None


def require_sound(*lessons: Lesson) -> None:
    for lesson in lessons:
        if fault := next(_faults(lesson), None):
            raise InputError(f"the lesson cannot be learned: {fault}")
        for record in (*lesson.graph.indicators, *lesson.surprises, lesson.recording or lesson):
            require_text(*(value for value in vars(record).values() if isinstance(value, str)))
        for key, values in (*lesson.revisions.items(), *lesson.moves.items()):
            require_text(key, *values.values())


def _faults(lesson: Lesson) -> Iterator[str]:
    if not lesson.recording and (lesson.firings or lesson.surprises):
        yield "it has firings or surprises but no recording"
    for key, copies in Counter(surprise.id for surprise in lesson.surprises).items():
        if copies > 1:
            yield f"two surprises have the id {key}"
    for node in lesson.graph.indicators:
        for name, allowed in VOCABULARY.items():
            if getattr(node, name) not in allowed:
                yield f"the {name} of {node.id} is not one of {', '.join(allowed)}"
        if node.vector.ndim != 1 or node.weights.ndim != 1:
            yield f"the vector and weights of {node.id} must be flat"
        if node.role == "shape" and not (node.vector.size and np.isfinite(node.vector).all()):
            yield f"the shape {node.id} has no finite vector"
    for edge in lesson.graph.controls:
        if not 0 <= edge.trials.confirmed <= edge.trials.tried:
            yield f"the control from {edge.source} to {edge.target} has impossible trials"
    for firing in lesson.firings:
        if firing.count < 0 or not np.isfinite(firing.vector).all():
            yield f"the firing of {firing.indicator} is negative or not finite"
    for key, values in lesson.moves.items():
        if not set(values) <= set(MOVABLE):
            yield f"only the {' and '.join(MOVABLE)} of {key} can be changed"
    merging = {link.source for link in lesson.graph.links if link.kind == "MERGED_INTO"}
    states = {node.id: str(node.state) for node in lesson.graph.indicators}
    for key, values in lesson.revisions.items():
        if not set(values) <= set(REVISABLE):
            yield f"only the {', '.join(REVISABLE)} of {key} can be revised"
        if "state" in values:
            states[key] = values["state"]
            if values["state"] not in VOCABULARY["state"]:
                yield f"the state of {key} is not one of {', '.join(VOCABULARY['state'])}"
    for key in merging ^ {key for key, state in states.items() if state == "merged"}:
        yield f"{key} needs both the state merged and a MERGED_INTO link, or neither"
