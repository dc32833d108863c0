"""A stream's samples on disk, so that they are learned as a file is, even after a kill."""

import os
from collections.abc import Callable
from dataclasses import replace
from io import FileIO

from saccade.agent.arrays import Floats
from saccade.daemon.inbox import STREAM_FILE, new_folder
from saccade.daemon.ledger import Job, Ledger
from saccade.daemon.models import StreamOptions
from saccade.ingest.streams import SAMPLE, stream_header
from saccade.memory.files import file_errors

PART_S = 3600
"""An endless stream is learned an hour at a time."""


class Tape:
    """Writes one stream into the inbox, as a job for each part. Values with a unit are in mV."""

    def __init__(self, options: StreamOptions, ledger: Ledger, queued: Callable[[], None]) -> None:
        self._options, self._ledger, self._queued = options, ledger, queued
        self._part: tuple[Job, FileIO] | None = None
        self._frames = self._parts = 0
        self.job: str | None = None
        """The id of the latest part's job."""

    @property
    def is_running(self) -> bool:
        """If not, the next write ends a part or begins one, and so waits for the disk."""
        return self._part is not None and self._frames < PART_S * self._options.fs

    def write(self, frames: Floats) -> None:
        """All of the frames, or none."""
        if not self.is_running:
            self.close()
        with file_errors("keep the stream"):
            self._part = self._part or self._begin()
            _append(self._part[1], frames.astype(SAMPLE).tobytes())
        self._frames += len(frames)

    def close(self) -> None:
        if self._part:
            job, file = self._part
            with file_errors("keep the stream"):
                os.fsync(file.fileno())
            self._ledger.advance(job, replace(job, state="queued", cause=""))
            file.close()
            self._part, self._frames = None, 0
            self._queued()

    def _begin(self) -> tuple[Job, FileIO]:
        options, folder = self._options, new_folder(self._ledger)
        path = folder / STREAM_FILE
        path.write_bytes(stream_header(options.fs, options.leads, "mV" if options.unit else ""))
        name = f"{options.name}_{self._parts + 1}" if self._parts else options.name
        job = Job(folder.name, "stream", "waiting", name, str(path), options.fs, options.leads)
        job = replace(job, subject=options.subject, cause="the stream is open")
        self._ledger.put(job)
        self.job, self._parts = job.id, self._parts + 1
        return job, FileIO(path, "ab")


def _append(file: FileIO, data: bytes) -> None:
    """An instant that a full disk has cut short would spoil those after it."""
    written = 0
    try:
        while written < len(data):
            written += file.write(data[written:])
    except OSError:
        file.truncate(file.tell() - written)
        file.seek(0, os.SEEK_END)
        raise
