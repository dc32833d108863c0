"""Live streams: walked in short blocks for an answer now, and kept on tape to be learned."""

import time
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from saccade.agent.arrays import Floats
from saccade.agent.blocks import Block, Cutter, Pace
from saccade.agent.labels import answers_for
from saccade.agent.lesson import SURPRISING_BITS
from saccade.agent.spawning import Match
from saccade.daemon.models import Heard, StreamOptions
from saccade.daemon.tape import Tape
from saccade.ingest import Lead, Scene
from saccade.ingest.labels import millivolts_per
from saccade.memory.plan import plan_of
from saccade.memory.snapshot import Snapshot
from saccade.reading import Reader, Request

LIVE = Pace(block=125, behind=2560, ahead=300)
"""A beat waits for its block and the look-ahead, which together stay under 2 s of an ECG."""
ENDLESS = 2**53


class Stream:
    """For one thread at a time."""

    def __init__(self, options: StreamOptions, snapshot: Snapshot, tape: Tape | None) -> None:
        self.options, self._tape = options, tape
        self.samples = 0
        self.heard_at = time.monotonic()
        self._scale = np.float64(millivolts_per(options.unit or "") or 1)
        leads = [Lead(name, options.fs, ENDLESS, bool(options.unit)) for name in options.leads]
        scene = Scene(options.name, tuple(leads), lambda: iter(()))
        request = Request(frozenset({"beats"}), options.subject)
        self._beats: list[dict[str, Any]] = []
        self._reader = Reader(scene, options.name, snapshot, request, self._take)
        self._cutter = Cutter([options.fs] * len(leads), self._reader.state.plan.rate_hz, LIVE)

    def feed(self, frames: Floats, latest: Snapshot) -> Heard:
        """`frames` has a row for each instant and a column for each lead."""
        with np.errstate(over="ignore"):
            frames = (frames * self._scale).astype(np.float32)
        frames[np.isinf(frames)] = np.nan
        if self._tape:
            self._tape.write(frames)
        self.samples += len(frames)
        self.heard_at = time.monotonic()
        self._follow(latest)
        return self._heard(list(self._cutter.feed(list(frames.T.copy()))))

    def end(self) -> Heard:
        if self._tape:
            self._tape.close()
        return self._heard(list(self._cutter.finish()))

    def _follow(self, latest: Snapshot) -> None:
        """A reviewer's answers about this subject take effect at once."""
        state = self._reader.state
        if self.options.subject and latest.structure is not state.snapshot.structure:
            answers = answers_for(plan_of(latest.structure), self.options.subject, "")
            snapshot = replace(state.snapshot, structure=latest.structure)
            self._reader.state = replace(state, snapshot=snapshot, answers=answers)

    def _take(self, _: str, table: pa.Table) -> None:
        self._beats = table.to_pylist() if len(table) else []

    def _heard(self, blocks: list[Block]) -> Heard:
        heard = Heard(self.samples, [], [], [], self._tape.jobs[-1:] if self._tape else [])
        for block in blocks:
            walked = self._reader.read(block)
            rate_hz = walked.state.plan.rate_hz
            heard.unreadable.extend(
                {
                    "start_seconds": round(float(each.start) / rate_hz, 4),
                    "stop_seconds": round(float(each.stop) / rate_hz, 4),
                    "cause": each.cause,
                }
                for each in walked.unreadable
            )
            if found := walked.found:
                heard.beats.extend(self._beats)
                spawned = (found.matches.match == Match.SPAWNED).tolist()
                heard.surprises.extend(
                    {name: beat[name] for name in ("beat", "seconds", "indicator")}
                    | {"bits": beat["surprise_bits"], "spawned": new}
                    for beat, new in zip(self._beats, spawned, strict=True)
                    if new or beat["surprise_bits"] >= SURPRISING_BITS
                )
        return heard
