"""The name and unit of each column of a text file, from the lines above its samples."""

import re
from collections.abc import Sequence

from saccade.ingest.labels import (
    is_ecg,
    is_lead_title,
    is_other,
    is_unit,
    millivolts_per,
    split_unit,
)
from saccade.ingest.text_cells import PADDING
from saccade.ingest.text_lines import SPACES, Row, cell_at, split_cells, trimmed
from saccade.ingest.text_preamble import Preamble, is_personal, stated_unit

_TIME_FORMAT = re.compile(r"(h+:)?m+:s+.*|.*\bdd\b.*|[\d.]+ sec", re.IGNORECASE)


def read_titles(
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
        if width == 1 and not is_column_title(title, alone=len(above) == 1):
            name, unit = "", unit if millivolts_per(unit) else ""
        unit = cell_at(units, position).strip("-") or unit
        if not is_other(name, unit):
            unit = unit or preamble.unit
        titles.append((name or (preamble.lead if valued == [position] else ""), unit))
    return titles if any(map(any, filter(None, titles))) else []


def is_column_title(title: str, *, alone: bool) -> bool:
    """Whether the line above a single column names it. It may as well name the patient."""
    name, unit = split_unit(title)
    one_word = not re.search(r"\s", name) and not re.search(r"[,;:=]", title)
    known = bool(unit) or is_other(name, unit) or is_ecg(name, unit)
    return is_lead_title(name) or (
        one_word and (known or (alone and name.isidentifier() and name.islower()))
    )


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
