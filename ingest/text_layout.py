"""The shape of a text file, from its first lines: separator, first row of samples and titles."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

import pyarrow as pa

from saccade.errors import InputError
from saccade.ingest.labels import (
    is_counter,
    is_ecg,
    is_lead_title,
    is_other,
    is_time,
    is_unit,
    millivolts_per,
    split_unit,
)
from saccade.ingest.source import MAX_CHANNELS
from saccade.ingest.text_cells import PADDING, decimal_mark, is_clock, is_missing, is_number
from saccade.ingest.text_preamble import Preamble, is_personal, read_preamble, stated_unit

SPACES = " "  # as a separator: any run of white space
NO_SEPARATOR = "\x1f"  # a character that no export holds
QUOTED_GAP = '""'  # how pandas writes a missing value in a single column
SAMPLE_ROWS = 400  # enough to outvote a footer or a damaged row
MIN_DECIMAL_SHARE = 0.05  # of rows like 85,012: a tenth of all fractions start with a zero
NO_TABLE = "holds no columns of numbers; give a WFDB record, or an EDF, CSV or .npy file"

_COMMENT = re.compile(r"\s*(#(?!N/?[AV]\b|[A-Z/0]+[!?])|%|//)")  # not a spreadsheet's #N/A
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")
_ONLY_DECIMAL_COMMA = re.compile(r"^-0,|,0\d|[eE]|^[^,]*$")
_TIME_FORMAT = re.compile(r"(h+:)?m+:s+.*|.*\bdd\b.*|[\d.]+ sec", re.IGNORECASE)

Row = list[str]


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


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def read_layout(lines: Sequence[str]) -> Layout:
    """`lines` are the first of a file, without their ends."""
    body = [line for line in lines if re.search(r"\d", line) and not is_comment(line)]
    body = body[len(body) // 2 :][-SAMPLE_ROWS:]
    if not body:
        raise InputError(NO_TABLE)
    separator = _separator(body)
    if separator == "," and _is_one_decimal_column(lines):
        separator = NO_SEPARATOR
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
    if first and not _is_column_title(lines[first - 1].strip(PADDING), alone=first == 1):
        first += len(list(takewhile(QUOTED_GAP.__eq__, lines[first:])))  # spacing below a heading
    width = max(len(trimmed(row)) for row in sample if _fits(row, clocks))
    preamble = read_preamble(lines[:first])
    titles = _titles(lines[:first], separator, width, preamble, [*clocks])
    if separator == "," and not titles and any(re.search(r"(^|,)-0,\d|,00\d", x) for x in body):
        raise InputError(
            "commas seem to mark both columns and decimals; export it with semicolons between "
            "columns, or with decimal points"
        )
    width = max(width, len(titles), *(len(row) for row in sample if _fits(row, clocks)))

    fields = []
    for position in range(width):
        title = titles[position] if position < len(titles) else ("", "")
        late = title and is_ecg(*title) and all(is_missing(_cell(r, position)) for r in sample)
        if title and (position in clocks or late):
            clock = clocks.get(position, False)
            fields.append(
                Field(position, *title, clock, _cell(next(filter(any, rows[first:]), []), position))
            )
    cells = [cell for row in rows[first:][:SAMPLE_ROWS] + sample for cell in row if is_number(cell)]
    return Layout(separator, decimal_mark(pa.array(cells)), width, first, fields, preamble)


def _separator(body: Sequence[str]) -> str:
    bare = [re.sub(r'"[^"]*"', "0", line.rstrip(" ")) for line in body]
    for separator, pattern in ((";", ";"), ("|", r"\|"), ("\t", r"[^,\t]\t(?!\s*,)")):
        if 2 * sum(bool(re.search(pattern, line)) for line in bare) > len(bare):
            return separator

    def explained(separator: str) -> int:
        cells = (cell for line in body for cell in split_cells(line, separator))
        return sum(len(re.sub(r"[\s,]", "", c)) for c in cells if is_number(c) or is_clock(c))

    if 2 * sum("," in line for line in bare) > len(bare):
        return max((",", SPACES), key=explained)
    spaced = sum(" " in line.strip() for line in bare)
    return SPACES if 2 * spaced > len(bare) else NO_SEPARATOR


def _is_one_decimal_column(lines: Sequence[str]) -> bool:
    """Whether rows like `85,123` are one number each, as on an Apple Watch set to German."""
    lines = [line.strip() for line in lines if line.strip(PADDING + ",")]
    numeric = [i for i, line in enumerate(lines) if _DECIMAL_COMMA.fullmatch(line)]
    if not numeric or 2 * len(numeric) <= len(lines) - numeric[0]:
        return False
    wholes = [float(lines[i].partition(",")[0]) for i in numeric]
    if len(wholes) > 1 and all(later > earlier for earlier, later in pairwise(wholes)):
        return False
    above = trimmed(split_cells(lines[numeric[0] - 1], ",")) if numeric[0] else []
    if len(above) == 2 and (is_other(*split_unit(above[0])) or is_ecg(*split_unit(above[0]))):
        return False
    telling = sum(bool(_ONLY_DECIMAL_COMMA.search(lines[i])) for i in numeric)
    if telling > MIN_DECIMAL_SHARE * len(numeric):
        return True
    if len(above) == 2:
        return bool(stated_unit(lines[numeric[0] - 1]))
    return len(above) == 1 and (is_lead_title(above[0]) or bool(split_unit(above[0])[1]))


def split_cells(line: str, separator: str) -> Row:
    if line == QUOTED_GAP:
        return ["NaN"]
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip(PADDING) for cell in cells]


def _cell(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def trimmed(row: Row) -> Row:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def _value_columns(sample: Sequence[Row]) -> dict[int, bool]:
    """The columns that mostly hold values, and for each whether these are clock times."""
    columns = {}
    for position in range(max(map(len, sample))):
        cells = [cell for row in sample if not is_missing(cell := _cell(row, position))]
        if 2 * sum(map(is_number, cells)) > len(cells):
            columns[position] = False
        elif 2 * sum(map(is_clock, cells)) > len(cells):
            columns[position] = True
    return columns


def _holds_value(row: Row, position: int, clock: bool) -> bool:
    return (is_clock if clock else is_number)(_cell(row, position))


def _fits(row: Row, clocks: dict[int, bool]) -> bool:
    return all(is_missing(_cell(row, i)) or _holds_value(row, i, clocks[i]) for i in clocks)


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
            _cell(row, i).strip("-") for i in clocks if is_missing(_cell(row, i))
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


def _titles(
    above: Sequence[str], separator: str, width: int, preamble: Preamble, valued: list[int]
) -> list[tuple[str, str] | None]:
    """The name and unit of each column, or nothing if the file gives neither."""
    if len(preamble.titles) >= width:
        return [None if title is None else split_unit(title) for title in preamble.titles]
    rows = _title_rows(above, separator, width, single=len(valued) == 1)
    units = [cell.strip("()[]") for cell in rows.pop(0)] if rows and _is_unit_row(rows[0]) else []
    if not any(map(_is_telling, rows[:1])):
        rows = list(filter(_is_telling, rows)) or rows  # ranges or gains may lie below the titles
    names = rows[0] if rows else [""] * width
    if len(rows) > 1 and len(set(names)) < len(names) == len(rows[1]) and all(rows[1][1:]):
        names = [f"{upper}_{lower}" for upper, lower in zip(rows[1], names, strict=True)]

    titles: list[tuple[str, str] | None] = []
    for position, title in enumerate(names):
        name, unit = split_unit(title)
        if width == 1 and not _is_column_title(title, alone=len(above) == 1):
            name, unit = "", unit if millivolts_per(unit) else ""
        unit = _cell(units, position).strip("-") or unit
        if not is_other(name, unit):
            unit = unit or preamble.unit
        titles.append((name or (preamble.lead if valued == [position] else ""), unit))
    return titles if any(map(any, filter(None, titles))) else []


def _title_rows(above: Sequence[str], separator: str, width: int, *, single: bool) -> list[Row]:
    """The lines above the samples that have a cell for each column, the nearest first."""
    rows = []
    for line in reversed(above):
        if not re.search(r"\w", line):
            continue
        row = _title_cells(line, separator, width)
        personal = is_personal(line) and not (width > 2 and _is_telling(row))
        if len(row) < width or personal or (single and stated_unit(line)):
            break
        rows.append(row)
    return rows


def _is_telling(row: Row) -> bool:
    """Whether a row names a lead or another signal. Its first cell may be a mere key."""
    names = [split_unit(cell)[0] for cell in row]
    return any(is_lead_title(name) or is_other(name, "") for name in names[len(row) > 1 :])


def _title_cells(line: str, separator: str, width: int) -> Row:
    line = re.sub(r"^\s*(#+|%+|//)", "", line)
    if separator == SPACES:
        cells = re.findall(r"""("[^"]*"|'[^']*'|\S+(?: [(\[][^)\]]*[)\]]| #)?)""", line)
        for between in (r"\s{2,}|\t", r"(?<=[)\]])\s+"):
            if len(cells) != width:
                cells = re.split(between, line.strip())
        return [cell.strip(PADDING) for cell in cells] if len(cells) == width else []
    cells = trimmed(split_cells(line, separator))
    if len(cells) < width and line.startswith(" "):
        cells = line.split()  # numpy.savetxt writes its header as it is given
    if len(cells) == width - 1 > 0 and line.startswith('"') and all(map(is_lead_title, cells[-1:])):
        cells = ["", *cells]  # R gives its column of row numbers no title
    return cells


def _is_unit_row(row: Row) -> bool:
    cells = [cell.strip("()[]") for cell in row if cell.strip("-")]
    unknown = [cell for cell in cells if not (is_unit(cell) or _TIME_FORMAT.fullmatch(cell))]
    titled = any(is_ecg(*split_unit(cell)) or is_other(*split_unit(cell)) for cell in unknown)
    return 2 * len(unknown) <= len(cells) and not titled


def _is_column_title(title: str, *, alone: bool) -> bool:
    """Whether the line above a single column names it. It may as well name the patient."""
    name, unit = split_unit(title)
    one_word = not re.search(r"\s", name) and not re.search(r"[,;:=]", title)
    known = bool(unit) or is_other(name, unit) or is_ecg(name, unit)
    return is_lead_title(name) or (
        one_word and (known or (alone and name.isidentifier() and name.islower()))
    )
