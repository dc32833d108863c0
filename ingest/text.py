"""CSV and other text, as devices and spreadsheets write it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from saccade.errors import InputError
from saccade.ingest.gaps import fill_gaps, filled_length
from saccade.ingest.source import CHANGED, CHUNK_SAMPLES, Block, Channel, Source
from saccade.ingest.text_cells import clock_time
from saccade.ingest.text_clock import Clock, Unwrapper, find_clocks
from saccade.ingest.text_layout import Field, Layout, read_layout
from saccade.ingest.text_rows import Rows, column, labelled, read_head, read_rows
from saccade.ingest.timing import Timeline, Timing, fit

MAX_TEXT_GB = 200  # 14 days of three leads at 1000 Hz, with time stamps, take 60
MAX_FOOTER_ROWS = 20  # more rows without values are damage, not a closing remark
MAX_BLANK_LINES = 3  # in a row; more are missing samples rather than spacing
NOMINAL_AGREEMENT = 0.02  # a device's real rate can be this far from the one that it states


def read_text(path: Path) -> Source:
    if path.stat().st_size > MAX_TEXT_GB * 1e9:
        raise InputError(f"is over the limit of {MAX_TEXT_GB} GB for text; split it, or use EDF")
    layout = read_layout(read_head(path))
    with closing(read_rows(path, layout)) as blocks:
        first = next(blocks)
    clocks = find_clocks({field: column(first, field, layout).values for field in layout.fields})
    signals = [field for field in layout.fields if all(field != clock.field for clock in clocks)]
    if not signals:
        raise InputError(
            "has no column of plain numbers beside times and counts; export the signal as such"
        )
    count, timing = _scan(path, layout, clocks[0] if clocks else None, signals)
    rate_hz, rate_error = _rate(layout.preamble.rate_hz, timing)

    def parsed(chosen: Sequence[int]) -> Iterator[Block]:
        left = count
        for rows in read_rows(path, layout):
            values = [_samples(rows, signals[i], layout, left) for i in chosen]
            for at in range(0, len(values[0]), CHUNK_SAMPLES):
                yield [lead[at : at + CHUNK_SAMPLES] for lead in values]
            left -= len(values[0])
            if not left:
                return
        raise InputError(CHANGED)

    def read(chosen: Sequence[int]) -> Iterator[Block]:
        return fill_gaps(parsed(chosen), [1] * len(chosen), timing.gaps)

    samples = filled_length(count, 1, timing.gaps)
    channels = [Channel(field.name, field.unit, rate_hz, samples) for field in signals]
    stamps = (clock_time(field.first_cell) for field in layout.fields if field.clock)
    start = layout.preamble.start or next(filter(None, stamps), None)
    return Source(channels, read, start, rate_error=rate_error)


def _scan(
    path: Path, layout: Layout, clock: Clock | None, signals: Sequence[Field]
) -> tuple[int, Timing]:
    """Reads the whole file once, for the number of rows of samples and their timing."""
    timeline, unwrap = Timeline(), Unwrapper(clock) if clock else None
    count, last_line = 0, layout.skipped_lines
    footer: list[int] = []
    hollow: list[int] = []
    for rows in read_rows(path, layout):
        leading = column(rows, clock.field if clock else signals[0], layout)
        wordy = ~np.isfinite(leading.values) if clock else leading.unreadable
        wordy = wordy | labelled(rows, layout.fields[0])
        footer += rows.lines[wordy][: MAX_FOOTER_ROWS + 1].tolist()
        hollow = (hollow + rows.hollow_lines[:1].tolist())[:1]
        lines = rows.lines[~wordy]
        if footer and (len(footer) > MAX_FOOTER_ROWS or (lines > footer[0]).any()):
            raise _unreadable(footer[0], clock.field if clock else signals[0])
        if not len(lines):
            continue
        if clock and unwrap:
            timeline.add(unwrap(leading.values[~wordy]), lines, counts=clock.counts)
        else:
            _check_spacing(lines, last_line, hollow)
        count, last_line = count + len(lines), int(lines[-1])
    if clock and count:
        return count, fit(timeline, clock.unit_s, guess_unit=clock.guess_unit)
    return count, Timing(None, 0.0, [])


def _check_spacing(lines: NDArray[np.int64], last_line: int, hollow: Sequence[int]) -> None:
    """Without a time column, nothing tells an empty row from a missing sample."""
    skipped = np.diff(lines, prepend=last_line) - 1
    doubtful = [*hollow, *(lines - skipped)[skipped > MAX_BLANK_LINES][:1]]
    if doubtful and min(doubtful) < lines[-1]:
        raise InputError(
            f"line {min(doubtful)} is empty, and no time column tells whether samples are missing; "
            "write NaN for each missing sample, or delete the empty rows"
        )


def _rate(stated_hz: float | None, timing: Timing) -> tuple[float | None, float]:
    if stated_hz is None or timing.rate_hz is None:
        return (stated_hz, 0.0) if stated_hz else (timing.rate_hz, timing.rate_error)
    if math.isclose(stated_hz, timing.rate_hz, rel_tol=timing.rate_error):
        return stated_hz, 0.0
    if math.isclose(stated_hz, timing.rate_hz, rel_tol=NOMINAL_AGREEMENT):
        return timing.rate_hz, timing.rate_error
    raise InputError(
        f"states a sampling rate of {stated_hz:g} Hz, but its times show {timing.rate_hz:g} Hz; "
        "delete whichever is wrong"
    )


def _samples(rows: Rows, field: Field, layout: Layout, count: int) -> NDArray[np.float64]:
    cells = column(rows, field, layout)
    if cells.unreadable[:count].any():
        raise _unreadable(rows.lines[cells.unreadable.argmax()], field)
    return cells.values[:count]


def _unreadable(line: int, field: Field) -> InputError:
    # The cell is not quoted: in exports joined end to end, it may be a patient's name.
    kind = "time" if field.clock else "number"
    return InputError(
        f"line {line} has no {kind} in column {field.position + 1}; correct or delete the line"
    )
