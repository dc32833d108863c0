"""A whole recording at a glance: surprise, rate and episodes, with a brush to zoom by."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from saccade.agent.arrays import Doubles, Ints, runs_of
from saccade.explain.account import Account
from saccade.explain.chronicle import Beats
from saccade.explain.highlights import MOST_LABELS, label_counts
from saccade.explain.pictures import drawing
from saccade.explain.pictures.drawing import (
    EXPECTED,
    FAINT,
    GAZE,
    INK,
    MUTED,
    WIDTH,
    Frame,
    label_colour,
    lines,
    marks,
    words,
)
from saccade.explain.pictures.picture import Picture, Spec

BINS = 2400
"""Beats are pooled into at most this many spans of time: 36 s each in a day."""
IN_HOURS_FROM_S = 7200
MARGIN = 0.006
"""Of the whole time, at each end: room for the dots of the first and last beats."""
LANE = 15
SHADES = 4
_EPISODES = ("run", "bigeminy", "pause", "blocked", "irregular")
_CLIPPED = {"clip": True}


def timeline(
    account: Account, beats: Beats, pins: Sequence[tuple[float, str]] = (), zooms: bool = False
) -> Picture:
    """`pins` are the times of beats that a page can open, each with what to say of it."""
    whole = account["summary"]["seconds"]
    unit, name = (3600, "hours") if whole >= IN_HOURS_FROM_S else (1, "seconds")
    seconds, bits = beats["seconds"], beats["surprise_bits"].astype(np.float64)
    pooled = len(beats) > BINS + BINS // 2
    bins = (seconds * BINS / whole).astype(np.int64) if pooled else np.arange(len(beats))
    firsts = np.flatnonzero(np.diff(bins, prepend=-1))
    x, peaks = seconds[firsts] / unit, np.maximum.reduceat(bits, firsts)
    shown = (-MARGIN * whole / unit, (1 + MARGIN) * whole / unit)
    frame = Frame(shown, (0, 1.15 * peaks.max() or 1), WIDTH, 130, None, "surprise (bits)")
    stems = lines((((at, at), (0, peak)) for at, peak in zip(x, peaks, strict=True)), MUTED, 1)
    stems["mark"] |= _CLIPPED
    times = shown[0] * unit, shown[1] * unit
    zoom = {"domain": {"param": "zoom", "encoding": "x"}} if zooms else {}

    pinned = np.searchsorted(seconds, [at - 1e-3 for at, _ in pins]).clip(max=len(beats) - 1)
    pin = {"size": 90, "opacity": 1, "stroke": "white", "cursor": "pointer", "color": EXPECTED}
    dots = marks(
        "circle",
        pin | _CLIPPED,
        **{"x": seconds[pinned] / unit, "y": bits[pinned], "tooltip": [text for _, text in pins]},
        at=[f"{at:.3f}" for at, _ in pins],
    )
    rates, rate_layers = _rates(beats, firsts, x, pooled)
    lanes, lane_layers = _lanes(account, beats, firsts, unit)
    rate = replace(frame, y=rates, height=110, y_title="beats a minute")
    episodes = Frame(frame.x, (0.4 - lanes, 0.6), WIDTH, LANE * lanes + 4, name)
    # A zoomable panel is as wide as what it holds, so each needs the sheet to stay in line.
    panels = [
        frame.panel([stems, frame.pointable(times), dots], x=zoom, y={"type": "sqrt"}),
        rate.panel([*rate_layers, rate.pointable(times)], x=zoom),
        episodes.panel([*lane_layers, episodes.pointable(times)], x=zoom),
    ]
    if zooms:
        panels.append(_overview(frame, x, peaks))
    title = f"Surprise, rate and episodes of {account['record']}"
    return Picture.of(
        drawing.stacked(panels, 12) | ({} if zooms else drawing.heading(title)), title
    )


def _overview(frame: Frame, x: Doubles, peaks: Doubles) -> Spec:
    hills = marks("area", {"color": FAINT, "interpolate": "step"}, x=x, y=peaks)
    brush = {"type": "interval", "encodings": ["x"], "mark": {"fill": GAZE, "fillOpacity": 0.18}}
    hint = words(frame.x[1], frame.y[1], "Drag here to zoom", MUTED, align="right", dy=8, dx=-5)
    panel = replace(frame, height=34, y_title=None).panel(
        [hills | {"params": [{"name": "zoom", "select": brush}]}, hint], y={"type": "sqrt"}
    )
    return panel | {"view": {"fill": "#f3f5f8", "cursor": "ew-resize"}}


def _rates(
    beats: Beats, firsts: Ints, x: Doubles, pooled: bool
) -> tuple[tuple[float, float], list[Spec]]:
    rr_ms = beats["rr_ms"].astype(np.float64)
    timed = np.isfinite(rr_ms)
    slowest, fastest = (60_000 / pick.reduceat(rr_ms, firsts) for pick in (np.fmax, np.fmin))
    span = (0.9 * np.nanmin(slowest), 1.05 * np.nanmax(fastest)) if timed.any() else (0, 1)
    if not pooled:
        colours = [label_colour(label) for label in beats["label"]]
        style = {"size": 9 if len(x) > 200 else 30, "opacity": 0.8} | _CLIPPED
        return span, [marks("circle", style, x=x, y=slowest, color=colours)]
    total = np.add.reduceat(np.where(timed, rr_ms, 0), firsts)
    mean = 60_000 * np.add.reduceat(timed, firsts, dtype=np.int64) / np.where(total, total, np.nan)
    # No line is drawn across a bin without beats.
    gaps = np.flatnonzero(np.diff(x) > 2.5 * np.median(np.diff(x))) + 1
    x, slowest, fastest, mean = (
        np.insert(x, gaps, x[gaps]),
        *(np.insert(each, gaps, np.nan) for each in (slowest, fastest, mean)),
    )
    band = marks("area", {"color": "#dde3ea"} | _CLIPPED, x=x, y=slowest, y2=fastest)
    return span, [band, lines([(x, mean)], INK, 1, clip=True)]


def _lanes(account: Account, beats: Beats, firsts: Ints, unit: int) -> tuple[int, list[Spec]]:
    sizes, layers = np.diff(firsts, append=len(beats)), []
    names = [label for label in list(label_counts(beats))[:MOST_LABELS] if label != "N"]
    for row, label in enumerate(names):
        share = np.add.reduceat(beats["label"] == label, firsts, dtype=np.int64) / sizes
        shade, x = np.ceil(SHADES * share**0.5), beats["seconds"][firsts] / unit
        for level in range(1, SHADES + 1):  # a path for each shade draws faster than a mark a bin
            ticks = (((at, at), (-row - 0.35, -row + 0.35)) for at in x[shade == level])
            layers.append(lines(ticks, label_colour(label), 1, opacity=level / SHADES, clip=True))
    episodes, whole = account["summary"]["episodes"], account["summary"]["seconds"]
    spans = {
        kind: [
            (e["start_seconds"], e["start_seconds"] + e["seconds"])
            for e in episodes
            if e["kind"] == kind
        ]
        for kind in _EPISODES
    }
    spans["unreadable"] = [(s["start_seconds"], s["stop_seconds"]) for s in account["unreadable"]]
    for kind, each in spans.items():
        if each:
            covered = np.zeros(BINS + 1, np.bool_)
            for start, stop in (np.array(each) * BINS / whole).astype(np.int64):
                covered[start : stop + 1] = True
            (x, x2), y = runs_of(covered).T * whole / BINS / unit, -float(len(names))
            colour = MUTED if kind == "unreadable" else GAZE
            style = {"color": colour, "stroke": colour, "strokeWidth": 0.7} | _CLIPPED
            layers.append(marks("rect", style, x=x, x2=x2, y=y - 0.33, y2=y + 0.33))
            names.append(kind)
    rows = -np.arange(max(len(names), 1), dtype=np.float64)
    rails = lines([((0, whole / unit), (y, y)) for y in rows], "#eef1f4", 1, clip=True)
    titles = words(0, rows, names or ["episodes"], align="right", dx=-6, limit=70, clip=False)
    titles["encoding"]["x"] = {"value": 0}  # they stay put when the time is zoomed
    return len(rows), [rails, *layers, titles]
