"""Watched folders. They are polled, since network shares send no events, and only ever read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from math import inf
from pathlib import Path
from time import monotonic

from saccade.daemon.ledger import Job, Ledger, watched_id
from saccade.daemon.settings import Settings
from saccade.daemon.stamps import Stamp, stamps_of
from saccade.errors import InputError
from saccade.ingest.finding import files_needed, find_recordings, stem
from saccade.ingest.folders import folders_below
from saccade.ingest.image_files import find_images, is_image

MOST_DOUBLINGS = 8
"""A file that changes once queued waits twice as long, or a log would be read at every line."""


class Watcher:
    def __init__(self, settings: Settings, ledger: Ledger, home: Path) -> None:
        self._settings, self._ledger, self._home = settings, ledger, home
        self._seen: list[Stamp] | None = None
        self._settling: dict[str, tuple[Job, float]] = {}
        """With the time at which each is due."""
        self._doublings: dict[str, int] = {}
        self._known: dict[str, set[object]] = {}
        """By job, the sizes and times that its files were last seen with."""
        self._gone: set[str] = set()
        for job in ledger.listed(origin="watched"):
            retry = job.state in ("waiting", "unreadable")  # this start may have another --fs
            self._known[job.id] = set() if retry else _nameless(job.stamps)

    def scan(self) -> bool:
        """Whether anything was queued."""
        seen, now = stamps_of(self._files()), monotonic()
        if seen != self._seen:
            self._survey({stamp[0]: stamp for stamp in seen}, now)
            self._seen = seen
        settled = [
            replace(self._carried(job), state="queued", cause="")
            for job, due in self._settling.values()
            if now >= due
        ]
        self._ledger.put(*settled)
        for job in settled:
            del self._settling[job.id]
        return bool(settled)

    def _files(self) -> Iterator[str]:
        for root in self._settings.watch:
            for folder, names in folders_below(root, without=self._home):
                yield from (f"{folder}{os.sep}{name}" if name else folder for name in names)

    def _survey(self, stamps: dict[str, Stamp], now: float) -> None:
        fs, leads = self._settings.fs, list(self._settings.leads)
        changed, present = [], set()
        for name, path, files in _recordings(self._settings.watch):
            if path not in stamps:
                continue
            present.add(key := watched_id(path))
            if refused := _refused(key, name, path):
                changed += [] if key in self._known else [refused]
                continue
            own = [stamps[file] for file in files if file in stamps]
            seen, known = _nameless(own), self._known.get(key, set())
            # A part that goes away is no news of a recording that has been dealt with.
            if seen == known or (seen < known and key not in self._settling):
                continue
            missing = [Path(file).name for file in files if file not in stamps]
            cause = f"{missing[0]} has not arrived" if missing else "it may still be being written"
            job = Job(key, "watched", "waiting", name, path, fs, leads, stamps=own)
            changed.append(self._carried(replace(job, cause=cause)))
            self._settling[key] = job, (inf if missing else now + self._patience_s(key))
        self._ledger.put(*changed)
        self._known |= {job.id: _nameless(job.stamps) for job in changed}
        # What was learned or forgotten is remembered, since a share that is down looks empty.
        missed, self._gone = self._gone, set(self._known) - present
        for key in self._gone:
            self._settling.pop(key, None)
            gone = self._ledger.get(key)
            if gone and gone.state in ("waiting", "unreadable"):
                self._ledger.drop(key)
                del self._known[key]
            elif gone and gone.recording and key not in missed:
                # It may have been moved by copying, and then the copy is its recording's source.
                copies = self._ledger.duplicates_of(gone.recording)
                self._ledger.queue_again([job for job in copies if job.id in present][:1])

    def _patience_s(self, key: str) -> float:
        if self._known.get(key) and key not in self._settling:
            self._doublings[key] = min(self._doublings.get(key, 0) + 1, MOST_DOUBLINGS)
        return self._settings.settle_s * (1 << self._doublings.get(key, 0))

    def _carried(self, job: Job) -> Job:
        was = self._ledger.get(job.id) or job
        return replace(job, recording=was.recording)


def _nameless(stamps: Sequence[Stamp]) -> set[object]:
    """Without the paths, which the job of a forgotten recording no longer has."""
    return {stamp[1:] for stamp in stamps}


def _refused(key: str, name: str, path: str) -> Job | None:
    """For what its path alone shows that it cannot be learned."""
    if path.encode(errors="replace").decode() != path:
        name, path = ascii(name)[1:-1], ascii(path)[1:-1]
        cause = "its path is not UTF-8 text: rename it"
    elif is_image(path):
        cause = "it is an image, and the daemon learns only signals"
    else:
        return None
    return Job(key, "watched", "unreadable", name, path, cause=cause)


def _recordings(roots: Sequence[Path]) -> Iterator[tuple[str, str, list[str]]]:
    """The name and path of each, and all the files that it needs. Images are among them."""
    for name, path in find_recordings(roots):
        yield name, path, files_needed(path)
    for root in roots:
        with suppress(InputError):  # it holds none
            yield from ((stem(path), path, [path]) for _, path in find_images([str(root)]))
