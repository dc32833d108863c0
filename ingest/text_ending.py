"""Whether a last line without a line end is a whole row, or was cut off by a dying logger."""

import re
from collections.abc import Sequence
from statistics import median_low

import numpy as np
import pyarrow as pa

from saccade.ingest.text_cells import clock_seconds, is_clock, is_missing, is_number, numbers
from saccade.ingest.text_layout import SAMPLE_ROWS, Layout
from saccade.ingest.text_lines import is_comment, split_cells, trimmed

MIN_HABIT_ROWS = 50  # fewer can rise, or have equally many decimals, by chance
_WHOLE_PART = re.compile(r"^\W?\d*")


def is_cut(line: str, before: str, layout: Layout) -> bool:
    """Judges a line by the rows in the text before it."""
    if line.count('"') % 2:
        return True
    lines = [x for x in before.rsplit("\n", SAMPLE_ROWS)[1:] if not is_comment(x)]
    rows = [row for x in lines if (row := trimmed(split_cells(x, layout.separator)))]
    cells = trimmed(split_cells(line, layout.separator))
    if not rows or not cells:
        return not cells
    if len(cells) < median_low(map(len, rows)):
        return True
    field = next((field for field in layout.fields if field.position == len(cells) - 1), None)
    if field is None:
        return False
    is_value = is_clock if field.clock else is_number
    last = cells[-1]
    if not is_value(last):
        return last == "-" or not is_missing(last)
    above = [cell for row in rows for cell in row[field.position :][:1] if is_value(cell)]
    if len(above) < MIN_HABIT_ROWS:
        return False
    return _lacks_digits(last, above) or _breaks_time(last, above, field.clock, layout.decimal_mark)


def _lacks_digits(last: str, above: Sequence[str]) -> bool:
    """Whether a value ends early in a column that is written to a fixed number of places."""
    *usual, places = (len(_WHOLE_PART.sub("", cell)) for cell in [*above, last])
    return places < min(usual) == max(usual)


def _breaks_time(last: str, above: Sequence[str], clock: bool, decimal_mark: str | None) -> bool:
    """Whether a column that only rises falls behind, or leaps as a time that lost its zone does."""
    cells = pa.array([*above, last])
    column = clock_seconds(cells) if clock else numbers(cells, decimal_mark or ".")
    steps, step = np.diff(column.values[:-1]), column.values[-1] - column.values[-2]
    if not steps.any() or not (steps >= 0).all():
        return False
    return bool(step < steps.min() / 2 or (step > 2 * steps.max() and len(last) < len(above[-1])))
