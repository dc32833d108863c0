"""Watched folders. They are polled, since network shares send no events, and only ever read."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from hashlib import sha256
from math import inf
from pathlib import Path
from time import monotonic

from saccade.daemon.ledger import Job, Ledger
from saccade.daemon.settings import Settings
from saccade.daemon.stamps import Stamp, stamps_of
from saccade.errors import InputError
from saccade.ingest.finding import HEADER, find_recordings, owners_in, stem
from saccade.ingest.image_files import find_images, is_image

NO_FILE = ("~", f"~{HEADER}")
"""What a WFDB header names where it has a gap."""
MOST_DOUBLINGS = 8
"""A file that changes once queued waits twice as long, or a log would be read at every line."""


class Watcher:
    def __init__(self, settings: Settings, ledger: Ledger, home: Path) -> None:
        self._settings, self._ledger, self._home = settings, ledger, f"{home.resolve()}{os.sep}"
        self._seen: list[Stamp] | None = None
        self._settling: dict[str, tuple[Job, float]] = {}
        """With the time at which each is due."""
        self._doublings: dict[str, int] = {}
        self._known: dict[str, list[Stamp]] = {}
        for job in ledger.listed(origin="watched"):
            retry = job.state in ("waiting", "unreadable")  # this start may have another --fs
            self._known[job.id] = [] if retry else job.stamps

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
            for folder, _, names in os.walk(root):
                if not f"{folder}{os.sep}".startswith(self._home):
                    yield from (f"{folder}{os.sep}{name}" for name in names)

    def _survey(self, stamps: dict[str, Stamp], now: float) -> None:
        fs, leads = self._settings.fs, list(self._settings.leads)
        changed, present = [], set()
        for name, path, files in _recordings(self._settings.watch):
            if path not in stamps:
                continue
            present.add(key := sha256(os.fsencode(path)).hexdigest()[:16])
            if refused := _refused(key, name, path):
                changed += [] if key in self._known else [refused]
                continue
            own = [stamps[file] for file in files if file in stamps]
            known = self._known.get(key, [])
            # A part that goes away is no news of a recording that has been dealt with.
            if own == known or (set(own) < set(known) and key not in self._settling):
                continue
            missing = [Path(file).name for file in files if file not in stamps]
            cause = f"{missing[0]} has not arrived" if missing else "it may still be being written"
            job = Job(key, "watched", "waiting", name, path, fs, leads, stamps=own)
            changed.append(self._carried(replace(job, cause=cause)))
            self._settling[key] = job, (inf if missing else now + self._patience_s(key))
        self._ledger.put(*changed)
        self._known |= {job.id: job.stamps for job in changed}
        # What was learned or forgotten is remembered, since a share that is down looks empty.
        for key in set(self._known) - present:
            self._settling.pop(key, None)
            if (gone := self._ledger.get(key)) and gone.state in ("waiting", "unreadable"):
                self._ledger.drop(key)
                del self._known[key]

    def _patience_s(self, key: str) -> float:
        if self._known.get(key) and key not in self._settling:
            self._doublings[key] = min(self._doublings.get(key, 0) + 1, MOST_DOUBLINGS)
        return self._settings.settle_s * (1 << self._doublings.get(key, 0))

    def _carried(self, job: Job) -> Job:
        was = self._ledger.get(job.id) or job
        return replace(job, recording=was.recording, learned_from=was.learned_from)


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

    @cache
    def parts(folder: Path) -> dict[Path, list[Path]]:
        owners, named = owners_in(folder), defaultdict(list)
        for name, header in owners.of_signal.items():
            named[header].append(folder / name)
        for segment, header in owners.of_segment.items():
            named[header] += [segment, *named[segment]]
        return named

    for name, path in find_recordings(roots):
        needs = parts(Path(path).parent)[Path(path)] if path.endswith(HEADER) else []
        yield name, path, [path, *(str(file) for file in needs if file.name not in NO_FILE)]
    for root in roots:
        with suppress(InputError):  # it holds none
            yield from ((stem(path), path, [path]) for _, path in find_images([str(root)]))
