"""A stream's samples on disk, so that they are learned as a file is, even after a kill."""

import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from saccade.agent.arrays import Floats
from saccade.daemon.inbox import new_folder
from saccade.daemon.ledger import Job, Ledger
from saccade.daemon.models import StreamOptions
from saccade.memory.files import file_errors

PART_S = 3600
"""An endless stream is learned an hour at a time."""
EXACT = "%.9g"
"""Enough digits to give the same 32-bit float back."""


class Tape:
    """CSV, since it is the one format read here that holds any float and can end anywhere."""

    def __init__(self, options: StreamOptions, ledger: Ledger, queued: Callable[[], None]) -> None:
        self._options, self._ledger, self._queued = options, ledger, queued
        self._line = ",".join([EXACT] * len(options.leads)) + "\n"
        self._job: Job | None = None
        self._frames = self._parts = 0
        self.job: str | None = None
        """The id of the latest part's job."""

    def write(self, frames: Floats) -> None:
        """All of the frames, or none."""
        if self._frames >= PART_S * self._options.fs:
            self.close()
        text = self._line * len(frames) % tuple(frames.ravel().tolist())
        with file_errors("keep the stream"):
            self._job = self._job or self._begin()
            with open(self._job.path, "ab") as file:  # noqa: PTH123
                end = file.tell()
                try:
                    file.write(text.encode())
                    file.flush()
                except OSError:
                    os.truncate(self._job.path, end)
                    raise
        self._frames += len(frames)

    def close(self) -> None:
        if job := self._job:
            if self._ledger.get(job.id):
                with file_errors("keep the stream"), Path(job.path).open("ab") as file:
                    os.fsync(file.fileno())
            self._ledger.advance(job, replace(job, state="queued", cause=""))
            self._job, self._frames = None, 0
            self._queued()

    def _begin(self) -> Job:
        options, folder = self._options, new_folder(self._ledger)
        path = folder / "stream.csv"
        titles = (f"{lead} (mV)" if options.unit else lead for lead in options.leads)
        path.write_bytes(f"{','.join(titles)}\n".encode())
        name = f"{options.name}_{self._parts + 1}" if self._parts else options.name
        job = Job(folder.name, "stream", "waiting", name, str(path), options.fs, options.leads)
        job = replace(job, subject=options.subject, cause="the stream is open")
        self._ledger.put(job)
        self.job, self._parts = job.id, self._parts + 1
        return job
