"""The cells of a text file as numbers and clock times, in the spellings of any locale."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from saccade.errors import InputError
from saccade.ingest.source import NO_DATE

DAY_S = 86_400
PADDING = " \t\xa0\u202f'\""
# "!" is what hobby amplifiers print while an electrode is off.
MISSING = frozenset(
    {"", "nan", "-nan", "na", "n/a", "#n/a", "#nv", "null", "none", "-", "--", "?", "!"}
)
INFINITE = frozenset({"inf", "+inf", "-inf", "infinity", "-infinity"})

_MINUS = "\u2212\u2013"
_SPACERS = " \xa0\u202f'\u2019"  # between thousands
_NUMBER = re.compile(
    rf"[-+{_MINUS}]?(\d+([.,]\d*)?|[.,]\d+|[1-9]\d{{0,2}}([.,{_SPACERS}]\d{{3}})+([.,]\d+)?)"
    rf"([eE][-+{_MINUS}]?\d+)?"
)
_PLAIN_NUMBER = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_CLOCK = (
    r"^\[?(?:(?P<date>\d{4}[-/.]\d\d?[-/.]\d\d?)[T _]+|\d\d?[-/. ]\w+[-/. ]\d{2,4},? +"
    r"|(?P<days>\d+) days? )?(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>\d\d?)"
    r"(?:[.,:](?P<fraction>\d+))? ?(?:(?P<half>[AaPp])[Mm])?"
    r" ?(?:[Zz]|UTC|(?P<zone_hours>[-+]\d\d):?(?P<zone_minutes>\d\d))?(?: \d\d/\d\d/\d{4})?\]?$"
)
_EPOCH = datetime(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    values: NDArray[np.float64]
    unreadable: NDArray[np.bool_]
    """Where a cell is neither a value nor a sign for a missing one. Both are NaN in `values`."""


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or cell.lower() in INFINITE


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_clock(cell: str) -> bool:
    return bool(re.match(_CLOCK, cell))


def decimal_mark(cells: pa.Array) -> str | None:
    """The decimal mark that some number proves: `0,5` does, `1,234` does not."""
    for mark in ".,":
        ends_so = pc.match_substring_regex(cells, rf"^[^:]*[{mark}]\d+([eE].?\d+)?$")
        if pc.any(pc.and_not(ends_so, _grouped(cells, mark))).as_py():
            return mark
    return None


def numbers(cells: pa.Array, file_mark: str | None) -> Column:
    """`file_mark` is the decimal mark elsewhere in the file, if known."""
    cells = pc.utf8_trim(cells.fill_null(""), PADDING)
    spelt = pc.replace_substring_regex(cells, f"[{_MINUS}]", "-")
    spelt = pc.replace_substring_regex(spelt, rf"(\d)[{_SPACERS}](\d\d\d)", r"\1\2")
    numeric = pc.filter(spelt, pc.match_substring_regex(spelt, r"^[-+]?[\d.,]+([eE].?\d+)?$"))
    mark = decimal_mark(numeric) or file_mark or _only_mark(numeric)
    other = "," if mark == "." else "."
    grouped = pc.match_substring_regex(
        spelt, rf"^[-+]?[1-9]\d{{0,2}}([{other}]\d\d\d)+([{mark}]\d*)?$"
    )
    spelt = pc.if_else(grouped, pc.replace_substring(spelt, other, ""), spelt)
    spelt = pc.replace_substring(spelt, ",", ".")
    valid = pc.match_substring_regex(spelt, _PLAIN_NUMBER)
    return _column(_floats(pc.if_else(valid, spelt, None)), cells)


def clock_seconds(cells: pa.Array) -> Column:
    """Seconds since 1970 for a year-first date; else since midnight, or as elapsed."""
    cells = pc.utf8_trim(cells.fill_null(""), PADDING)
    parts = pc.extract_regex(cells, _CLOCK)

    def number(name: str) -> NDArray[np.float64]:
        part = pc.struct_field(parts, name)
        return _floats(pc.if_else(pc.equal(part, ""), "0", part))

    half = pc.utf8_lower(pc.struct_field(parts, "half"))
    hours = np.where(_floats(pc.equal(half, "")), number("hours"), number("hours") % 12)
    hours = hours + 12 * _floats(pc.equal(half, "p")) + 24 * number("days")
    zone_hours = number("zone_hours")
    minutes = number("minutes") - 60 * zone_hours - np.copysign(number("zone_minutes"), zone_hours)
    fraction = number("fraction") / 10 ** _floats(
        pc.utf8_length(pc.struct_field(parts, "fraction"))
    )
    dates = pc.dictionary_encode(pc.struct_field(parts, "date").fill_null(""))
    midnights = np.array([_midnight_s(date) for date in dates.dictionary.to_pylist()])
    seconds = 3600 * hours + 60 * minutes + number("seconds") + fraction
    return _column(midnights[dates.indices.to_numpy()] + seconds, cells)


def clock_time(cell: str) -> datetime | None:
    """The local time that a cell shows, unless it is an elapsed time."""
    found = re.match(_CLOCK, cell)
    if not found or not found["hours"] or found["days"]:
        return None
    local = cell[: found.start("zone_hours")] if found["zone_hours"] else cell
    seconds = float(clock_seconds(pa.array([local])).values[0])
    if found["date"] and np.isfinite(seconds):
        return _EPOCH + timedelta(seconds=seconds)
    if 0 < seconds < DAY_S:
        return datetime.combine(NO_DATE, (_EPOCH + timedelta(seconds=seconds)).time())
    return None


def _midnight_s(date: str) -> float:
    if not date:
        return 0.0
    try:
        return (datetime.strptime(re.sub(r"\D", "-", date), "%Y-%m-%d") - _EPOCH).total_seconds()
    except ValueError:
        return np.nan


def _grouped(cells: pa.Array, mark: str) -> pa.Array:
    return pc.match_substring_regex(cells, rf"^[-+{_MINUS}]?[1-9]\d{{0,2}}([{mark}]\d\d\d)+$")


def _only_mark(cells: pa.Array) -> str:
    """The decimal mark of numbers that prove none, such as 1.234."""
    for mark, other in (".,", ",."):
        marked = pc.filter(cells, _grouped(cells, mark))
        if not len(marked):
            continue
        if pc.any(pc.greater(pc.count_substring(marked, mark), 1)).as_py():
            return other
        if pc.any(pc.match_substring_regex(cells, r"^[-+]?[1-9]\d*$")).as_py():
            raise InputError(
                f"cannot tell whether the {mark!r} in {marked[0].as_py()} marks decimals or "
                "thousands; export the numbers without thousands separators"
            )
        return mark
    return "."


def _floats(cells: pa.Array) -> NDArray[np.float64]:
    return np.asarray(pc.cast(cells, pa.float64()).fill_null(np.nan))


def _column(values: NDArray[np.float64], cells: pa.Array) -> Column:
    missing = pc.is_in(pc.utf8_lower(cells), pa.array(MISSING | INFINITE, cells.type))
    return Column(values, np.isnan(values) & ~np.asarray(missing))
