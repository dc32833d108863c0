"""ECG paper, and the signal on it."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from saccade.explain.excerpts import Excerpt, Span
from saccade.explain.pictures.drawing import INK, WIDTH, Frame, marks, sampled
from saccade.explain.pictures.picture import Spec

SQUARE_S, SQUARE_MV = 0.04, 0.1
"""The small square of standard paper. Five make a large one."""
MOST_SQUARES = 260
"""Across a picture; any more would blur into a tint."""
MOST_POINTS = 3600
_SHEET, _FINE, _BOLD = "#fffaf8", "#f8e3de", "#eebbb1"


@dataclass(frozen=True)
class Paper:
    frame: Frame
    square_s: float
    square: float
    unit: str

    @classmethod
    def fitting(
        cls,
        span: Span,
        values: ArrayLike,
        calibrated: bool,
        height: float,
        room: tuple[float, float] = (8, 8),
    ) -> "Paper":
        """Squares stay square. `room` is in pixels, below and above the values."""
        known = np.asarray(values)[np.isfinite(values)]
        low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
        seconds = span[1] - span[0]
        square_s = SQUARE_S
        while seconds / square_s > MOST_SQUARES:
            square_s *= 5
        pixels = WIDTH * square_s / seconds
        square = _round_up((high - low or 1) * pixels / (height - sum(room)))
        if calibrated and seconds > 2:  # strips keep the standard gain unless it does not fit
            square = max(square, SQUARE_MV * square_s / SQUARE_S)
        low, high = low - room[0] * square / pixels, high + room[1] * square / pixels
        unit = "mV" if calibrated else "units"
        frame = Frame(span, (low, high), WIDTH, (high - low) / square * pixels, None, unit)
        return cls(frame, square_s, square, unit)

    def around(self, values: ArrayLike) -> "Paper":
        """Another sheet at the same gain, centred on zero."""
        reach = float(np.nanmax(np.abs(values), initial=0)) + 4 * self.square
        height = self.frame.height * 2 * reach / (self.frame.y[1] - self.frame.y[0])
        return replace(self, frame=replace(self.frame, y=(-reach, reach), height=height))

    def timed(self) -> "Paper":
        return replace(self, frame=replace(self.frame, x_title="seconds"))

    @property
    def legend(self) -> str:
        return f"A small square is {1000 * self.square_s:g} ms by {self.square:g} {self.unit}."

    def grid(self) -> list[Spec]:
        (left, right), (low, high) = self.frame.x, self.frame.y
        layers = [marks("rect", {"color": _SHEET}, x=left, x2=right, y=low, y2=high)]
        for every, colour in ((1, _FINE), (5, _BOLD)):
            steps = {"x": every * self.square_s, "y": every * self.square}
            layers += [self.frame.ruled(axis, step, colour) for axis, step in steps.items()]
        return layers


def trace(
    excerpt: Excerpt, values: ArrayLike | None = None, colour: str = INK, width: float = 1.2
) -> Spec:
    """A long excerpt keeps the lowest and highest of every few samples, so that spikes survive."""
    y, rate_hz = np.asarray(excerpt.values if values is None else values), excerpt.lead.rate_hz
    first, last = 0.0, len(y) - 1.0
    if len(y) > MOST_POINTS:
        stride = -(-2 * len(y) // MOST_POINTS)
        rows = y[: len(y) // stride * stride].reshape(-1, stride)
        extremes = np.sort(np.c_[rows.argmin(axis=1), rows.argmax(axis=1)], axis=1)
        y = np.take_along_axis(rows, extremes, axis=1).ravel()
        first = stride / 4 - 0.5
        last = rows.size - 1 - first
    span = (excerpt.first_sample + first) / rate_hz, (excerpt.first_sample + last) / rate_hz
    return sampled(span, y, colour, width)


def _round_up(value: float) -> float:
    decade = 10.0 ** np.floor(np.log10(value))
    return float(next(step for step in (1, 2, 2.5, 4, 5, 10) if step * decade >= value) * decade)
