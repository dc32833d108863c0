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
LANE = 22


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
    rest = f"{between['name']}: {percent(between['share'])}"
    composites = attention["composites"]
    panels = [
        frame.panel([heat, trace(excerpt, width=1.4), _level("cells", span, (low + high) / 2)]),
        Frame(span, (-0.5, 0.5), WIDTH, LANE + 4).panel(
            [
                *_bars(waves, np.zeros(len(waves)), beside=False),
                _level("waves", span, 0),
                words(span[1], 0, rest, MUTED, align="right"),
            ]
        ),
        Frame(span, (0.5 - len(composites), 0.5), WIDTH, LANE * len(composites), "seconds").panel(
            [
                *_bars(composites, -np.arange(len(composites)), beside=True),
                _level("composites", span, 0),
            ]
        ),
    ]
    title = f"Attention on beat {story['beat']}"
    note = "Darker: more of the evidence came from there. Each level sums to 100%."
    return Picture.of(drawing.stacked(panels, 8) | drawing.heading(title, [note]), title)


def _level(name: str, span: Span, y: float) -> Spec:
    return words(span[0], y, name, INK, align="right", dx=-6)


def _bars(parts: Sequence[Data], y: np.ndarray, beside: bool) -> list[Spec]:
    start, stop, share = (
        np.array([part[key] for part in parts])
        for key in ("start_seconds", "stop_seconds", "share")
    )
    names = [f"{part['name']} {percent(part['share'])}" for part in parts]
    style = {"color": HEAT, "cornerRadius": 3, "clip": True}
    strength = 0.08 + 0.62 * share / max(share.max(), 1e-9)
    return [
        marks("rect", style, x=start, x2=stop, y=y - 0.42, y2=y + 0.42, opacity=strength),
        words(stop, y, names, align="left", dx=5)
        if beside
        else words((start + stop) / 2, y, names, fontSize=10),
    ]
