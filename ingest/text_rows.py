"""The rows of a text file, a block at a time."""

import io
import re
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from saccade.errors import InputError
from saccade.ingest.text_cells import INFINITE, MISSING, PADDING, Column, clock_seconds, numbers
from saccade.ingest.text_ending import is_cut
from saccade.ingest.text_layout import Field, Layout
from saccade.ingest.text_lines import QUOTED_GAP, SPACES, is_comment

HEAD_CHARACTERS = 1 << 18  # holds any preamble, and seconds of samples after it
BLOCK_CHARACTERS = 1 << 21  # pandas takes about ten times as many bytes to parse them
NO_MARK = "\x01"  # makes pandas leave fractions as text until their decimal mark is known


@dataclass(frozen=True)
class Rows:
    """Rows that are neither empty nor comments."""

    table: pd.DataFrame
    lines: NDArray[np.int64]
    """The line of the file that each row is on, from 1."""
    hollow_lines: NDArray[np.int64]
    """Lines left out because they hold only separators."""


def read_head(path: Path) -> list[str]:
    with _open(path) as stream:
        text = stream.read(HEAD_CHARACTERS)
    if "\0" in text.rstrip("\0"):
        raise InputError(
            "is not UTF-8 text; save it as UTF-8 CSV, or if it is a WFDB signal file, put its "
            ".hea header beside it"
        )
    lines = text.split("\n")
    # The last has no end, so it may be cut. It only counts if no other line can hold samples.
    return lines[:-1] if any(re.search(r"\d", line) for line in lines[:-1]) else lines


def read_rows(path: Path, layout: Layout) -> Generator[Rows]:
    with _open(path) as stream:
        for _ in range(layout.skipped_lines):
            stream.readline()
        line, before = layout.skipped_lines + 1, "\n"
        while text := stream.read(BLOCK_CHARACTERS):
            rest = stream.readline(BLOCK_CHARACTERS)
            if len(rest) == BLOCK_CHARACTERS:
                raise InputError(f"a line after line {line} has no end; export the file again")
            text += rest
            if not text.endswith("\n"):
                yield _parse(_ended(text, before, layout), line, layout)
                return  # what a logger adds from now on would begin in the middle of a row
            yield _parse(text, line, layout)
            line, before = line + text.count("\n"), text


def column(rows: Rows, field: Field, layout: Layout) -> Column:
    cells = rows.table[field.position]
    if cells.dtype.kind in "iuf" and not field.clock:
        return Column(cells.to_numpy(np.float64), np.zeros(len(cells), bool))
    text = pa.array(cells.astype("str"), pa.string())
    text = text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
    return clock_seconds(text) if field.clock else numbers(text, layout.decimal_mark)


def labelled(rows: Rows, field: Field) -> NDArray[np.bool_]:
    """Where a column holds a word such as `Total`. Cheaper than reading its values."""
    cells = rows.table[field.position]
    if cells.dtype.kind in "iuf":
        return np.zeros(len(cells), bool)
    text = cells.astype("str").str.strip(PADDING).str.lower()
    return np.asarray(text.str.fullmatch(r"\D+") & ~text.isin(MISSING | INFINITE), bool)


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _ended(text: str, before: str, layout: Layout) -> str:
    """The end of a file, with its last line either ended or blanked."""
    rows, end, last = text.rstrip("\0").rpartition("\n")
    return rows + end + ("" if is_cut(last, before + rows + end, layout) else last) + "\n"


def _parse(text: str, first_line: int, layout: Layout) -> Rows:
    if any(mark in text for mark in "#%/"):
        text = "\n".join("" if is_comment(line) else line for line in text.split("\n"))
    table = _table(text, first_line, layout)
    lines = np.arange(first_line, first_line + len(table))
    empty = table.isna().all(axis=1).to_numpy()
    kept, hollow = np.ones(len(table), bool), []
    if empty.any():
        written = text.split("\n")
        for row in np.flatnonzero(empty):
            line = written[row].strip(" ")
            kept[row] = line == QUOTED_GAP or bool(line.strip(PADDING + layout.separator))
            if line and not kept[row] and layout.separator in line:
                hollow.append(lines[row])
        table, lines = table[kept], lines[kept]
    return Rows(table, lines, np.array(hollow, np.int64))


def _table(text: str, first_line: int, layout: Layout) -> pd.DataFrame:
    # A first row of the full width, with one cell to spare for a separator at a line's end, makes
    # pandas pad shorter rows and refuse longer ones.
    ruler = layout.separator.join(map(str, range(layout.width + 1)))
    try:
        table = pd.read_csv(
            io.BytesIO(f"{ruler}\n{ruler}\n{text}".encode()),
            sep=r"\s+" if layout.separator == SPACES else layout.separator,
            decimal=layout.decimal_mark or NO_MARK,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,
        ).iloc[1:]
    except pd.errors.ParserError as error:
        found = re.search(r"fields in line (\d+)", str(error))
        raise (
            _too_wide(first_line + int(found[1]) - 3) if found else _open_quote(first_line)
        ) from error
    if len(table) != text.count("\n"):
        raise _open_quote(first_line)
    table.columns = range(layout.width + 1)
    spare = pd.to_numeric(table.pop(layout.width), errors="coerce").notna().to_numpy()
    if spare.any():
        raise _too_wide(first_line + int(spare.argmax()))
    return table


def _too_wide(line: int) -> InputError:
    return InputError(f"line {line} has more columns than the others; correct or delete it")


def _open_quote(line: int) -> InputError:
    return InputError(f"a quotation mark on or after line {line} is not closed; delete it")
