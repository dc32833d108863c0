"""The running daemon: its memory, its jobs and the threads that work on them."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from threading import Event, Thread
from typing import Any

from saccade.daemon import inbox
from saccade.daemon.learner import Learner
from saccade.daemon.ledger import Ledger
from saccade.daemon.observing import Metrics, log
from saccade.daemon.owned import OwnedMemory
from saccade.daemon.presence import Presence
from saccade.daemon.resting import Rest
from saccade.daemon.settings import Settings
from saccade.daemon.switchboard import Switchboard
from saccade.daemon.watching import Watcher
from saccade.errors import SaccadeError
from saccade.memory.plan import plan_of
from saccade.parcels import Sender

TICK_S = 0.5
SCAN_SHARE = 0.05
"""Of the daemon's time, at most, goes into scanning folders, however large they are."""
BACK_OFF_S = 5.0
"""After a failure such as a full disk, before the same work is tried again."""
LISTED = 20
"""Files of each kind that `status` names."""


class Daemon:
    def __init__(self, memory: OwnedMemory, settings: Settings, presence: Presence) -> None:
        self.memory, self.settings, self.presence = memory, settings, presence
        self.ledger, self.metrics, self.sender = Ledger(memory.home), Metrics(), Sender()
        self.queued, self._stopping = Event(), Event()
        self.switchboard = Switchboard(
            memory.snapshot(), settings.streams, self.ledger, self.metrics, self.queued.set
        )
        self._learner = Learner(memory, self.ledger, self.metrics, self._stopping)
        self._rest = Rest(memory, self.ledger, settings, self.metrics)
        self._watcher = Watcher(settings, self.ledger, memory.home)
        self._failing: dict[str, str] = {}

    @contextmanager
    def running(self) -> Iterator[None]:
        inbox.recover(self.ledger)
        steps = (self._learn, self._watch, self._tend_streams)
        threads = [Thread(target=self._repeat, args=(step,)) for step in steps]
        with closing(self.ledger), closing(self.switchboard):
            for thread in threads:
                thread.start()
            try:
                yield
            finally:
                self._stopping.set()
                for thread in threads:
                    while thread.is_alive():
                        self.queued.set()
                        self._learner.walker.stop()
                        thread.join(TICK_S)

    @property
    def troubles(self) -> list[str]:
        return [*self._failing.copy().values(), *self._rest.faults]

    def status(self) -> dict[str, Any]:
        about = {
            "url": self.presence.url,
            "pid": os.getpid(),
            "watching": [str(folder) for folder in self.settings.watch],
            "streams": len(self.switchboard),
            "jobs": self.ledger.counts(),
            "waiting": {j.path: j.cause for j in self.ledger.listed("waiting", "watched", LISTED)},
            "unreadable": {j.path: j.cause for j in self.ledger.listed("unreadable", None, LISTED)},
            "troubles": self.troubles,
        }
        return self.memory.status() | {"daemon": about}

    def _repeat(self, step: Callable[[], float]) -> None:
        """A step says how long to pause after it."""
        pause_s = 0.0
        while not self._stopping.wait(pause_s):
            try:
                pause_s = step()
                self._failing.pop(step.__name__, None)
            except Exception as error:
                if self._failing.get(step.__name__) != str(error):
                    foreseen = isinstance(error, SaccadeError | OSError)
                    log.error("failing", cause=str(error), exc_info=not foreseen)
                self._failing[step.__name__], pause_s = str(error), BACK_OFF_S

    def _learn(self) -> float:
        self.queued.clear()
        self.switchboard.latest = snapshot = self.memory.snapshot()
        # A blank memory can read nothing, so its jobs wait until it has been taught.
        plan = plan_of(snapshot.structure)
        job = self.ledger.next() if plan.root or plan.image_root else None
        self._rest.step(snapshot.commit, busy=job is not None)
        if job:
            self._learner.learn(job)
        else:
            self.queued.wait(TICK_S)
        return 0

    def _watch(self) -> float:
        began = time.thread_time()
        if self._watcher.scan():
            self.queued.set()
        return max(TICK_S, (time.thread_time() - began) / SCAN_SHARE)

    def _tend_streams(self) -> float:
        self.switchboard.end_silent()
        return BACK_OFF_S
