"""Scan paths, attention and redrawings on an image; concepts and the lattice on their own."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from saccade.agent.arrays import Floats
from saccade.agent.images.canvas import Ink
from saccade.agent.images.lattice import SPAN, Lattice
from saccade.agent.story import Story
from saccade.explain.images.attention import Attention
from saccade.explain.pictures.drawing import (
    EXPECTED,
    FAILED,
    GAZE,
    INK,
    PROTOTYPE,
    Frame,
    heading,
    lines,
    marks,
    words,
)
from saccade.explain.pictures.picture import Picture, Spec

SIDE = 400
PALE = 0.55
"""The image is drawn dark on white, and this pale, so that marks stand out on it."""
Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


def scan_path(ink: Ink, story: Story) -> Picture:
    box, fixations = _whole(story), story["fixations"]
    x, y = (np.array([each[axis] for each in fixations], float) for axis in "xy")
    trails = [
        (np.array([[fixation["x"], fixation["y"]], *each["microsaccades"]]).T, each["object"])
        for fixation in fixations
        for each in fixation["hypotheses"]
    ]
    ring = {"filled": True, "size": 230, "opacity": 0.9, "color": GAZE}
    layers = [
        lines([(x, y)], GAZE, 1.2, opacity=0.6),
        lines([(a, b) for (a, b), stands in trails if stands is None], EXPECTED, 1.2),
        marks("point", ring, x=x, y=y),
        words(x, y, np.arange(1, len(x) + 1).astype(str), "white", fontSize=10),
        lines([(a, b) for (a, b), stands in trails if stands is not None], FAILED, 2.5),
        *_outlined(story),
    ]
    notes = ["Green: fixations in order. Blue: what was found."]
    notes += ["Red: the microsaccades of a hypothesis that stood; amber: the rest."] * bool(trails)
    panel = _panel(_grey(PALE * ink / 255), box, box, layers)
    return Picture.of(panel | heading("Scan path", notes), "The fixations on the image")


def attention(ink: Ink, story: Story, told: Story, shares: Attention) -> Picture:
    x, y, widths = shares.cells.T
    half = float(np.abs(np.r_[x - told["x"], y - told["y"]]).max() + widths.max())
    box = told["x"] - half, told["y"] - half, told["x"] + half, told["y"] + half

    def panel(values: Floats, colours: Any, title: str, note: str) -> Spec:
        reach = 0.07 * told["size"] * np.sqrt(np.abs(values) / max(np.abs(values).max(), 1e-6))
        corners = {"x": x - reach, "x2": x + reach, "y": y - reach, "y2": y + reach}
        cells = marks("rect", {"opacity": 0.7, "cornerRadius": 40}, **corners, color=colours)
        return _panel(_grey(PALE * ink / 255), _whole(story), box, [cells]) | heading(title, [note])

    total = shares.evidence.sum() + shares.blank
    panels = [
        panel(
            *(shares.evidence, np.where(shares.evidence > 0, GAZE, FAILED)),
            f"Attention: why something is at object {told['object']}",
            f"Green for, red against. With a blank's {shares.blank:.1f}, log odds of {total:.1f}.",
        ),
        panel(
            *(shares.misfit, EXPECTED),
            f"Where it is unlike the nearest {told['label']}",
            f"The cells sum to the square of its distance, {told['shape']['distance']:.2f}.",
        ),
    ]
    return Picture.of({"hconcat": panels}, "What each cell of the retina gave to the verdict")


def reconstruction(ink: Ink, story: Story, cover: Floats) -> Picture:
    box, apart = _whole(story), ink / 255 - cover
    missed, added = (np.clip(side * apart, 0, 1)[..., None] for side in (1, -1))
    marked = _grey(0.15 * cover) - missed * (57, 215, 215) - added * (224, 144, 58)
    panels = [
        _panel(_grey(cover), box, box, []) | heading("Redrawn", ["From concepts and poses alone."]),
        _panel(marked, box, box, [])
        | heading("Unexplained", ["Red: only in the image. Blue: only in the redrawing."]),
    ]
    return Picture.of({"hconcat": panels}, "The image redrawn from its concepts")


def gallery(portraits: Sequence[tuple[str, str, Floats]]) -> Picture:
    """Each has a title, a note and a picture."""
    box = 0, 0, 1, 1
    panels = [
        _panel(_grey(cover), box, box, [], 140) | heading(title, [note])
        for title, note, cover in portraits
    ]
    return Picture.of({"concat": panels, "columns": 5}, "The memory's concepts")


def lattices(named: Mapping[str, Lattice], columns: int = 3) -> Picture:
    reach = 1.05 * max(
        float((np.abs(each.cells[:, :2]) + each.cells[:, 2:] / 2).max()) for each in named.values()
    )
    widest = 1.1 * max(float(each.cells[:, 2].max()) for each in named.values())
    furthest = 1.05 * max(float(each.eccentricity.max()) for each in named.values())
    dot, rim = {"filled": True, "size": 14, "color": INK}, np.array([-1, 1, 1, -1, -1]) * SPAN / 2
    panels = []
    for name, lattice in named.items():
        x, y, width = lattice.cells.T
        corners = {"x": x - width / 2, "x2": x + width / 2, "y": y - width / 2, "y2": y + width / 2}
        style = {"fill": PROTOTYPE, "fillOpacity": 0.07, "stroke": PROTOTYPE, "strokeWidth": 0.5}
        layers = [
            marks("rect", style, **corners),
            marks("point", dot, x=x, y=y),
            lines([(rim, np.roll(rim[:4], 1)[[0, 1, 2, 3, 0]])], EXPECTED, 1.5),
        ]
        cells = Frame((-reach, reach), (-reach, reach), 230, 230).panel(layers, y={"reverse": True})
        graph = Frame((0, furthest), (0, widest), 230, 110, "eccentricity", "cell width")
        widths = graph.panel([marks("point", dot, x=lattice.eccentricity, y=width)])
        note = "Amber: an object of the usual size."
        panels.append({"vconcat": [cells | heading(name, [note]), widths]})
    return Picture.of({"concat": panels, "columns": columns}, "The cells of the retina")


def _whole(story: Story) -> Box:
    return 0, 0, story["width"], story["height"]


def _outlined(story: Story) -> list[Spec]:
    x, y, size = (np.array([o[key] for o in story["objects"]], float) for key in ("x", "y", "size"))
    half, style = 0.6 * size, {"filled": False, "stroke": PROTOTYPE, "clip": True}
    names = [each["label"] or "unclear" for each in story["objects"]]
    font = {"dy": -7, "fontWeight": "bold", "limit": 72}
    return [
        marks("rect", style, x=x - half, x2=x + half, y=y - half, y2=y + half),
        words(x, (y - half).clip(0), np.array(names, str), PROTOTYPE, **font),
    ]


def _grey(cover: NDArray[Any]) -> NDArray[Any]:
    return np.repeat(255 * (1 - cover[..., None]), 3, axis=2)


def _panel(
    pixels: NDArray[Any], whole: Box, shown: Box, layers: list[Spec], side: int = SIDE
) -> Spec:
    """The part `shown` of an image that spans `whole`, under the layers."""
    left, top, right, bottom = shown
    scale = side / max(right - left, bottom - top)
    size = max(round(scale * (right - left)), 1), max(round(scale * (bottom - top)), 1)
    image = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
    extent = [edge * image.width / whole[2] for edge in shown]
    doubled = 2 * size[0], 2 * size[1]
    image = image.transform(doubled, Image.Transform.EXTENT, extent, fillcolor="#eef1f4")
    image.save(encoded := BytesIO(), "PNG")
    url = f"data:image/png;base64,{b64encode(encoded.getvalue()).decode()}"
    corners = {"x": left, "x2": right, "y": top, "y2": bottom}
    layers = [
        marks("image", {"url": url, "aspect": False}, **corners),
        marks("rect", {"filled": False, "stroke": "#c5ccd4", "strokeWidth": 1}, **corners),
        *layers,
    ]
    return Frame((left, right), (top, bottom), *size).panel(layers, y={"reverse": True})
