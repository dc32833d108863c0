"""WFDB records, on disk or at an address, through the wfdb package."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

import wfdb

from saccade.errors import InputError
from saccade.ingest.source import (
    NO_DATE,
    Block,
    Channel,
    Source,
    check_channel_count,
    frames_per_block,
)


def read_wfdb(record: str) -> Source:
    """`record` is an absolute path or an address, without `.hea`."""
    header = wfdb.read_header(record)
    check_channel_count(header.n_signals)
    if isinstance(header, wfdb.MultiSegmentHeader):
        signals = wfdb.read_multi_segment_headers(record).signal_header.signals
    else:
        signals = header.signals
    frames = header.n_frames
    _check_end(record, frames)
    widths = [signal.samples_per_frame or 1 for signal in signals]
    step = frames_per_block(max(widths), sum(widths))

    def read(chosen: Sequence[int]) -> Iterator[Block]:
        for first in range(0, frames, step):
            yield _read(record, first, min(first + step, frames), list(chosen)).signals.values

    channels = [
        Channel(s.name or "", s.units if s.adc_gain else "", header.fs * width, frames * width)
        for s, width in zip(signals, widths, strict=True)
    ]
    start = None
    if header.base_time is not None:
        start = datetime.combine(header.base_date or NO_DATE, header.base_time)
    return Source(channels, read, start, all_leads=True)


def _read(record: str, first: int, stop: int, channels: list[int] | None = None) -> Any:
    return wfdb.read_record(record, layout="expanded", start=first, stop=stop, channels=channels)


def _check_end(record: str, frames: int) -> None:
    try:
        _read(record, frames - 1, frames)
    except ValueError as error:
        raise InputError(
            f"the header promises {frames:,} samples, more than the signal file holds; "
            "copy the record again"
        ) from error
