"""A beat's attention over the signal: cells, then waves, then composites."""

from collections.abc import Sequence

import numpy as np

from saccade.agent.story import Story
from saccade.explain.excerpts import Excerpt, Span
from saccade.explain.parse_tree import Data
from saccade.explain.phrases import percent
from saccade.explain.pictures import drawing
from saccade.explain.pictures.drawing import INK, MUTED, WIDTH, Frame, marks, words
from saccade.explain.pictures.paper import trace
from saccade.explain.pictures.picture import Picture, Spec

HEAT = "#e8590c"
HEIGHT = 170
LANE = 18


def attention_map(story: Story, excerpt: Excerpt, span: Span) -> Picture:
    attention = story["attention"]
    cells = attention["cells"]
    shares, step = np.array(cells["shares"]), cells["step_seconds"]
    seconds = cells["start_seconds"] + step * np.arange(len(shares))
    low, high = float(np.nanmin(excerpt.values)), float(np.nanmax(excerpt.values))
    margin = 0.06 * (high - low) or 1
    frame = Frame(span, (low - margin, high + margin), WIDTH, HEIGHT)
    heat = marks(
        "rect",
        {"color": HEAT, "clip": True},
        x=seconds - step / 2,
        x2=seconds + step / 2,
        y=frame.y[0],
        y2=frame.y[1],
        opacity=(0.85 * shares / shares.max()).round(2),
    )
    *waves, between = attention["waves"]
    rest = words(span[1], 0, _named(between), MUTED, align="right")
    panels = [
        frame.panel([heat, trace(excerpt, width=1.4), _level("cells", span, (low + high) / 2)]),
        _lanes(waves, span, None, _level("waves", span, 0), rest),
        _lanes(attention["composites"], span, "seconds", _level("composites", span, 0)),
    ]
    title = f"Attention on beat {story['beat']}"
    note = "Darker: more of the evidence came from there. Each level sums to 100%."
    return Picture.of(drawing.stacked(panels, 12) | drawing.heading(title, [note]), title)


def _level(name: str, span: Span, y: float) -> Spec:
    return words(span[0], y, name, INK, align="right", dx=-6)


def _named(part: Data) -> str:
    return f"{part['name']} {percent(part['share'])}"


def _lanes(parts: Sequence[Data], span: Span, axis: str | None, *more: Spec) -> Spec:
    start, stop, share = (
        np.array([part[key] for part in parts])
        for key in ("start_seconds", "stop_seconds", "share")
    )
    y, style = -np.arange(len(parts)), {"color": HEAT, "cornerRadius": 3, "clip": True}
    strength = 0.08 + 0.62 * share / max(share.max(), 1e-9)
    layers = [
        marks("rect", style, x=start, x2=stop, y=y - 0.42, y2=y + 0.42, opacity=strength),
        words(stop, y, list(map(_named, parts)), align="left", dx=5, limit=220),
    ]
    frame = Frame(span, (0.5 - len(parts), 0.5), WIDTH, LANE * len(parts), axis)
    return frame.panel([*layers, *more])
