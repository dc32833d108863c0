"""Arrays, lists, pandas objects and `.npy` files."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from saccade.errors import InputError
from saccade.ingest.assembly import assemble, blaming
from saccade.ingest.labels import millivolts_per, split_unit
from saccade.ingest.scene import Scene
from saccade.ingest.source import Block, Channel, Source, check_channel_count, frames_per_block

NUMERIC_KINDS = "iuf"


def array_scene(
    values: ArrayLike,
    rate_hz: float | None,
    *,
    name: str = "signal",
    leads: Sequence[str | int] = (),
    unit: str | None = None,
) -> Scene:
    """A scene over values in memory, which are not copied.

    The longer axis of a 2-D array is time. The columns of a data frame name its leads. `unit` is
    `V`, `mV` or `uV`; without it, or a unit in a column's name, the leads are uncalibrated.
    """
    with blaming(name):
        if unit is not None and not millivolts_per(unit):
            raise InputError(f"unknown unit {unit!r}; give V, mV or uV, or none for raw counts")
        titles, columns = _titled_columns(values)
        source = _source(titles, lambda: columns, unit)
        return assemble(source, name=name, label=name, location=None, rate_hz=rate_hz, wanted=leads)


def read_npy(path: Path) -> Source:
    # Mapped anew for each block: pages stay resident for as long as their map lives.
    def columns() -> list[NDArray[Any]]:
        return _columns(np.load(path, mmap_mode="r"))

    try:
        return _source([""] * len(columns()), columns, None)
    except (ValueError, EOFError) as error:
        raise InputError("truncated, or not an array of numbers; save it again") from error


def _titled_columns(values: Any) -> tuple[list[str], list[NDArray[Any]]]:
    if hasattr(values, "to_frame"):
        values = values.to_frame()
    if not hasattr(values, "select_dtypes"):
        columns = _columns(values)
        return [""] * len(columns), columns
    numeric = values.select_dtypes("number", exclude="timedelta")
    if not numeric.shape[1]:
        raise InputError("no column holds numbers; convert the signal with astype(float)")
    titles = [title if isinstance(title, str) else "" for title in numeric.columns]
    return titles, [_columns(column.to_numpy())[0] for _, column in numeric.items()]


def _columns(values: Any) -> list[NDArray[Any]]:
    try:
        array = np.asanyarray(values)
        if array.dtype.kind == "O":
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError("the values must be numbers, in leads of equal length") from error
    if array.dtype.kind not in NUMERIC_KINDS:
        raise InputError(f"the values must be real numbers, not {array.dtype.name}")
    if array.ndim not in (1, 2) or not array.size:
        raise InputError(f"an array of shape {array.shape} is no signal; give samples by leads")
    array = np.atleast_2d(array if np.ma.isMaskedArray(array) else np.asarray(array))
    check_channel_count(min(array.shape))
    return list(array.T if array.shape[0] >= array.shape[1] else array)


def _source(
    titles: Sequence[str], columns: Callable[[], Sequence[NDArray[Any]]], unit: str | None
) -> Source:
    samples = len(columns()[0])
    step = frames_per_block(1, len(titles))

    def read(chosen: Sequence[int]) -> Iterator[Block]:
        for first in range(0, samples, step):
            held = columns()
            yield [_unmasked(held[i][first : first + step]) for i in chosen]

    channels = [
        Channel(name, own_unit or unit or "", None, samples)
        for name, own_unit in map(split_unit, titles)
    ]
    return Source(channels, read, all_leads=not any(titles))


def _unmasked(values: NDArray[Any]) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        return np.asarray(np.ma.filled(values.astype(np.float64), np.nan))
    return values
