"""The open streams. Brief messages are walked on the event loop, and all else on one thread."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TypeVar
from uuid import uuid4

import msgspec
import numpy as np
from fastapi import HTTPException

from saccade.agent.arrays import Floats
from saccade.daemon.ledger import Ledger
from saccade.daemon.models import Heard, StreamOptions
from saccade.daemon.observing import Metrics
from saccade.daemon.refusals import too_many
from saccade.daemon.streams import Stream
from saccade.daemon.tape import Tape
from saccade.errors import InputError
from saccade.memory.snapshot import Snapshot

T = TypeVar("T")
SILENT_S = 120.0
"""A stream that sends nothing for this long has ended. Until then its sender may reconnect."""
LONGEST_MESSAGE_S = 60
"""Of signal: other long messages wait while one is walked."""
BRIEF_S = 2
"""Of signal. Passing so little to a thread doubles its cost, as the two fight over the GIL."""


class Switchboard:
    def __init__(
        self,
        latest: Snapshot,
        most: int,
        ledger: Ledger,
        metrics: Metrics,
        queued: Callable[[], None],
    ) -> None:
        self.latest = latest
        """Kept fresh by the daemon, since asking the memory would wait for a commit or backup."""
        self._most, self._ledger, self._metrics, self._queued = most, ledger, metrics, queued
        self._streams: dict[str, Stream] = {}
        self._thread = ThreadPoolExecutor(1, "streams")
        self._warm = False
        """Whether a beat has been told. The first loads the walk, or even compiles it."""
        metrics.streams.set_function(self.__len__)

    def __len__(self) -> int:
        return len(self._streams)

    async def run(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    def open(self, options: StreamOptions, snapshot: Snapshot) -> str:
        if len(self) >= self._most:
            raise too_many(f"{self._most} streams are open, which is the limit")
        tape = Tape(options, self._ledger, self._queued) if options.learn else None
        self._streams[key := uuid4().hex[:16]] = Stream(options, snapshot, tape)
        return key

    def stream(self, key: str) -> Stream:
        if not (stream := self._streams.get(key)):
            raise HTTPException(HTTPStatus.NOT_FOUND, "there is no such open stream")
        return stream

    async def hear(self, key: str, message: bytes | str, at: int | None = None) -> Heard:
        """A message that is refused leaves the stream as it was."""
        stream = self.stream(key)
        frames, rate_hz = _frames(message, len(stream.options.leads)), stream.options.fs
        if (seconds := len(frames) / rate_hz) > LONGEST_MESSAGE_S:
            cause = f"a message holds at most {LONGEST_MESSAGE_S} s of signal, not {seconds:g}"
            raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, cause)
        if self._warm and seconds <= BRIEF_S and stream.lock.acquire(blocking=False):
            try:
                if not stream.waits_for_disk:
                    return self._feed(key, frames, at)
            finally:
                stream.lock.release()
        heard = await self.run(self._feed, key, frames, at)
        self._warm |= bool(heard.beats)
        return heard

    def _feed(self, key: str, frames: Floats, at: int | None) -> Heard:
        stream = self.stream(key)
        with stream.lock:
            if at not in (None, stream.samples):
                raise HTTPException(HTTPStatus.CONFLICT, f"the next sample is {stream.samples}")
            self._metrics.streamed.inc(len(frames) / stream.options.fs)
            return stream.feed(frames, self.latest)

    def end(self, key: str) -> Heard:
        stream = self.stream(key)
        with stream.lock:
            del self._streams[key]
            return stream.end()

    def end_silent(self, after_s: float = SILENT_S) -> None:
        """From any other thread."""

        def end() -> None:
            for key, stream in list(self._streams.items()):
                if time.monotonic() - stream.heard_at >= after_s:
                    self.end(key)

        self._thread.submit(end).result()

    def close(self) -> None:
        with self._thread:
            self.end_silent(0)


def _frames(message: bytes | str, leads: int) -> Floats:
    """Bytes are little-endian 32-bit floats; text is a JSON list, where null is a gap."""
    try:
        if isinstance(message, bytes):
            values = np.frombuffer(message, "<f4")
        else:
            values = np.array(msgspec.json.decode(message, type=list[float | None]), np.float64)
        if values.size:
            return values.reshape(-1, leads)
    except ValueError:
        pass
    raise InputError(
        f"samples are 32-bit floats or a JSON list of numbers, {leads} for each instant"
    )
