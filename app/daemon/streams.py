"""A live stream: walked for an answer now, and kept on tape to be learned."""

import time
from threading import RLock

import numpy as np

from saccade.agent.arrays import Floats
from saccade.daemon.live_walk import LiveWalk, News
from saccade.daemon.models import Heard, StreamOptions
from saccade.daemon.tape import Tape
from saccade.explain.tables import Source
from saccade.ingest import Lead
from saccade.ingest.labels import millivolts_per
from saccade.memory.snapshot import Snapshot

ENDLESS = 2**53


class Stream:
    """For the thread that holds its `lock`."""

    def __init__(self, options: StreamOptions, snapshot: Snapshot, tape: Tape | None) -> None:
        self.options, self._tape = options, tape
        self.lock = RLock()
        self.samples = 0
        self.heard_at = time.monotonic()
        self._scale = np.float64(millivolts_per(options.unit or "") or 1)
        leads = [Lead(name, options.fs, ENDLESS, bool(options.unit)) for name in options.leads]
        self._walk = LiveWalk(Source(options.name, leads), snapshot, options.subject)

    @property
    def waits_for_disk(self) -> bool:
        return self._tape is not None and not self._tape.is_running

    def feed(self, frames: Floats, latest: Snapshot) -> Heard:
        """`frames` has a row for each instant and a column for each lead."""
        if self._scale != 1 or frames.dtype != np.float32:
            with np.errstate(over="ignore"):
                frames = (frames * self._scale).astype(np.float32)
        if np.count_nonzero(infinite := np.isinf(frames)):
            frames = np.where(infinite, np.float32(np.nan), frames)
        if self._tape:
            self._tape.write(frames)
        self.samples += len(frames)
        self._walk.heed(latest)
        news = self._walk.feed(frames)
        self.heard_at = time.monotonic()  # the first walk may compile, which is no silence
        return self._heard(news)

    def end(self) -> Heard:
        if self._tape:
            self._tape.close()
        return self._heard(self._walk.end())

    def _heard(self, news: News) -> Heard:
        job = self._tape.job if self._tape else None
        return Heard(self.samples, news.beats, news.surprises, news.unreadable, job)
