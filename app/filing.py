"""Committing a recording's lesson, and keeping a known recording's subject and path true."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from saccade.errors import InputError
from saccade.ingest.finding import is_address, locate
from saccade.learned import source_of
from saccade.memory.graph import LearnedFile, Lesson, Recording
from saccade.memory.memory import Memory
from saccade.notes import moved
from saccade.reading import Outcome


def learned_before(paths: Iterable[str], memory: Memory) -> dict[str, list[LearnedFile]]:
    """For each of these paths that has any, the recordings that were learned from it."""
    # A path that is not valid Unicode is refused when it is read, with a message of its own.
    given = {locate(path).encode(errors="replace").decode(): path for path in paths}
    found = defaultdict(list)
    for filed in memory.recordings_from(given):
        found[given[filed.recording.source]].append(filed)
    return dict(found)


def file_outcome(outcome: Outcome, subject: str, memory: Memory) -> tuple[bool, list[str]]:
    """Commit the lesson of a walk, if it has one. `subject` is the one that the user named, if any.

    Returns whether the recording was new to the memory, and all that the user should be told.
    """
    lesson = outcome.lesson
    if not (lesson and lesson.recording) or memory.commit(lesson):
        return lesson is not None, list(outcome.notes)
    return False, list(dict.fromkeys([*outcome.notes, *refile(lesson.recording, subject, memory)]))


def refile(read: Recording, subject: str, memory: Memory) -> list[str]:
    """Bring a learned recording up to date with a new reading of it, and say what changed."""
    stored = memory.recording(read.id)
    if not subject and read.has_named_subject and not stored.has_named_subject:
        subject = read.subject  # that of its beginning, or of its other leads
    changes, notes = {}, []
    if subject not in ("", stored.subject):
        changes["subject"] = subject
        notes.append(moved(stored, subject))
    if read.source not in ("", stored.source) and not _is_at_its_source(stored):
        changes["source"] = read.source
        notes.append(f"its signal is now read from {read.source}")
    if changes:
        memory.commit(Lesson(moves={read.id: changes}))
    return notes


def _is_at_its_source(recording: Recording) -> bool:
    """An address is taken on trust, since nobody has asked for it to be fetched."""
    if is_address(recording.source):
        return True
    if "leads" not in recording.details:  # an image
        return Path(recording.source).is_file()
    try:
        return bool(source_of(recording))
    except InputError:
        return False
