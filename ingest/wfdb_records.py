"""WFDB records, on disk or at an address, through the wfdb package."""

import re
import shutil
import weakref
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import wfdb

from saccade.errors import InputError
from saccade.ingest.finding import is_address
from saccade.ingest.gaps import blank
from saccade.ingest.labels import millivolts_per
from saccade.ingest.source import (
    MAX_SAMPLES,
    NO_DATE,
    Block,
    Channel,
    Source,
    check_channel_count,
    frames_per_block,
)
from saccade.ingest.wfdb_files import GAP, HEADER, files_of

PHYSIONET = "physionet://"
RATE_FIELD = 2  # of a header's first line; without it wfdb assumes 250 Hz


@dataclass(frozen=True)
class _Segment:
    record: str
    frames: int
    signals: Mapping[int, tuple[int, str]]
    """For each of the record's channels that is present: its index and its unit here."""


def read_wfdb(header: str) -> Source:
    """Open the record whose header has this absolute path or address."""
    record = header[: -len(HEADER)]
    files = {} if is_address(header) else files_of(Path(header))
    if all(Path(name).name == path.name for name, path in files.items()):
        return _read_record(record)
    # wfdb wants each name in the header's letter case, so it is given links that have them.
    links = Path(mkdtemp(prefix="saccade-"))
    try:
        for name, path in files.items():
            if Path(name).name == name:
                (links / name).symlink_to(path)
        source = _read_record(str(links / Path(record).name))
    except BaseException:
        shutil.rmtree(links)
        raise
    weakref.finalize(source.read, shutil.rmtree, links, ignore_errors=True)
    return source


def _read_record(record: str) -> Source:
    """`record` is an absolute path or an address, without `.hea`."""
    if record.startswith(PHYSIONET):
        record = _physionet_url(record.removeprefix(PHYSIONET))
    try:
        header = _header(record)
        if isinstance(header, wfdb.MultiSegmentHeader):
            signals, segments = _segments(record, header)
        else:
            signals = header.signals
            segments = [_segment(record, header, header.n_frames, range(len(signals)))]
    except ImportError as error:
        raise InputError(f"{error}; or download the record first") from error
    except FileNotFoundError as error:
        if is_address(record):
            raise InputError(
                "the record cannot be fetched; check the address and the connection, and download "
                "it first if it needs a sign-in"
            ) from error
        missing = Path(error.filename).name if error.filename else "a file of the record"
        raise InputError(
            f"{missing} is missing; a WFDB record needs its header and every file named in it"
        ) from error

    frames = sum(segment.frames for segment in segments)
    widths = [_width(signal) for signal in signals]
    units = [_common_unit(segments, channel) for channel in range(len(signals))]
    rate_hz = header.fs if header.n_frames is not None or _states_rate(record) else None

    def read(chosen: Sequence[int]) -> Iterator[Block]:
        step = frames_per_block(max(widths), sum(widths))
        for segment in segments:
            if not segment.signals.keys() & chosen:
                yield from blank([widths[i] for i in chosen], 0, segment.frames)
                continue
            for first in range(0, segment.frames, step):
                count = min(step, segment.frames - first)
                held = _values(segment, first, count, {i: units[i] for i in chosen})
                yield [held[i] if i in held else np.full(count * widths[i], np.nan) for i in chosen]

    channels = [
        Channel(signal.name or "", unit, rate_hz and rate_hz * width, frames * width)
        for signal, unit, width in zip(signals, units, widths, strict=True)
    ]
    start = None
    if header.base_time is not None:
        start = datetime.combine(header.base_date or NO_DATE, header.base_time)
    return Source(channels, read, start, all_leads=True)


def _physionet_url(place: str) -> str:
    """wfdb's own scheme needs a package for signing in, which open databases can do without."""
    if not re.match(r"[^/]+/\d+(\.\d+)+/.", place):
        raise InputError(f"name the database's version too, as in {PHYSIONET}mitdb/1.0.0/119")
    return f"{wfdb.io.download.config.db_index_url.rstrip('/')}/{place}"


