"""A process that walks files, so that none can crash the daemon or hold up its answers."""

import multiprocessing
import os
import signal
from collections.abc import Sequence
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from threading import Thread

from saccade.batch import read_unattended
from saccade.daemon.ledger import Job
from saccade.daemon.observing import log_as_json
from saccade.errors import InputError
from saccade.memory.graph import LearnedFile
from saccade.memory.snapshot import Snapshot
from saccade.parcels import NO_TAGS, Receiver, Sender
from saccade.reading import Outcome, Request
from saccade.sources import Choice

NICENESS = 10
"""Files can wait; queries and streams cannot."""


class Died(Exception):
    """The process ended without an answer."""


class Walker:
    def __init__(self) -> None:
        self._process: BaseProcess | None = None
        self._sender, self._held = Sender(), NO_TAGS

    def walk(self, job: Job, snapshot: Snapshot, earlier: Sequence[LearnedFile] = ()) -> Outcome:
        """`earlier` is what was learned from the job's path before."""
        if not (self._process and self._process.is_alive()):
            self._start()
        parcel = self._sender.wrap(snapshot, self._held)
        try:
            self._pipe.send((job, parcel, earlier))
            answer: Outcome | str = self._pipe.recv()
        except (EOFError, OSError) as error:
            self.stop()
            raise Died from error
        self._held = parcel.tags
        if isinstance(answer, str):
            raise InputError(answer)
        return answer

    def stop(self) -> None:
        """From any thread. It holds nothing that is not on disk."""
        if process := self._process:
            process.kill()
            process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs:
            process.start()
        self._process, self._held = process, NO_TAGS


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log_as_json()  # its stderr is the daemon's log
    if os.name == "posix":
        os.nice(NICENESS)
    Thread(target=_end_with_parent, daemon=True).start()
    receiver = Receiver()
    try:
        while True:
            job, parcel, earlier = pipe.recv()
            pipe.send(_outcome(job, receiver.unwrap(parcel), earlier))
    except (EOFError, ConnectionError):
        return


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)


def _outcome(job: Job, snapshot: Snapshot, earlier: Sequence[LearnedFile]) -> Outcome | str:
    request = Request(subject=job.subject, lesson=True, discover=True, earlier=earlier)
    reading = read_unattended(job.name, job.path, Choice(job.fs, job.leads), request, snapshot)
    if isinstance(reading, str):
        return reading.removeprefix(f"{job.path}: ")
    [outcome] = reading.outcomes
    return outcome if outcome.lesson else "the memory has no prototypes to find anything with"
