"""The file in which the daemon keeps a live stream. Nothing in it has to be guessed.

One line of JSON gives the rate, the leads' names and their unit. The rest is little-endian 32-bit
floats, lead by lead within each instant, so the file may end anywhere.
"""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from saccade.ingest.source import Block, Channel, Source, frames_per_block

STREAM_SUFFIX = ".samples"
SAMPLE = np.dtype("<f4")


def stream_header(rate_hz: float, leads: Sequence[str], unit: str) -> bytes:
    """The first line of a stream's file. An empty unit means that it is unknown."""
    return f"{json.dumps({'rate_hz': rate_hz, 'leads': list(leads), 'unit': unit})}\n".encode()


def read_stream(path: Path) -> Source:
    with path.open("rb") as file:
        header, start = json.loads(file.readline()), file.tell()
    width = len(header["leads"])
    frames = (path.stat().st_size - start) // (width * SAMPLE.itemsize)

    def read(chosen: Sequence[int]) -> Iterator[Block]:
        step = frames_per_block(1, width)
        with path.open("rb") as file:
            file.seek(start)
            for first in range(0, frames, step):
                values = np.fromfile(file, SAMPLE, min(step, frames - first) * width)
                yield [values[lead::width] for lead in chosen]

    channels = [Channel(n, header["unit"], header["rate_hz"], frames) for n in header["leads"]]
    return Source(channels, read, all_leads=True)
