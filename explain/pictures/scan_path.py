"""One beat's scan path: the saccades over the signal, and below it each test in its own lane."""

import numpy as np
from numpy.typing import ArrayLike

from saccade.agent.arrays import Doubles, Ints
from saccade.agent.story import Story
from saccade.explain.excerpts import Excerpt, Span
from saccade.explain.phrases import bits
from saccade.explain.pictures import drawing
from saccade.explain.pictures.drawing import (
    EXPECTED,
    FAILED,
    GAZE,
    INK,
    MUTED,
    PROTOTYPE,
    WIDTH,
    Frame,
    Point,
    lines,
    marks,
    words,
)
from saccade.explain.pictures.paper import Paper, trace
from saccade.explain.pictures.picture import Picture, Spec
from saccade.explain.reconstruction import Placed, Rebuilt

HEIGHT = 380
LANE = 19
NAME_LINES, LETTER, LONGEST_NAME = 3, 6, 90
"""For the names along the foot: their lines, and pixels for a letter and for a name."""
CROSS = "\N{MULTIPLICATION SIGN}"
SURPRISING_BITS = 3.0
"""A test that cost this much is printed in red."""


def scan_path(
    story: Story, span: Span, rebuilt: Rebuilt | None = None, rejected: Placed | None = None
) -> Picture:
    """Without the signal, only the lanes can be drawn."""
    panels, notes = [_lanes(story, span)], []
    if rebuilt:
        excerpt = rebuilt.excerpt
        paper = Paper.fitting(span, excerpt.values, excerpt.lead.calibrated, HEIGHT, (46, 44))
        layers = [*paper.grid(), *_regions(story, paper), *_prototypes(rebuilt, rejected)]
        layers += [trace(excerpt, width=1.4), *_saccades(story, excerpt, paper.frame)]
        panels.insert(0, paper.frame.panel([*layers, paper.frame.pointable(span, story["lead"])]))
        dashed = " Dashed red: the shape that was expected." if rejected else ""
        notes = [f"Blue: the prototypes that fired.{dashed} {paper.legend}"]
    notes.append(
        "Arrows: saccades. Amber: the control's region, darker where the landmark was expected. "
        f"Dots: found. {CROSS}: absent."
    )
    title = f"Scan path of beat {story['beat']} in lead {story['lead']}"
    return Picture.of(drawing.stacked(panels, 6) | drawing.heading(title, notes), title)


def _starts(story: Story) -> list[tuple[Story, float]]:
    """Each saccade, with the time of the fixation that it left."""
    times = {each["landmark"]: each["seconds"] for each in story["fixations"]}
    return [(each, times[each["from"]]) for each in story["fixations"][1:]]


def _end(fixation: Story, start: float) -> float:
    return float(
        fixation["seconds"] if fixation["present"] else start + fixation["aimed_ms"] / 1000
    )


def _regions(story: Story, paper: Paper) -> list[Spec]:
    expected = [
        start + (each["expected_ms"] + np.array([-1, 1]) * each["spread_ms"]) / 1000
        for each, start in _starts(story)
        if each["searched"]
    ]
    x, x2 = np.reshape(expected, (-1, 2)).T
    low, high = paper.frame.y
    style = {"color": EXPECTED, "opacity": 0.2, "clip": True}
    return [marks("rect", style, x=x, x2=x2, y=low, y2=high)]


def _prototypes(rebuilt: Rebuilt, rejected: Placed | None) -> list[Spec]:
    seconds = rebuilt.excerpt.seconds
    fired = trace(rebuilt.excerpt, rebuilt.covered, PROTOTYPE, 5)
    layers = [fired | {"mark": fired["mark"] | {"opacity": 0.4, "strokeCap": "round"}}]
    if rejected and len(seconds[span := slice(*np.searchsorted(seconds, rejected.span))]):
        curve = (seconds[span], rebuilt.baseline[span] + rejected.between(seconds[span]))
        layers.append(lines([curve], FAILED, 1.3, strokeDash=[4, 3], clip=True))
    return layers


