"""Finding a learned recording, and its signal, from what a user typed."""

from dataclasses import replace

from saccade.errors import InputError
from saccade.explain.chronicle import recording_id
from saccade.ingest import Scene, open_scene
from saccade.memory.graph import Recording
from saccade.memory.memory import Memory
from saccade.memory.plan import plan_of
from saccade.recognition import Views, recognise
from saccade.sources import Choice, Signal, one_scene


def locate(signal: Signal, choice: Choice, memory: Memory) -> Scene | Recording:
    """A signal that can be read, or else the learned recording of that name or id."""
    try:
        return one_scene(signal, choice)
    except InputError:
        if isinstance(signal, str) and memory.exists() and is_learned(signal, memory):
            return memory.recording(signal)
        raise


def learned(signal: Signal, choice: Choice, memory: Memory) -> Recording:
    plan_of(memory.snapshot().structure).require_signals()
    found = locate(signal, choice, memory)
    if isinstance(found, Recording):
        return found
    if memory.has_recording(key := recording_id(found)):
        return memory.recording(key)
    # The file may have been learned with other leads, or before it grew.
    filed = memory.recordings_from([found.source or ""])
    known = recognise(found, (each.recording for each in filed))
    candidates = known.beginnings or known.same or (() if choice.lead_list else known.other_leads)
    if len(candidates) == 1:
        return memory.recording(candidates[0].id)
    raise InputError(
        f"{found.name} has not been learned with these leads: run `saccade learn` on it first"
    )


def source_of(recording: Recording) -> Scene:
    """The signal that a recording was learned from, if its file still holds it."""
    leads, need = recording.details["leads"], f"this needs the signal of {recording.name}"
    if not recording.source:
        raise InputError(f"{need}, which was learned from an array: pass the array")
    rate_hz = leads[0]["rate_hz"] if len({lead["rate_hz"] for lead in leads}) == 1 else None
    try:
        scene = open_scene(
            recording.source, rate_hz=rate_hz, leads=[lead["name"] for lead in leads]
        )
    except InputError as error:
        raise InputError(f"{need}, and its source cannot be read: {error}") from error
    if not (learned_part := Views(scene).of(recording)):
        raise InputError(f"{need}, but {recording.source} has changed since it was learned")
    return replace(learned_part, name=recording.name)


def is_learned(name: str, memory: Memory) -> bool:
    cypher = "MATCH (r:Recording) WHERE r.name = $name OR r.id = $name RETURN r.id LIMIT 1"
    return bool(list(memory.query(cypher, {"name": name}).rows))
