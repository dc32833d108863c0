"""Marks, frames and colours: the few words of Vega-Lite that the pictures are drawn with.

Names and labels travel as data, never as field names or expressions, so that they stay text.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from saccade.explain.pictures.picture import Spec

WIDTH = 880
INK, MUTED, FAINT = "#1b2430", "#5b6572", "#c5ccd4"
PROTOTYPE, EXPECTED, GAZE, FAILED = "#1f6fc5", "#e09b1a", "#0b7a6b", "#c62828"
LABEL_COLOURS = {"N": MUTED, "V": FAILED, "S": PROTOTYPE, "F": "#8e44ad", "Q": "#a66a00"}
SIGNIFICANT = 5
"""Digits kept of the spread of a column: finer than any screen, and it keeps reports small."""
LEVELS = 999
"""Heights that a sampled curve can take: more than any panel has pixels."""

Curve = tuple[ArrayLike, ArrayLike]
Point = tuple[float, float]
_AXES = {
    "x": {"format": "f", "labelFlush": True, "tickCount": 10, "labelSeparation": 10},
    "y": {"format": "f", "labelSeparation": 4},
}
_BREAK = np.full((2, 1), np.nan)
_AS_GIVEN = {"scale": None, "legend": None}
_CHANNELS: dict[str, Spec] = {
    **{name: {} for name in ("x", "y", "x2", "y2")},
    **{name: {"type": "nominal"} for name in ("text", "tooltip")},
    **{name: {"type": "nominal", **_AS_GIVEN} for name in ("color", "fill")},
    **{name: {"type": "quantitative", **_AS_GIVEN} for name in ("opacity", "angle")},
}


def label_colour(label: str) -> str:
    return LABEL_COLOURS.get(label, GAZE)


def marks(kind: str, style: Spec | None = None, **columns: Any) -> Spec:
    """A layer. Columns named after channels are drawn, and a single value stands for all rows."""
    arrays = np.broadcast_arrays(*(np.atleast_1d(column) for column in columns.values()))
    return {
        "data": {"values": [dict(zip(columns, map(_listed, arrays), strict=True))]},
        "transform": [{"flatten": list(columns)}],
        "mark": {"type": kind, "aria": False} | (style or {}),
        "encoding": {
            name: {"field": name} | _CHANNELS[name] for name in columns if name in _CHANNELS
        },
    }


def _listed(column: Any) -> list[Any]:
    if column.dtype.kind != "f":
        return list(column.tolist())
    known = np.isfinite(column)
    spread = float(np.ptp(column[known])) if known.any() else 0
    digits = SIGNIFICANT - int(np.ceil(np.log10(spread))) if spread else SIGNIFICANT
    rounded = column.astype(np.float64).round(digits).tolist()
    return [value if there else None for value, there in zip(rounded, known, strict=True)]


def lines(curves: Iterable[Curve], colour: str, width: float = 1.2, **style: Any) -> Spec:
    """Any number of curves as one path."""
    pieces = [piece for curve in curves for piece in (np.array(curve, np.float64), _BREAK)]
    x, y = np.concatenate([np.zeros((2, 0)), *pieces], axis=1)
    return marks("line", _stroke(colour, width) | style, x=x, y=y)


def sampled(span: Point, values: ArrayLike, colour: str, width: float) -> Spec:
    """A curve of evenly spaced values, kept as small whole numbers: most of a report is these."""
    y = np.asarray(values, np.float64)
    known = y[np.isfinite(y)]
    low, quantum = (known.min(), np.ptp(known) / LEVELS or 1) if len(known) else (0, 1)
    levels = [
        None if np.isnan(each) else int(each) for each in np.rint((y - low) / quantum).tolist()
    ]
    step = (span[1] - span[0]) / max(len(y) - 1, 1)
    return {
        "data": {"values": [{"level": levels}]},
        "transform": [
            {"flatten": ["level"]},
            {"window": [{"op": "row_number", "as": "row"}]},
            {"calculate": f"{span[0]} + (datum.row - 1) * {step}", "as": "x"},
            {
                "calculate": f"isValid(datum.level) ? {low} + datum.level * {quantum} : null",
                "as": "y",
            },
        ],
        "mark": {"type": "line", "aria": False, "clip": True} | _stroke(colour, width),
        "encoding": {"x": {"field": "x"}, "y": {"field": "y"}},
    }


def _stroke(colour: str, width: float) -> Spec:
    joined = {"strokeJoin": "round", "order": False, "invalid": "break-paths-show-domains"}
    return {"color": colour, "strokeWidth": width} | joined


def words(x: ArrayLike, y: ArrayLike, text: Any, colour: Any = INK, **style: Any) -> Spec:
    return marks("text", {"fontSize": 11} | style, x=x, y=y, text=text, color=colour)


def heading(title: str, notes: Sequence[str] = ()) -> Spec:
    return {"title": {"text": title, "subtitle": list(notes)}}


def stacked(panels: Sequence[Spec], spacing: int = 10) -> Spec:
    return {"vconcat": list(panels), "spacing": spacing}


@dataclass(frozen=True)
class Frame:
    """The ranges that a panel shows, and its size in pixels. An axis is drawn if it has a title."""

    x: Point
    y: Point
    width: float
    height: float
    x_title: str | None = None
    y_title: str | None = None

    def panel(self, layers: Iterable[Spec], **more: Spec) -> Spec:
        """`more` adds to the scale of `x` or `y`."""

        def channel(name: str, domain: Point, title: str | None) -> Spec:
            scale = {"domain": list(map(float, domain)), "nice": False, "zero": False}
            axis = None if title is None else {"title": title} | _AXES[name]
            return {"type": "quantitative", "scale": scale | more.get(name, {}), "axis": axis}

        return {
            "width": round(self.width),
            "height": round(self.height),
            "encoding": {
                "x": channel("x", self.x, self.x_title),
                "y": channel("y", self.y, self.y_title),
            },
            "layer": [each for each in layers if all(each["data"].get("values", [{}])[0].values())],
        }

    def ruled(self, axis: str, step: float, colour: str) -> Spec:
        """A line right across at each multiple of `step` on this axis."""
        other, (low, high), ends = ("y", self.x, self.y) if axis == "x" else ("x", self.y, self.x)
        multiples = {"start": np.ceil(low / step) * step, "stop": high, "step": step, "as": axis}
        across = {other: {"datum": ends[0]}, f"{other}2": {"datum": ends[1]}}
        return {
            "data": {"sequence": multiples},
            "mark": {"type": "rule", "aria": False, "color": colour, "strokeWidth": 0.7},
            "encoding": {axis: {"field": axis}} | across,
        }

    def arrows(self, ends: Sequence[tuple[Point, Point]], colour: str, bend: float) -> list[Spec]:
        """Each arches upwards by `bend` times the root of its length in pixels."""
        pixels = np.array([self.width, self.height]) / np.diff([self.x, self.y]).ravel()
        along, curves, angles = np.linspace(0, 1, 24 if bend else 2)[:, None], [], []
        for start, stop in np.reshape(ends, (-1, 2, 2)) * pixels:
            arch = np.array([0, bend * np.linalg.norm(stop - start) ** 0.5])
            curve = start + along * (stop - start) + 4 * along * (1 - along) * arch
            angles.append(np.degrees(np.arctan2(*(curve[-1] - curve[-2]))) % 360)
            curves.append((curve / pixels).T)
        head = {"shape": "M0,0L-.55,1.5L.55,1.5Z", "filled": True, "size": 130, "opacity": 1}
        x, y = np.reshape([curve[:, -1] for curve in curves], (-1, 2)).T
        return [
            lines([(x, y) for x, y in curves], colour, 1.3, clip=True),
            marks("point", head | {"color": colour, "clip": True}, x=x, y=y, angle=angles),
        ]

    def pointable(self, seconds: Point, lead: str = "") -> Spec:
        """An unseen sheet by which a page tells the time that was clicked."""
        # Beside a brush, Vega-Lite lets only marks with a tooltip be clicked.
        style = {"opacity": 0, "cursor": "crosshair", "clip": True, "tooltip": {"expr": "null"}}
        corners = dict(zip(("x", "x2", "y", "y2"), (*self.x, *self.y), strict=True))
        return marks("rect", style, **corners, start=seconds[0], stop=seconds[1], lead=lead)
