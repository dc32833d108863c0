"""Committing a recording's lesson, and keeping a known recording's subject and path true."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from saccade.errors import InputError
from saccade.ingest.finding import is_address, locate
from saccade.learned import source_of
from saccade.memory.graph import Filed, Lesson, Recording
from saccade.memory.memory import Memory


def learned_before(paths: Iterable[str], memory: Memory) -> dict[str, list[Filed]]:
    """For each of these paths that has any, the recordings that were learned from it."""
    # A path that is not valid Unicode is refused when it is read, with a message of its own.
    given = {locate(path).encode(errors="replace").decode(): path for path in paths}
    found = defaultdict(list)
    for filed in memory.recordings_from(given):
        found[given[filed.recording.source]].append(filed)
    return dict(found)


def file_lesson(lesson: Lesson, subject: str, memory: Memory) -> tuple[bool, list[str]]:
    """Commit a recording's lesson. `subject` is the one that the user named, if any.

    Returns whether the recording was new and, if it was not, what has changed about it.
    """
    assert lesson.recording is not None
    if memory.commit(lesson):
        return True, []
    return False, refile(lesson.recording, subject, memory)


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


def moved(recording: Recording, subject: str) -> str:
    return f"moved from {whose(recording)} to subject {subject}, with the answers given on it"


def whose(recording: Recording) -> str:
    return f"subject {recording.subject}" if recording.has_named_subject else "its own subject"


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
