"""The lines of a text file as cells: which are comments, and what separates the columns."""

import csv
import re
from collections.abc import Sequence
from itertools import pairwise

from saccade.ingest.labels import is_ecg, is_lead_title, is_other, split_unit
from saccade.ingest.text_cells import PADDING, is_clock, is_number
from saccade.ingest.text_preamble import stated_unit

SPACES = " "  # as a separator: any run of white space
NO_SEPARATOR = "\x1f"  # a character that no export holds
QUOTED_GAP = '""'  # how pandas writes a missing value in a single column
MIN_DECIMAL_SHARE = 0.05  # of rows like 85,012: a tenth of all fractions start with a zero

_COMMENT = re.compile(r"\s*(#(?!N/?[AV]\b|[A-Z/0]+[!?])|%|//)")  # not a spreadsheet's #N/A
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?")
_ONLY_DECIMAL_COMMA = re.compile(r"^-0,|,0\d|[eE]|^[^,]*$")

Row = list[str]


def is_comment(line: str) -> bool:
    return bool(_COMMENT.match(line))


def split_cells(line: str, separator: str) -> Row:
    if line == QUOTED_GAP:
        return ["NaN"]
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    return [cell.strip(PADDING) for cell in cells]


def cell_at(row: Row, position: int) -> str:
    return row[position] if position < len(row) else ""


def trimmed(row: Row) -> Row:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def find_separator(lines: Sequence[str], body: Sequence[str]) -> str:
    """`lines` are the first of a file, and `body` some of them that lie well below its heading."""
    separator = _commonest_separator(body)
    return NO_SEPARATOR if separator == "," and _is_one_decimal_column(lines, body) else separator


def _commonest_separator(body: Sequence[str]) -> str:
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


def _is_one_decimal_column(lines: Sequence[str], body: Sequence[str]) -> bool:
    """Whether rows like `85,123` are one number each, as on an Apple Watch set to German."""
    if 2 * sum(bool(_DECIMAL_COMMA.fullmatch(line.strip())) for line in body) < len(body):
        return False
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