def _header(record: str) -> Any:
    try:
        header = wfdb.read_header(record + HEADER)
    except (ValueError, IndexError) as error:
        raise InputError(
            f"{Path(record).name}{HEADER} is no valid WFDB header; copy it again"
        ) from error
    check_channel_count(header.n_signals)
    if not header.n_signals:
        raise InputError("the header lists no signals; give a record that has some")
    return header


def _states_rate(record: str) -> bool:
    if is_address(record):
        return True
    lines = (line.split() for line in Path(record + HEADER).read_bytes().splitlines())
    return len(next(line for line in lines if line and not line[0].startswith(b"#"))) > RATE_FIELD


def _segments(record: str, header: Any) -> tuple[Sequence[Any], list[_Segment]]:
    """Segments are read one by one, since wfdb joins them without regard to their units."""
    folder = record.removesuffix(Path(record).name)
    signals: Sequence[Any] = ()
    segments = []
    for listed in header.segments:
        if listed.name == GAP:
            segments.append(_Segment("", listed.n_frames, {}))
            continue
        own = _header(folder + listed.name)
        signals = signals or own.signals
        if not listed.n_frames:
            continue
        channels: Sequence[int] = range(len(signals))
        if header.layout == "variable":
            channels = [[s.name for s in signals].index(signal.name) for signal in own.signals]
        widths = [_width(signals[channel]) for channel in channels]
        if own.fs != header.fs or widths != [_width(signal) for signal in own.signals]:
            raise InputError(f"segment {listed.name} has other sampling rates; give it on its own")
        segments.append(_segment(folder + listed.name, own, listed.n_frames, channels))
    if (held := sum(segment.frames for segment in segments)) < (header.n_frames or 0):
        raise _truncated(header.n_frames, held, "its segments hold")
    return signals, segments


def _segment(record: str, header: Any, promised: int | None, channels: Sequence[int]) -> _Segment:
    if promised and _holds(record, promised):
        frames = promised
    else:
        lengths = range(1, promised or MAX_SAMPLES)
        frames = bisect_left(lengths, True, key=lambda length: not _holds(record, length))
        if promised:
            raise _truncated(promised, frames, f"the signal file of {Path(record).name} holds")
    signals = {
        channel: (
            index,
            signal.units if signal.adc_gain or not millivolts_per(signal.units) else "",
        )
        for index, (channel, signal) in enumerate(zip(channels, header.signals, strict=True))
    }
    return _Segment(record, frames, signals)


def _truncated(promised: int, held: int, holder: str) -> InputError:
    return InputError(
        f"truncated: the header promises {promised:,} samples, {holder} {held:,}; "
        "copy the record again"
    )


def _holds(record: str, frames: int) -> bool:
    """Reading the last frame is the one test that also works compressed and at an address."""
    try:
        wfdb.read_record(record + HEADER, layout="expanded", start=frames - 1, stop=frames)
    except (ValueError, RuntimeError):
        return False
    return True


def _width(signal: Any) -> int:
    return int(signal.samples_per_frame or 1)


def _common_unit(segments: Sequence[_Segment], channel: int) -> str:
    units = {segment.signals[channel][1] for segment in segments if channel in segment.signals}
    if len(units) == 1:
        return units.pop()
    return "mV" if units and all(map(millivolts_per, units)) else ""


def _values(segment: _Segment, first: int, count: int, units: Mapping[int, str]) -> dict[int, Any]:
    """The channels of `units` that the segment has, each in the unit asked for."""
    present = [channel for channel in units if channel in segment.signals]
    read = wfdb.read_record(
        segment.record + HEADER,
        layout="expanded",
        start=first,
        stop=first + count,
        channels=[segment.signals[channel][0] for channel in present],
    )
    values = dict(zip(present, read.signals.values, strict=True))
    for channel in present:
        own_unit = segment.signals[channel][1]
        if units[channel] and units[channel] != own_unit:
            values[channel] = values[channel] * millivolts_per(own_unit)
    return values