def _saccades(story: Story, excerpt: Excerpt, frame: Frame) -> list[Spec]:
    def on_trace(seconds: float) -> Point:
        return seconds, float(np.nan_to_num(excerpt.at(np.array([seconds]))[0]))

    layers = []
    for found, colour in ((True, GAZE), (False, FAILED)):
        saccades = [(e, start) for e, start in _starts(story) if e["present"] == found]
        ends = [(on_trace(start), on_trace(_end(each, start))) for each, start in saccades]
        layers += frame.arrows(ends, colour, 2.4)
    stops = [(story["fixations"][0], story["seconds"])]
    stops += [(each, _end(each, start)) for each, start in _starts(story)]
    stops.sort(key=lambda stop: stop[1])
    x, y = np.array([on_trace(seconds) for _, seconds in stops]).T
    present = np.array([each["present"] for each, _ in stops])
    names = [each["landmark"] if each["present"] else f"no {each['landmark']}" for each, _ in stops]
    colours = np.where(present, GAZE, FAILED)
    foot = frame.y[0] + np.diff(frame.y) / frame.height * (8 + 12 * _lines_for(names, x, frame))
    drop = {"strokeDash": [1, 3], "strokeWidth": 0.8}
    return [
        *layers,
        marks("rule", drop, x=x, y=y, y2=foot + np.diff(frame.y) / frame.height * 7, color=colours),
        words(x, foot, names, colours, fontSize=10, limit=LONGEST_NAME),
        *_outcomes(x, y, present),
    ]


def _lines_for(names: list[str], x: Doubles, frame: Frame) -> Ints:
    """Each name goes on the lowest line where it has room, or else the emptiest."""
    ends, rows = np.full(NAME_LINES, -np.inf), []
    for name, middle in zip(names, x * frame.width / np.diff(frame.x), strict=True):
        half = min(LETTER * len(name), LONGEST_NAME) / 2 + 2
        rows.append(row := int(np.maximum(ends, middle - half).argmin()))
        ends[row] = middle + half
    return np.array(rows)


def _outcomes(x: ArrayLike, y: ArrayLike, present: ArrayLike) -> list[Spec]:
    xs, ys, found = np.array(x), np.array(y), np.array(present, np.bool_)
    dot = {"color": GAZE, "size": 42, "opacity": 1, "stroke": "white", "strokeWidth": 1}
    return [
        marks("circle", dot | {"clip": True}, x=xs[found], y=ys[found]),
        words(xs[~found], ys[~found], CROSS, FAILED, fontSize=22, fontWeight="bold"),
    ]


def _lanes(story: Story, span: Span) -> Spec:
    tests = sorted(_starts(story), key=lambda test: _end(*test))
    if (interval := story["interval"])["found_ms"] is not None:
        root = {"landmark": "interval", "present": True, "seconds": story["seconds"]}
        root |= {"aimed_ms": interval["found_ms"], "region_ms": [np.nan, np.nan]}
        tests.insert(0, (interval | root, story["seconds"] - interval["found_ms"] / 1000))
    frame = Frame(span, (0.6 - len(tests) - 0.2, 0.6), WIDTH, LANE * (len(tests) + 0.2), "seconds")
    y, starts = -np.arange(len(tests), dtype=np.float64), np.array([start for _, start in tests])

    def column(key: str) -> np.ndarray:
        return np.array([each[key] for each, _ in tests])

    def band(left_ms: np.ndarray, right_ms: np.ndarray, opacity: float) -> Spec:
        style = {"color": EXPECTED, "opacity": opacity, "clip": True, "cornerRadius": 2}
        x, x2 = starts + left_ms / 1000, starts + right_ms / 1000
        return marks("rect", style, x=x, x2=x2, y=y - 0.36, y2=y + 0.36)

    expected, spread, present = column("expected_ms"), column("spread_ms"), column("present")
    aimed = starts + column("aimed_ms") / 1000
    costs, regions = column("bits"), column("region_ms").reshape(-1, 2)
    layers = [
        lines([(span, (row, row)) for row in y], "#eef1f4", 1),
        band(regions[:, 0], regions[:, 1], 0.16),
        band(expected - spread, expected + spread, 0.55),
        *frame.arrows(
            [((a, r), (b, r)) for a, b, r in zip(starts, aimed, y, strict=True)], GAZE, 0
        ),
        *_outcomes([_end(*test) for test in tests], y.tolist(), present.tolist()),
        words(span[0], y, column("landmark"), np.where(present, INK, FAILED), align="right", dx=-6),
        words(
            *(span[1], y, [bits(cost) for cost in costs]),
            np.where(costs >= SURPRISING_BITS, FAILED, MUTED),
            align="right",
        ),
    ]
    return frame.panel(layers)
