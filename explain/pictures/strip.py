"""A few seconds of signal with each beat's label, and the same stretch rebuilt from prototypes."""

from collections.abc import Sequence

import numpy as np

from saccade.explain.chronicle import Beats
from saccade.explain.excerpts import Excerpt, Span
from saccade.explain.parse_tree import Data
from saccade.explain.phrases import percent, short_id
from saccade.explain.pictures import drawing
from saccade.explain.pictures.drawing import (
    EXPECTED,
    FAILED,
    INK,
    MUTED,
    PROTOTYPE,
    WIDTH,
    Frame,
    marks,
    words,
)
from saccade.explain.pictures.paper import Paper, trace
from saccade.explain.pictures.picture import Picture, Spec
from saccade.explain.reconstruction import Rebuilt

HEIGHT = 200
MARKED_S = 0.13
"""Half the width of the band behind the beat in question."""
MOST_CAPTIONS = 22
"""With more beats than this, their intervals would overlap."""
LONGEST_CAPTIONED_S = 15
POSE_WIDTH, POSE_HEIGHT = 62, 27
"""In pixels: what the caption of one prototype needs."""


def strip(
    excerpts: Sequence[Excerpt],
    span: Span,
    beats: Beats,
    unreadable: Sequence[Data],
    marked: float | None = None,
) -> Picture:
    panels: list[Spec] = []
    for excerpt in excerpts:
        room = (8, 8 if panels else 34)
        paper = Paper.fitting(span, excerpt.values, excerpt.lead.calibrated, HEIGHT, room)
        paper = paper.timed() if excerpt is excerpts[-1] else paper
        (low, high), layers = paper.frame.y, paper.grid()
        if marked is not None:
            style = {"color": EXPECTED, "opacity": 0.22, "clip": True}
            band = {"x": marked - MARKED_S, "x2": marked + MARKED_S}
            layers.append(marks("rect", style, **band, y=low, y2=high))
        layers += [*_unreadable(unreadable, span, paper), trace(excerpt)]
        layers += [] if panels else _labels(beats, span, high)
        name = f"Lead {excerpt.lead.name}. {paper.legend}"
        layers.append(words(span[1], high, name, MUTED, align="right", baseline="bottom", dy=-2))
        panels.append(paper.frame.panel([*layers, paper.frame.pointable(span, excerpt.lead.name)]))
    return Picture.of(
        drawing.stacked(panels, 4), f"The signal from {span[0]:.1f} to {span[1]:.1f} s"
    )


def _labels(beats: Beats, span: Span, top: float) -> list[Spec]:
    rows = slice(*np.searchsorted(beats["seconds"], span))
    seconds, labels, rr_ms = (beats[name][rows] for name in ("seconds", "label", "rr_ms"))
    colours = [drawing.label_colour(label) for label in labels]
    names = [label or "•" for label in labels]
    middles = seconds - rr_ms / 2000
    timed = (middles > span[0] + 0.1) & (len(seconds) <= MOST_CAPTIONS)
    intervals = [f"{ms:.0f}" for ms in rr_ms[timed]]
    return [
        words(seconds, top, names, colours, dy=11, fontSize=13, fontWeight="bold", limit=60),
        words(middles[timed], top, intervals, MUTED, dy=24, fontSize=9),
    ]


def _unreadable(stretches: Sequence[Data], span: Span, paper: Paper) -> list[Spec]:
    inside = [s for s in stretches if s["start_seconds"] < span[1] and s["stop_seconds"] > span[0]]
    start = np.clip([each["start_seconds"] for each in inside], *span)
    stop = np.clip([each["stop_seconds"] for each in inside], *span)
    low, high = paper.frame.y
    causes = [f"unreadable: {each['cause']}" for each in inside]
    return [
        marks("rect", {"color": MUTED, "opacity": 0.18}, x=start, x2=stop, y=low, y2=high),
        words((start + stop) / 2, low, causes, MUTED, dy=-8),
    ]


def _poses(rebuilt: Rebuilt, span: Span) -> list[Spec]:
    """A lane for each wave. A caption that would overlap the one before it is left out."""
    apart = POSE_WIDTH * (span[1] - span[0]) / WIDTH
    in_order = sorted((placed for placed, _ in rebuilt.pieces), key=lambda each: each.offset_ms)
    lanes = {placed.wave: -np.inf for placed in in_order}
    captions = []
    for placed, scale in rebuilt.pieces:
        at = float(np.clip(placed.at, span[0] + apart / 2, span[1] - apart / 2))
        if span[0] <= placed.at <= span[1] and at - lanes[placed.wave] >= apart:
            lanes[placed.wave] = at
            pose = f"{placed.shift_ms:+.0f} ms \N{MULTIPLICATION SIGN}{scale:.2f}"
            captions.append((at, placed.wave, short_id(placed.indicator), pose))
    if not captions or span[1] - span[0] > LONGEST_CAPTIONED_S:
        return []
    x, waves, names, poses = zip(*captions, strict=True)
    y = [-list(lanes).index(wave) for wave in waves]
    layers = [
        words(span[0], -np.arange(len(lanes)), list(lanes), INK, align="right", dx=-6, limit=110),
        words(x, y, names, PROTOTYPE, dy=-5, fontSize=10),
        words(x, y, poses, MUTED, dy=6, fontSize=9),
    ]
    return [Frame(span, (0.5 - len(lanes), 0.5), WIDTH, POSE_HEIGHT * len(lanes)).panel(layers)]


def reconstruction(rebuilt: Rebuilt, span: Span) -> Picture:
    excerpt, calibrated = rebuilt.excerpt, rebuilt.excerpt.lead.calibrated
    both = np.r_[excerpt.values, rebuilt.values]
    upper = Paper.fitting(span, both, calibrated, HEIGHT + 20)
    low, high = upper.frame.y
    start, stop = np.reshape([placed.span for placed, _ in rebuilt.pieces], (-1, 2)).T
    notes = [
        f"{placed.wave}: {placed.indicator}, shifted {placed.shift_ms:+.0f} ms, scaled {scale:.2f}"
        for placed, scale in rebuilt.pieces
    ]
    above = [
        *upper.grid(),
        trace(excerpt, colour="#98a1ac", width=1.8),
        trace(excerpt, rebuilt.baseline, EXPECTED, 0.8),
        trace(excerpt, rebuilt.covered, PROTOTYPE),
        marks(
            "rect", {"opacity": 0, "clip": True}, x=start, x2=stop, y=low, y2=high, tooltip=notes
        ),
    ]
    lower = upper.around(rebuilt.residual).timed()
    title = drawing.heading(
        f"Lead {excerpt.lead.name} rebuilt: the prototypes explain {percent(rebuilt.explained)}",
        [
            "Grey: the signal. Blue: the prototypes that fired, each with its id, shift and scale. "
            "Amber: the baseline through their ends."
        ],
    )
    residual = [*lower.grid(), trace(excerpt, rebuilt.residual, FAILED, 1)]
    panels = [
        upper.frame.panel(above) | title,
        *_poses(rebuilt, span),
        lower.frame.panel(residual) | drawing.heading("The residual: what they leave unexplained"),
    ]
    return Picture.of(
        drawing.stacked(panels), "The signal rebuilt from prototypes, and the residual"
    )
