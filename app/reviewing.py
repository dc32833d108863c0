"""`review` and `label`: a few questions, and answers that spread."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from saccade.agent.answers import SAME_TICKS, answers_of, events_at, points_of
from saccade.agent.characteristic import composite_name
from saccade.agent.signals.review import choose_questions
from saccade.errors import InputError
from saccade.explain.chronicle import Beats
from saccade.ingest.annotations import class_named
from saccade.learned import learned
from saccade.memory import rows
from saccade.memory.graph import Graph, Indicator, Lesson, Link, Recording, content_id
from saccade.memory.memory import Memory
from saccade.memory.plan import Plan, plan_of
from saccade.shape_answers import answer_shape
from saccade.sources import Choice, Leads, Signal, Where, opened

MOST_QUESTIONS = 200
LONGEST_NAME = 100
NEAR_S = 0.3
QUESTION_COLUMNS = ("indicator", "record", "sample", "count", "seconds", "lead", "shape", "guess")


def questions(recording: Recording, budget: int, memory: Memory) -> list[dict[str, Any]]:
    """Each question is stored as a composite of one beat's shape and timing."""
    if not 1 <= budget <= MOST_QUESTIONS:
        raise InputError(f"the budget must be 1 to {MOST_QUESTIONS} questions, not {budget}")
    plan = plan_of(memory.snapshot().structure)
    beats = Beats.of(recording, plan)
    answered = [each.description for each in answers_of(plan, recording) if len(each.description)]
    points = np.array(answered, np.float32).reshape(-1, beats.descriptions.shape[1])
    chosen = choose_questions(beats.descriptions, points, budget)
    nodes = [_question(recording, beats, each.event, each.count, spreads=True) for each in chosen]
    _store(nodes, [beats["indicator"][each.event] for each in chosen], {}, memory)
    return [
        {
            "indicator": node.id,
            "record": recording.name,
            "sample": node.settings["sample"],
            "count": each.count,
            "seconds": node.settings["seconds"],
            "lead": beats["lead"][each.event],
            "shape": beats["indicator"][each.event],
            "guess": beats["label"][each.event],
        }
        for node, each in zip(nodes, chosen, strict=True)
    ]


def label(answers: Mapping[str, str], *, subject: str = "", memory: Where = None) -> list[str]:
    """Answer `review`'s questions, label the beats of shapes, or name other indicators.

    All take effect, or none, and a later answer replaces an earlier one. A shape is labelled for
    one subject: `subject` says which, by its id or a recording's name, if several have the shape.
    Returns a sentence for each shape, which says whose beats it labelled.
    """
    with opened(memory) as held:
        plan = plan_of(held.snapshot().structure)
        families = {step.family.id: step.family.name for step in plan.steps}
        by_name = {name: key for key, name in families.items()}
        names = {
            key if key in families else by_name.get(key, key): name for key, name in answers.items()
        }
        nodes = {node.id: node for node in held.indicators(names)}
        revisions: dict[str, dict[str, str]] = {}
        added, told = Graph(), []
        order = max((node.settings.get("order", 0) for node in plan.questions), default=0)
        for key, name in names.items():
            if key not in nodes:
                raise InputError(
                    f"the memory has no indicator {key!r}; `review` and `query` list them"
                )
            if nodes[key].role == "question":
                revisions[key] = {"label": _class_name(name, plan)}
                if order:  # some shape has a label, and this answer is the later one
                    settings = {**nodes[key].settings, "order": (order := order + 1)}
                    revisions[key]["settings"] = rows.text(settings)
            elif nodes[key].role == "shape" and plan.root:
                name, order = _class_name(name, plan), order + 1
                lesson, sentence = answer_shape(nodes[key], name, subject, order, held)
                added = added.joined(lesson.graph)
                revisions |= {each: dict(values) for each, values in lesson.revisions.items()}
                told.append(sentence)
            else:
                revisions[key] = {"name": checked_name(name)}
        renamed = families | {key: revisions[key]["name"] for key in families if key in revisions}
        if len(set(renamed.values())) < len(renamed):
            raise InputError(
                f"two landmarks would share a name: {', '.join(sorted(renamed.values()))}"
            )
        for composite in plan.composites:
            parts = composite.settings["landmarks"]
            if composite.id not in revisions and any(part in revisions for part in parts):
                revisions[composite.id] = {
                    "name": composite_name([renamed.get(p, p) for p in parts])
                }
        held.commit(Lesson(added, revisions=revisions))
        return told


def label_beat(
    signal: Signal,
    fs: float | None = None,
    *,
    at: float,
    name: str,
    leads: Leads = (),
    memory: Where = None,
) -> float:
    """Give one beat of a learned recording a label that spreads to no other. Returns its time."""
    with opened(memory) as held:
        recording, plan = (
            learned(signal, Choice(fs, leads), held),
            plan_of(held.snapshot().structure),
        )
        beats = Beats.of(recording, plan)
        event = int(np.abs(beats["seconds"] - at).argmin())
        seconds = float(beats["seconds"][event])
        if not abs(seconds - at) <= NEAR_S:
            raise InputError(
                f"{recording.name} has no beat at {at:g} s; the nearest is at {seconds:.3f} s"
            )
        revision, within_s = {"label": _class_name(name, plan)}, SAME_TICKS / plan.rate_hz
        # The beat may have been labelled before its file grew, or in other leads.
        earlier = [
            answer.id
            for answer in answers_of(plan, recording)
            if not answer.spreads and event in events_at(beats["seconds"], answer.seconds, within_s)
        ]
        node = _question(recording, beats, event, 1, spreads=False)
        _store(
            [node], [beats["indicator"][event]], dict.fromkeys([node.id, *earlier], revision), held
        )
        return seconds


def checked_name(name: str) -> str:
    name = name.strip()
    if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
        raise InputError(f"a name is 1 to {LONGEST_NAME} printable characters, not {name[:20]!r}")
    return name


def _class_name(name: str, plan: Plan) -> str:
    """The label that a reviewer means: `v` and `PVC` are the taught class `V`, not new ones."""
    classes = plan.classes.owner.settings["classes"] if plan.classes else []
    name = checked_name(name)
    if classes and (meant := class_named(name)):
        return meant
    known = (*classes, *(node.label for node in plan.questions))
    return next((str(each) for each in known if each.casefold() == name.casefold()), name)


def _question(
    recording: Recording, beats: Beats, event: int, count: int, spreads: bool
) -> Indicator:
    sample, seconds = int(beats["sample"][event]), round(float(beats["seconds"][event]), 4)
    return Indicator(
        content_id("question" if spreads else "beat", recording.id, sample),
        f"{'beats like that' if spreads else 'the beat'} at {seconds:.2f} s of {recording.name}",
        *("composite", "taught", "question", count),
        source=recording.id,
        subject=recording.subject,
        vector=points_of(beats.descriptions[event, : None if spreads else 0]),
        settings={
            "sample": sample,
            "seconds": seconds,
            "irregular": bool(beats["irregular"][event]),
        },
    )


def _store(
    nodes: list[Indicator], shapes: list[str], revisions: dict[str, dict[str, str]], memory: Memory
) -> None:
    """Each node is made a composite of its beat's shape, unless the memory has lost that."""
    present = {shape.id for shape in memory.indicators(shapes)}
    pairs = zip(shapes, nodes, strict=True)
    links = [Link("PART_OF", shape, node.id) for shape, node in pairs if shape in present]
    if nodes:
        memory.commit(Lesson(Graph(nodes, links=links), revisions=revisions))
