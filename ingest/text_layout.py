"""The shape of a text file, from its first lines: where its samples begin, and in which columns."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

import pyarrow as pa

from saccade.errors import InputError
from saccade.ingest.labels import is_counter, is_ecg, is_time
from saccade.ingest.source import MAX_CHANNELS
from saccade.ingest.text_cells import PADDING, decimal_mark, is_clock, is_missing, is_number
from saccade.ingest.text_lines import (
    QUOTED_GAP,
    Row,
    cell_at,
    find_separator,
    is_comment,
    split_cells,
    trimmed,
)
from saccade.ingest.text_preamble import Preamble, read_preamble
from saccade.ingest.text_titles import is_column_title, read_titles

SAMPLE_ROWS = 400  # enough to outvote a footer or a damaged row
NO_TABLE = "holds no columns of numbers; give a WFDB record, or an EDF, CSV or .npy file"


@dataclass(frozen=True)
class Field:
    """A column that holds values."""

    position: int
    name: str
    unit: str
    clock: bool
    """Whether its cells are written like 12:00:00.000 rather than as numbers."""
    first_cell: str


@dataclass(frozen=True)
class Layout:
    separator: str
    decimal_mark: str | None
    width: int
    skipped_lines: int
    fields: Sequence[Field]
    preamble: Preamble


def read_layout(lines: Sequence[str]) -> Layout:
    """`lines` are the first of a file, without their ends."""
    body = [line for line in lines if re.search(r"\d", line) and not is_comment(line)]
    body = body[len(body) // 2 :][-SAMPLE_ROWS:]
    if not body:
        raise InputError(NO_TABLE)
    separator = find_separator(lines, body)
    sample = [split_cells(line, separator) for line in body]
    if max(map(len, sample)) > MAX_CHANNELS:
        raise InputError(
            f"has more columns than the limit of {MAX_CHANNELS}; write one row for each sample"
        )
    clocks = _value_columns(sample)
    if all(clocks.values()):
        raise InputError(NO_TABLE)
    rows = [[] if is_comment(line) else split_cells(line, separator) for line in lines]
    first = _first_row(rows, clocks, sample)
    if first and not is_column_title(lines[first - 1].strip(PADDING), alone=first == 1):
        first += len(list(takewhile(QUOTED_GAP.__eq__, lines[first:])))  # spacing below a heading
    width = max(len(trimmed(row)) for row in sample if _fits(row, clocks))
    preamble = read_preamble(lines[:first])
    titles = read_titles(lines[:first], separator, width, preamble, [*clocks])
    if separator == "," and not titles and any(re.search(r"(^|,)-0,\d|,00\d", x) for x in body):
        raise InputError(
            "commas seem to mark both columns and decimals; export it with semicolons between "
            "columns, or with decimal points"
        )
    width = max(width, len(titles), *(len(row) for row in sample if _fits(row, clocks)))

    opening = next(filter(any, rows[first:]), [])
    fields = []
    for position in range(width):
        title = titles[position] if position < len(titles) else ("", "")
        late = title and is_ecg(*title) and all(is_missing(cell_at(r, position)) for r in sample)
        if title and (position in clocks or late):
            clock = clocks.get(position, False)
            fields.append(Field(position, *title, clock, cell_at(opening, position)))
    cells = [cell for row in rows[first:][:SAMPLE_ROWS] + sample for cell in row if is_number(cell)]
    return Layout(separator, decimal_mark(pa.array(cells)), width, first, fields, preamble)


def _value_columns(sample: Sequence[Row]) -> dict[int, bool]:
    """The columns that mostly hold values, and for each whether these are clock times."""
    columns = {}
    for position in range(max(map(len, sample))):
        cells = [cell for row in sample if not is_missing(cell := cell_at(row, position))]
        if 2 * sum(map(is_number, cells)) > len(cells):
            columns[position] = False
        elif 2 * sum(map(is_clock, cells)) > len(cells):
            columns[position] = True
    return columns


def _holds_value(row: Row, position: int, clock: bool) -> bool:
    return (is_clock if clock else is_number)(cell_at(row, position))


def _fits(row: Row, clocks: dict[int, bool]) -> bool:
    return all(is_missing(cell_at(row, i)) or _holds_value(row, i, clocks[i]) for i in clocks)


def _first_row(rows: Sequence[Row], clocks: dict[int, bool], sample: Sequence[Row]) -> int:
    def filled(row: Row) -> tuple[int, ...]:
        return tuple(i for i in clocks if _holds_value(row, i, clocks[i]))

    usual = Counter(filter(None, map(filled, sample))).most_common(1)[0][0]
    fitting = (i for i, row in enumerate(rows) if _fits(row, clocks) and {*usual} <= {*filled(row)})
    first = next(fitting, None)
    if first is None:
        raise InputError(NO_TABLE)
    if _is_numbering(rows[first], sample):
        return first + 1

    def is_samples(row: Row) -> bool:
        """Whether a row that is not whole has missing or damaged values, rather than titles."""
        if _is_numbering(row, sample) or is_time(row[0]) or is_counter(row[0]):
            return False
        if _fits(row, clocks) and any(
            cell_at(row, i).strip("-") for i in clocks if is_missing(cell_at(row, i))
        ):
            return True
        values = filled(row)
        return len(row) >= len(usual) and (0 in values or 2 * len(values) > len(usual))

    for index in reversed(range(first)):
        if any(rows[index]):
            if not is_samples(rows[index]):
                break
            first = index
        elif len(rows[index]) >= len(clocks) > 1:
            first = index
    return first


def _is_numbering(row: Row, sample: Sequence[Row]) -> bool:
    """Whether a row is the titles that pandas gives to unnamed columns: `0,1,2` or `,0`."""
    titles = row[1:] if row[:1] == [""] else row
    if len(row) < 2 or titles != [str(number) for number in range(len(titles))]:
        return False
    return not row[0] or not any(other[0].lstrip("-").isdecimal() for other in sample if other)
