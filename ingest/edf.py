"""EDF, EDF+ and BDF through edfio.

edfio loads a whole BDF file, and maps an EDF file so that memory grows as it is read. So it is
handed a few data records at a time, under the file's header, as if they were a file of their own.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import edfio

from saccade.errors import InputError
from saccade.ingest.gaps import Gap, fill_gaps, filled_length
from saccade.ingest.source import (
    BLOCK_VALUES,
    CHANGED,
    NO_DATE,
    Block,
    Channel,
    Source,
    check_channel_count,
    frames_per_block,
)

# The header, as the EDF specification lays it out.
PART_BYTES = 256  # the fixed part, and then each signal's part
START = slice(168, 184)
CONTINUITY = slice(192, 197)
RECORD_COUNT = slice(236, 244)
SIGNAL_COUNT = slice(252, 256)
LABEL_BYTES = 16
BYTES_BEFORE_WIDTHS = 216  # of each signal's part
NUMBER_BYTES = 8
BDF_MARK = b"\xff"
STILL_RECORDING = -1  # the record count that a recorder leaves if it is cut off
ANNOTATION_LABELS = (b"EDF Annotations", b"BDF Annotations")
ANONYMOUS_DATE = b"01.01.85"
FIRST_YEAR = 1985  # of the hundred that a two-digit year can mean

ONSET_JITTER_S = 0.002  # writers round the onsets of data records to the millisecond
MAX_RECORD_VALUES = 16 * BLOCK_VALUES  # a data record is decoded whole


@dataclass(frozen=True)
class _File:
    path: Path
    header: bytes
    records: int
    record_bytes: int
    records_per_block: int
    timekeeping: slice | None
    """Where in a data record its onset is written."""


def read_edf(path: Path) -> Source:
    file = _measure(path)
    described = _decode(file, b"")
    record_s = described.data_record_duration
    if not described.signals or record_s <= 0:
        raise InputError("holds no signals, only annotations; give the file with the recording")
    gaps = _gaps(file, record_s) if file.header[CONTINUITY].endswith(b"+D") else []
    signals: Sequence[edfio.EdfSignal | edfio.BdfSignal] = described.signals
    widths = [signal.samples_per_data_record for signal in signals]

    def decoded(chosen: Sequence[int]) -> Iterator[Block]:
        for data in _blocks(file):
            held = _decode(file, data).signals
            yield [s.data if _is_scaled(s) else s.digital for s in (held[i] for i in chosen)]

    def read(chosen: Sequence[int]) -> Iterator[Block]:
        return fill_gaps(decoded(chosen), [widths[i] for i in chosen], gaps)

    channels = [
        Channel(
            signal.label,
            signal.physical_dimension if _is_scaled(signal) else "",
            signal.sampling_frequency,
            filled_length(file.records, width, gaps),
        )
        for signal, width in zip(signals, widths, strict=True)
    ]
    return Source(channels, read, _start(file, described))


def _measure(path: Path) -> _File:
    try:
        with path.open("rb") as stream:
            header = stream.read(PART_BYTES)
            count, promised = int(header[SIGNAL_COUNT]), int(header[RECORD_COUNT])
            check_channel_count(count)
            header += stream.read(PART_BYTES * max(count, 0))
        labels = _fields(header[PART_BYTES:], LABEL_BYTES, count)
        widths_at = PART_BYTES + BYTES_BEFORE_WIDTHS * count
        widths = [int(field) for field in _fields(header[widths_at:], NUMBER_BYTES, count)]
        if min(widths) < 1 or len(header) < PART_BYTES * (count + 1):
            raise ValueError("incomplete header")
    except ValueError as error:
        raise InputError("the EDF header is cut short or damaged; copy the file again") from error

    sample_bytes = 3 if header.startswith(BDF_MARK) else 2
    record_bytes = sample_bytes * sum(widths)
    held = (path.stat().st_size - len(header)) // record_bytes
    if promised > held:
        raise InputError(
            f"truncated: the header promises {promised:,} data records, the file holds {held:,}; "
            "copy the file again"
        )
    if sum(widths) > MAX_RECORD_VALUES:
        raise InputError(
            f"a data record of {sum(widths):,} samples is over the limit of "
            f"{MAX_RECORD_VALUES:,}; export it with shorter data records"
        )
    timekeeping = None
    if notes := [i for i, label in enumerate(labels) if label in ANNOTATION_LABELS]:
        first = sample_bytes * sum(widths[: notes[0]])
        timekeeping = slice(first, first + sample_bytes * widths[notes[0]])
    records = held if promised <= STILL_RECORDING else promised
    step = frames_per_block(max(widths), sum(widths))
    return _File(path, header, records, record_bytes, step, timekeeping)


def _fields(data: bytes, size: int, count: int) -> list[bytes]:
    return [data[i * size : (i + 1) * size].strip() for i in range(count)]


def _blocks(file: _File) -> Iterator[bytes]:
    with file.path.open("rb") as stream:
        stream.seek(len(file.header))
        for first in range(0, file.records, file.records_per_block):
            size = min(file.records_per_block, file.records - first) * file.record_bytes
            data = stream.read(size)
            if len(data) < size:
                raise InputError(CHANGED)
            yield data


def _decode(file: _File, data: bytes) -> edfio.Edf | edfio.Bdf:
    header = bytearray(file.header)
    header[RECORD_COUNT] = b"%-8d" % (len(data) // file.record_bytes)
    if header.startswith(BDF_MARK):
        return edfio.read_bdf(header + data, header_encoding="utf-8")
    return edfio.read_edf(header + data, lazy_load_data=True, header_encoding="utf-8")


def _is_scaled(signal: edfio.EdfSignal | edfio.BdfSignal) -> bool:
    try:
        return (
            signal.physical_min != signal.physical_max and signal.digital_min != signal.digital_max
        )
    except ValueError:
        return False


def _onsets_s(file: _File) -> Iterator[float]:
    if file.timekeeping is None:
        raise InputError("is discontinuous, yet its data records have no times; export it again")
    for data in _blocks(file):
        for at in range(0, len(data), file.record_bytes):
            notes = data[at + file.timekeeping.start : at + file.timekeeping.stop]
            yield float(notes.partition(b"\x14")[0])


def _gaps(file: _File, record_s: float) -> list[Gap]:
    gaps, first_s, delay_s = [], 0.0, 0.0
    for record, onset_s in enumerate(_onsets_s(file)):
        if not record:
            first_s = onset_s
        late_s = onset_s - first_s - record * record_s
        if late_s < delay_s - ONSET_JITTER_S:
            raise InputError(
                f"data record {record} starts at {onset_s:g} s, before the one before it ends; "
                "export it as a continuous recording"
            )
        if late_s > delay_s + ONSET_JITTER_S:
            delay_s = late_s
            gaps.append(Gap(record, delay_s / record_s))
    return gaps


def _start(file: _File, described: edfio.Edf | edfio.Bdf) -> datetime | None:
    # edfio's own start time loads every annotation. A start that is malformed is merely unknown.
    with suppress(ValueError):
        fields = file.header[START]
        day, month, year, hour, minute, second = map(int, re.findall(rb"\d\d?", fields))
        start = datetime(FIRST_YEAR + (year - FIRST_YEAR) % 100, month, day, hour, minute, second)
        hidden = described.local_recording_identification.split()[:2] == ["Startdate", "X"]
        if hidden or fields.startswith(ANONYMOUS_DATE):
            start = datetime.combine(NO_DATE, start.time())
        return start + timedelta(seconds=next(_onsets_s(file), 0) if file.timekeeping else 0)
    return None
