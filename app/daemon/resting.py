"""What the daemon does between jobs: it consolidates the memory and backs it up."""

import ctypes
import gc
import platform
import time

import pyarrow as pa

from saccade.daemon import inbox
from saccade.daemon.consolidation import consolidation
from saccade.daemon.ledger import Ledger
from saccade.daemon.observing import Metrics, log
from saccade.daemon.owned import OwnedMemory
from saccade.daemon.settings import MB, Settings
from saccade.memory import backups

TRIM_S = 60.0
"""Between two measurements of the inbox, each of which visits every file in it."""


class Rest:
    def __init__(
        self, memory: OwnedMemory, ledger: Ledger, settings: Settings, metrics: Metrics
    ) -> None:
        self._memory, self._ledger, self._settings = memory, ledger, settings
        self._metrics = metrics
        kept = backups.listed(memory.home)
        self._backed_up_at = kept[-1].stat().st_mtime if kept else 0.0
        metrics.backup.set(self._backed_up_at)
        self._commit = self._consolidated = self._checked = self._backed_up = ""
        self._changed_at = self._unsaved_since = self._trimmed_at = time.monotonic()
        self.faults: list[str] = []

    def step(self, commit: str, busy: bool) -> None:
        now, settings = time.monotonic(), self._settings
        if commit != self._commit or busy:
            self._commit, self._changed_at = commit, now
        if commit == self._backed_up:
            self._unsaved_since = now
        idle = now - self._changed_at >= settings.idle_s
        if idle and commit != self._consolidated:
            self._consolidate()
        elif now - self._trimmed_at >= TRIM_S:
            self._trim()
        elif self.faults:
            if idle and commit != self._checked:  # an import may have repaired it
                self._back_up(commit)
        elif commit != self._backed_up:
            due = abs(time.time() - self._backed_up_at) >= settings.backup_s
            if due and (idle or now - self._unsaved_since >= settings.backup_s):
                self._back_up(commit)

    def _consolidate(self) -> None:
        self._trim()
        self._consolidated = self._commit  # so that a failure does not hold up the backup
        lesson = consolidation(self._memory)
        if lesson.revisions:
            self._memory.commit(lesson)
        self._commit = self._consolidated = self._memory.snapshot().commit
        compacted = self._memory.tidy()
        _give_back()
        log.info("consolidated", merged=len(lesson.revisions), compacted=compacted)

    def _trim(self) -> None:
        self._trimmed_at = time.monotonic()
        inbox.trim(self._ledger, self._settings.inbox_mb * MB)

    def _back_up(self, commit: str) -> None:
        """Damage must not rotate the sound backups away."""
        self._checked, self._backed_up_at = commit, time.time()
        # A faulty snapshot is dropped by the first check, so only the graph can fail the second.
        self.faults = self._memory.check() and self._memory.check()
        if self.faults:
            log.error("damaged", faults=self.faults)
            return
        path = self._memory.backup(self._settings.backups)
        self._backed_up = commit
        self._metrics.backup.set(self._backed_up_at)
        _give_back()
        log.info("backed up", file=path.name)


def _give_back() -> None:
    """The allocators keep what a checkpoint or a backup has freed, for every thread apart."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
