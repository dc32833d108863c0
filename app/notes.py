"""What a user is told when a recording's subject or answers are not what they might expect."""

from collections.abc import Iterator

from saccade.explain.phrases import duration, listed
from saccade.ingest import Scene
from saccade.memory.graph import Recording
from saccade.memory.plan import Plan
from saccade.recognition import Recognised, lead_names


def notes_on(
    scene: Scene, known: Recognised, plan: Plan, subject: str, learning: bool
) -> Iterator[str]:
    """Sentences that follow the recording's name. `subject` is the one that the user named."""
    yield from _on_answers(scene, known, plan)
    if learning:
        for each in known.beginnings:
            yield f"it has grown, and takes over from its first {duration(each.seconds)}"
        yield from (moved(each, subject) for each in known.moving_to(subject))
    elif known.same and subject not in ("", known.subject):
        yield (
            f"it was learned as {_whose(known.same[0])}, and is read here as subject {subject} "
            "with its own answers; `learn --subject` moves it for good"
        )


def moved(recording: Recording, subject: str) -> str:
    """The note that a recording has gone from its own subject to this one."""
    return f"moved from {_whose(recording)} to subject {subject}, with the answers given on it"


def _on_answers(scene: Scene, known: Recognised, plan: Plan) -> Iterator[str]:
    answered = {node.source for node in plan.questions if node.label}
    questioned = {node.source for node in plan.questions if node.label and len(node.vector)}
    for each in known.other_leads:
        if each.id in answered:
            yield f"the answers given on {listed(lead_names(each))} alone do not apply to its leads"
    if any(each.id in answered for each in known.overwritten):
        yield "its path held another signal when that was reviewed; those answers do not apply"
    for each in known.relatives:
        has_first_lead = lead_names(each)[0] in (lead.name for lead in scene.leads)
        if each.id in questioned and not has_first_lead:
            yield (
                f"its questions were answered on {listed(lead_names(each))}; the answers spread "
                "by the beats' shape there, and reach few beats in these leads"
            )


def _whose(recording: Recording) -> str:
    return f"subject {recording.subject}" if recording.has_named_subject else "its own subject"
